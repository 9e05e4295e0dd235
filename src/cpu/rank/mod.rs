//! Ranking. This file cuts a selection up: by rows between threads, and long rows into parts.

mod columns;
mod extreme;
pub(super) mod job;
pub(super) mod nth;
mod row;

use fearless_simd::Level;

use self::job::{COLUMNS_MAX_K, Job, Winners};
use crate::cpu::primitive::lane::{Lane, MAX_WIDE_LANES};
use crate::cpu::primitive::transpose::BAND_ROWS;
use crate::cpu::primitive::{memory, threads};
use crate::spec::{Goal, KeyMap, Rows, Selection};

/// Long strided rows are cut so that their copies are about this large, and stay in the L2 cache.
const COPY_BYTES: usize = 128 << 10;

/// With this many folds, any number of interleaved rows fills whole vectors.
const FOLDS: usize = MAX_WIDE_LANES;

/// Ranking a selected value costs about as much as scanning this many bytes.
const WORK_PER_SELECTED: usize = 256;

/// Selects from every row of `data`.
pub(crate) fn select<T: Lane>(
    data: &[T],
    rows: &Rows,
    selection: Selection,
    map: &KeyMap,
    with_values: bool,
) -> Winners<T> {
    let job = Job {
        level: Level::new(),
        data,
        rows,
        selection,
        map,
    };
    job.run(job.threads(), with_values)
}

