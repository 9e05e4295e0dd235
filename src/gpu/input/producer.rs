//! A row-major tensor that is never stored: Burn's fuse-on-read evaluates it wherever it is read.

use burn_cubecl_fusion::engine::codegen::ir::{FuseArg, FuseBlockConfig, GlobalArgs};
use burn_cubecl_fusion::engine::codegen::kernel::{fuse_on_read, init_locals};
use cubecl::prelude::*;

use super::strided::Words;

#[derive(CubeLaunch, CubeType)]
pub struct Producer {
    inputs: GlobalArgs,
    /// The last of the positions, each of which is `config.width` values.
    last: usize,
    /// It writes nothing, and its width divides 16 bytes of values.
    #[cube(comptime)]
    config: FuseBlockConfig,
    #[cube(comptime)]
    result: FuseArg,
    #[cube(comptime)]
    value: ElemType,
}

#[cube]
impl Producer {
    pub fn vector(&self, number: usize) -> Words {
        let define!(T) = self.value;
        let size!(N) = self.config.width;
        let width = comptime!(self.config.width);
        let positions = comptime!(16 / self.value.size() / width);
        let mut words = Words::new(0u32);
        #[unroll]
        for position in 0..positions {
            let values = evaluate::<T, N>(self, (number * positions + position).min(self.last));
            #[unroll]
            for lane in 0..width {
                words = with_lane::<T>(
                    words,
                    comptime!(position * width + lane),
                    values.extract(lane),
                );
            }
        }
        words
    }

    pub fn scalar(&self, address: usize) -> Words {
        let define!(T) = self.value;
        let size!(N) = self.config.width;
        let width = comptime!(self.config.width);
        let values = evaluate::<T, N>(self, address / width);
        let mut words = with_lane::<T>(Words::new(0u32), 0usize, values.extract(0usize));
        #[unroll]
        for lane in 1..width {
            if address % width == lane {
                words = with_lane::<T>(Words::new(0u32), 0usize, values.extract(lane));
            }
        }
        words
    }
}

#[cube]
fn evaluate<T: Numeric, N: Size>(producer: &Producer, position: usize) -> Vector<T, N> {
    let mut no_outputs = producer.inputs.clone();
    let mut locals = init_locals(&producer.inputs, &mut no_outputs, &producer.config);
    let results = fuse_on_read::<T, N>(
        &producer.inputs,
        &mut no_outputs,
        &mut locals,
        position,
        comptime!(only(&producer.result)),
        &producer.config,
    );
    results[0]
}

fn only(result: &FuseArg) -> Sequence<FuseArg> {
    let mut results = Sequence::new();
    results.push(result.clone());
    results
}

/// `words` with the bits of `value` in `lane`, which was zero.
#[cube]
fn with_lane<T: Numeric>(words: Words, #[comptime] lane: usize, value: T) -> Words {
    let bits = T::size_bits();
    let kind = elem_type_of::<T>();
    let word = comptime!(lane * bits / 32);
    let mut words = words;
    if comptime!(bits == 64) {
        let both = u64::reinterpret(value);
        words.insert(word, u32::cast_from(both));
        words.insert(comptime!(word + 1), u32::cast_from(both >> 32));
    } else if comptime!(bits == 32) {
        words.insert(word, u32::reinterpret(value));
    } else {
        let low = if comptime!(kind.is_float()) {
            u32::reinterpret(Vector::<T, Const<2>>::new(value))
        } else {
            u32::cast_from(value)
        };
        let own = (low & comptime!((1u32 << bits) - 1)) << comptime!((lane * bits % 32) as u32);
        words.insert(word, words.extract(word) | own);
    }
    words
}
