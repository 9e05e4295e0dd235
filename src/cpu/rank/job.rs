//! One thread's share of a selection: choosing a method for its rows, and dispatching on SIMD.

use fearless_simd::{Level, dispatch, prelude::*};

use super::columns::{ColumnSelector, Tile};
use super::extreme;
use super::extreme::VECTOR_BYTES;
use super::row::RowSelector;
use crate::cpu::primitive::keys::Keys;
use crate::cpu::primitive::lane::{Lane, MAX_WIDE_LANES, lanes};
use crate::cpu::primitive::transpose::{BAND_ROWS, copy_band};
use crate::spec::{Goal, KeyMap, Rows, Selection};

/// What was selected, row after row.
pub(crate) struct Winners<T> {
    /// Empty unless asked for.
    pub values: Vec<T>,
    pub positions: Vec<u32>,
}

/// Insertion costs k per value, which past this is dearer than copying the rows out.
pub(crate) const COLUMNS_MAX_K: usize = 8;

/// List slots in a tile of columns: its keys and positions stay in the L1 cache.
const TILE_SLOTS: usize = 2048;

/// Contiguous rows in a tile take about this much, so that the next tile fits the L1 cache too.
const TILE_BYTES: usize = 8 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Job<'a, T> {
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
            || ((side_by_side || (rows.step == 1 && neighbours.size >= 8)) && self.is_short())
    }

    /// Whether a row costs less in a lane than by itself. The unit is a step down a vector's list.
    fn is_short(self) -> bool {
        let (len, k) = (self.rows.len, self.selection.k);
        let by_itself = match self.selection.goal {
            Goal::Best if k == 1 => 16,
            Goal::Best => 100 + 18 * k.min(16),
            Goal::Nth | Goal::Partition => 170,
        };
        len.saturating_mul(k + 3)
            <= by_itself * dispatch!(self.level, simd => wide_lanes::<T, _>(simd))
    }

    /// Selects from as many rows as `positions` has room for, beginning with row `first`. Any
    /// `values` are read while their row is still in the cache.
    pub fn perform(self, first: usize, positions: &mut [u32], values: &mut [T]) {
        if self.by_columns() {
            dispatch!(self.level, simd => self.perform_by_columns(simd, first, positions, values));
        } else {
            dispatch!(self.level, simd => self.perform_by_rows(simd, first, positions, values));
        }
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
    fn perform_by_columns<S: Simd>(
        self,
        simd: S,
        mut row: usize,
        mut positions: &mut [u32],
        mut values: &mut [T],
    ) {
        let (k, neighbours) = (self.selection.k, self.rows.batch[0]);
        let keys = Keys::new(self.map);
        let max_width = match neighbours.stride {
            1 => TILE_SLOTS / k,
            _ => TILE_BYTES / (self.rows.len * size_of::<T>()),
        };
        let max_width = max_width.max(1).next_multiple_of(MAX_WIDE_LANES);
        let mut selector = ColumnSelector::default();
        while !positions.is_empty() {
            let evenly_spaced = neighbours.size - row % neighbours.size;
            let tile = Tile {
                data: self.data,
                rows: self.rows,
                start: self.rows.start(row),
                stride: neighbours.stride,
                last: self.selection.last,
                width: max_width.min(evenly_spaced).min(positions.len() / k),
            };
            let width = tile.width;
            let best = positions
                .split_off_mut(..width * k)
                .expect("the tile is no wider");
            selector.select(simd, tile, keys, k, best);
            self.read_values(
                row,
                k,
                best,
                values.split_off_mut(..width * k).unwrap_or_default(),
            );
            row += width;
        }
    }

    #[inline(always)]
    fn perform_by_rows<S: Simd>(
        self,
        simd: S,
        first: usize,
        positions: &mut [u32],
        values: &mut [T],
    ) {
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
        let (mut copies, mut values) = (Vec::new(), values.chunks_exact_mut(k));
        for (number, best) in positions.chunks_exact_mut(k).enumerate() {
            let row = self.row(first, number, count, &mut copies);
            match best {
                [best] => *best = extreme::position(simd, row, narrow_keys, last) as u32,
                _ => selector.select(simd, row, wide_keys, sorted, best),
            }
            for (value, &position) in values.next().unwrap_or_default().iter_mut().zip(&*best) {
                *value = row[position as usize];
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
        let pitch = copy_pitch::<T>(len);
        if number.is_multiple_of(BAND_ROWS) {
            copies.resize(BAND_ROWS.min(count - number) * pitch, T::default());
            copy_band(self.data, self.rows, first + number, copies, pitch);
        }
        &copies[number % BAND_ROWS * pitch..][..len]
    }
}

#[inline(always)]
fn wide_lanes<T: Lane, S: Simd>(_: S) -> usize {
    lanes::<T::Wide, S>()
}

/// An odd number of cache lines, so that the copies do not compete for one cache set.
fn copy_pitch<T>(len: usize) -> usize {
    let line = VECTOR_BYTES / size_of::<T>();
    (len.div_ceil(line) | 1) * line
}
