//! An output that is zeroed just ahead of its writer. Zeroing it all first would be a pass over
//! memory on one thread; this way it only brings in the cache lines that are about to be written.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;

use crate::cpu::primitive::memory;

/// Zeroing fewer places than this at a time would be mostly overhead.
const LEAST_ZEROED: usize = 512;

/// Places still to be written. Whatever is left when this is dropped becomes zero.
pub(super) struct Unwritten<'a, T: Pod> {
    places: &'a mut [MaybeUninit<T>],
    /// How many of the first places are initialized.
    ready: usize,
    /// How many places it has initialized and given up. They go to `all_written` when it is dropped.
    written: usize,
    all_written: &'a AtomicUsize,
}

/// The `len` values that `write` leaves. It panics if `write` leaks what it is given.
pub(super) fn build<T: Pod>(len: usize, write: impl FnOnce(Unwritten<T>)) -> Vec<T> {
    let mut output = Vec::new();
    if output.try_reserve_exact(len).is_err() {
        memory::out_of_memory::<T>(len);
    }
    let (places, all_written) = (&mut output.spare_capacity_mut()[..len], AtomicUsize::new(0));
    memory::prefer_huge_pages(places);
    write(Unwritten {
        places,
        ready: 0,
        written: 0,
        all_written: &all_written,
    });
    assert_eq!(all_written.into_inner(), len, "a part of the output leaked");
    // SAFETY: a place belongs to one `Unwritten` at a time, and is counted once, after it is
    // initialized. All `len` were counted.
    unsafe { output.set_len(len) };
    output
}

impl<T: Pod> Unwritten<'_, T> {
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Takes the first `len` places, or all if there are fewer.
    pub fn split_off(&mut self, len: usize) -> Self {
        let len = len.min(self.places.len());
        let (places, ready) = (self.places.split_off_mut(..len), self.ready.min(len));
        self.ready -= ready;
        Self {
            places: places.expect("there are that many"),
            ready,
            written: 0,
            all_written: self.all_written,
        }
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
        let len = self.front(len).len();
        self.places = &mut std::mem::take(&mut self.places)[len..];
        self.ready -= len;
        self.written += len;
    }
}

impl<T: Pod> Drop for Unwritten<'_, T> {
    fn drop(&mut self) {
        self.advance(usize::MAX);
        if self.written > 0 {
            // Whatever ends the borrow on another thread also orders this before `build` reads it.
            self.all_written.fetch_add(self.written, Ordering::Relaxed);
        }
    }
}

#[test]
#[should_panic = "leaked"]
fn a_leaked_part_is_not_taken_for_written() {
    build::<u8>(9, |mut output| std::mem::forget(output.split_off(4)));
}
