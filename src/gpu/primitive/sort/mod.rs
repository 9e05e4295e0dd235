//! The launches of the stable radix sort.

pub(crate) mod kernel;

use burn_tensor::DType;
use cubecl::server::Handle;

use self::kernel::{BINS, DIGIT_BITS, PassLaunch, count_for_sort, scatter_for_sort};
use crate::gpu::device::launch::{Gpu, buffer, launch};
use crate::gpu::input::keys::key_type;
use crate::spec::Error;

/// `[rows, len]` keys of values of `dtype`, and their positions.
pub(crate) struct Pairs {
    pub keys: Handle,
    pub positions: Handle,
    pub rows: usize,
    pub len: usize,
    pub dtype: DType,
}

impl Pairs {
    pub fn new(gpu: &Gpu, rows: usize, len: usize, dtype: DType) -> Result<Self, Error> {
        Ok(Self {
            keys: gpu.empty(rows * len, key_type(dtype).size())?,
            positions: gpu.empty(rows * len, 4)?,
            rows,
            len,
            dtype,
        })
    }

    /// Highest key first. An `extent` says how much of a single row to sort, and by which digits.
    pub fn sort(mut self, gpu: &Gpu, extent: Option<&Handle>) -> Result<Self, Error> {
        let (rows, len, key_type) = (self.rows, self.len, key_type(self.dtype));
        let split = gpu.planner.split(rows, len);
        let (cubes, cube) = (rows * split.parts, split.cube);
        let mut sorted = Self::new(gpu, rows, len, self.dtype)?;
        let counts = gpu.empty(cubes * BINS as usize, 4)?;

        let passes = 8 * self.dtype.size() as u32 / DIGIT_BITS;
        for number in 0..passes {
            let (parts, part_len) = (split.parts as u32, split.part_len as u32);
            let pass = || {
                let extent = extent.map(|extent| buffer(extent, 4)).into();
                PassLaunch::new(rows, len as u32, parts, part_len, number, passes, extent)
            };
            launch!(
                count_for_sort,
                gpu.grid(cubes, cube),
                buffer(&self.keys, key_type.size()),
                buffer(&counts, 4),
                pass(),
                key_type
            );
            launch!(
                scatter_for_sort,
                gpu.grid(cubes, cube),
                buffer(&self.keys, key_type.size()),
                buffer(&self.positions, 4),
                buffer(&counts, 4),
                buffer(&sorted.keys, key_type.size()),
                buffer(&sorted.positions, 4),
                pass(),
                cube,
                key_type
            );
            std::mem::swap(&mut self, &mut sorted);
        }
        Ok(self)
    }
}
