//! Reading and allocating memory without waiting on it.

use bytemuck::Pod;

use crate::Error;

/// Hardware prefetchers stop at the end of a page, so a scan asks for the next one itself.
const PREFETCH_BYTES: usize = 4096;

/// 2^64 over the golden ratio. Multiplying by it scatters neighbours most evenly.
pub(super) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// A length may come from a caller, so where the allocator would abort, this panics.
pub(crate) fn zeroed<T: Pod>(len: usize) -> Vec<T> {
    let mut output = bytemuck::try_zeroed_vec(len).unwrap_or_else(|()| out_of_memory::<T>(len));
    prefer_huge_pages(&mut output);
    output
}

#[cold]
pub(super) fn out_of_memory<T>(len: usize) -> ! {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    panic!("{}", Error::OutOfMemory { bytes })
}

/// Faulting a large output in by 4 KiB pages would cost more than the selection.
#[cfg(target_os = "linux")]
pub(super) fn prefer_huge_pages<T>(output: &mut [T]) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;
    let (start, bytes) = (output.as_mut_ptr(), size_of_val(output));
    if bytes >= 2 * HUGE_PAGE_BYTES {
        let skipped = start.addr().wrapping_neg() % HUGE_PAGE_BYTES;
        let len = (bytes - skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
        // SAFETY: the range lies inside `output`, and this advice changes no contents. If the
        // kernel declines it, the pages are just small.
        unsafe { libc::madvise(start.byte_add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn prefer_huge_pages<T>(_: &mut [T]) {}

/// Gives any of `count` runs of `len` values, which begin at `start`, `start + stride` and so on.
/// Their bounds are checked here, once.
#[inline(always)]
pub(super) fn runs<'a, T>(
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
pub(super) fn gather<T: Copy>(data: &[T], start: usize, stride: isize, output: &mut [T]) {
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

/// Adds each value to its bin. Like [`scatter`], this loads a few values before it stores any, so
/// that the loads need not wait to learn where the stores go.
#[inline(always)]
pub(super) fn count<T>(values: &[T], counts: &mut [u32], bin: impl Fn(&T) -> usize) {
    let (fours, rest) = values.as_chunks::<4>();
    for [a, b, c, d] in fours {
        for bin in [bin(a), bin(b), bin(c), bin(d)] {
            counts[bin] += 1;
        }
    }
    rest.iter().for_each(|value| counts[bin(value)] += 1);
}

/// Puts each value at its place in `output`. The places are asked for in order.
#[inline(always)]
pub(super) fn scatter<T: Copy>(values: &[T], output: &mut [T], mut place: impl FnMut(&T) -> usize) {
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

/// Fills `output` with `translated` values, a few at a time as in [`count`].
#[inline(always)]
pub(super) fn translate<T: Copy, U>(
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

/// One value from each of `len` equal stretches of `values`, at places that follow no period.
pub(super) fn sample<T: Copy>(values: &[T], len: usize) -> impl Iterator<Item = T> {
    // Fixed point, with 32 bits of fraction.
    let stretch = ((values.len() as u64) << 32) / len as u64;
    (0..len as u64).map(move |number| {
        let fraction = (number * number).wrapping_mul(GOLDEN) >> 32;
        values[((number * stretch + fraction * (stretch >> 32)) >> 32) as usize]
    })
}

/// How many steps of this size ahead a strided walk should prefetch.
pub(super) fn steps_ahead<T>(step: isize) -> usize {
    PREFETCH_BYTES.div_ceil(step.unsigned_abs().max(1) * size_of::<T>())
}

/// Starts loading what a forward scan will need some time after `values`.
#[inline(always)]
pub(super) fn prefetch_after<T>(values: &[T]) {
    prefetch(values.as_ptr().wrapping_byte_add(PREFETCH_BYTES));
}

/// For one of more streams than the hardware follows.
#[inline(always)]
pub(super) fn prefetch_next_line<T>(place: &T) {
    prefetch(std::ptr::from_ref(place).wrapping_byte_add(64));
}

#[inline(always)]
pub(super) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address, and every x86-64 has the instruction.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
