//! Top-k for small k with a row in each SIMD lane: every lane keeps a sorted list and inserts.
//!
//! This serves rows that lie side by side in memory, and rows too short to fill a vector.

use fearless_simd::prelude::*;

use super::keys::{Keys, Lane, lanes, load, load_wide, splat, store};
use super::memory::{gather, prefetch, steps_ahead};
use crate::spec::Rows;

/// Working memory for the tiles of one task.
#[derive(Default)]
pub(super) struct ColumnSelector<T: Lane> {
    /// For each vector of rows, k vectors of keys, best first.
    keys: Vec<T::Wide>,
    positions: Vec<T::Wide>,
    strip: Vec<T>,
}

/// Rows that are selected together.
pub(super) struct Tile<'a> {
    pub rows: &'a Rows,
    /// Where the first row starts.
    pub start: usize,
    /// The distance between rows.
    pub stride: isize,
    pub width: usize,
    /// Whether the last of equals wins.
    pub last: bool,
}

impl<T: Lane> ColumnSelector<T> {
    /// Fills `best` with `k` positions for each row of the tile, best first.
    #[inline(always)]
    pub fn select<S: Simd>(
        &mut self,
        simd: S,
        data: &[T],
        tile: Tile,
        keys: Keys<T::Wide>,
        k: usize,
        best: &mut [u32],
    ) {
        let lanes = lanes::<T::Wide, S>();
        let padded = tile.width.next_multiple_of(lanes);
        let forward = tile.rows.step * steps_ahead::<T>(tile.rows.step) as isize;
        let ahead = if tile.last { -forward } else { forward };
        self.keys.resize(k * padded, Default::default());
        self.positions.resize(k * padded, Default::default());
        self.strip.resize(padded, T::default());

        for seen in 0..tile.rows.len {
            // The first of equals stays, so walking backwards keeps the last.
            let position = if tile.last {
                tile.rows.len - 1 - seen
            } else {
                seen
            };
            let start = tile.rows.locate(tile.start, position);
            let strip = match data.get(start..start + padded) {
                Some(strip) if tile.stride == 1 => strip,
                _ => {
                    gather(data, start, tile.stride, &mut self.strip[..tile.width]);
                    &self.strip
                }
            };
            let position = splat(simd, T::Wide::from_index(position));
            let lists = (self.keys.chunks_exact_mut(k * lanes))
                .zip(self.positions.chunks_exact_mut(k * lanes));
            for (vector, (list_keys, list_positions)) in strip.chunks_exact(lanes).zip(lists) {
                prefetch(vector.as_ptr().wrapping_offset(ahead));
                let key = keys.canonical(simd, keys.raw(simd, load_wide(simd, vector)));
                if seen >= k && k > 2 {
                    let worst = load(simd, &list_keys[(k - 1) * lanes..]);
                    if !key.simd_gt(worst).any_true() {
                        continue;
                    }
                }
                let mut carried = (key, position);
                let slots =
                    (list_keys.chunks_exact_mut(lanes)).zip(list_positions.chunks_exact_mut(lanes));
                for (slot, (slot_key, slot_position)) in slots.enumerate() {
                    if slot == seen {
                        store::<T::Wide, S>(carried.0, slot_key);
                        store::<T::Wide, S>(carried.1, slot_position);
                        break;
                    }
                    let held = (load(simd, slot_key), load(simd, slot_position));
                    let beats = key.simd_gt(held.0);
                    store::<T::Wide, S>(beats.select(carried.0, held.0), slot_key);
                    store::<T::Wide, S>(beats.select(carried.1, held.1), slot_position);
                    carried = (
                        beats.select(held.0, carried.0),
                        beats.select(held.1, carried.1),
                    );
                }
            }
        }

        if k == 1 {
            for (best, position) in best.iter_mut().zip(&self.positions) {
                *best = position.index() as u32;
            }
            return;
        }
        let lists = self.positions.chunks_exact(k * lanes);
        for (best, list) in best.chunks_mut(k * lanes).zip(lists) {
            for (slot, positions) in list.chunks_exact(lanes).enumerate() {
                for (best, position) in best[slot..].iter_mut().step_by(k).zip(positions) {
                    *best = position.index() as u32;
                }
            }
        }
    }
}
