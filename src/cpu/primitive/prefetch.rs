//! Asking for memory before it is needed.

/// Hardware prefetchers stop at the end of a page, so a scan asks for the next one itself.
const PREFETCH_BYTES: usize = 4096;

/// How many steps of this size ahead a strided walk should prefetch.
pub(crate) fn steps_ahead<T>(step: isize) -> usize {
    PREFETCH_BYTES.div_ceil(step.unsigned_abs().max(1) * size_of::<T>())
}

/// Starts loading what a forward scan will need some time after `values`.
#[inline(always)]
pub(crate) fn after<T>(values: &[T]) {
    at(values.as_ptr().wrapping_byte_add(PREFETCH_BYTES));
}

/// For one of more streams than the hardware follows.
#[inline(always)]
pub(crate) fn next_line<T>(place: &T) {
    at(std::ptr::from_ref(place).wrapping_byte_add(64));
}

#[inline(always)]
pub(crate) fn at<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address, and every x86-64 has the instruction.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
