//! Sizing cubes and grids for the tuning and the hardware. Each engine adds its own plans.

use cubecl::client::Client;
use cubecl::ir::{DeviceProperties, features::Plane};

use super::hardware;
use super::tuning::Tuning;
use crate::gpu::collective::CubeShape;

/// The cube for kernels that gain nothing from a larger one.
pub(crate) const STREAMING_UNITS: u32 = 256;

/// Cubes that split a row each read the counts of all the others, so their number is limited.
const MAX_PARTS_PER_UNIT: usize = 2;

/// Shared memory left for a kernel's few loose words and their alignment.
pub(crate) const SHARED_MARGIN: usize = 256;

/// A row cut into contiguous parts, one for each cube.
pub(crate) struct Split {
    pub cube: CubeShape,
    pub parts: usize,
    pub part_len: usize,
}

pub(crate) struct Planner<'a> {
    pub tuning: &'a Tuning,
    device: &'a DeviceProperties,
    max_units: u32,
}

impl<'a> Planner<'a> {
    pub fn new(tuning: &'a Tuning, client: &'a Client) -> Self {
        let device = hardware::properties(client);
        let max_units = tuning.max_units.clamp(1, hardware::max_units(client));
        Self {
            tuning,
            device,
            max_units,
        }
    }

    pub fn streaming_cube(&self) -> CubeShape {
        self.cube(STREAMING_UNITS)
    }

    /// Cuts each of `rows` rows of `len` items between cubes.
    pub fn split(&self, rows: usize, len: usize) -> Split {
        let cube = self.streaming_cube();
        let units = cube.units as usize;
        let parts = (self.tuning.resident_units.div_ceil(rows * units))
            .min(len / (units * self.tuning.min_unit_chunks.max(1)))
            .clamp(1, MAX_PARTS_PER_UNIT * units);
        let part_len = len.div_ceil(parts).next_multiple_of(units);
        Split {
            cube,
            parts: len.div_ceil(part_len),
            part_len,
        }
    }

    pub fn shared_bytes(&self) -> usize {
        self.tuning
            .shared_bytes
            .min(self.device.hardware.max_shared_memory_size)
    }

    /// Scratch must not fail a call whose input and results fit.
    pub fn fits(&self, bytes: usize) -> bool {
        bytes as u64 <= self.device.memory.max_page_size
    }

    pub fn cube(&self, units: u32) -> CubeShape {
        let hardware = &self.device.hardware;
        let units = 1 << units.min(self.max_units).ilog2();
        let in_order = hardware::is_cuda_or_hip(self.device);
        let plane = match self.tuning.plane_ops && (in_order || units >= hardware.plane_size_max) {
            true => hardware.plane_size_min.clamp(1, units),
            false => 1,
        };
        let plane_sync = plane > 1 && self.device.features.plane.contains(Plane::Sync);
        CubeShape {
            units,
            plane,
            plane_sync,
            renumbered: plane > 1 && !in_order,
        }
    }
}
