//! Writing values to many places.

use super::lane::Lane;
use super::{memory, threads};
use crate::spec::count_values;

/// Touching a fresh page costs about as much as scanning this many bytes.
const WORK_PER_PAGE: usize = 1 << 14;
const PAGE_BYTES: usize = 4096;

/// A zeroed `[outer, len, inner]` with `value(i)` at the place that `positions[i]` names.
/// `positions` is `[outer, k, inner]`, and -1 names no place.
pub(crate) fn spread<T: Lane, P: Lane>(
    value: impl Fn(usize) -> T + Sync,
    positions: &[P],
    [outer, len, inner]: [usize; 3],
) -> Vec<T> {
    let mut output: Vec<T> = memory::zeroed(count_values(&[outer, len, inner]));
    if positions.is_empty() {
        return output;
    }
    let (slab_len, slab_positions) = (len * inner, positions.len() / outer);
    let pages = positions.len().min(size_of_val(&output[..]) / PAGE_BYTES);
    let threads = threads::threads_for(pages * WORK_PER_PAGE);
    // Narrow unsigned positions arrive in signed lanes.
    let unsigned = u64::MAX >> (64 - P::BITS);

    // A thread owns a stretch of the output and looks through every slab that reaches into it.
    let stretch_len = output.len().div_ceil(threads);
    let stretches = output.chunks_mut(stretch_len).enumerate();
    threads::run(threads, stretches, |(number, stretch)| {
        let start = number * stretch_len;
        for slab in start / slab_len..(start + stretch.len()).div_ceil(slab_len) {
            let base = (slab * slab_len).wrapping_sub(start);
            let mut column = 0;
            let first = slab * slab_positions;
            for (at, position) in (first..).zip(&positions[first..][..slab_positions]) {
                let index = (position.extend() as u64 & unsigned) as usize;
                if index >= len {
                    assert!(
                        position.extend() == -1,
                        "index {index} is outside a dim of {len}"
                    );
                } else if let Some(place) =
                    stretch.get_mut(base.wrapping_add(index * inner + column))
                {
                    *place = value(at);
                }
                column = if column + 1 == inner { 0 } else { column + 1 };
            }
        }
    });
    output
}

/// Puts each value at its place in `output`. The places are asked for in order.
#[inline(always)]
pub(crate) fn place<T: Copy>(values: &[T], output: &mut [T], mut place: impl FnMut(&T) -> usize) {
    let (fours, rest) = values.as_chunks::<4>();
    for &[a, b, c, d] in fours {
        for (place, value) in [
            (place(&a), a),
            (place(&b), b),
            (place(&c), c),
            (place(&d), d),
        ] {
            output[place] = value;
        }
    }
    rest.iter().for_each(|value| output[place(value)] = *value);
}