impl<T: Lane> Job<'_, T> {
    pub fn run(self, threads: usize, with_values: bool) -> Winners<T> {
        let (count, k) = (self.rows.count(), self.selection.k);
        if count * k == 0 {
            return Winners {
                values: Vec::new(),
                positions: Vec::new(),
            };
        }
        if self.selection.goal != Goal::Best {
            return self.run_by_rank(threads, with_values);
        }
        let neighbours = self.rows.batch[0];
        let interleaved = neighbours.stride == 1 && self.rows.step == neighbours.size as isize;
        if interleaved
            && neighbours.size < MAX_WIDE_LANES
            && k <= COLUMNS_MAX_K
            && self.rows.len >= 32 * FOLDS * k * k
        {
            return self.run_folded(threads);
        }

        // A part gives k candidates, so it has to be much longer than that.
        let most_parts = self.rows.len / (16 * k);
        let for_threads = if count.div_ceil(self.grain()) < 2 * threads {
            threads
        } else {
            1
        };
        let for_cache = match self.rows.step == 1 || self.by_columns() {
            true => 1,
            false => self.rows.len * size_of::<T>() * count.min(BAND_ROWS) / COPY_BYTES,
        };
        let parts = for_threads
            .min(most_parts)
            .max(for_cache.min(most_parts / 16));
        if parts > 1 {
            return self.run_in_parts(threads, parts);
        }
        self.run_whole(threads, with_values)
    }

    fn run_whole(self, threads: usize, with_values: bool) -> Winners<T> {
        self.share_rows(threads, with_values, |first, positions, values| {
            self.perform(first, positions, values);
        })
    }

    /// Calls `perform(first_row, positions, values)` for each task's share of the results.
    pub fn share_rows(
        self,
        threads: usize,
        with_values: bool,
        perform: impl Fn(usize, &mut [u32], &mut [T]) + Sync,
    ) -> Winners<T> {
        let (count, len) = (self.rows.count(), self.selection.output_len(self.rows.len));
        let mut selected = Winners {
            values: memory::zeroed(if with_values { count * len } else { 0 }),
            positions: memory::zeroed(count * len),
        };

        let task_rows = count
            .div_ceil(threads::tasks_for(threads))
            .next_multiple_of(self.grain());
        let mut values = selected.values.chunks_mut(task_rows * len);
        let tasks = (selected.positions.chunks_mut(task_rows * len).enumerate())
            .map(|(task, positions)| (task * task_rows, positions, values.next()));
        threads::run(threads, tasks, |(first, positions, values)| {
            perform(first, positions, values.unwrap_or_default());
        });
        selected
    }

    /// For long rows: selects from each contiguous part of them, then from the parts' winners.
    fn run_in_parts(self, threads: usize, parts: usize) -> Winners<T> {
        let (count, k) = (self.rows.count(), self.selection.k);
        let part_start = |part: usize| (self.rows.len as u64 * part as u64 / parts as u64) as usize;
        let mut winners = vec![Vec::new(); parts];
        threads::run(
            threads,
            winners.iter_mut().enumerate(),
            |(part, winners)| {
                let mut job = self;
                let rows = self.rows.narrow(part_start(part)..part_start(part + 1));
                (job.rows, job.selection.sorted) = (&rows, false);
                *winners = job.run_whole(1, false).positions;
            },
        );

        let mut finalists = Vec::with_capacity(count * parts * k);
        for row in 0..count {
            for (part, winners) in winners.iter().enumerate() {
                let start = part_start(part) as u32;
                finalists.extend(
                    winners[row * k..][..k]
                        .iter()
                        .map(|position| start + position),
                );
            }
        }
        self.run_among(threads, &finalists)
    }

    /// For a few interleaved rows, too few to fill a vector: deals each into [`FOLDS`] rows.
    fn run_folded(self, threads: usize) -> Winners<T> {
        let (k, width) = (self.selection.k, self.rows.batch[0].size);
        let mut rows = self.rows.clone();
        (rows.len, rows.step) = (rows.len / FOLDS, rows.step * FOLDS as isize);
        rows.batch[0].size *= FOLDS;
        let mut job = self;
        job.rows = &rows;
        let winners = job.run(threads, false).positions;

        let mut finalists = Vec::new();
        for row in 0..self.rows.count() {
            let first = finalists.len();
            for fold in 0..FOLDS {
                let folded_row = (row / width * FOLDS + fold) * width + row % width;
                let unfold = |position: &u32| position * FOLDS as u32 + fold as u32;
                finalists.extend(winners[folded_row * k..][..k].iter().map(unfold));
            }
            finalists.extend((rows.len * FOLDS) as u32..self.rows.len as u32);
            finalists[first..].sort_unstable();
        }
        self.run_among(threads, &finalists)
    }

    /// Selects among the same number of positions from each row. Those of equal values must be in
    /// input order, so that ties break as they would have.
    fn run_among(self, threads: usize, finalists: &[u32]) -> Winners<T> {
        let (count, k) = (self.rows.count(), self.selection.k);
        let len = finalists.len() / count;
        let mut data = memory::zeroed(finalists.len());
        self.read_values(0, len, finalists, &mut data);
        let rows = Rows::dense(&[count, len], 1);
        let mut job = self;
        (job.data, job.rows) = (&data, &rows);
        let mut selected = job.run_whole(threads.min(job.threads()), true);
        for (positions, finalists) in selected
            .positions
            .chunks_exact_mut(k)
            .zip(finalists.chunks_exact(len))
        {
            for position in positions {
                *position = finalists[*position as usize];
            }
        }
        selected
    }

    fn threads(self) -> usize {
        let bytes = self.rows.len * size_of::<T>();
        let per_row = match self.selection.goal {
            Goal::Best => bytes + self.selection.k * WORK_PER_SELECTED,
            Goal::Nth => 4 * bytes + 8 * WORK_PER_SELECTED,
            Goal::Partition => 12 * bytes + 8 * WORK_PER_SELECTED,
        };
        threads::threads_for(self.rows.count().saturating_mul(per_row))
    }

    /// Rows that are best kept in one task.
    pub fn grain(self) -> usize {
        match self.rows.step {
            _ if self.by_columns() => 4 * MAX_WIDE_LANES,
            1 => 1,
            _ => BAND_ROWS.min(self.rows.batch[0].size),
        }
    }
}
