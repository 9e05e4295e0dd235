//! Allocating results.

use bytemuck::Pod;

use crate::spec::Error;

/// A length may come from a caller, so where the allocator would abort, this panics.
pub(crate) fn zeroed<T: Pod>(len: usize) -> Vec<T> {
    let mut output = bytemuck::try_zeroed_vec(len).unwrap_or_else(|()| out_of_memory::<T>(len));
    prefer_huge_pages(&mut output);
    output
}

#[cold]
pub(crate) fn out_of_memory<T>(len: usize) -> ! {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    panic!("{}", Error::OutOfMemory { bytes })
}

/// Faulting a large output in by 4 KiB pages would cost more than the selection.
#[cfg(target_os = "linux")]
pub(crate) fn prefer_huge_pages<T>(output: &mut [T]) {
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
pub(crate) fn prefer_huge_pages<T>(_: &mut [T]) {}
