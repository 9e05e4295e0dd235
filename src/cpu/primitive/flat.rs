//! A strided tensor in row-major order.

use std::borrow::Cow;

use super::lane::Lane;
use super::{gather, memory, transpose};
use crate::spec::Rows;

/// A strided tensor, read in row-major order.
pub(crate) struct Flat<'a, T> {
    data: &'a [T],
    /// The longest evenly spaced runs.
    runs: Rows,
    pub len: usize,
}

impl<'a, T: Lane> Flat<'a, T> {
    pub fn new(data: &'a [T], runs: Rows) -> Self {
        let len = runs.count() * runs.len;
        Self { data, runs, len }
    }

    pub fn of_slice(data: &'a [T]) -> Self {
        Self::new(data, Rows::longest(&[data.len()], [1].into_iter(), 0))
    }

    /// All the values, copied if they are not contiguous.
    pub fn to_dense(&self) -> Cow<'a, [T]> {
        match self.dense() {
            Some(dense) => Cow::Borrowed(dense),
            None if self.len == 0 => Cow::Borrowed(&[]),
            None if self.runs.step != 1 => Cow::Owned(transpose::dense(self.data, &self.runs)),
            None => {
                let mut values = memory::zeroed(self.len);
                self.copy(0, &mut values);
                Cow::Owned(values)
            }
        }
    }

    /// If its slices of `width` values are contiguous and evenly spaced: from the first on, and how far apart.
    pub(crate) fn pitched(&self, width: usize) -> Option<(&'a [T], usize)> {
        match (self.dense(), &self.runs.batch[..]) {
            (Some(dense), _) => Some((dense, width)),
            (None, [slices]) if self.runs.len == width && self.runs.step == 1 => Some((
                self.data.get(self.runs.offset..)?,
                slices.stride.try_into().ok()?,
            )),
            _ => None,
        }
    }

    /// All the values, if they are contiguous.
    pub(crate) fn dense(&self) -> Option<&'a [T]> {
        let dense = self.runs.len == self.len && self.runs.step == 1;
        dense.then(|| self.data.get(self.runs.offset..self.runs.offset + self.len))?
    }

    /// The `len` values from `start` on: in place if they are contiguous, else copied to `buffer`.
    #[inline]
    pub(crate) fn read<'b>(&'b self, start: usize, len: usize, buffer: &'b mut Vec<T>) -> &'b [T] {
        if let Some(dense) = self.dense() {
            return &dense[start..][..len];
        }
        let (run, position) = (start / self.runs.len, start % self.runs.len);
        if self.runs.step == 1 && position + len <= self.runs.len {
            return &self.data[self.runs.start(run) + position..][..len];
        }
        buffer.resize(len, T::default());
        self.copy(start, buffer);
        buffer
    }

    pub(crate) fn copy(&self, start: usize, mut output: &mut [T]) {
        let (mut run, mut position) = (start / self.runs.len, start % self.runs.len);
        while !output.is_empty() {
            let piece;
            (piece, output) = output.split_at_mut(output.len().min(self.runs.len - position));
            let from = self.runs.locate(self.runs.start(run), position);
            match self.runs.step {
                0 => piece.fill(self.data[from]),
                1 => piece.copy_from_slice(&self.data[from..][..piece.len()]),
                step => gather::strided(self.data, from, step, piece),
            }
            (run, position) = (run + 1, 0);
        }
    }
}
