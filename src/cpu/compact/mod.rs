//! Stable compaction: by a scan, tiles move independently.

mod expand;
mod slices;
mod unwritten;
mod values;

pub(crate) use expand::expand;
pub(crate) use slices::{coordinates, listed, slices};
pub(crate) use values::{positions, running_ranks, values};
