use cubecl::prelude::*;

use super::{CubeShape, converge_plane, unit};

/// Without plane ops, one unit sums this many neighbours by itself.
const SEGMENT: u32 = 16;

/// Up to this many, reading every segment's sum is cheaper than two more plane ops.
const FEW_SEGMENTS: u32 = 8;

/// The sum of `value` over the earlier [`unit`]s of the cube, and over all of them.
#[cube]
pub fn exclusive_sum(value: u32, scratch: &mut [u32], #[comptime] cube: CubeShape) -> (u32, u32) {
    let unit = unit(cube);
    let mut segment = comptime!(SEGMENT.min(cube.units)).runtime();
    if comptime!(cube.plane > 1) {
        converge_plane(cube);
        segment = PLANE_DIM.min(cube.units);
        scratch[unit as usize] = plane_inclusive_sum(value);
    } else {
        scratch[unit as usize] = value;
        sync_cube();
        if unit < cube.units / segment {
            let mut sum = 0u32;
            for at in unit * segment..(unit + 1) * segment {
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
        first += unit % segment * segment;
        stride *= segment;
    }
    let own_segment = unit - unit % segment;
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
    before += scratch[unit as usize] - value;
    sync_cube();
    (before, total)
}
