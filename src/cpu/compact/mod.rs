//! Stable compaction: pack the mask into bits and count each tile, then move tiles independently.

mod flat;
mod scan;
mod slices;
mod unwritten;
mod values;

pub(crate) use flat::Flat;
pub(crate) use scan::{Scan, scan};
pub(crate) use slices::{coordinates, expand, slices};
pub(crate) use values::{positions, values};

use crate::spec::ScanLayout;

const TILE: usize = ScanLayout::TILE;
