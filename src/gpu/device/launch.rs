//! Buffers and launches on one device.

use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::CubeDevice;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{DType, Shape};
use cubecl::ir::features::TypeUsage;
use cubecl::prelude::*;
use cubecl::server::{CubeCountSelection, Handle};

use super::hardware::properties;
use super::planner::Planner;
use super::tuning::Tuning;
use crate::gpu::collective::CubeShape;
use crate::spec::{Error, unsigned};

/// Launches `$kernel` on a [`Grid`], without bounds checks. An empty grid launches nothing, and does
/// not evaluate the arguments.
macro_rules! launch {
    ($kernel:ident $(::<$generic:ty>)?, $grid:expr, $($argument:expr),* $(,)?) => {
        'launch: {
            let grid: $crate::gpu::device::launch::Grid = $grid;
            let Some((client, count, dim, address)) = grid.settings() else {
                break 'launch;
            };
            #[cfg(test)]
            if let Some(target) = $crate::gpu::tests::offline::target() {
                break 'launch $crate::gpu::tests::offline::note_launch(target, |device, target| {
                    $kernel::create_dummy_kernel$(::<$generic>)?(device, target, count, dim, address, $($argument),*)
                });
            }
            // SAFETY: each kernel guards its overshoot, and bounds its indices by the sizes passed
            // here. Those are of its buffers: `operand` checks the ones that this crate did not make.
            unsafe { $kernel::launch_unchecked$(::<$generic>)?(client, count, dim, address, $($argument),*) }
        }
    };
}
pub(crate) use launch;

/// Refuses a buffer that the device could not bind.
pub(crate) fn check_buffer(client: &Client, elements: usize, size: usize) -> Result<(), Error> {
    Error::unless_fits(elements, size, client.properties().memory.max_page_size)
}

/// Refuses to number more values than the device's addresses can.
pub(crate) fn check_addressable(client: &Client, len: usize) -> Result<(), Error> {
    let limit = u32::MAX as usize;
    match len <= limit || properties(client).supports_address(AddressType::U64) {
        true => Ok(()),
        false => Err(Error::TooManyValues { len, limit }),
    }
}

pub(crate) fn can_store(client: &Client, dtype: DType) -> bool {
    properties(client)
        .type_usage(dtype_to_storage_type(dtype))
        .contains(TypeUsage::Buffer)
}

/// The whole of `handle`, as items of `size` bytes.
pub(crate) fn buffer(handle: &Handle, size: usize) -> BufferArg {
    // SAFETY: the length comes from the handle itself.
    unsafe { BufferArg::from_raw_parts(handle.clone(), handle.size_in_used() as usize / size) }
}

/// At least this many cubes of this many units.
#[derive(Clone, Copy)]
pub(crate) struct Grid<'a>(&'a Gpu<'a>, usize, u32);

impl<'a> Grid<'a> {
    pub fn settings(self) -> Option<(&'a Client, CubeCount, CubeDim, AddressType)> {
        let Self(gpu, cubes, units) = self;
        let cubes = u32::try_from(cubes).expect("a cube has an output, and outputs fit the device");
        let count = (cubes > 0).then(|| CubeCountSelection::new(gpu.client, cubes).cube_count())?;
        Some((gpu.client, count, CubeDim::new_1d(units), gpu.address_type))
    }
}

pub(crate) struct Gpu<'a> {
    pub client: &'a Client,
    device: &'a CubeDevice,
    pub planner: Planner<'a>,
    address_type: AddressType,
}

impl<'a> Gpu<'a> {
    /// For work on the device of `tensor`.
    pub fn of(tensor: &'a CubeTensor, tuning: &'a Tuning, elements: usize) -> Self {
        Self::new(&tensor.client, &tensor.device, tuning, elements)
    }

    /// For work on buffers of at most `elements` items.
    pub fn new(
        client: &'a Client,
        device: &'a CubeDevice,
        tuning: &'a Tuning,
        elements: usize,
    ) -> Self {
        // Half the range is left for the units that overshoot. A device with only 32-bit addresses
        // binds no buffer that needs more; only a broadcast tensor can have so many values there.
        let has_wide = properties(client).supports_address(AddressType::U64);
        let wide = has_wide && (tuning.wide_addresses || elements > i32::MAX as usize);
        Self {
            client,
            device,
            planner: Planner::new(tuning, client),
            address_type: if wide {
                AddressType::U64
            } else {
                AddressType::U32
            },
        }
    }

    pub fn grid(&self, cubes: usize, cube: CubeShape) -> Grid<'_> {
        Grid(self, cubes, cube.units)
    }

    pub fn unit_each(&self, items: usize) -> Grid<'_> {
        let cube = self.planner.streaming_cube();
        self.grid(items.div_ceil(cube.units as usize), cube)
    }

    pub fn tensor(&self, shape: impl Into<Shape>, handle: Handle, dtype: DType) -> CubeTensor {
        let (client, device) = (self.client.clone(), self.device.clone());
        CubeTensor::new_contiguous(client, device, shape.into(), handle, dtype)
    }

    /// The type that moves `dtype` unchanged: an int where the device has one, since a float may be
    /// flushed or have its NaN rewritten.
    pub fn carrier(&self, dtype: DType) -> Result<ElemType, Error> {
        [unsigned(dtype.size()), dtype]
            .into_iter()
            .find(|&dtype| can_store(self.client, dtype))
            .map(dtype_to_storage_type)
            .ok_or(Error::DType(dtype))
    }

    pub fn empty(&self, elements: usize, size: usize) -> Result<Handle, Error> {
        check_buffer(self.client, elements, size)?;
        Ok(self.allocate(elements * size))
    }

    /// Cleared by a kernel, because an upload cannot be captured in a graph.
    pub fn zeroed(&self, elements: usize, size: usize) -> Result<Handle, Error> {
        check_buffer(self.client, elements, size)?;
        let bytes = elements * size;
        let vectors = bytes.div_ceil(16);
        let handle = self.allocate(vectors * 16);
        launch!(
            clear_buffer,
            self.unit_each(vectors),
            buffer(&handle, 16),
            vectors
        );
        Ok(handle.offset_end((vectors * 16 - bytes) as u64))
    }

    fn allocate(&self, bytes: usize) -> Handle {
        #[cfg(test)]
        if crate::gpu::tests::offline::target().is_none() {
            return crate::gpu::tests::canaries::allocate(self.client, bytes);
        }
        self.client.empty(bytes)
    }
}

#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
fn clear_buffer(vectors: &mut [Vector<u32, Const<4>>], len: usize) {
    if ABSOLUTE_POS < len {
        vectors[ABSOLUTE_POS] = Vector::new(0u32);
    }
}
