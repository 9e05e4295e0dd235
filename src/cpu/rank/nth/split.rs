//! Moving a row's values to either side of its pivot, in input order.

use fearless_simd::{dispatch, prelude::*};

use super::Stretch;
use super::pivot::{Part, Pivot, PivotFinder};
use crate::cpu::primitive::keys::Keys;
use crate::cpu::primitive::lane::{Lane, MAX_WIDE_LANES, lane_numbers, lanes, splat, store};
use crate::cpu::primitive::{prefetch, threads};

/// A block's values are still in the L1 cache when they are read by position.
const BLOCK_LEN: usize = 1024;

/// The results still to be written on one side. `values` is empty if they are not wanted.
struct Side<'a, T> {
    positions: &'a mut [u32],
    values: &'a mut [T],
}

impl<T> Side<'_, T> {
    #[inline(always)]
    fn split_off(&mut self, len: usize) -> Self {
        Self {
            positions: self
                .positions
                .split_off_mut(..len)
                .expect("the sides add up"),
            values: self.values.split_off_mut(..len).unwrap_or_default(),
        }
    }
}

impl<K: Lane> PivotFinder<K> {
    /// Fills all but place `rank` of the results, for the row and the pivot of the last `find`.
    pub fn split<T: Lane<Wide = K>>(
        &mut self,
        row: &[T],
        pivot: Pivot<K>,
        rank: usize,
        positions: &mut [u32],
        values: &mut [T],
    ) {
        let mut rest = Side { positions, values };
        let mut better = rest.split_off(rank);
        rest.split_off(1);
        let tasks = self.parts.iter_mut().map(|part| {
            let others = part.range.len() - usize::from(part.range.contains(&pivot.position));
            let sides = [
                better.split_off(part.better),
                rest.split_off(others - part.better),
            ];
            (part, sides)
        });
        threads::run(self.threads, tasks, |(part, sides)| {
            dispatch!(self.level, simd => split_part(simd, row, self.keys, pivot, part, sides));
        });
    }
}

#[inline(always)]
fn split_part<T: Lane<Wide = K>, K: Lane, S: Simd>(
    simd: S,
    row: &[T],
    keys: Keys<K>,
    pivot: Pivot<K>,
    part: &mut Part<K>,
    mut sides: [Side<T>; 2],
) {
    let room = BLOCK_LEN.min(part.range.len()) + MAX_WIDE_LANES;
    if part.scratch.len() < 2 * room {
        part.scratch.resize(2 * room, K::MIN);
    }
    let (better, rest) = part.scratch.split_at_mut(room);
    let mut lists = [better, rest];
    let pivot_key = splat(simd, pivot.key);
    let pivot_position = splat(simd, K::from_index(pivot.position));

    for block in part.range.clone().step_by(BLOCK_LEN) {
        let mut counts = [0; 2];
        for at in (block..part.range.end.min(block + BLOCK_LEN)).step_by(lanes::<K, S>()) {
            prefetch::after(&row[at..]);
            let Stretch {
                start,
                keys,
                unseen,
            } = Stretch::<K, S>::at(simd, row, at, keys);
            let positions = lane_numbers::<K, S>(simd) + K::from_index(start);
            let ties = keys.simd_eq(pivot_key);
            let chosen = [
                keys.simd_gt(pivot_key) | (ties & positions.simd_lt(pivot_position)),
                keys.simd_lt(pivot_key) | (ties & positions.simd_gt(pivot_position)),
            ];
            for ((list, count), chosen) in lists.iter_mut().zip(&mut counts).zip(chosen) {
                store::<K, S>(positions.compress(chosen & unseen), &mut list[*count..]);
                *count += (chosen & unseen).to_bitmask().count_ones() as usize;
            }
        }
        for ((list, count), side) in lists.iter().zip(counts).zip(&mut sides) {
            let Side { positions, values } = side.split_off(count);
            for (to, from) in positions.iter_mut().zip(list.iter()) {
                *to = from.index() as u32;
            }
            for (to, from) in values.iter_mut().zip(positions) {
                *to = row[*from as usize];
            }
        }
    }
}

/// The partition of a row of fewer than 32 values, from its `best` positions, whose last is the pivot.
pub(super) fn short_row(best: &[u32], positions: &mut [u32]) {
    let (&pivot, better) = best.split_last().expect("k is at least 1");
    let better = better
        .iter()
        .fold(0u32, |set, position| set | 1 << position);
    let mut set = u64::from(better) | u64::from(!(better | 1 << pivot)) << 32;
    for (place, position) in positions.iter_mut().enumerate() {
        if place + 1 == best.len() {
            *position = pivot;
        } else {
            *position = set.trailing_zeros() % 32;
            set &= set - 1;
        }
    }
}
