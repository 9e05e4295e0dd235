//! Finding the k-th best of a contiguous row, for any k.
//!
//! A sample gives two keys that almost surely bracket it. One pass counts what reaches each of them
//! and collects the few keys strictly between, so ties cost nothing, and bisection finishes among
//! those. If the bracket missed, a second pass takes that whole side: slower, and still linear.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::Stretch;
use crate::cpu::primitive::bound::exact_kth;
use crate::cpu::primitive::keys::Keys;
use crate::cpu::primitive::lane::{Lane, MAX_WIDE_LANES, lanes, splat, store};
use crate::cpu::primitive::{prefetch, sample, threads};

/// A thread's unit of work, and the most that is read again to locate the pivot.
pub(super) const PART_LEN: usize = 32 << 10;

/// Up to this length, bisecting the whole row is cheaper than sampling it.
const UNSAMPLED_LEN: usize = 1024;

/// Keys between checks for room.
const BLOCK_LEN: usize = 1024;

/// This size about balances the cost of the sample with that of what it leaves.
pub(crate) fn sample_len(row_len: usize) -> usize {
    (1 << (2 * row_len.ilog2() / 3 - 1)).clamp(128, 1 << 14)
}

#[derive(Clone, Copy)]
pub(super) struct Pivot<K> {
    pub key: K,
    pub position: usize,
}

/// What one part of a row holds.
#[derive(Default)]
pub(super) struct Part<K> {
    pub range: Range<usize>,
    /// How many of its values rank before the pivot.
    pub better: usize,
    /// The keys inside the bracket, and then whatever else needs room.
    pub scratch: Vec<K>,
    inside: usize,
    above_high: usize,
    reach_high: usize,
    reach_low: usize,
}

/// Working memory for the rows of one task.
pub(super) struct PivotFinder<K> {
    pub level: Level,
    pub keys: Keys<K>,
    pub threads: usize,
    pub parts: Vec<Part<K>>,
    pooled: Vec<K>,
}

impl<K: Lane> PivotFinder<K> {
    pub fn new(level: Level, keys: Keys<K>, threads: usize) -> Self {
        Self {
            level,
            keys,
            threads,
            parts: Vec::new(),
            pooled: Vec::new(),
        }
    }

    /// The row must hold at least [`MAX_WIDE_LANES`] values.
    pub fn find<T: Lane<Wide = K>>(&mut self, row: &[T], k: usize) -> Pivot<K> {
        self.parts
            .resize_with(row.len().div_ceil(PART_LEN), Part::default);
        let (level, keys) = (self.level, self.keys);
        let mut bracket = self.guess(row, k);
        let key = loop {
            threads::run(
                self.threads,
                self.parts.iter_mut().enumerate(),
                |(number, part)| {
                    part.range = number * PART_LEN..row.len().min((number + 1) * PART_LEN);
                    dispatch!(level, simd => part.count(simd, row, keys, bracket));
                },
            );
            let sum = |field: fn(&Part<K>) -> usize| self.parts.iter().map(field).sum::<usize>();
            let (reach_high, [low, high]) = (sum(|part| part.reach_high), bracket);
            match k {
                _ if k <= sum(|part| part.above_high) => bracket = [high, K::MAX],
                _ if k <= reach_high => break high,
                _ if k <= reach_high + sum(|part| part.inside) => {
                    break self.kth_inside(k - reach_high);
                }
                _ if k <= sum(|part| part.reach_low) => break low,
                _ => bracket = [K::MIN, low],
            }
        };
        let position = dispatch!(level, simd => self.locate(simd, row, k, key, bracket));
        Pivot { key, position }
    }

    /// As [`find`](Self::find), for a row of one part whose k-th best is known to be at `position`.
    pub fn adopt<T: Lane<Wide = K>>(&mut self, row: &[T], k: usize, position: usize) -> Pivot<K> {
        self.parts.resize_with(1, Part::default);
        (self.parts[0].range, self.parts[0].better) = (0..row.len(), k - 1);
        let key = self.keys.of(row[position].widen());
        Pivot { key, position }
    }

    fn guess<T: Lane<Wide = K>>(&mut self, row: &[T], k: usize) -> [K; 2] {
        if row.len() <= UNSAMPLED_LEN {
            return [K::MIN, K::MAX];
        }
        let len = sample_len(row.len());
        self.pooled.clear();
        self.pooled.extend(sample::evenly(row, len).map(T::widen));
        let share = k as f64 / row.len() as f64;
        let expected = share * len as f64;
        let margin = 3.0 * (expected * (1.0 - share)).sqrt() + 3.0;
        let ranks = [
            (expected + margin) as usize + 1,
            (expected - margin) as usize,
        ];
        let (keys, pooled) = (self.keys, &mut self.pooled);
        dispatch!(self.level, simd => {
            pooled.iter_mut().for_each(|bits| *bits = keys.of(*bits));
            pooled.resize(len + MAX_WIDE_LANES, K::MIN);
            let mut bracket = [K::MIN, K::MAX];
            for (bound, rank) in bracket.iter_mut().zip(ranks) {
                if (1..=len).contains(&rank) {
                    *bound = exact_kth(simd, pooled, len, rank);
                }
            }
            bracket
        })
    }

