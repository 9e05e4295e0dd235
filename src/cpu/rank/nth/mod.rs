//! The value of a given rank, and the partition round it, in linear time.

mod pivot;
mod split;

use fearless_simd::prelude::*;

use self::pivot::PivotFinder;
#[cfg(test)]
pub(crate) use self::pivot::sample_len;
use super::job::{Job, Winners};
use crate::cpu::primitive::keys::Keys;
use crate::cpu::primitive::lane::{
    Lane, MAX_WIDE_LANES, Mask, Vector, lane_numbers, lanes, load_wide, splat,
};
use crate::spec::Goal;

/// Rows whose best `k` are listed at once, where a list is how the last of them is found.
const LISTED_ROWS: usize = 128;

impl<T: Lane> Job<'_, T> {
    pub fn run_by_rank(self, threads: usize, with_values: bool) -> Winners<T> {
        let listed = match self.selection.goal {
            Goal::Nth => self.by_columns(),
            _ => self.rows.len < MAX_WIDE_LANES,
        };
        let few_rows = self.rows.count().div_ceil(self.grain()) < 2 * threads;
        let within_rows = few_rows && !listed && self.rows.len >= 2 * pivot::PART_LEN;
        let (across, within) = if within_rows {
            (1, threads)
        } else {
            (threads, 1)
        };
        self.share_rows(
            across,
            with_values,
            |first, positions, values| match listed {
                true => self.rank_by_lists(first, positions, values),
                false => self.rank_by_pivots(within, first, positions, values),
            },
        )
    }

    fn rank_by_pivots(self, threads: usize, first: usize, positions: &mut [u32], values: &mut [T]) {
        let len = self.selection.output_len(self.rows.len);
        let (count, mut values) = (positions.len() / len, values.chunks_exact_mut(len));
        let mut finder = PivotFinder::new(self.level, Keys::new(self.map), threads);
        let (mut copies, mut lists, k) = (Vec::new(), Vec::new(), self.selection.k);
        let listed = self.by_columns() && self.rows.len <= pivot::PART_LEN;
        for (number, positions) in positions.chunks_exact_mut(len).enumerate() {
            let row = self.row(first, number, count, &mut copies);
            if listed && number.is_multiple_of(LISTED_ROWS) {
                lists.resize(LISTED_ROWS.min(count - number) * k, 0);
                self.perform(first + number, &mut lists, &mut []);
            }
            let pivot = match listed {
                true => finder.adopt(row, k, lists[number % LISTED_ROWS * k + k - 1] as usize),
                false => finder.find(row, k),
            };
            let values = values.next().unwrap_or_default();
            let place = if self.selection.goal == Goal::Partition {
                finder.split(row, pivot, k - 1, positions, values);
                k - 1
            } else {
                0
            };
            positions[place] = pivot.position as u32;
            if let Some(value) = values.get_mut(place) {
                *value = row[pivot.position];
            }
        }
    }

    /// For short rows, and for low ranks of rows that lie side by side.
    fn rank_by_lists(self, first: usize, positions: &mut [u32], values: &mut [T]) {
        let (k, len) = (self.selection.k, self.selection.output_len(self.rows.len));
        let mut lists = Vec::new();
        for (batch, positions) in positions.chunks_mut(LISTED_ROWS * len).enumerate() {
            lists.resize(positions.len() / len * k, 0);
            self.perform(first + batch * LISTED_ROWS, &mut lists, &mut []);
            for (positions, best) in positions.chunks_exact_mut(len).zip(lists.chunks_exact(k)) {
                match self.selection.goal {
                    Goal::Partition => split::short_row(best, positions),
                    _ => positions[0] = best[k - 1],
                }
            }
        }
        self.read_values(first, len, positions, values);
    }
}

/// One vector of a row's canonical keys. A row's last one reaches back over lanes already seen.
struct Stretch<K: Lane, S: Simd> {
    start: usize,
    keys: Vector<K, S>,
    unseen: Mask<K, S>,
}

impl<K: Lane, S: Simd> Stretch<K, S> {
    #[inline(always)]
    fn at<T: Lane<Wide = K>>(simd: S, row: &[T], at: usize, keys: Keys<K>) -> Self {
        let start = at.min(row.len() - lanes::<K, S>());
        let seen = splat(simd, K::from_index(at - start));
        Self {
            start,
            keys: keys.canonical(simd, keys.raw(simd, load_wide(simd, &row[start..]))),
            unseen: lane_numbers::<K, S>(simd).simd_ge(seen),
        }
    }
}
