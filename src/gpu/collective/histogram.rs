use cubecl::prelude::*;

use super::{CubeShape, exclusive_sum};

/// What [`find_bin`] gives when the histogram holds too few values.
pub const NO_BIN: u32 = u32::MAX;

#[cube]
pub fn clear_bins(histogram: &[Atomic<u32>], #[comptime] bins: u32) {
    for bin in range_stepped(UNIT_POS, bins, CUBE_DIM) {
        histogram[bin as usize].store(0u32);
    }
    sync_cube();
}

/// The bin that holds the `rank`-th highest value, from 1, and the count in the bins above it.
/// The histogram starts at `offset`, and has at least one bin per unit. `found` holds two words.
#[cube]
pub fn find_bin(
    histogram: &[Atomic<u32>],
    offset: usize,
    rank: u32,
    scratch: &mut [u32],
    found: &mut [u32],
    #[comptime] bins: u32,
    #[comptime] cube: CubeShape,
) -> (u32, u32) {
    let share = comptime!(bins / cube.units);
    let highest = bins - 1 - UNIT_POS * share;
    let mut own = 0u32;
    for step in 0..share {
        own += histogram[offset + (highest - step) as usize].load();
    }
    let (before, total) = exclusive_sum(own, scratch, cube);

    if before < rank && rank <= before + own {
        let mut above = before;
        for step in 0..share {
            let count = histogram[offset + (highest - step) as usize].load();
            if above < rank {
                found[0] = highest - step;
                found[1] = above;
            }
            above += count;
        }
    }
    sync_cube();
    // The barriers of the next call's sum come between these reads and its writes.
    (select(total < rank, NO_BIN, found[0]), found[1])
}
