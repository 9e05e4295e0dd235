//! The single best value of a contiguous row: find the best block, then look inside it.
//!
//! The row is read once and one block twice, whatever the data.

use fearless_simd::prelude::*;

use super::keys::{Keys, Lane, Vector, lanes, load, splat};
use super::memory::prefetch_after;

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
    let vectors = block.len().div_ceil(lanes);
    for step in 0..vectors {
        let vector = if last { vectors - 1 - step } else { step };
        let at = (vector * lanes).min(block.len() - lanes);
        let raw = keys.raw(simd, load(simd, &block[at..]));
        let hits = raw.simd_ge(splat(simd, best)).to_bitmask();
        if hits != 0 {
            let lane = if last {
                hits.ilog2()
            } else {
                hits.trailing_zeros()
            };
            return best_block.start + at + lane as usize;
        }
    }
    unreachable!("the best block holds its own maximum")
}

#[inline(always)]
fn maximum<T: Lane, S: Simd>(
    simd: S,
    block: &[T],
    raw: impl Fn(Vector<T, S>) -> Vector<T, S>,
) -> T {
    let lanes = lanes::<T, S>();
    let mut maxima: [Vector<T, S>; 4] = [raw(load(simd, &block[block.len() - lanes..])); 4];
    let mut quads = block.chunks_exact(4 * lanes);
    for quad in &mut quads {
        for (maximum, vector) in maxima.iter_mut().zip(quad.chunks_exact(lanes)) {
            prefetch_after(vector);
            *maximum = maximum.max(raw(load(simd, vector)));
        }
    }
    for vector in quads.remainder().chunks_exact(lanes) {
        maxima[0] = maxima[0].max(raw(load(simd, vector)));
    }
    let [a, b, c, d] = maxima;
    a.max(b).max(c.max(d)).reduce_max()
}
