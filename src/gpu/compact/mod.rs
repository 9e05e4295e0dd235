//! Compaction on `CubeTensor`s: a [`Scan`] of what to keep, then any number of uses of it.

mod flat;
mod scan;
mod transfer;

pub(super) use flat::FlatInput;
pub(super) use scan::Places;
pub use scan::Scan;
pub use transfer::Rest;

use super::collective::CubeShape;
use super::launch::Gpu;
use crate::spec::ScanLayout;

/// A tile of bytes is then a chunk for each unit, and a wider one keeps several loads in flight.
const TILE_UNITS: u32 = 128;

/// The cube for a tile of `size`-byte values, and the loads that a unit issues together.
pub(super) fn tile_cube(gpu: &Gpu, size: usize) -> (CubeShape, usize) {
    let cube = gpu.planner.cube(TILE_UNITS);
    let chunks = ScanLayout::TILE * size / 16;
    (cube, (chunks / cube.units as usize).clamp(1, 4))
}
