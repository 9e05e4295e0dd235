//! Stable sorting of candidates, best first: by counting ranks, or by radix.

use fearless_simd::prelude::*;

use super::bound::count_above;
use super::lane::{Lane, lane_numbers, lanes, load, splat, store};
use super::{histogram, scatter};

/// Up to this many vectors of keys, counting each one's rank beats the radix sort.
const COUNTING_VECTORS: usize = 12;

#[derive(Default)]
pub(crate) struct Sorter<K> {
    ranks: Vec<K>,

    counts: Vec<u32>,
    entries: Vec<(K, u32)>,
    spare: Vec<(K, u32)>,
}

impl<K: Lane> Sorter<K> {
    /// Fills `best` with the `positions` of the highest keys. `keys` runs on to a whole vector.
    #[inline(always)]
    pub fn best_first<S: Simd>(&mut self, simd: S, keys: &[K], positions: &[K], best: &mut [u32]) {
        let candidates = &keys[..positions.len()];
        let numbers = positions.iter().map(|at| at.index() as u32);
        let worth_a_look = candidates.len() > 2 * lanes::<K, S>();
        if worth_a_look && in_order(candidates, |before, after| before >= after) {
            best.iter_mut()
                .zip(numbers)
                .for_each(|(best, at)| *best = at);
        } else if worth_a_look && in_order(candidates, |before, after| before < after) {
            best.iter_mut()
                .zip(numbers.rev())
                .for_each(|(best, at)| *best = at);
        } else if positions.len() <= COUNTING_VECTORS * lanes::<K, S>() {
            self.by_counting(simd, keys, positions, best);
        } else {
            simd.vectorize(
                #[inline(always)]
                || {
                    let sorted = self.sort(candidates, numbers);
                    best.iter_mut()
                        .zip(sorted)
                        .for_each(|(best, (_, position))| *best = position);
                },
            );
        }
    }

    #[inline(always)]
    fn by_counting<S: Simd>(&mut self, simd: S, keys: &[K], positions: &[K], best: &mut [u32]) {
        let (lanes, len, k) = (lanes::<K, S>(), positions.len(), best.len());
        self.ranks.resize(COUNTING_VECTORS * lanes, K::MIN);

        let one = K::from(true);

        for start in (0..len).step_by(lanes) {
            let vector = load(simd, &keys[start..]);
            // Earlier keys also win ties. Lowering the vector by one says so, except at the bottom.
            let lowered = vector.saturating_sub(splat(simd, one));
            let earlier = vector.simd_eq(splat(simd, K::MIN)).select(
                splat(simd, K::from_index(start)),
                count_above::<K, S>(simd, &keys[..start], lowered),
            );
            let mut rank = earlier + count_above::<K, S>(simd, &keys[start..len], vector);
            let own = &keys[start..len.min(start + lanes - 1)];
            let mut distance = lane_numbers::<K, S>(simd);
            for &key in own {
                let after = distance.simd_gt(splat(simd, K::default()));
                rank = (after & splat(simd, key).simd_eq(vector)).select(rank + one, rank);
                distance -= one;
            }
            store::<K, S>(rank, &mut self.ranks[start..]);
        }
        let mut discarded = 0;
        for (rank, position) in self.ranks.iter().zip(positions) {
            let rank = rank.index();
            // Which candidates lose is unpredictable, so this must not be a branch.
            let place = &mut best[rank.min(k - 1)];
            *std::hint::select_unpredictable(rank < k, place, &mut discarded) =
                position.index() as u32;
        }
    }

