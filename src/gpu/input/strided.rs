//! A strided tensor, read as 32-bit words whatever its dtype, 16 bytes at a time where it can be.

use burn_tensor::f16;
use cubecl::ir::FloatKind;
use cubecl::prelude::*;

use super::producer::Producer;

pub type Words = Vector<u32, Const<4>>;

#[derive(CubeLaunch, CubeType)]
pub struct Buffer {
    words: Box<[u32]>,
    last_word: usize,
    /// The same buffer, when it is read in vectors.
    vectors: ComptimeOption<Box<[Words]>>,
    /// The same again, if it is `f16`. WGSL has no 16-bit ints, and cannot take halves out of a word.
    halves: ComptimeOption<Box<[f16]>>,
}

#[cube]
impl Buffer {
    fn vector(&self, number: usize) -> Words {
        let mut words = Words::new(0u32);
        if number < (self.last_word + 1) / 4 {
            #[comptime]
            if let ComptimeOption::Some(vectors) = &self.vectors {
                words = vectors[number];
            }
        } else {
            #[unroll]
            for word in 0..4usize {
                words.insert(word, self.words[self.last_word.min(number * 4 + word)]);
            }
        }
        words
    }

    fn scalar(&self, address: usize, #[comptime] value_bits: u32) -> Words {
        let mut words = Words::new(0u32);
        if comptime!(value_bits == 64) {
            words.insert(0usize, self.words[address * 2]);
            words.insert(1usize, self.words[address * 2 + 1]);
        } else {
            let per_word = comptime!(32 / value_bits as usize);
            let shift = (address % per_word) as u32 * value_bits;
            words.insert(0usize, self.words[address / per_word] >> shift);
        }
        words
    }
}

/// It has either a buffer or a producer.
#[derive(CubeLaunch, CubeType)]
pub struct Strided {
    buffer: ComptimeOption<Buffer>,
    producer: ComptimeOption<Producer>,
    /// The batch dims, innermost first.
    sizes: Sequence<usize>,
    strides: Sequence<usize>,
    /// The distance between a row's values.
    pub step: usize,
    #[cube(comptime)]
    pub value_bits: u32,
}

#[cube]
impl Strided {
    pub fn start(&self, row: usize) -> usize {
        let outermost = comptime!(self.sizes.len() - 1);
        let mut rest = row;
        let mut start = 0usize;
        #[unroll]
        for axis in 0..outermost {
            start += rest % self.sizes[axis] * self.strides[axis];
            rest /= self.sizes[axis];
        }
        start + rest * self.strides[outermost]
    }

    /// The aligned 16 bytes of this number. Those past the end are noise.
    pub fn vector(&self, number: usize) -> Words {
        let mut words = Words::new(0u32);
        #[comptime]
        if let ComptimeOption::Some(buffer) = &self.buffer {
            words = buffer.vector(number);
        }
        #[comptime]
        if let ComptimeOption::Some(producer) = &self.producer {
            words = producer.vector(number);
        }
        words
    }

    /// The value at `address`, which was loaded in this `lane` of `words`, with its bits unchanged.
    pub fn value<T: Numeric>(&self, words: Words, #[comptime] lane: u32, address: usize) -> T {
        let kind = elem_type_of::<T>();
        let mut value = T::cast_from(0u32);
        if comptime!(kind == ElemType::Float(FloatKind::F16)) {
            #[comptime]
            if let ComptimeOption::Some(buffer) = &self.buffer {
                #[comptime]
                if let ComptimeOption::Some(halves) = &buffer.halves {
                    value = T::cast_from(halves[address]);
                }
            }
        } else {
            value = lane_value::<T>(words, lane);
        }
        value
    }

    /// The value at `address`, in lane 0. The other lanes are noise.
    pub fn scalar(&self, address: usize) -> Words {
        let mut words = Words::new(0u32);
        #[comptime]
        if let ComptimeOption::Some(buffer) = &self.buffer {
            words = buffer.scalar(address, self.value_bits);
        }
        #[comptime]
        if let ComptimeOption::Some(producer) = &self.producer {
            words = producer.scalar(address);
        }
        words
    }
}

/// The highest word of the value in `lane`. A narrower value is at its top, with zeros below.
#[cube]
pub fn top_word(words: Words, #[comptime] lane: u32, #[comptime] value_bits: u32) -> u32 {
    let end = comptime!((lane + 1) * value_bits);
    let raised =
        words.extract(comptime!((end as usize - 1) / 32)) << comptime!(end.wrapping_neg() % 32);
    raised & comptime!(u32::MAX << 32u32.saturating_sub(value_bits))
}

/// The 64-bit value in `lane`.
#[cube]
pub fn double_word<T: Int>(words: Words, #[comptime] lane: u32) -> T {
    let high = T::cast_from(top_word(words, lane, 64u32));
    (high << T::cast_from(32u32)) | T::cast_from(words.extract(comptime!(2 * lane as usize)))
}

#[cube]
fn lane_value<T: Numeric>(words: Words, #[comptime] lane: u32) -> T {
    let bits = T::size_bits();
    let kind = elem_type_of::<T>();
    let word = words.extract(comptime!(lane as usize * bits / 32));
    if comptime!(bits == 64) {
        T::reinterpret(double_word::<u64>(words, lane))
    } else if comptime!(bits == 32) {
        T::reinterpret(word)
    } else if comptime!(kind.is_float()) {
        Vector::<T, Const<2>>::reinterpret(word).extract(comptime!(lane as usize % 2))
    } else {
        T::cast_from(word >> comptime!(lane * bits as u32 % 32))
    }
}
