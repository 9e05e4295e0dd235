use cubecl::prelude::*;

use super::{CubeShape, exclusive_sum, unit};

/// What [`find_bin`] gives when the histogram holds too few values.
pub const NO_BIN: u32 = u32::MAX;

/// A bin of a histogram. WGSL has no atomics in a buffer that a kernel only reads.
#[cube]
pub trait Counter: CubePrimitive {
    fn count(histogram: &[Self], bin: usize) -> u32;
}

#[cube]
impl Counter for u32 {
    fn count(histogram: &[u32], bin: usize) -> u32 {
        histogram[bin]
    }
}

#[cube]
impl Counter for Atomic<u32> {
    fn count(histogram: &[Atomic<u32>], bin: usize) -> u32 {
        histogram[bin].load()
    }
}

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
pub fn find_bin<C: Counter>(
    histogram: &[C],
    offset: usize,
    rank: u32,
    scratch: &mut [u32],
    found: &mut [u32],
    #[comptime] bins: u32,
    #[comptime] cube: CubeShape,
) -> (u32, u32) {
    let share = comptime!(bins / cube.units);
    let highest = bins - 1 - unit(cube) * share;
    let mut own = 0u32;
    for step in 0..share {
        own += C::count(histogram, offset + (highest - step) as usize);
    }
    let (before, total) = exclusive_sum(own, scratch, cube);

    if before < rank && rank <= before + own {
        // The same bin, but not provably. Otherwise the counts stay in registers over the sum, and spill.
        let highest = highest + u32::cast_from(total < own);
        let mut above = before;
        for step in 0..share {
            let count = C::count(histogram, offset + (highest - step) as usize);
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
