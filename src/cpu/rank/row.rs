//! Top-k of a contiguous row, in two passes.
//!
//! The first deals the row into a few groups per wanted value and takes each group's maximum. At
//! least k values reach the k-th best maximum, and usually few more. The second collects those, in
//! input order. Neighbours land in different groups, so sorted input is the best case. The worst,
//! with all good values in fewer than k groups, collects a third of the row and is still linear.

use fearless_simd::prelude::*;

use crate::cpu::primitive::bound::kth_best;
use crate::cpu::primitive::keys::Keys;
use crate::cpu::primitive::lane::{
    Lane, MAX_WIDE_LANES, Mask, Vector, lane_numbers, lanes, load, load_wide, splat, store,
};
use crate::cpu::primitive::prefetch;
use crate::cpu::primitive::sort::Sorter;

/// With three groups per value, random input leaves about `1.2 * k` candidates.
const GROUPS_PER_VALUE: usize = 3;

/// Vectors in a block: the unit that the second pass can skip.
const BLOCK_VECTORS: usize = 16;

/// A row this short is cheaper to sort whole than to filter.
const SORT_WHOLE_LEN: usize = 32;

/// Two rows this long fit in the L2 cache together.
const CACHED_ROW_BYTES: usize = 256 << 10;

/// Working memory for the rows of one task.
#[derive(Default)]
pub(super) struct RowSelector<K> {
    block_maxima: Vec<K>,
    group_maxima: Vec<K>,
    /// The candidates, in input order. Both vectors run past `found`, to take whole-vector stores.
    keys: Vec<K>,
    positions: Vec<K>,
    found: usize,
    sorter: Sorter<K>,
    /// The distance to the next row. The second pass fetches that while memory is idle.
    next_row: isize,
}

impl<K: Lane> RowSelector<K> {
    pub fn new(next_row: isize) -> Self {
        Self {
            next_row,
            ..Self::default()
        }
    }

    /// Fills `best` with the positions of the best values: in rank order if `sorted`, else in input
    /// order. The row must hold at least [`MAX_WIDE_LANES`] values.
    #[inline(always)]
    pub fn select<T: Lane<Wide = K>, S: Simd>(
        &mut self,
        simd: S,
        row: &[T],
        keys: Keys<K>,
        sorted: bool,
        best: &mut [u32],
    ) {
        let k = best.len();
        let threshold = self.threshold(simd, row, keys, k);
        self.collect(simd, row, keys, k, threshold);

        let best = if sorted {
            self.place_worst_ties(simd, best)
        } else {
            best
        };
        let k = best.len();
        if k == 0 {
            return;
        }
        let spare = if sorted { k / 2 + SORT_WHOLE_LEN } else { 0 };
        if self.found > k + spare {
            simd.vectorize(
                #[inline(always)]
                || self.trim(simd, k),
            );
        }
        if sorted {
            self.sorter
                .best_first(simd, &self.keys, &self.positions[..self.found], best);
        } else {
            for (best, position) in best.iter_mut().zip(&self.positions) {
                *best = position.index() as u32;
            }
        }
    }

    /// A raw key that at least `k` values reach.
    #[inline(always)]
    fn threshold<T: Lane<Wide = K>, S: Simd>(
        &mut self,
        simd: S,
        row: &[T],
        keys: Keys<K>,
        k: usize,
    ) -> K {
        let lanes = lanes::<K, S>();
        let whole = row.len() / lanes * lanes;
        self.block_maxima.clear();
        if row.len() <= SORT_WHOLE_LEN || whole <= k + k / 8 {
            return K::MIN;
        }
        let groups = match GROUPS_PER_VALUE * k {
            _ if 2 * k <= lanes => lanes,
            groups => groups.next_multiple_of(lanes).min(whole),
        };
        self.group_maxima.resize(groups, K::MIN);

        let block_len = BLOCK_VECTORS * lanes;
        let blocks = row.len() / block_len;
        // With more blocks than candidates, it pays to remember which blocks can be skipped.
        if blocks > k && blocks * lanes >= groups {
            self.block_maxima.resize(blocks * lanes, K::MIN);
            let outputs = self.block_maxima.chunks_exact_mut(lanes);
            for (block, output) in row.chunks_exact(block_len).zip(outputs) {
                let mut maxima = [splat(simd, K::MIN); 2];
                for (at, vector) in block.chunks_exact(lanes).enumerate() {
                    prefetch::after(vector);
                    maxima[at % 2] = maxima[at % 2].max(keys.raw(simd, load_wide(simd, vector)));
                }
                store::<K, S>(maxima[0].max(maxima[1]), output);
            }
            deal::<K, K, S>(
                simd,
                &self.block_maxima,
                &mut self.group_maxima,
                #[inline(always)]
                |vector| load(simd, vector),
            );
        } else {
            deal::<T, K, S>(
                simd,
                &row[..whole],
                &mut self.group_maxima,
                #[inline(always)]
                |vector| {
                    prefetch::after(vector);
                    keys.raw(simd, load_wide(simd, vector))
                },
            );
        }
        kth_best(simd, &self.group_maxima, k, k / 16)
    }

