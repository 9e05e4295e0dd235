//! Stable compaction: pack the mask into bits and count each tile, then move tiles independently.

mod expand;
mod flat;
mod scan;
mod slices;
mod unwritten;
mod values;

pub(crate) use expand::expand;
pub(crate) use flat::Flat;
pub(crate) use scan::{Flags, Scan, scan};
pub(crate) use slices::{coordinates, listed, slices};
pub(crate) use values::{positions, running_ranks, values};

use crate::spec::ScanLayout;

const TILE: usize = ScanLayout::TILE;
