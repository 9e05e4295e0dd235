//! One thread's share of a selection: choosing a method for its rows, and dispatching on SIMD.

use fearless_simd::{Level, dispatch, prelude::*};

use super::columns::{ColumnSelector, Tile};
use super::extreme::{self, VECTOR_BYTES};
use super::keys::{Keys, Lane, MAX_WIDE_LANES};
use super::memory;
use super::row::RowSelector;
use crate::spec::{KeyMap, Rows, Selection};

/// Insertion costs k per value, which past this is dearer than copying the rows out.
pub(super) const COLUMNS_MAX_K: usize = 8;

/// List slots in a tile of columns: its keys and positions stay in the L1 cache.
const TILE_SLOTS: usize = 2048;

/// Strided rows are copied this many at a time, to use the whole of each cache line.
pub(super) const COPY_ROWS: usize = 16;

/// Cache lines of each row that are copied before moving to the next row.
const COPY_BLOCK: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Job<'a, T> {
    pub level: Level,
    pub data: &'a [T],
    pub rows: &'a Rows,
    pub selection: Selection,
    pub map: &'a KeyMap,
}

impl<T: Lane> Job<'_, T> {
    pub fn by_columns(self) -> bool {
        let (rows, k) = (self.rows, self.selection.k);
        let neighbours = rows.batch[0];
        let side_by_side = rows.step != 1 && neighbours.stride == 1 && neighbours.size >= 8;
        rows.len < MAX_WIDE_LANES
            || (k == 1 && rows.len * size_of::<T>() < VECTOR_BYTES)
            || (k <= COLUMNS_MAX_K && side_by_side)
    }

    /// Selects from as many rows as `positions` has room for, beginning with row `first`.
    pub fn perform(self, first: usize, positions: &mut [u32], values: &mut [T]) {
        if self.by_columns() {
            dispatch!(self.level, simd => self.perform_by_columns(simd, first, positions));
        } else {
            dispatch!(self.level, simd => self.perform_by_rows(simd, first, positions));
        }
        self.read_values(first, self.selection.k, positions, values);
    }

    /// Reads the values at `positions`, `k` to a row, beginning with row `first`.
    pub fn read_values(self, first: usize, k: usize, positions: &[u32], values: &mut [T]) {
        let outputs = values.chunks_exact_mut(k).zip(positions.chunks_exact(k));
        for (row, (values, positions)) in outputs.enumerate() {
            let start = self.rows.start(first + row);
            for (value, &position) in values.iter_mut().zip(positions) {
                *value = self.data[self.rows.locate(start, position as usize)];
            }
        }
    }

    #[inline(always)]
    fn perform_by_columns<S: Simd>(self, simd: S, mut row: usize, mut positions: &mut [u32]) {
        let (k, neighbours) = (self.selection.k, self.rows.batch[0]);
        let keys = Keys::new(self.map);
        // Gathered rows are read once per position, so they too must stay in the cache.
        let max_width = match neighbours.stride {
            1 => TILE_SLOTS / k,
            _ => 256,
        };
        let mut selector = ColumnSelector::default();
        while !positions.is_empty() {
            let evenly_spaced = neighbours.size - row % neighbours.size;
            let tile = Tile {
                rows: self.rows,
                start: self.rows.start(row),
                stride: neighbours.stride,
                last: self.selection.last,
                width: max_width.min(evenly_spaced).min(positions.len() / k),
            };
            row += tile.width;
            let best;
            (best, positions) = positions.split_at_mut(tile.width * k);
            // As constants, the commonest values of k unroll the insertion.
            match k {
                1 => selector.select(simd, self.data, tile, keys, 1, best),
                2 => selector.select(simd, self.data, tile, keys, 2, best),
                k => selector.select(simd, self.data, tile, keys, k, best),
            }
        }
    }

    #[inline(always)]
    fn perform_by_rows<S: Simd>(self, simd: S, first: usize, positions: &mut [u32]) {
        let Selection {
            k, sorted, last, ..
        } = self.selection;
        let (narrow_keys, wide_keys) = (Keys::new(self.map), Keys::new(self.map));
        let count = positions.len() / k;
        let in_place = self.rows.step == 1 && count > 1;
        let mut selector = RowSelector::new(if in_place {
            self.rows.batch[0].stride
        } else {
            0
        });
        let mut copies = Vec::new();
        for (number, best) in positions.chunks_exact_mut(k).enumerate() {
            let row = self.row(first, number, count, &mut copies);
            match best {
                [best] => *best = extreme::position(simd, row, narrow_keys, last) as u32,
                _ => selector.select(simd, row, wide_keys, sorted, best),
            }
        }
    }

    /// Row `first + number`, of `count` that are asked for in order. Strided ones come from `copies`.
    #[inline(always)]
    pub fn row<'b>(
        &'b self,
        first: usize,
        number: usize,
        count: usize,
        copies: &'b mut Vec<T>,
    ) -> &'b [T] {
        let len = self.rows.len;
        if self.rows.step == 1 {
            return &self.data[self.rows.start(first + number)..][..len];
        }
        if number.is_multiple_of(COPY_ROWS) {
            self.copy_rows(first + number, COPY_ROWS.min(count - number), copies);
        }
        &copies[number % COPY_ROWS * copy_pitch::<T>(len)..][..len]
    }

    fn copy_rows(self, first: usize, count: usize, copies: &mut Vec<T>) {
        let pitch = copy_pitch::<T>(self.rows.len);
        copies.resize(count * pitch, T::default());
        let (len, step) = (self.rows.len, self.rows.step);
        let starts: [usize; COPY_ROWS] =
            std::array::from_fn(|row| self.rows.start(first + row.min(count - 1)));
        // In blocks, so that a cache line is used up before it can be evicted.
        let ahead = memory::steps_ahead::<T>(step).max(COPY_BLOCK);
        let per_line = (VECTOR_BYTES / size_of::<T>() / step.unsigned_abs().max(1)).max(1);
        let block_len = COPY_BLOCK * per_line.min(4);
        for position in (0..len).step_by(block_len) {
            let block = position..len.min(position + block_len);
            for (row, copy) in copies.chunks_exact_mut(pitch).enumerate() {
                if row == 0 || starts[row] != starts[row - 1] + 1 {
                    for position in block.clone().step_by(per_line) {
                        let later = self.rows.locate(starts[row], position + ahead);
                        memory::prefetch(self.data.as_ptr().wrapping_add(later));
                    }
                }
                let start = self.rows.locate(starts[row], position);
                memory::gather(self.data, start, step, &mut copy[block.clone()]);
            }
        }
    }
}

/// An odd number of cache lines, so that the copies do not compete for one cache set.
fn copy_pitch<T>(len: usize) -> usize {
    let line = VECTOR_BYTES / size_of::<T>();
    (len.div_ceil(line) | 1) * line
}
