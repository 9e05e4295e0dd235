//! Finding the k-th best of some keys by counting, without moving them.

use fearless_simd::prelude::*;

use super::lane::{Lane, Vector, lanes, load, splat, store};

/// Up to this many vectors, comparing all pairs beats bisection, which branches at every step.
const ALL_PAIRS_VECTORS: usize = 4;

/// A key that at least `k` of `keys` reach. Either at most `k + slack` reach it, or it is the
/// k-th best itself. `keys` holds whole vectors.
#[inline(always)]
pub(crate) fn kth_best<K: Lane, S: Simd>(simd: S, keys: &[K], k: usize, slack: usize) -> K {
    if keys.len() <= ALL_PAIRS_VECTORS * lanes::<K, S>() {
        return by_all_pairs(simd, keys, k);
    }
    simd.vectorize(
        #[inline(always)]
        || by_bisection(simd, keys, k, slack),
    )
}

/// The k-th best of the first `len` of `keys`, which has room for a vector after them.
#[inline(always)]
pub(crate) fn exact_kth<K: Lane, S: Simd>(simd: S, keys: &mut [K], len: usize, k: usize) -> K {
    store::<K, S>(splat(simd, K::MIN), &mut keys[len..]);
    let keys = &keys[..len.next_multiple_of(lanes::<K, S>())];
    extremes_within::<K, S>(simd, keys, kth_best(simd, keys, k, 0), K::MAX).0
}

#[inline(always)]
fn by_all_pairs<K: Lane, S: Simd>(simd: S, keys: &[K], k: usize) -> K {
    let mut kth = splat(simd, K::MAX);
    for vector in keys.chunks_exact(lanes::<K, S>()) {
        let vector = load(simd, vector);
        let beaten_by = count_above::<K, S>(simd, keys, vector);
        let among_best = beaten_by.simd_lt(splat(simd, K::from_index(k)));
        kth = among_best.select(kth.min(vector), kth);
    }
    kth.reduce_min()
}

/// For each lane of `vector`, how many of `keys` are above it.
#[inline(always)]
pub(crate) fn count_above<K: Lane, S: Simd>(
    simd: S,
    keys: &[K],
    vector: Vector<K, S>,
) -> Vector<K, S> {
    let one = K::from(true);
    let mut counts = [splat(simd, K::default()); 4];
    let (quads, rest) = keys.as_chunks::<4>();
    for quad in quads {
        for (count, &key) in counts.iter_mut().zip(quad) {
            *count = splat(simd, key)
                .simd_gt(vector)
                .select(*count + one, *count);
        }
    }
    let mut count = (counts[0] + counts[1]) + (counts[2] + counts[3]);
    for &key in rest {
        count = splat(simd, key).simd_gt(vector).select(count + one, count);
    }
    count
}

/// A step that rules out no key snaps the bounds to the keys between them, so ties and gaps cost
/// a step and not many. The worst case is one step per bit.
#[inline(always)]
fn by_bisection<K: Lane, S: Simd>(simd: S, keys: &[K], k: usize, slack: usize) -> K {
    let (mut low, mut high) = extremes_within::<K, S>(simd, keys, K::MIN, K::MAX);
    let (mut reach_low, mut above_high) = (keys.len(), 0);
    while low < high && reach_low > k + slack {
        let middle = (low | high) - ((low ^ high) >> 1);
        let mut count = 0;
        for vector in keys.chunks_exact(lanes::<K, S>()) {
            let reach = load(simd, vector).simd_ge(splat(simd, middle));
            count += reach.to_bitmask().count_ones() as usize;
        }
        let stalled = count == reach_low || count == above_high;
        if count < k {
            (high, above_high) = (middle - K::from(true), count);
        } else {
            (low, reach_low) = (middle, count);
        }
        if stalled {
            (low, high) = extremes_within::<K, S>(simd, keys, low, high);
        }
    }
    low
}

/// The least key from `low` up, and the greatest up to `high`.
#[inline(always)]
fn extremes_within<K: Lane, S: Simd>(simd: S, keys: &[K], low: K, high: K) -> (K, K) {
    let (bottom, top) = (splat(simd, K::MIN), splat(simd, K::MAX));
    let (mut least, mut most) = (top, bottom);
    for vector in keys.chunks_exact(lanes::<K, S>()) {
        let vector = load(simd, vector);
        least = least.min(vector.simd_ge(splat(simd, low)).select(vector, top));
        most = most.max(vector.simd_le(splat(simd, high)).select(vector, bottom));
    }
    (least.reduce_min(), most.reduce_max())
}
