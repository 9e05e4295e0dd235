//! A few values that stand for many.

/// 2^64 over the golden ratio. Multiplying by it scatters neighbours most evenly.
pub(crate) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// One value from each of `len` equal stretches of `values`, at places that follow no period.
pub(crate) fn evenly<T: Copy>(values: &[T], len: usize) -> impl Iterator<Item = T> {
    // Fixed point, with 32 bits of fraction.
    let stretch = ((values.len() as u64) << 32) / len as u64;
    (0..len as u64).map(move |number| {
        let fraction = (number * number).wrapping_mul(GOLDEN) >> 32;
        values[((number * stretch + fraction * (stretch >> 32)) >> 32) as usize]
    })
}
