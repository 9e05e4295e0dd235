//! Choosing a method for some rows, and cutting the work up between threads.

use fearless_simd::{Level, dispatch, prelude::*};

use super::columns::{ColumnSelector, Tile};
use super::extreme::{self, VECTOR_BYTES};
use super::keys::{Keys, Lane, MAX_WIDE_LANES};
use super::row::RowSelector;
use super::{memory, threads};
use crate::spec::{KeyMap, Rows, Selection};

/// Insertion costs k per value, which past this is dearer than copying the rows out.
const COLUMNS_MAX_K: usize = 8;

/// List slots in a tile of columns: its keys and positions stay in the L1 cache.
const TILE_SLOTS: usize = 2048;

/// Strided rows are copied this many at a time, to use the whole of each cache line.
const COPY_ROWS: usize = 16;

/// Spare tasks even out threads that start late or run slowly.
const TASKS_PER_THREAD: usize = 4;

/// Ranking a selected value costs about as much as scanning this many bytes.
const WORK_PER_SELECTED: usize = 256;

/// What was selected, as `[rows, k]`.
pub(crate) struct Selected<T> {
    /// Empty unless asked for.
    pub values: Vec<T>,
    pub positions: Vec<u32>,
}

/// Selects from every row of `data`.
pub(crate) fn select<T: Lane>(
    data: &[T],
    rows: &Rows,
    selection: Selection,
    map: &KeyMap,
    with_values: bool,
) -> Selected<T> {
    let job = Job {
        level: Level::new(),
        data,
        rows,
        selection,
        map,
    };
    let per_row = rows.len * size_of::<T>() + selection.k * WORK_PER_SELECTED;
    let threads = threads::threads_for(rows.count().saturating_mul(per_row));
    job.run(threads, with_values)
}

#[derive(Clone, Copy)]
struct Job<'a, T> {
    level: Level,
    data: &'a [T],
    rows: &'a Rows,
    selection: Selection,
    map: &'a KeyMap,
}

impl<T: Lane> Job<'_, T> {
    fn run(self, threads: usize, with_values: bool) -> Selected<T> {
        let (count, k) = (self.rows.count(), self.selection.k);
        let tasks = if threads == 1 {
            1
        } else {
            threads * TASKS_PER_THREAD
        };
        let grain = match self.rows.step {
            1 if !self.by_columns() => 1,
            _ => COPY_ROWS * 4,
        };
        // A part gives k candidates, so it has to be much longer than that.
        let parts = threads.min(self.rows.len / (16 * k).max(1));
        if count.div_ceil(grain) < 2 * threads && parts > 1 {
            return self.run_in_parts(parts);
        }

        let mut selected = Selected {
            values: memory::zeroed(if with_values { count * k } else { 0 }),
            positions: memory::zeroed(count * k),
        };
        if count * k == 0 {
            return selected;
        }
        let task_rows = count.div_ceil(tasks).next_multiple_of(grain);
        let mut values = selected.values.chunks_mut(task_rows * k);
        let tasks = (selected.positions.chunks_mut(task_rows * k).enumerate())
            .map(|(task, positions)| (task * task_rows, positions, values.next()));
        threads::run(threads, tasks, |(first, positions, values)| {
            self.perform(first, positions, values.unwrap_or_default());
        });
        selected
    }

    /// For a few long rows: selects from each part of them, then from the parts' winners. Equal
    /// winners stay in input order, so ties break as they would have.
    fn run_in_parts(self, parts: usize) -> Selected<T> {
        let (count, k) = (self.rows.count(), self.selection.k);
        let part_start = |part: usize| (self.rows.len as u64 * part as u64 / parts as u64) as usize;
        let mut winners: Vec<Option<Selected<T>>> = (0..parts).map(|_| None).collect();
        threads::run(parts, winners.iter_mut().enumerate(), |(part, winners)| {
            let mut job = self;
            let rows = self.rows.narrow(part_start(part)..part_start(part + 1));
            (job.rows, job.selection.sorted) = (&rows, false);
            *winners = Some(job.run(1, true));
        });
        let winners: Vec<Selected<T>> = winners.into_iter().flatten().collect();

        let mut data = Vec::with_capacity(count * parts * k);
        for row in 0..count {
            for part in &winners {
                data.extend_from_slice(&part.values[row * k..][..k]);
            }
        }
        let rows = Rows::dense(&[count, parts * k], 1);
        let mut job = self;
        (job.data, job.rows) = (&data, &rows);
        let mut selected = job.run(1, true);
        for (row, positions) in selected.positions.chunks_exact_mut(k).enumerate() {
            for position in positions {
                let (part, slot) = (*position as usize / k, *position as usize % k);
                *position = part_start(part) as u32 + winners[part].positions[row * k + slot];
            }
        }
        selected
    }

    fn by_columns(self) -> bool {
        let (rows, k) = (self.rows, self.selection.k);
        let neighbours = rows.batch[0];
        let side_by_side = rows.step != 1 && neighbours.stride == 1 && neighbours.size >= 8;
        rows.len < MAX_WIDE_LANES
            || (k == 1 && rows.len * size_of::<T>() < VECTOR_BYTES)
            || (k <= COLUMNS_MAX_K && side_by_side)
    }

    /// Selects from as many rows as `positions` has room for, beginning with row `first`.
    fn perform(self, first: usize, positions: &mut [u32], values: &mut [T]) {
        if self.by_columns() {
            dispatch!(self.level, simd => self.perform_by_columns(simd, first, positions));
        } else {
            dispatch!(self.level, simd => self.perform_by_rows(simd, first, positions));
        }
        let k = self.selection.k;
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
        let (
            len,
            Selection {
                k, sorted, last, ..
            },
        ) = (self.rows.len, self.selection);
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
            let row = if self.rows.step == 1 {
                &self.data[self.rows.start(first + number)..][..len]
            } else {
                if number % COPY_ROWS == 0 {
                    self.copy_rows(first + number, COPY_ROWS.min(count - number), &mut copies);
                }
                &copies[number % COPY_ROWS * copy_pitch::<T>(len)..][..len]
            };
            match best {
                [best] => *best = extreme::position(simd, row, narrow_keys, last) as u32,
                _ => selector.select(simd, row, wide_keys, sorted, best),
            }
        }
    }

    fn copy_rows(self, first: usize, count: usize, copies: &mut Vec<T>) {
        let pitch = copy_pitch::<T>(self.rows.len);
        copies.resize(count * pitch, T::default());
        // In square blocks, so that a cache line is used up before it can be evicted.
        let (len, step) = (self.rows.len, self.rows.step);
        let starts: [usize; COPY_ROWS] =
            std::array::from_fn(|row| self.rows.start(first + row.min(count - 1)));
        for position in (0..len).step_by(COPY_ROWS) {
            let block = position..len.min(position + COPY_ROWS);
            for (row, copy) in copies.chunks_exact_mut(pitch).enumerate() {
                let ahead = self.rows.locate(starts[row], block.end + row);
                memory::prefetch(self.data.as_ptr().wrapping_add(ahead));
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
