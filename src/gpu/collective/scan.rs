use cubecl::prelude::*;

use super::{CubeShape, converge_plane};

/// Without plane ops, one unit sums this many neighbours by itself.
const SEGMENT: u32 = 16;

/// The sum of `value` over the earlier units of the cube, and over all of them.
#[cube]
pub fn exclusive_sum(value: u32, scratch: &mut [u32], #[comptime] cube: CubeShape) -> (u32, u32) {
    let mut segment = comptime!(SEGMENT.min(cube.units)).runtime();
    if comptime!(cube.plane > 1) {
        converge_plane(cube);
        segment = PLANE_DIM.min(cube.units);
        scratch[UNIT_POS as usize] = plane_inclusive_sum(value);
    } else {
        scratch[UNIT_POS as usize] = value;
        sync_cube();
        if UNIT_POS < cube.units / segment {
            let mut sum = 0u32;
            for at in UNIT_POS * segment..(UNIT_POS + 1) * segment {
                sum += scratch[at as usize];
                scratch[at as usize] = sum;
            }
        }
    }
    sync_cube();

    let mut before = scratch[UNIT_POS as usize] - value;
    let mut total = 0u32;
    for last in range_stepped(segment - 1, cube.units, segment) {
        let sum = scratch[last as usize];
        before += select(last < UNIT_POS, sum, 0u32);
        total += sum;
    }
    sync_cube();
    (before, total)
}
