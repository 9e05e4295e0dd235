//! An output that is zeroed just ahead of its writer. Zeroing it all first would be a pass over
//! memory on one thread; this way it only brings in the cache lines that are about to be written.

use std::mem::MaybeUninit;

use bytemuck::Pod;

use crate::cpu::memory;

/// Zeroing fewer places than this at a time would be mostly overhead.
const LEAST_ZEROED: usize = 512;

/// Places still to be written. Whatever is left when this is dropped becomes zero.
pub(super) struct Unwritten<'a, T: Pod> {
    places: &'a mut [MaybeUninit<T>],
    /// How many of the first places are initialized.
    ready: usize,
}

/// The `len` values that `write` leaves. It must not leak what it is given.
pub(super) fn build<T: Pod>(len: usize, write: impl FnOnce(Unwritten<T>)) -> Vec<T> {
    let mut output = Vec::with_capacity(len);
    let places = &mut output.spare_capacity_mut()[..len];
    memory::prefer_huge_pages(places);
    write(Unwritten { places, ready: 0 });
    // SAFETY: every place belonged to one `Unwritten`, which initialized it before giving it up or
    // when dropped. No caller leaks one, and none can outlive `write`.
    unsafe { output.set_len(len) };
    output
}

impl<T: Pod> Unwritten<'_, T> {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Takes the first `len` places, or all if there are fewer.
    pub fn split_off(&mut self, len: usize) -> Self {
        let places;
        (places, self.places) = {
            let all = std::mem::take(&mut self.places);
            all.split_at_mut(len.min(all.len()))
        };
        let ready = self.ready.min(places.len());
        self.ready -= ready;
        Self { places, ready }
    }

    /// The first `len` places, or all if there are fewer. They are zero unless written before.
    #[inline]
    pub fn front(&mut self, len: usize) -> &mut [T] {
        let len = len.min(self.places.len());
        if self.ready < len {
            let end = self.places.len().min(len.max(self.ready + LEAST_ZEROED));
            self.places[self.ready..end].fill(MaybeUninit::zeroed());
            self.ready = end;
        }
        // SAFETY: the first `ready` places are initialized, and zero is a valid `Pod`.
        unsafe { self.places[..len].assume_init_mut() }
    }

    /// Gives up the first `len` places as they are.
    #[inline]
    pub fn advance(&mut self, len: usize) {
        drop(self.split_off(len));
    }
}

impl<T: Pod> Drop for Unwritten<'_, T> {
    fn drop(&mut self) {
        self.front(usize::MAX);
    }
}
