//! The first two launches: a [`ScanLayout`] for each class that a classifier tells apart.

use cubecl::prelude::*;

use super::classify::{Classifier, ClassifierExpand};
use super::tile::{TILE, TILE_WORDS};
use crate::gpu::collective::{CubeShape, clear_bins, exclusive_sum, unit};
use crate::gpu::input::strided::Words;

/// Tile counts that a unit sums in one round.
const COUNTS_PER_UNIT: usize = 8;

/// Where the classes' layouts lie in a scan.
#[derive(CubeLaunch, CubeType)]
pub struct Layouts {
    pub tiles: usize,
    class_words: usize,
    #[cube(comptime)]
    pub classes: usize,
}

#[cube]
impl Layouts {
    pub fn bits(&self, class: usize, tile: usize) -> usize {
        class * self.class_words + tile * TILE_WORDS
    }

    pub fn offset(&self, class: usize, tile: usize) -> usize {
        self.bits(class, self.tiles) + tile
    }
}

/// Writes each tile's bits, and its count where its offset will be.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn pack_mask<C: Classifier>(
    classifier: &C,
    places: usize,
    scan: &mut [u32],
    layouts: &Layouts,
    #[comptime] lanes: usize,
    #[comptime] loads: usize,
    #[comptime] cube: CubeShape,
) {
    if CUBE_POS >= layouts.tiles {
        terminate!();
    }

    let words = comptime!(layouts.classes * TILE_WORDS);
    let bits = Shared::<[Atomic<u32>]>::new_slice(words);
    let mut scratch = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    clear_bins(&bits, comptime!(words as u32));

    let start = CUBE_POS * TILE;
    let len = (places - start).min(TILE);
    let stride = comptime!(cube.units as usize * lanes);
    for first in range_stepped(UNIT_POS as usize * lanes, len, comptime!(stride * loads)) {
        let mut chunks = Sequence::<Words>::new();
        #[unroll]
        for load in 0..loads {
            let place = first + load * stride;
            chunks.push(classifier.load(start + select(place < len, place, first)));
        }
        #[unroll]
        for load in 0..loads {
            let place = first + load * stride;
            if place < len {
                // Class 0 in the low half, and class 1 in the high half.
                let mut packed = 0u32;
                #[unroll]
                for lane in 0..comptime!(lanes as u32) {
                    let class = classifier.class(chunks[load], start + place, lane);
                    packed |= (class & 1) << lane;
                    if comptime!(layouts.classes > 1) {
                        packed |= (class >> 1) << (16 + lane);
                    }
                }
                let inside = (1u32 << (len - place).min(lanes) as u32) - 1;
                #[unroll]
                for class in 0..layouts.classes {
                    let own = (packed >> comptime!(16 * class as u32)) & inside;
                    // The bits are distinct, so adding sets them.
                    bits[class * TILE_WORDS + place / 32].fetch_add(own << (place % 32) as u32);
                }
            }
        }
    }
    sync_cube();

    #[unroll]
    for class in 0..layouts.classes {
        let mut own = 0u32;
        for at in range_stepped(UNIT_POS as usize, TILE_WORDS, CUBE_DIM as usize) {
            let word = bits[class * TILE_WORDS + at].load();
            scan[layouts.bits(class, CUBE_POS) + at] = word;
            own += word.count_ones();
        }
        let (_, count) = exclusive_sum(own, &mut scratch, cube);
        if UNIT_POS == 0 {
            scan[layouts.offset(class, CUBE_POS)] = count;
        }
    }
}

/// A cube per class turns its tiles' counts into offsets, and writes the total to `counts` too.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn sum_tiles<I: Numeric>(
    scan: &mut [u32],
    counts: &mut [I],
    layouts: &Layouts,
    #[comptime] cube: CubeShape,
    #[define(I)] _count: ElemType,
) {
    let mut scratch = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    let base = layouts.offset(CUBE_POS, 0usize);
    let mut total = 0u32;
    for round in range_stepped(
        0usize,
        layouts.tiles,
        comptime!(cube.units as usize * COUNTS_PER_UNIT),
    ) {
        let first = round + unit(cube) as usize * COUNTS_PER_UNIT;
        let mut before_own = Array::<u32>::new(COUNTS_PER_UNIT);
        let mut own = 0u32;
        #[unroll]
        for at in 0..COUNTS_PER_UNIT {
            before_own[at] = own;
            if first + at < layouts.tiles {
                own += scan[base + first + at];
            }
        }
        let (before, in_round) = exclusive_sum(own, &mut scratch, cube);
        #[unroll]
        for at in 0..COUNTS_PER_UNIT {
            if first + at < layouts.tiles {
                scan[base + first + at] = total + before + before_own[at];
            }
        }
        total += in_round;
    }
    if UNIT_POS == 0 {
        scan[base + layouts.tiles] = total;
        counts[CUBE_POS] = I::cast_from(total);
    }
}
