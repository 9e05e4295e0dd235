//! The single best value of a contiguous row: find the best block, then look inside it.
//!
//! The row is read once and one block twice, whatever the data. Nothing is prefetched: in a loop this
//! light, that halved the rate from memory on Zen 4.

use fearless_simd::prelude::*;

use crate::cpu::primitive::keys::Keys;
use crate::cpu::primitive::lane::{Lane, Mask, Vector, lanes, load, splat};

/// Long enough to hide the horizontal maximum, short enough that the second look is cheap.
const BLOCK_BYTES: usize = 2048;

/// The widest vector. A row must be at least this long.
pub(super) const VECTOR_BYTES: usize = 64;

#[inline(always)]
pub(super) fn position<T: Lane, S: Simd>(simd: S, row: &[T], keys: Keys<T>, last: bool) -> usize {
    let lanes = lanes::<T, S>();
    let block_len = BLOCK_BYTES / size_of::<T>();
    // Blocks after the first start on a cache line, so that no load straddles two.
    let misalignment = match row.len() > block_len {
        true => row.as_ptr().addr() % VECTOR_BYTES / size_of::<T>(),
        false => 0,
    };

    let (mut best, mut best_block) = (T::MIN, 0..0);
    let (mut start, mut end) = (0, block_len - misalignment);
    while start < row.len() {
        // Reading a value twice changes no maximum, so a short last block reaches back.
        let block = start.min(row.len() - lanes)..end.min(row.len());
        let values = &row[block.clone()];
        let key = match keys.plain_flip() {
            Some(flip) => maximum(
                simd,
                values,
                #[inline(always)]
                |bits| bits ^ flip,
            ),
            None if keys.nan_wins() => keys.lowest_tie(maximum_or_nan(simd, values, keys)),
            None => keys.lowest_tie(maximum(
                simd,
                values,
                #[inline(always)]
                |bits| keys.raw(simd, bits),
            )),
        };
        if start == 0 || key > best || (last && key == best) {
            (best, best_block) = (key, block);
        }
        (start, end) = (end, end + block_len);
    }

    let block = &row[best_block.clone()];
    best_block.start
        + match keys.only_value(best) {
            Some(bits) => find(
                simd,
                block,
                last,
                #[inline(always)]
                |vector| vector.simd_eq(splat(simd, bits)),
            ),
            None => find(
                simd,
                block,
                last,
                #[inline(always)]
                |vector| keys.raw(simd, vector).simd_ge(splat(simd, best)),
            ),
        }
}

/// The first or the last value that `is_best`.
#[inline(always)]
fn find<T: Lane, S: Simd>(
    simd: S,
    block: &[T],
    last: bool,
    is_best: impl Fn(Vector<T, S>) -> Mask<T, S>,
) -> usize {
    let lanes = lanes::<T, S>();
    let hits = {
        #[inline(always)]
        |values: &[T]| is_best(load(simd, values)).to_bitmask()
    };
    if last {
        let mut at = block.len() - lanes;
        while at > 0 && hits(&block[at..]) == 0 {
            at = at.saturating_sub(lanes);
        }
        return at + hits(&block[at..]).ilog2() as usize;
    }
    let mut at = 0;
    for pair in block.chunks_exact(2 * lanes) {
        if (is_best(load(simd, pair)) | is_best(load(simd, &pair[lanes..]))).any_true() {
            break;
        }
        at += 2 * lanes;
    }
    let [first, second] = [at, at + lanes].map(|at| at.min(block.len() - lanes));
    let (in_first, in_second) = (hits(&block[first..]), hits(&block[second..]));
    let (at, hits) =
        std::hint::select_unpredictable(in_first != 0, (first, in_first), (second, in_second));
    at + hits.trailing_zeros() as usize
}

#[inline(always)]
fn maximum<T: Lane, S: Simd>(
    simd: S,
    block: &[T],
    raw: impl Fn(Vector<T, S>) -> Vector<T, S>,
) -> T {
    let mut maxima = [raw(last_vector(simd, block)); 4];
    for_each_vector(
        simd,
        block,
        #[inline(always)]
        |way, bits| maxima[way] = maxima[way].max(raw(bits)),
    );
    let [a, b, c, d] = maxima;
    a.max(b).max(c.max(d)).reduce_max()
}

/// Where NaN wins, the best float is one of three extremes of the bits, which need no key.
#[inline(always)]
fn maximum_or_nan<T: Lane, S: Simd>(simd: S, block: &[T], keys: Keys<T>) -> T {
    let join = {
        #[inline(always)]
        |[most, least, unsigned]: [Vector<T, S>; 3], other: [Vector<T, S>; 3]| {
            let unsigned = unsigned.cast_unsigned().max(other[2].cast_unsigned());
            [
                most.max(other[0]),
                least.min(other[1]),
                unsigned.cast_signed(),
            ]
        }
    };
    let mut extremes = [[last_vector(simd, block); 3]; 2];
    for_each_vector(
        simd,
        block,
        #[inline(always)]
        |way, bits| extremes[way % 2] = join(extremes[way % 2], [bits; 3]),
    );
    let [a, b, c] = join(extremes[0], extremes[1]);
    keys.raw(simd, a)
        .max(keys.raw(simd, b))
        .max(keys.raw(simd, c))
        .reduce_max()
}

#[inline(always)]
fn last_vector<T: Lane, S: Simd>(simd: S, block: &[T]) -> Vector<T, S> {
    load(simd, &block[block.len() - lanes::<T, S>()..])
}

/// Deals the whole vectors four ways, so that none waits for the one before.
#[inline(always)]
fn for_each_vector<T: Lane, S: Simd>(
    simd: S,
    block: &[T],
    mut visit: impl FnMut(usize, Vector<T, S>),
) {
    let lanes = lanes::<T, S>();
    let mut quads = block.chunks_exact(4 * lanes);
    for quad in &mut quads {
        for (way, vector) in quad.chunks_exact(lanes).enumerate() {
            visit(way, load(simd, vector));
        }
    }
    for vector in quads.remainder().chunks_exact(lanes) {
        visit(0, load(simd, vector));
    }
}
