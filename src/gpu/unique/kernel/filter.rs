//! The table that tells repeats, and the list of the items that survive it.

use cubecl::prelude::*;

use super::items::Items;
use crate::gpu::collective::{CubeShape, clear_bins};
use crate::gpu::input::strided::Words;
use crate::gpu::primitive::scan::classify::{Classifier, ClassifierExpand};
use crate::gpu::primitive::scan::tile::{Scanned, TILE};
use crate::gpu::primitive::sort::kernel::{BINS, DIGIT_BITS, EXTENT_LEN, EXTENT_WORDS};

/// Slots in a cube's own table, for each of its units.
const LOCAL_SLOTS: u32 = 4;

/// The table follows the sort's extent in one cleared buffer. A slot holds its owner's distance from
/// the end, so zero is empty and the largest claim wins.
#[cube]
fn slot_of<K: Int>(items: &Items<K>, item: usize, slot_bits: u32) -> usize {
    EXTENT_WORDS + (items.hash(item) >> (32 - slot_bits)) as usize
}

#[cube]
pub fn owner_of<K: Int>(items: &Items<K>, table: &[u32], item: usize, slot_bits: u32) -> usize {
    items.len - table[slot_of::<K>(items, item, slot_bits)] as usize
}

/// A unit per item.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn claim_slots<K: Int>(
    items: &Items<K>,
    table: &mut [Atomic<u32>],
    slot_bits: u32,
    #[comptime] cube: CubeShape,
) {
    // A hot key would queue every unit on one slot, so each cube first settles its own claims.
    let local_slots = comptime!(LOCAL_SLOTS * cube.units);
    let local = Shared::<[Atomic<u32>]>::new_slice(comptime!(local_slots as usize));
    let mut slots = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    let item = (CUBE_POS * CUBE_DIM as usize + UNIT_POS as usize).min(items.len - 1);
    let slot = slot_of::<K>(items, item, slot_bits);
    slots[UNIT_POS as usize] = slot as u32;
    clear_bins(&local, local_slots);
    let own = slot % comptime!(local_slots as usize);
    local[own].fetch_max(cube.units - UNIT_POS);
    sync_cube();

    let winner = cube.units - local[own].load();
    if winner == UNIT_POS || slots[winner as usize] != slot as u32 {
        let claim = (items.len - item) as u32;
        if table[slot].load() < claim {
            table[slot].fetch_max(claim);
        }
    }
}

#[derive(CubeLaunch, CubeType)]
pub struct Survivors<K: Int> {
    items: Items<K>,
    table: Box<[u32]>,
    slot_bits: u32,
}

#[cube]
impl<K: Int> Classifier for Survivors<K> {
    /// Each item takes three dependent loads, so holding several at once would only fill the registers.
    fn load(&self, first: usize) -> Words {
        let mut survivors = 0u32;
        let mut item = self.items.len.min(first + 4);
        while item > first {
            item -= 1;
            let owner = owner_of::<K>(&self.items, &self.table, item, self.slot_bits);
            let survives = owner == item || !self.items.same(owner, item);
            survivors = (survivors << 1) | u32::cast_from(survives);
        }
        Words::new(survivors)
    }

    fn class(&self, survivors: Words, _first: usize, #[comptime] lane: u32) -> u32 {
        (survivors.extract(0usize) >> lane) & 1
    }
}

/// A cube per tile lists the survivors in input order. Single values also get their keys listed,
/// and the `extent` of their sort.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn list_survivors<K: Int>(
    items: &Items<K>,
    survivors: &Scanned,
    positions: &mut [u32],
    keys: &mut [K],
    extent: &mut [Atomic<u32>],
    #[comptime] cube: CubeShape,
) {
    if CUBE_POS >= survivors.layouts.tiles {
        terminate!();
    }
    let tile = survivors.tile(0usize, CUBE_POS, cube);
    let list = tile.list();
    let mut varying = K::cast_from(0u32);
    for rank in range_stepped(UNIT_POS as usize, tile.count, CUBE_DIM as usize) {
        let item = CUBE_POS * TILE + list[rank] as usize;
        positions[tile.before + rank] = item as u32;
        if comptime!(!items.sliced) {
            let key = items.key(item, 0usize);
            keys[tile.before + rank] = key;
            varying |= key ^ items.key(0usize, 0usize);
        }
    }

    if comptime!(!items.sliced) {
        let key_bits = K::size_bits();
        #[unroll]
        for digit in 0..comptime!(key_bits as u32 / DIGIT_BITS) {
            let varies =
                u32::cast_from(varying >> K::cast_from(digit * DIGIT_BITS)) & (BINS - 1) != 0;
            if varies && extent[digit as usize].load() == 0 {
                extent[digit as usize].store(1u32);
            }
        }
    }
    if CUBE_POS == 0 && UNIT_POS == 0 {
        extent[EXTENT_LEN].store(survivors.total(0usize) as u32);
    }
}
