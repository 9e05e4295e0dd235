//! One pass of a stable radix sort of `[rows, len]` keys with positions, highest key first.
//!
//! A cube takes one contiguous part of a row. Units with the same digit find their order by
//! setting bits in a shared mask, which needs neither plane ops nor a known plane size.

use cubecl::prelude::*;

use crate::gpu::collective::{CubeShape, clear_bins, exclusive_sum};

pub const DIGIT_BITS: u32 = 8;
pub const BINS: u32 = 1 << DIGIT_BITS;

#[derive(CubeLaunch, CubeType)]
pub struct Pass {
    rows: usize,
    len: u32,
    parts: u32,
    part_len: u32,
    shift: u32,
}

#[cube]
impl Pass {
    fn bin<K: Int>(&self, key: K) -> u32 {
        BINS - 1 - (u32::cast_from(key >> K::cast_from(self.shift)) & (BINS - 1))
    }

    /// Where this cube's row starts, and the bounds of its part in that row.
    fn part(&self) -> (usize, u32, u32) {
        let begin = (CUBE_POS % self.parts as usize) as u32 * self.part_len;
        let start = CUBE_POS / self.parts as usize * self.len as usize;
        (start, begin, self.len.min(begin + self.part_len))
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
    if CUBE_POS >= pass.rows * pass.parts as usize {
        terminate!();
    }
    let (start, begin, end) = pass.part();
    let histogram = Shared::<[Atomic<u32>]>::new_slice(comptime!(BINS as usize));
    clear_bins(&histogram, BINS);
    for at in range_stepped(begin + UNIT_POS, end, CUBE_DIM) {
        histogram[pass.bin::<K>(keys[start + at as usize]) as usize].fetch_add(1u32);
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
    if CUBE_POS >= pass.rows * pass.parts as usize {
        terminate!();
    }
    let (start, begin, end) = pass.part();
    let words = comptime!(cube.units.div_ceil(32));
    let mut scratch = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    let mut next = Shared::<[u32]>::new_slice(comptime!(BINS as usize));
    let masks = Shared::<[Atomic<u32>]>::new_slice(comptime!((words * BINS) as usize));

    // A digit starts after all lower bins of the row, and after its own bin in earlier parts.
    let first_cube = CUBE_POS - CUBE_POS % pass.parts as usize;
    let mut lower_bins = 0u32;
    for first_bin in range_stepped(0u32, BINS, CUBE_DIM) {
        let bin = (first_bin + UNIT_POS) as usize;
        let mut in_row = 0u32;
        let mut earlier = 0u32;
        for other in first_cube..first_cube + pass.parts as usize {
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
        let bin = pass.bin::<K>(key);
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