    fn kth_inside(&mut self, k: usize) -> K {
        let (keys, len) = match &mut self.parts[..] {
            [part] => (&mut part.scratch, part.inside),
            parts => {
                self.pooled.clear();
                for part in parts {
                    self.pooled.extend_from_slice(&part.scratch[..part.inside]);
                }
                let len = self.pooled.len();
                self.pooled.resize(len + MAX_WIDE_LANES, K::MIN);
                (&mut self.pooled, len)
            }
        };
        dispatch!(self.level, simd => exact_kth(simd, keys, len, k))
    }

    /// The position of the k-th best, which has `key`. Also settles what is better in each part.
    #[inline(always)]
    fn locate<T: Lane<Wide = K>, S: Simd>(
        &mut self,
        simd: S,
        row: &[T],
        k: usize,
        key: K,
        bracket: [K; 2],
    ) -> usize {
        let mut earlier_ties = k - 1;
        for part in &mut self.parts {
            part.better = part.reaching(key, bracket, true);
            earlier_ties -= part.better;
        }
        for part in &mut self.parts {
            let ties = part.reaching(key, bracket, false) - part.better;
            part.better += ties.min(earlier_ties);
            if earlier_ties >= ties {
                earlier_ties -= ties;
                continue;
            }
            for at in part.range.clone().step_by(lanes::<K, S>()) {
                let stretch = Stretch::<K, S>::at(simd, row, at, self.keys);
                let mut ties =
                    (stretch.keys.simd_eq(splat(simd, key)) & stretch.unseen).to_bitmask();
                if earlier_ties < ties.count_ones() as usize {
                    (0..earlier_ties).for_each(|_| ties &= ties - 1);
                    return stretch.start + ties.trailing_zeros() as usize;
                }
                earlier_ties -= ties.count_ones() as usize;
            }
        }
        unreachable!("k values reach the k-th best")
    }
}

impl<K: Lane> Part<K> {
    #[inline(always)]
    fn count<T: Lane<Wide = K>, S: Simd>(
        &mut self,
        simd: S,
        row: &[T],
        keys: Keys<K>,
        [low, high]: [K; 2],
    ) {
        let (low, high) = (splat(simd, low), splat(simd, high));
        let (mut counts, mut inside) = ([splat(simd, K::default()); 3], 0);
        for block in self.range.clone().step_by(BLOCK_LEN) {
            let end = self.range.end.min(block + BLOCK_LEN);
            let room = inside + end - block + MAX_WIDE_LANES;
            if self.scratch.len() < room {
                self.scratch.resize(room, K::MIN);
            }
            let output = &mut self.scratch[..room];
            for at in (block..end).step_by(lanes::<K, S>()) {
                prefetch::after(&row[at..]);
                let Stretch { keys, unseen, .. } = Stretch::<K, S>::at(simd, row, at, keys);
                let reached = [keys.simd_gt(high), keys.simd_ge(high), keys.simd_ge(low)];
                for (count, reached) in counts.iter_mut().zip(reached) {
                    *count = (reached & unseen).select(*count + K::from(true), *count);
                }
                let kept = keys.simd_gt(low) & keys.simd_lt(high) & unseen;
                store::<K, S>(keys.compress(kept), &mut output[inside..]);
                inside += kept.to_bitmask().count_ones() as usize;
            }
        }
        self.inside = inside;
        self.above_high = counts[0].reduce_sum().index();
        self.reach_high = counts[1].reduce_sum().index();
        self.reach_low = counts[2].reduce_sum().index();
    }

    /// How many keys reach `key`, which is in the bracket or at an end of it, or are `above` it.
    #[inline(always)]
    fn reaching(&self, key: K, [low, high]: [K; 2], above: bool) -> usize {
        match above {
            true if key == high => self.above_high,
            false if key == high => self.reach_high,
            false if key == low => self.reach_low,
            _ => {
                let least = key + K::from(above);
                let inside = self.scratch[..self.inside]
                    .iter()
                    .map(|&key| u32::from(key >= least));
                self.reach_high + inside.sum::<u32>() as usize
            }
        }
    }
}
