//! Finding the k-th best of some keys by counting, without moving them.

use fearless_simd::prelude::*;

use super::keys::{Lane, Vector, lanes, load, splat};

/// Up to this many vectors, comparing all pairs beats bisection, which branches at every step.
const ALL_PAIRS_VECTORS: usize = 4;

/// A key that at least `k` of `keys` reach. Either at most `k + slack` reach it, or it is the
/// k-th best itself. `keys` holds whole vectors.
#[inline(always)]
pub(super) fn kth_best<K: Lane, S: Simd>(simd: S, keys: &[K], k: usize, slack: usize) -> K {
    if keys.len() <= ALL_PAIRS_VECTORS * lanes::<K, S>() {
        return by_all_pairs(simd, keys, k);
    }
    simd.vectorize(
        #[inline(always)]
        || by_bisection(simd, keys, k, slack),
    )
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
pub(super) fn count_above<K: Lane, S: Simd>(
    simd: S,
    keys: &[K],
    vector: Vector<K, S>,
) -> Vector<K, S> {
    let one = K::from(true);
    let mut counts = [splat(simd, K::default()); 4];
    let mut quads = keys.chunks_exact(4);
    for quad in &mut quads {
        for (count, &key) in counts.iter_mut().zip(quad) {
            *count = splat(simd, key)
                .simd_gt(vector)
                .select(*count + one, *count);
        }
    }
    let mut count = (counts[0] + counts[1]) + (counts[2] + counts[3]);
    for &key in quads.remainder() {
        count = splat(simd, key).simd_gt(vector).select(count + one, count);
    }
    count
}

/// Each step snaps a bound to the nearest key, so ties and gaps cost a step and not many. The
/// worst case is one step per bit.
#[inline(always)]
fn by_bisection<K: Lane, S: Simd>(simd: S, keys: &[K], k: usize, slack: usize) -> K {
    let vectors = keys.chunks_exact(lanes::<K, S>());
    let (mut least, mut most) = (splat(simd, K::MAX), splat(simd, K::MIN));
    for vector in vectors.clone() {
        let vector = load(simd, vector);
        (least, most) = (least.min(vector), most.max(vector));
    }

    let (mut low, mut high) = (least.reduce_min(), most.reduce_max());
    while low < high {
        let middle = splat(simd, (low | high) - ((low ^ high) >> 1));
        let mut count = splat(simd, K::default());
        let (mut least_above, mut most_below) = (splat(simd, K::MAX), splat(simd, K::MIN));
        for vector in vectors.clone() {
            let vector = load(simd, vector);
            let above = vector.simd_ge(middle);
            count = above.select(count + K::from(true), count);
            least_above = above.select(least_above.min(vector), least_above);
            most_below = above.select(most_below, most_below.max(vector));
        }
        let count = count.reduce_sum().index();
        if count < k {
            high = most_below.reduce_max();
            continue;
        }
        low = least_above.reduce_min();
        if count <= k + slack {
            break;
        }
    }
    low
}