    /// The `keys` with their ascending `positions`, highest first.
    ///
    /// Least significant digit first, on the distance from the best key. Candidates are close
    /// together, so that distance has fewer bits than a key.
    #[inline(always)]
    pub fn sort<P: Iterator<Item = u32>>(
        &mut self,
        keys: &[K],
        positions: P,
    ) -> impl DoubleEndedIterator<Item = (K, u32)> + use<'_, K, P> {
        let (mut least, mut most, mut varying) = (K::MAX, K::MIN, K::default());
        for &key in keys {
            (least, most, varying) = (least.min(key), most.max(key), varying | (key ^ keys[0]));
        }
        let distance = |key: K| most.extend().wrapping_sub(key.extend()) as u64;
        let lowest_bit = varying.extend().trailing_zeros() % 64;
        let bits = (u64::BITS - (distance(least) >> lowest_bit).leading_zeros()).max(1);
        // More buckets than keys would cost more to sum than a pass saves.
        let mut widest_digit = (keys.len().ilog2() - 1).clamp(8, 11);
        // Past these bits, so few keys still agree that it is cheaper to repair them afterwards.
        let deciding_bits = keys.len().ilog2() + 8;
        let passes = bits.min(deciding_bits).div_ceil(widest_digit);
        // Keys made of fields agree more often than that, so a few bits more are worth wider digits.
        if bits <= passes * (widest_digit + 1) {
            widest_digit += 1;
        }
        let digit_bits = bits.div_ceil(passes).clamp(3, widest_digit);
        let skipped_bits = bits.saturating_sub(passes * digit_bits);
        let buckets = 1usize << digit_bits;
        let digit = |distance: K, pass: u32| {
            (distance.extend() >> (skipped_bits + pass * digit_bits)) as usize & (buckets - 1)
        };

        self.entries.clear();
        self.entries.extend(
            keys.iter().zip(positions).map(|(&key, position)| {
                (K::low_bits((distance(key) >> lowest_bit) as i64), position)
            }),
        );
        self.spare.resize(keys.len(), Default::default());
        for pass in 0..passes {
            self.counts.clear();
            self.counts.resize(buckets, 0);
            let counts = &mut self.counts[..buckets];
            histogram::count(&self.entries, counts, |&(distance, _)| {
                digit(distance, pass)
            });
            let mut total = 0;
            for eight in counts.as_chunks_mut::<8>().0 {
                let owns = *eight;
                for (count, own) in eight.iter_mut().zip(owns) {
                    (*count, total) = (total, total + own);
                }
            }
            scatter::place(&self.entries, &mut self.spare, |&(distance, _)| {
                let next = &mut counts[digit(distance, pass)];
                std::mem::replace(next, *next + 1) as usize
            });
            std::mem::swap(&mut self.entries, &mut self.spare);
        }
        if skipped_bits > 0 {
            repair(&mut self.entries, skipped_bits);
        }
        self.entries.iter().map(move |&(distance, position)| {
            (
                K::low_bits(most.extend().wrapping_sub(distance.extend() << lowest_bit)),
                position,
            )
        })
    }
}

/// Whether all neighbours are `ordered`. Unlike `is_sorted_by`, this branches once a block.
#[inline(always)]
pub(crate) fn in_order<T: Copy>(values: &[T], ordered: impl Fn(T, T) -> bool) -> bool {
    const BLOCK_LEN: usize = 32;
    let later = values.get(1..).unwrap_or_default();
    let (earlier_blocks, _) = values.as_chunks::<BLOCK_LEN>();
    let (later_blocks, later_rest) = later.as_chunks::<BLOCK_LEN>();
    for (before, after) in earlier_blocks.iter().zip(later_blocks) {
        if !(0..BLOCK_LEN).fold(true, |all, at| all & ordered(before[at], after[at])) {
            return false;
        }
    }
    let earlier_rest = &values[later.len() - later_rest.len()..];
    earlier_rest
        .iter()
        .zip(later_rest)
        .all(|(&before, &after)| ordered(before, after))
}

/// Finishes sorting entries that are in order but for the low bits of their distances.
fn repair<K: Lane>(entries: &mut [(K, u32)], low_bits: u32) {
    let high = |entry: &(K, u32)| entry.0.extend() >> low_bits;
    let mut at = 1;
    while at < entries.len() {
        let entry = entries[at];
        if (entry.0 ^ K::MIN) < (entries[at - 1].0 ^ K::MIN) {
            let agrees = |other: &&(K, u32)| high(other) == high(&entry);
            let start = at - entries[..at].iter().rev().take_while(agrees).count();
            at += entries[at..].iter().take_while(agrees).count();
            entries[start..at].sort_unstable();
        }
        at += 1;
    }
}
