//! What the units of a cube do together. Every unit must reach each call.
//!
//! Whether plane ops are used is decided in here, so that kernels are written once. Scratch is lent
//! by the caller, holds a word per unit, and is free again when the call returns.

mod bitonic;
mod histogram;
mod scan;
mod team;

use cubecl::prelude::*;

pub(super) use bitonic::sort_best_first;
pub(super) use histogram::{Counter, NO_BIN, clear_bins, find_bin};
pub(super) use scan::exclusive_sum;
pub(super) use team::{Team, TeamLaunch, beats};

/// What a kernel may assume about the cube that runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CubeShape {
    /// A power of two.
    pub units: u32,
    /// Units sure to share a plane. 1 means that plane ops are not used.
    pub plane: u32,
    /// Whether the device has a barrier for a plane.
    pub plane_sync: bool,
    /// Whether units are numbered by plane and lane, because `UNIT_POS` need not follow those.
    pub renumbered: bool,
}

/// This unit's place in the order that the collectives go by, where each plane is one run.
///
/// CUDA and HIP cut a cube into planes by `UNIT_POS`. Vulkan and Metal promise only that the planes
/// are full, if the cube is a multiple of their size. There the last plane comes first, so that a
/// kernel that takes this for `UNIT_POS` fails on every such device, and not just on a rare one.
#[cube]
pub fn unit(#[comptime] cube: CubeShape) -> u32 {
    if comptime!(cube.renumbered) {
        cube.units - (PLANE_POS + 1) * PLANE_DIM + UNIT_POS_PLANE
    } else {
        UNIT_POS
    }
}

/// CubeCL gives a plane op only the units that arrive together, and a plane that has diverged need
/// not rejoin by itself.
#[cube]
fn converge_plane(#[comptime] cube: CubeShape) {
    if comptime!(cube.plane_sync) {
        sync_plane();
    }
}
