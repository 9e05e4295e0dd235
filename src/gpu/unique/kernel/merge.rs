//! One pass of a stable merge sort of slices, which are too wide to sort by digits.

use cubecl::prelude::*;

use super::items::Items;
use crate::gpu::primitive::sort::kernel::EXTENT_LEN;

/// Merges each two sorted stretches of `run` positions. A unit finds by bisection where its `share`
/// of the output begins in both. `share` divides `2 * run`.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn merge_slices<K: Int>(
    items: &Items<K>,
    extent: &[u32],
    positions: &[u32],
    merged: &mut [u32],
    run: usize,
    share: usize,
) {
    let len = extent[EXTENT_LEN] as usize;
    if ABSOLUTE_POS >= len.div_ceil(share) {
        terminate!();
    }
    let first = ABSOLUTE_POS * share;
    let start = first - first % (2 * run);
    let middle = len.min(start + run);
    let end = len.min(middle + run);

    // Together, `left` and `right` have passed `first - start` positions.
    let mut left = start + (first - start).max(end - middle) - (end - middle);
    let mut high = first.min(middle);
    while left < high {
        let probe = left + (high - left) / 2;
        let rival = middle + (first - probe) - 1;
        if items.precedes(positions[rival] as usize, positions[probe] as usize) {
            high = probe;
        } else {
            left = probe + 1;
        }
    }
    let mut right = middle + (first - left);

    for place in first..end.min(first + share) {
        let mut from_right = left == middle;
        if left < middle && right < end {
            from_right = items.precedes(positions[right] as usize, positions[left] as usize);
        }
        merged[place] = positions[select(from_right, right, left)];
        right += usize::cast_from(from_right);
        left += usize::cast_from(!from_right);
    }
}
