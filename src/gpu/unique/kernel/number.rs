//! From the heads of runs to groups: their first positions, and each item's id.

use cubecl::prelude::*;

use super::filter::owner_of;
use super::items::Items;
use crate::gpu::collective::CubeShape;
use crate::gpu::input::strided::Words;
use crate::gpu::primitive::scan::classify::{Classifier, ClassifierExpand};
use crate::gpu::primitive::scan::tile::{Scanned, TILE};
use crate::gpu::primitive::sort::kernel::EXTENT_LEN;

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