    /// Collects what beats `threshold`, and ties with it until there are `k` candidates.
    #[inline(always)]
    fn collect<T: Lane<Wide = K>, S: Simd>(
        &mut self,
        simd: S,
        row: &[T],
        keys: Keys<K>,
        k: usize,
        threshold: K,
    ) {
        let lanes = lanes::<K, S>();
        let block_len = BLOCK_VECTORS * lanes;
        let mut least = splat(simd, keys.lowest_tie(threshold));
        let mut found = 0;
        // Where few vectors hold a candidate, finding those first beats compressing all.
        let sparse = row.len() / lanes > 4 * k;
        let ahead = if size_of_val(row) <= CACHED_ROW_BYTES {
            self.next_row
        } else {
            0
        };

        for (block, values) in row.chunks(block_len).enumerate() {
            if let Some(maxima) = self.block_maxima.get(block * lanes..(block + 1) * lanes)
                && !load(simd, maxima).simd_ge(least).any_true()
            {
                continue;
            }
            let room = found + values.len() + MAX_WIDE_LANES;
            if self.keys.len() < room {
                let len = (room + room / 2).max(2 * k.min(row.len() / 2));
                self.keys.resize(len, K::MIN);
                self.positions.resize(len, K::MIN);
            }
            let (out_keys, out_positions) = (&mut self.keys[..room], &mut self.positions[..room]);
            let first = block * block_len;
            let mut keep = {
                #[inline(always)]
                |at: usize, skipped: usize| {
                    let raw = keys.raw(simd, load_wide(simd, &row[at..]));
                    let lane = lane_numbers::<K, S>(simd);
                    let kept =
                        raw.simd_ge(least) & lane.simd_ge(splat(simd, K::from_index(skipped)));
                    let positions = lane + K::from_index(at);
                    store::<K, S>(raw.compress(kept), &mut out_keys[found..]);
                    store::<K, S>(positions.compress(kept), &mut out_positions[found..]);
                    found += kept.to_bitmask().count_ones() as usize;
                }
            };
            let vectors = values.chunks_exact(lanes).enumerate();
            if sparse {
                let mut hits = 0u32;
                for (number, vector) in vectors {
                    prefetch::at(vector.as_ptr().wrapping_offset(ahead));
                    let raw = keys.raw(simd, load_wide(simd, vector));
                    hits |= u32::from(raw.simd_ge(least).any_true()) << number;
                }
                while hits != 0 {
                    keep(first + hits.trailing_zeros() as usize * lanes, 0);
                    hits &= hits - 1;
                }
            } else {
                for (number, vector) in vectors {
                    prefetch::at(vector.as_ptr().wrapping_offset(ahead));
                    keep(first + number * lanes, 0);
                }
            }
            if values.len() % lanes != 0 {
                // The row's last vector, less the lanes that were seen above.
                keep(row.len() - lanes, lanes - values.len() % lanes);
            }
            if found >= k {
                let Some(better) = keys.lowest_better(threshold) else {
                    break;
                };
                least = splat(simd, better);
            }
        }

        for vector in self.keys[..found.next_multiple_of(lanes)].chunks_exact_mut(lanes) {
            store::<K, S>(keys.canonical(simd, load(simd, vector)), vector);
        }
        self.found = found;
    }

