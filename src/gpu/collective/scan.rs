use cubecl::prelude::*;

use super::{CubeShape, converge_plane};

/// Without plane ops, one unit sums this many neighbours by itself.
const SEGMENT: u32 = 16;

/// Up to this many, reading every segment's sum is cheaper than two more plane ops.
const FEW_SEGMENTS: u32 = 8;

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

    // Where there are many segments, each member of a plane reads only a share of their sums.
    let shared_out = comptime!(cube.plane > 1 && cube.units / cube.plane > FEW_SEGMENTS);
    let mut first = segment - 1;
    let mut stride = segment;
    if shared_out {
        first += UNIT_POS % segment * segment;
        stride *= segment;
    }
    let own_segment = UNIT_POS - UNIT_POS % segment;
    let mut before = 0u32;
    let mut total = 0u32;
    for last in range_stepped(first, cube.units, stride) {
        let sum = scratch[last as usize];
        before += select(last < own_segment, sum, 0u32);
        total += sum;
    }
    if shared_out {
        converge_plane(cube);
        before = plane_sum(before);
        total = plane_sum(total);
    }
    before += scratch[UNIT_POS as usize] - value;
    sync_cube();
    (before, total)
}
