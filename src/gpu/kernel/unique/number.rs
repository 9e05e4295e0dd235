//! From the heads of runs to groups: their first positions, each item's id, and their sizes.

use cubecl::prelude::*;

use super::filter::owner_of;
use super::items::Items;
use crate::gpu::collective::{CubeShape, clear_bins};
use crate::gpu::kernel::compact::classify::{Classifier, ClassifierExpand};
use crate::gpu::kernel::compact::tile::{Scanned, TILE};
use crate::gpu::kernel::radix_sort::EXTENT_LEN;
use crate::gpu::kernel::strided::Words;

/// Groups that a cube counts in shared memory at once.
const CACHED_GROUPS: u32 = 1024;

/// Items that a unit of [`count_groups`] takes.
pub const COUNTED_PER_UNIT: usize = 16;

/// The places of the sorted survivors where a new item begins.
#[derive(CubeLaunch, CubeType)]
pub struct Heads<K: Int> {
    items: Items<K>,
    extent: Box<[u32]>,
    positions: Box<[u32]>,
    /// Unused for slices.
    keys: Box<[K]>,
}

#[cube]
impl<K: Int> Classifier for Heads<K> {
    fn load(&self, _first: usize) -> Words {
        Words::new(self.extent[EXTENT_LEN])
    }

    fn class(&self, len: Words, first: usize, #[comptime] lane: u32) -> u32 {
        let place = first + comptime!(lane as usize);
        let mut head = place == 0;
        if place > 0 && place < len.extract(0usize) as usize {
            if comptime!(self.items.sliced) {
                head = !self.items.same(
                    self.positions[place - 1] as usize,
                    self.positions[place] as usize,
                );
            } else {
                head = !self.items.same_keys(self.keys[place - 1], self.keys[place]);
            }
        }
        u32::cast_from(head)
    }
}

/// The items that are the first of their groups.
#[derive(CubeLaunch, CubeType)]
pub struct Firsts {
    firsts: Box<[u32]>,
    ids: Box<[u32]>,
    len: usize,
}

#[cube]
impl Classifier for Firsts {
    fn load(&self, first: usize) -> Words {
        let mut firsts = Words::new(0u32);
        #[unroll]
        for lane in 0..4usize {
            firsts.insert(
                lane,
                self.firsts[self.ids[(first + lane).min(self.len - 1)] as usize],
            );
        }
        firsts
    }

    fn class(&self, firsts: Words, first: usize, #[comptime] lane: u32) -> u32 {
        u32::cast_from(firsts.extract(comptime!(lane as usize)) == first as u32 + lane)
    }
}

/// The items in the order in which their heads were found.
#[derive(CubeLaunch, CubeType)]
pub struct Sorted {
    positions: Box<[u32]>,
    extent: Box<[u32]>,
}

#[derive(CubeLaunch, CubeType)]
pub struct Numbers {
    firsts: Box<[u32]>,
    ids: ComptimeOption<Box<[u32]>>,
}

#[cube]
impl Numbers {
    /// For an item after `earlier` heads, which is a head itself if `is_head` is 1.
    pub fn write(&mut self, item: u32, earlier: u32, is_head: u32) {
        if is_head == 1 {
            self.firsts[earlier as usize] = item;
        }
        #[comptime]
        if let ComptimeOption::Some(ids) = &mut self.ids {
            ids[item as usize] = earlier + is_head - 1;
        }
    }
}

/// A cube per tile of `heads` lists their items in `firsts`, and gives each item the number of the
/// last head up to it. Without `sorted`, the places are the items.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn number_runs(
    heads: &Scanned,
    sorted: ComptimeOption<Sorted>,
    numbers: &mut Numbers,
    #[comptime] cube: CubeShape,
) {
    if CUBE_POS >= heads.layouts.tiles {
        terminate!();
    }
    let tile = heads.tile(0usize, CUBE_POS, cube);
    let mut len = heads.len;
    #[comptime]
    if let ComptimeOption::Some(sorted) = &sorted {
        len = sorted.extent[EXTENT_LEN] as usize;
    }
    let start = CUBE_POS * TILE;
    for place in range_stepped(
        start + UNIT_POS as usize,
        len.min(start + TILE),
        CUBE_DIM as usize,
    ) {
        let mut item = place as u32;
        #[comptime]
        if let ComptimeOption::Some(sorted) = &sorted {
            item = sorted.positions[place];
        }
        let is_head = tile.bits_from(place - start) & 1;
        let earlier = tile.before + tile.rank(place - start);
        numbers.write(item, earlier as u32, is_head);
    }
}

/// Gives each repeat the id of the survivor that it equals.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn number_repeats<K: Int>(
    items: &Items<K>,
    survivors: &Scanned,
    table: &[u32],
    ids: &mut [u32],
    slot_bits: u32,
) {
    if ABSOLUTE_POS >= items.len {
        terminate!();
    }
    if !survivors.keeps(ABSOLUTE_POS) {
        ids[ABSOLUTE_POS] = ids[owner_of::<K>(items, table, ABSOLUTE_POS, slot_bits)];
    }
}

/// Gives each item the number that the first of its group has in `numbers`.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn renumber_groups(firsts: &[u32], numbers: &[u32], ids: &mut [u32], len: usize) {
    if ABSOLUTE_POS < len {
        ids[ABSOLUTE_POS] = numbers[firsts[ids[ABSOLUTE_POS] as usize] as usize];
    }
}

/// Adds each item to its group's count, which starts at zero.
///
/// Hot groups would queue every unit on one counter. So a cube first elects a group for each slot of
/// a cache, which the commonest mostly win, and adds those once.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn count_groups(ids: &[u32], counts: &mut [Atomic<u32>], len: usize) {
    let elected = Shared::<[Atomic<u32>]>::new_slice(comptime!(CACHED_GROUPS as usize));
    let cached = Shared::<[Atomic<u32>]>::new_slice(comptime!(CACHED_GROUPS as usize));
    let units = CUBE_DIM as usize;
    let start = CUBE_POS * units * COUNTED_PER_UNIT;
    let end = len.min(start + units * COUNTED_PER_UNIT);
    for item in range_stepped(start + UNIT_POS as usize, end, units) {
        let id = ids[item];
        elected[(id % CACHED_GROUPS) as usize].store(id);
    }
    clear_bins(&cached, CACHED_GROUPS);

    for item in range_stepped(start + UNIT_POS as usize, end, units) {
        let id = ids[item];
        let slot = (id % CACHED_GROUPS) as usize;
        if elected[slot].load() == id {
            cached[slot].fetch_add(1u32);
        } else {
            counts[id as usize].fetch_add(1u32);
        }
    }
    sync_cube();

    for slot in range_stepped(UNIT_POS as usize, comptime!(CACHED_GROUPS as usize), units) {
        let count = cached[slot].load();
        if count > 0 {
            counts[elected[slot].load() as usize].fetch_add(count);
        }
    }
}

/// Gives the last piece of each slice that has a NaN an id of its own.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn set_nans_apart<K: Int>(items: &Items<K>, ids: &mut [Atomic<u32>]) {
    if ABSOLUTE_POS >= items.len {
        terminate!();
    }
    if items.has_nan(ABSOLUTE_POS) {
        let slice = ABSOLUTE_POS / items.pieces;
        ids[(slice + 1) * items.pieces - 1].store(slice as u32);
    }
}
