//! Few values: one cube sorts them all in shared memory and numbers their runs.

use cubecl::prelude::*;

use super::items::Items;
use super::number::Numbers;
use crate::gpu::collective::{CubeShape, exclusive_sum, sort_best_first, unit};

/// For at most `capacity` single values, and at least one.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn group_in_cube<K: Int>(
    items: &Items<K>,
    numbers: &mut Numbers,
    count: &mut [u32],
    #[comptime] capacity: usize,
    #[comptime] cube: CubeShape,
) {
    let mut keys = Shared::<[K]>::new_slice(capacity);
    let mut positions = Shared::<[u32]>::new_slice(capacity);
    let mut scratch = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    for item in range_stepped(UNIT_POS as usize, items.len, CUBE_DIM as usize) {
        keys[item] = items.key(item, 0usize);
        positions[item] = item as u32;
    }
    sync_cube();
    sort_best_first::<K>(&mut keys, &mut positions, items.len as u32);

    let share = items.len.div_ceil(CUBE_DIM as usize);
    let begin = items.len.min(unit(cube) as usize * share);
    let end = items.len.min(begin + share);
    let mut heads = 0u32;
    for place in begin..end {
        heads += is_head::<K>(items, &keys, place);
    }
    let (before, total) = exclusive_sum(heads, &mut scratch, cube);
    let mut earlier = before;
    for place in begin..end {
        let head = is_head::<K>(items, &keys, place);
        numbers.write(positions[place], earlier, head);
        earlier += head;
    }
    if UNIT_POS == 0 {
        count[0] = total;
    }
}

#[cube]
fn is_head<K: Int>(items: &Items<K>, keys: &[K], place: usize) -> u32 {
    u32::cast_from(place == 0 || !items.same_keys(keys[place.max(1) - 1], keys[place]))
}
