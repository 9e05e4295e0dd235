//! A strided tensor in row-major order, read 16 bytes of values at a time.

use cubecl::prelude::*;

use super::strided::{Strided, Words};

#[derive(CubeLaunch, CubeType)]
pub struct Flat {
    /// Its rows are the tensor's longest evenly spaced runs.
    pub values: Strided,
    run_len: usize,
    pub len: usize,
    /// Whether the tensor is one contiguous run.
    #[cube(comptime)]
    dense: bool,
    /// Whether runs are contiguous and the buffer is bound as vectors.
    #[cube(comptime)]
    vectorized: bool,
}

#[cube]
impl Flat {
    pub fn address(&self, index: usize) -> usize {
        if comptime!(self.dense) {
            index
        } else {
            self.values.start(index / self.run_len) + index % self.run_len * self.values.step
        }
    }

    /// The value at `index`, which was loaded in this `lane` of `words`. Past the end it is noise.
    pub fn value<T: Numeric>(&self, words: Words, #[comptime] lane: u32, index: usize) -> T {
        self.values
            .value::<T>(words, lane, self.address(index.min(self.len - 1)))
    }

    /// The value at `index`, in lane 0.
    pub fn scalar(&self, index: usize) -> Words {
        self.values.scalar(self.address(index))
    }

    /// The 16 bytes of values from `first` on, which is a multiple of their number and below `len`.
    pub fn chunk(&self, first: usize) -> Words {
        let lanes = comptime!(128 / self.values.value_bits as usize);
        if comptime!(self.vectorized && self.dense) {
            self.values.vector(first / lanes)
        } else if comptime!(self.vectorized) {
            if first % self.run_len + lanes <= self.run_len {
                self.unaligned(self.address(first))
            } else {
                self.lane_by_lane(first)
            }
        } else {
            self.lane_by_lane(first)
        }
    }

    /// Cut from the two vectors that it straddles. The neighbouring unit loads the second one too.
    fn unaligned(&self, address: usize) -> Words {
        let lanes = comptime!(128 / self.values.value_bits as usize);
        let skipped_bits = (address % lanes) as u32 * self.values.value_bits;
        let low = self.values.vector(address / lanes);
        let mut words = low;
        if skipped_bits > 0 {
            let high = self.values.vector(address / lanes + 1);
            let mut shifted = Array::<u32>::new(8usize);
            #[unroll]
            for word in 0..4usize {
                shifted[word] = low.extract(word);
                shifted[word + 4] = high.extract(word);
            }
            #[unroll]
            for word in 0..6usize {
                shifted[word] = select(skipped_bits & 64 != 0, shifted[word + 2], shifted[word]);
            }
            #[unroll]
            for word in 0..5usize {
                shifted[word] = select(skipped_bits & 32 != 0, shifted[word + 1], shifted[word]);
            }
            let shift = skipped_bits % 32;
            #[unroll]
            for word in 0..4usize {
                // In two steps, because a shift by 32 is undefined.
                let carried = (shifted[word + 1] << 1) << (31 - shift);
                words.insert(word, (shifted[word] >> shift) | carried);
            }
        }
        words
    }

    fn lane_by_lane(&self, first: usize) -> Words {
        let bits = comptime!(self.values.value_bits);
        let mut words = Words::new(0u32);
        let mut position = first % self.run_len;
        let mut address = self.address(first);
        #[unroll]
        for lane in 0..comptime!(128 / bits) {
            let index = first + comptime!(lane as usize);
            if index < self.len {
                if position == self.run_len {
                    position = 0;
                    address = self.address(index);
                }
                let value = self.values.scalar(address);
                let word = comptime!((lane * bits / 32) as usize);
                let own = value.extract(0usize) & comptime!(u32::MAX >> 32u32.saturating_sub(bits));
                words.insert(
                    word,
                    words.extract(word) | (own << comptime!(lane * bits % 32)),
                );
                if comptime!(bits == 64) {
                    words.insert(comptime!(word + 1), value.extract(1usize));
                }
                position += 1;
                address += self.values.step;
            }
        }
        words
    }
}
