//! The order's keys, from a value's bits.

use burn::backend::cubecl::dtype_to_storage_type;
use burn_tensor::DType;
use cubecl::prelude::*;

use super::strided::{Words, double_word, top_word};
use crate::spec::{KeyMap, unsigned};

/// A [`KeyMap`](crate::spec::KeyMap), cut to the width of the key.
#[derive(CubeLaunch, CubeType)]
pub struct Keys {
    flip_positive: InputScalar,
    flip_negative: InputScalar,
    bias: InputScalar,
    floor: InputScalar,
    ceiling: InputScalar,
    low_zero: InputScalar,
    high_zero: InputScalar,
    #[cube(comptime)]
    value_bits: u32,
}

#[cube]
impl Keys {
    pub fn raw<K: Int>(&self, words: Words, #[comptime] lane: u32) -> K {
        let bits = if comptime!(self.value_bits == 64) {
            double_word::<K>(words, lane)
        } else {
            K::cast_from(top_word(words, lane, self.value_bits))
        };
        let flip = select(
            bits > K::max_value() >> K::cast_from(1u32),
            self.flip_negative.get::<K>(),
            self.flip_positive.get::<K>(),
        );
        (bits ^ flip) + self.bias.get::<K>()
    }

    pub fn canonical<K: Int>(&self, raw: K) -> K {
        let key = clamp(raw, self.floor.get::<K>(), self.ceiling.get::<K>());
        select(
            key == self.low_zero.get::<K>(),
            self.high_zero.get::<K>(),
            key,
        )
    }

    pub fn of<K: Int>(&self, words: Words, #[comptime] lane: u32) -> K {
        self.canonical::<K>(self.raw::<K>(words, lane))
    }
}

pub(crate) fn key_type(dtype: DType) -> ElemType {
    dtype_to_storage_type(unsigned(dtype.size().max(4)))
}

pub(crate) fn keys(map: &KeyMap, dtype: DType) -> KeysLaunch {
    let key_type = key_type(dtype);
    let key = |word: u64| InputScalar::new(word >> (64 - key_type.size_bits()), key_type);
    KeysLaunch::new(
        key(map.flip_positive),
        key(map.flip_negative),
        key(map.bias),
        key(map.floor),
        key(map.ceiling),
        key(map.low_zero),
        key(map.high_zero),
        8 * dtype.size() as u32,
    )
}