    /// Ties with the worst candidate are already in order and go last. Masked and rectified rows
    /// have many, so those are placed unsorted. Gives the part of `best` that is left to fill.
    #[inline(always)]
    fn place_worst_ties<'a, S: Simd>(&mut self, simd: S, best: &'a mut [u32]) -> &'a mut [u32] {
        let (lanes, found) = (lanes::<K, S>(), self.found);
        if found <= SORT_WHOLE_LEN {
            return best;
        }
        let worst = self.keys[..found].iter().copied().fold(K::MAX, K::min);
        let better = self.keys[..found]
            .iter()
            .map(|&key| u32::from(key > worst))
            .sum::<u32>() as usize;
        if found - better < found / 4 {
            return best;
        }

        let (head, tail) = best.split_at_mut(better.min(best.len()));
        let ties = self
            .keys
            .iter()
            .zip(&self.positions)
            .filter(|&(&key, _)| key == worst);
        for (best, (_, position)) in tail.iter_mut().zip(ties) {
            *best = position.index() as u32;
        }
        store::<K, S>(splat(simd, worst), &mut self.keys[found..]);
        self.found = 0;
        for at in (0..found).step_by(lanes) {
            let keys = load(simd, &self.keys[at..]);
            let positions = load(simd, &self.positions[at..]);
            let kept = keys.simd_gt(splat(simd, worst));
            store::<K, S>(keys.compress(kept), &mut self.keys[self.found..]);
            store::<K, S>(positions.compress(kept), &mut self.positions[self.found..]);
            self.found += kept.to_bitmask().count_ones() as usize;
        }
        head
    }

    /// Keeps exactly the best `k` candidates, in order.
    #[inline(always)]
    fn trim<S: Simd>(&mut self, simd: S, k: usize) {
        let (lanes, found) = (lanes::<K, S>(), self.found);
        store::<K, S>(splat(simd, K::MIN), &mut self.keys[found..]);
        let kth = kth_best(simd, &self.keys[..found.next_multiple_of(lanes)], k, 0);
        let mut ties = k - self.keys[..found]
            .iter()
            .map(|&key| u32::from(key > kth))
            .sum::<u32>() as usize;
        let (kth, mut kept) = (splat(simd, kth), 0);
        for at in (0..found).step_by(lanes) {
            let keys = load(simd, &self.keys[at..]);
            let positions = load(simd, &self.positions[at..]);
            let mut tied = keys.simd_eq(kth).to_bitmask();
            tied = if ties == 0 { 0 } else { tied };
            while tied.count_ones() as usize > ties {
                tied ^= 1 << tied.ilog2();
            }
            ties -= tied.count_ones() as usize;
            let chosen = keys.simd_gt(kth) | Mask::<K, S>::from_bitmask(simd, tied);
            store::<K, S>(keys.compress(chosen), &mut self.keys[kept..]);
            store::<K, S>(positions.compress(chosen), &mut self.positions[kept..]);
            kept += chosen.to_bitmask().count_ones() as usize;
        }
        self.found = k;
    }
}

/// Deals the vectors of `values` round the groups, and writes each group's maximum.
#[inline(always)]
fn deal<T, K: Lane, S: Simd>(
    simd: S,
    values: &[T],
    maxima: &mut [K],
    raw: impl Fn(&[T]) -> Vector<K, S>,
) {
    let (lanes, groups) = (lanes::<K, S>(), maxima.len());
    if groups == lanes {
        let mut maximum = splat(simd, K::MIN);
        for vector in values.chunks_exact(lanes) {
            maximum = maximum.max(raw(vector));
        }
        return store::<K, S>(maximum, maxima);
    }

    let (first, mut rest) = values.split_at(groups);
    for (maximum, vector) in maxima
        .chunks_exact_mut(lanes)
        .zip(first.chunks_exact(lanes))
    {
        store::<K, S>(raw(vector), maximum);
    }
    // Four rounds at a time, so that a maximum is loaded and stored a quarter as often.
    while let Some((rounds, after)) = rest.split_at_checked(4 * groups) {
        let round = |number: usize| rounds[number * groups..][..groups].chunks_exact(lanes);
        let vectors = round(0).zip(round(1)).zip(round(2).zip(round(3)));
        for (maximum, ((a, b), (c, d))) in maxima.chunks_exact_mut(lanes).zip(vectors) {
            let best = raw(a).max(raw(b)).max(raw(c).max(raw(d)));
            store::<K, S>(best.max(load(simd, maximum)), maximum);
        }
        rest = after;
    }
    for round in rest.chunks(groups) {
        for (maximum, vector) in maxima
            .chunks_exact_mut(lanes)
            .zip(round.chunks_exact(lanes))
        {
            store::<K, S>(raw(vector).max(load(simd, maximum)), maximum);
        }
    }
}
