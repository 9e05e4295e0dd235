//! Reading a finished scan: a tile's bits in shared memory, and ranks from counting them.
//!
//! The words may be anyone's, so a place that comes from their offsets must be checked.

use cubecl::prelude::*;

use super::pack::Layouts;
use crate::gpu::collective::{CubeShape, exclusive_sum, unit};
use crate::spec::ScanLayout;

pub const TILE: usize = ScanLayout::TILE;
pub const TILE_WORDS: usize = ScanLayout::TILE_WORDS;

#[derive(CubeLaunch, CubeType)]
pub struct Scanned {
    words: Box<[u32]>,
    pub layouts: Layouts,
    /// The mask's length.
    pub len: usize,
}

/// One class of one tile.
#[derive(CubeType)]
pub struct Tile {
    bits: Shared<[u32]>,
    /// How many are set in the tile's earlier words.
    before_word: Shared<[u32]>,
    /// How many the earlier tiles keep.
    pub before: usize,
    pub count: usize,
}

#[cube]
impl Scanned {
    pub fn kept_before(&self, class: usize, tile: usize) -> usize {
        self.words[self.layouts.offset(class, tile.min(self.layouts.tiles))] as usize
    }

    pub fn total(&self, class: usize) -> usize {
        self.kept_before(class, self.layouts.tiles)
    }

    /// Whether `place` is of class 0.
    pub fn keeps(&self, place: usize) -> bool {
        (self.words[place / 32] >> (place % 32) as u32) & 1 == 1
    }

    /// A tile past the last is empty, and no place past the mask's end is kept.
    pub fn tile(&self, class: usize, number: usize, #[comptime] cube: CubeShape) -> Tile {
        let mut scratch = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
        let mut bits = Shared::<[u32]>::new_slice(TILE_WORDS);
        let mut before_word = Shared::<[u32]>::new_slice(TILE_WORDS);
        let mut count = 0u32;
        for round in range_stepped(0usize, TILE_WORDS, comptime!(cube.units as usize)) {
            let at = round + unit(cube) as usize;
            let first = number * TILE + 32 * at;
            let mut word = 0u32;
            if at < TILE_WORDS && number < self.layouts.tiles && first < self.len {
                let inside = u32::MAX >> (32 - (self.len - first).min(32) as u32);
                word = self.words[self.layouts.bits(class, number) + at] & inside;
            }
            let (before, in_round) = exclusive_sum(word.count_ones(), &mut scratch, cube);
            if at < TILE_WORDS {
                bits[at] = word;
                before_word[at] = count + before;
            }
            count += in_round;
        }
        sync_cube();
        Tile {
            bits,
            before_word,
            before: self.kept_before(class, number),
            count: count as usize,
        }
    }

    /// The output places from this tile's own range that need padding: where they start, and how many.
    pub fn padding(&self, number: usize, capacity: usize) -> (usize, usize) {
        let start = self.total(0usize).max(number * TILE).min(capacity);
        (start, capacity.min((number + 1) * TILE).max(start) - start)
    }
}

#[cube]
impl Tile {
    /// The bits from `place` to the end of its word.
    pub fn bits_from(&self, place: usize) -> u32 {
        self.bits[place / 32] >> (place % 32) as u32
    }

    /// How many of the tile's places before `place` are kept.
    pub fn rank(&self, place: usize) -> usize {
        let earlier = self.bits[place / 32] & ((1u32 << (place % 32) as u32) - 1);
        (self.before_word[place / 32] + earlier.count_ones()) as usize
    }

    /// How many of the tile's kept places have a rank below `capacity`.
    pub fn fitting(&self, capacity: usize) -> usize {
        self.count.min(capacity - self.before.min(capacity))
    }

    /// The kept places, in order.
    pub fn list(&self) -> Shared<[u32]> {
        let mut list = Shared::<[u32]>::new_slice(TILE);
        for place in range_stepped(UNIT_POS as usize, TILE, CUBE_DIM as usize) {
            if self.bits_from(place) & 1 == 1 {
                list[self.rank(place)] = place as u32;
            }
        }
        sync_cube();
        list
    }
}
