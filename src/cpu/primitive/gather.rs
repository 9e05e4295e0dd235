//! Reading values from many places into a row.

/// Gives any of `count` runs of `len` values, which begin at `start`, `start + stride` and so on.
/// Their bounds are checked here, once.
#[inline(always)]
pub(crate) fn runs<'a, T>(
    data: &'a [T],
    start: usize,
    stride: isize,
    [count, len]: [usize; 2],
) -> Option<impl Fn(usize) -> &'a [T]> {
    let span = isize::try_from(count.saturating_sub(1))
        .ok()?
        .checked_mul(stride)?;
    let furthest = start.max(start.checked_add_signed(span)?);
    (furthest.checked_add(len)? <= data.len()).then_some(
        #[inline(always)]
        move |number: usize| {
            assert!(number < count);
            let at = start.wrapping_add_signed(number as isize * stride);
            // SAFETY: the run lies between the first and the last, which are both inside `data`.
            unsafe { data.get_unchecked(at..at + len) }
        },
    )
}

/// Fills `output` with the values at `start`, `start + stride` and so on.
#[inline(always)]
pub(crate) fn strided<T: Copy>(data: &[T], start: usize, stride: isize, output: &mut [T]) {
    let run = runs(data, start, stride, [output.len(), 1]).expect("the view lies in its buffer");
    let read = |number: usize| run(number)[0];
    let (eights, rest) = output.as_chunks_mut::<8>();
    for (number, eight) in eights.iter_mut().enumerate() {
        *eight = std::array::from_fn(|lane| read(8 * number + lane));
    }
    for (number, value) in rest.iter_mut().enumerate() {
        *value = read(8 * eights.len() + number);
    }
}

/// Fills `output` with `translated` values, a few at a time as in [`count`](super::histogram::count).
#[inline(always)]
pub(crate) fn translate<T: Copy, U>(
    values: &[T],
    output: &mut [U],
    mut translated: impl FnMut(T) -> U,
) {
    let ((fours, rest), (output_fours, output_rest)) =
        (values.as_chunks::<4>(), output.as_chunks_mut::<4>());
    for (four, &[a, b, c, d]) in output_fours.iter_mut().zip(fours) {
        *four = [translated(a), translated(b), translated(c), translated(d)];
    }
    output_rest
        .iter_mut()
        .zip(rest)
        .for_each(|(place, &value)| *place = translated(value));
}
