//! One pass of a stable radix sort of `[rows, len]` keys with positions, highest key first.
//!
//! A cube takes one contiguous part of a row. Units with the same digit find their order by
//! setting bits in a shared mask, which needs neither plane ops nor a known plane size.

use cubecl::prelude::*;

use crate::gpu::collective::{CubeShape, clear_bins, exclusive_sum, unit};

pub const DIGIT_BITS: u32 = 8;
pub const BINS: u32 = 1 << DIGIT_BITS;

/// The words of an extent: whether each digit of the keys varies, lowest first, then how many keys.
pub const EXTENT_LEN: usize = 8;
pub const EXTENT_WORDS: usize = EXTENT_LEN + 1;

#[derive(CubeLaunch, CubeType)]
pub struct Pass {
    rows: usize,
    len: u32,
    parts: u32,
    part_len: u32,
    /// Which of the `passes` this is.
    number: u32,
    passes: u32,
    /// For one row whose length only the device knows. Its constant digits are skipped.
    extent: ComptimeOption<Box<[u32]>>,
}

/// One cube's work.
#[derive(CubeType)]
struct Share {
    /// Where its row starts, and the bounds of its part in that row.
    start: usize,
    begin: u32,
    end: u32,
    /// The parts of the row that hold keys.
    parts: u32,
    shift: u32,
}

#[cube]
impl Share {
    fn bin<K: Int>(&self, key: K) -> u32 {
        BINS - 1 - (u32::cast_from(key >> K::cast_from(self.shift)) & (BINS - 1))
    }
}

#[cube]
impl Pass {
    fn share<K: Int>(&self) -> Share {
        // A narrow dtype fills only the top of its key.
        let key_bits = K::size_bits();
        let lowest = comptime!(key_bits as u32 / DIGIT_BITS).runtime() - self.passes;
        let mut digit = lowest + self.number;
        let mut len = self.len;
        let mut part_len = self.part_len;
        #[comptime]
        if let ComptimeOption::Some(extent) = &self.extent {
            let mut digits = 0u32;
            for number in lowest..lowest + self.passes {
                digits |= extent[number as usize] << number;
            }
            // Passes are skipped in pairs, so that the keys end in the buffer that the host expects.
            if (digits.count_ones() + self.passes) % 2 == 1 {
                digits |= digits + (1u32 << lowest);
            }
            for _ in 0..self.number {
                digits &= digits - 1;
            }
            digit = (digits | (1u32 << 31)).trailing_zeros();
            let mut shared = Shared::<[u32]>::new_slice(1usize);
            if UNIT_POS == 0 {
                shared[0] = select(digits == 0, 0u32, extent[EXTENT_LEN]);
            }
            len = workgroup_uniform_load(&shared[0]);
            part_len = len.div_ceil(self.parts * CUBE_DIM).max(1u32) * CUBE_DIM;
        }
        let begin = (CUBE_POS % self.parts as usize) as u32 * part_len;
        Share {
            start: CUBE_POS / self.parts as usize * self.len as usize,
            begin,
            end: select(
                CUBE_POS < self.rows * self.parts as usize,
                len.min(begin + part_len),
                0u32,
            ),
            parts: len.div_ceil(part_len),
            shift: digit * DIGIT_BITS,
        }
    }
}

/// Writes `counts` as `[rows, parts, BINS]`.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn count_for_sort<K: Int>(
    keys: &[K],
    counts: &mut [u32],
    pass: &Pass,
    #[define(K)] _key: ElemType,
) {
    let share = pass.share::<K>();
    let start = share.start;
    let begin = share.begin;
    let end = share.end;
    if begin >= end {
        terminate!();
    }
    let histogram = Shared::<[Atomic<u32>]>::new_slice(comptime!(BINS as usize));
    clear_bins(&histogram, BINS);
    for at in range_stepped(begin + UNIT_POS, end, CUBE_DIM) {
        histogram[share.bin::<K>(keys[start + at as usize]) as usize].fetch_add(1u32);
    }
    sync_cube();
    for bin in range_stepped(UNIT_POS, BINS, CUBE_DIM) {
        counts[CUBE_POS * comptime!(BINS as usize) + bin as usize] = histogram[bin as usize].load();
    }
}

/// The cube has at most [`BINS`] units.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn scatter_for_sort<K: Int>(
    keys: &[K],
    positions: &[u32],
    counts: &[u32],
    sorted_keys: &mut [K],
    sorted_positions: &mut [u32],
    pass: &Pass,
    #[comptime] cube: CubeShape,
    #[define(K)] _key: ElemType,
) {
    let share = pass.share::<K>();
    let start = share.start;
    let begin = share.begin;
    let end = share.end;
    if begin >= end {
        terminate!();
    }
    let words = comptime!(cube.units.div_ceil(32));
    let mut scratch = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    let mut next = Shared::<[u32]>::new_slice(comptime!(BINS as usize));
    let masks = Shared::<[Atomic<u32>]>::new_slice(comptime!((words * BINS) as usize));

    // A digit starts after all lower bins of the row, and after its own bin in earlier parts.
    let first_cube = CUBE_POS - CUBE_POS % pass.parts as usize;
    let mut lower_bins = 0u32;
    for first_bin in range_stepped(0u32, BINS, CUBE_DIM) {
        let bin = (first_bin + unit(cube)) as usize;
        let mut in_row = 0u32;
        let mut earlier = 0u32;
        for other in first_cube..first_cube + share.parts as usize {
            let count = counts[other * comptime!(BINS as usize) + bin];
            in_row += count;
            earlier += select(other < CUBE_POS, count, 0u32);
        }
        let (before, total) = exclusive_sum(in_row, &mut scratch, cube);
        next[bin] = lower_bins + before + earlier;
        lower_bins += total;
    }
    clear_bins(&masks, comptime!(words * BINS));

    let own_word = UNIT_POS / 32;
    let own_bit = 1u32 << (UNIT_POS % 32);
    for first in range_stepped(begin, end, CUBE_DIM) {
        let active = first + UNIT_POS < end;
        let from = start + (first + UNIT_POS).min(end - 1) as usize;
        let key = keys[from];
        let position = positions[from];
        let bin = share.bin::<K>(key);
        if active {
            // The bits are distinct, so adding sets them. WGSL offers no atomic or.
            masks[(own_word * BINS + bin) as usize].fetch_add(own_bit);
        }
        sync_cube();

        let mut rank = 0u32;
        let mut peers = 0u32;
        #[unroll]
        for word in 0..words {
            let mask = masks[(word * BINS + bin) as usize].load();
            if word == own_word {
                rank = peers + (mask & (own_bit - 1)).count_ones();
            }
            peers += mask.count_ones();
        }
        let to = next[bin as usize] + rank;
        sync_cube();

        if active {
            sorted_keys[start + to as usize] = key;
            sorted_positions[start + to as usize] = position;
            masks[(own_word * BINS + bin) as usize].store(0u32);
            if rank + 1 == peers {
                next[bin as usize] = to + 1;
            }
        }
        sync_cube();
    }
}
