//! The first pass: a mask becomes the bits and offsets of a [`ScanLayout`].

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::flat::Flat;
use super::lane::{Lane, lanes, load, splat};
use super::{memory, prefetch, threads};
use crate::spec::ScanLayout;

pub(crate) const TILE: usize = ScanLayout::TILE;

const TILE_WORDS: usize = TILE / 64;

/// A mask, in which any nonzero value is true.
pub(crate) trait Flags<T>: Sync {
    fn len(&self) -> usize;

    /// The `len` flags from `start` on, which may be put in `buffer`.
    fn flags<'a>(&'a self, start: usize, len: usize, buffer: &'a mut Vec<T>) -> &'a [T];
}

impl<T: Lane> Flags<T> for Flat<'_, T> {
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn flags<'a>(&'a self, start: usize, len: usize, buffer: &'a mut Vec<T>) -> &'a [T] {
        self.read(start, len, buffer)
    }
}

/// The scan of `mask`, and its count.
pub(crate) fn scan<T: Lane>(mask: &impl Flags<T>, layout: ScanLayout) -> (Vec<u64>, usize) {
    let mut words: Vec<u64> = memory::zeroed(layout.words() / 2);
    let (bits, offsets) = words.split_at_mut(layout.bit_words() / 2);
    let offsets = &mut bytemuck::cast_slice_mut::<u64, u32>(offsets)[1..=layout.tiles];

    let threads = threads::threads_for(mask.len() * size_of::<T>());
    let task_tiles = layout.tiles.div_ceil(threads::tasks_for(threads));
    let tasks = bits
        .chunks_mut(task_tiles * TILE_WORDS)
        .zip(offsets.chunks_mut(task_tiles));
    threads::run(threads, tasks.enumerate(), |(task, (bits, counts))| {
        dispatch!(Level::new(), simd => pack(simd, mask, task * task_tiles, bits, counts));
    });

    let mut total = 0;
    for offset in offsets {
        total += *offset;
        *offset = total;
    }
    (words, total as usize)
}

#[inline(always)]
fn pack<T: Lane, S: Simd>(
    simd: S,
    mask: &impl Flags<T>,
    first: usize,
    bits: &mut [u64],
    counts: &mut [u32],
) {
    let (lanes, mut buffer) = (lanes::<T, S>(), Vec::new());
    let (tiles, _) = bits.as_chunks_mut::<TILE_WORDS>();
    for (tile, (bits, count)) in tiles.iter_mut().zip(counts).enumerate() {
        let start = (first + tile) * TILE;
        if start >= mask.len() {
            break;
        }
        let (whole, rest) = mask
            .flags(start, TILE.min(mask.len() - start), &mut buffer)
            .as_chunks::<64>();
        for (word, flags) in bits.iter_mut().zip(whole) {
            prefetch::after(flags);
            let mut falses = 0;
            for (number, vector) in flags.chunks_exact(lanes).enumerate() {
                let zeros = load(simd, vector).simd_eq(splat(simd, T::default()));
                falses |= zeros.to_bitmask() << (number * lanes);
            }
            *word = !falses;
        }
        if !rest.is_empty() {
            let push = |word: u64, &flag: &T| word << 1 | u64::from(flag != T::default());
            bits[whole.len()] = rest.iter().rfold(0, push);
        }
        *count = bits.iter().map(|word| word.count_ones()).sum();
    }
}

/// A finished scan.
#[derive(Clone, Copy)]
pub(crate) struct Kept<'a> {
    bits: &'a [u64],
    offsets: &'a [u32],
    /// The mask's length.
    pub len: usize,
}

impl<'a> Kept<'a> {
    pub fn new(words: &'a [u64], len: usize) -> Self {
        let layout = ScanLayout::new(len)
            .ok()
            .filter(|layout| layout.words() == 2 * words.len());
        let layout = layout.expect("the scan is of a mask of this length");
        let (bits, offsets) = words.split_at(layout.bit_words() / 2);
        let offsets = &bytemuck::cast_slice(offsets)[..=layout.tiles];
        let scan = Self { bits, offsets, len };
        // Other words may give other results, but must not give a loop with no end.
        let rises = |(tile, &[before, after]): (usize, &[u32; 2])| {
            before <= after && (after - before) as usize <= scan.places(tile).len()
        };
        assert!(
            offsets[0] == 0 && offsets.array_windows().enumerate().all(rises),
            "the scan is as it was made"
        );
        scan
    }

    pub(crate) fn tiles(self) -> usize {
        self.offsets.len() - 1
    }

    pub(crate) fn count(self) -> usize {
        self.kept_before(self.tiles())
    }

    pub(crate) fn kept_before(self, tile: usize) -> usize {
        self.offsets[tile] as usize
    }

    /// How many places `tile` keeps, or rejects.
    pub(crate) fn count_in(self, tile: usize, rejected: bool) -> usize {
        let kept = self.kept_before(tile + 1) - self.kept_before(tile);
        if rejected {
            self.places(tile).len() - kept
        } else {
            kept
        }
    }

    /// Where `tile` starts, or where the mask ends.
    pub(crate) fn start(self, tile: usize) -> usize {
        self.len.min(tile * TILE)
    }

    pub(crate) fn places(self, tile: usize) -> Range<usize> {
        self.start(tile)..self.start(tile + 1)
    }

    /// The tile with the kept place of this rank.
    pub(crate) fn tile_of(self, rank: usize) -> usize {
        self.offsets
            .partition_point(|&before| before as usize <= rank)
            - 1
    }

    pub(crate) fn bits(self, tile: usize) -> &'a [u64] {
        &self.bits[tile * TILE_WORDS..][..self.places(tile).len().div_ceil(64)]
    }
}
