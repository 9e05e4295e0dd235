//! Counting values into bins.

/// Adds each value to its bin. It loads a few values before it stores any, so
/// that the loads need not wait to learn where the stores go.
#[inline(always)]
pub(crate) fn count<T>(values: &[T], counts: &mut [u32], bin: impl Fn(&T) -> usize) {
    let (fours, rest) = values.as_chunks::<4>();
    for [a, b, c, d] in fours {
        for bin in [bin(a), bin(b), bin(c), bin(d)] {
            counts[bin] += 1;
        }
    }
    rest.iter().for_each(|value| counts[bin(value)] += 1);
}
