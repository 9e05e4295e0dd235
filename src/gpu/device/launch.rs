//! Buffers and launches on one device.

use burn::backend::cubecl::dtype_to_storage_type;
use burn_tensor::DType;
use cubecl::ir::features::TypeUsage;
use cubecl::prelude::*;
use cubecl::server::{CubeCountSelection, Handle};

use super::hardware::properties;
use super::planner::Planner;
use super::tuning::Tuning;
use crate::spec::{Error, unsigned};

/// Launches `$kernel` on `$cubes` cubes or a few more, without bounds checks.
macro_rules! launch {
    ($kernel:ident $(::<$generic:ty>)?, $gpu:expr, $cubes:expr, $units:expr, $($argument:expr),* $(,)?) => {{
        let (count, dim) = ($gpu.cube_count($cubes), CubeDim::new_1d($units));
        'launch: {
            #[cfg(test)]
            if let Some(target) = $crate::gpu::tests::offline::target() {
                break 'launch $crate::gpu::tests::offline::note_launch(target, |device, target| {
                    let address = $gpu.address_type;
                    $kernel::create_dummy_kernel$(::<$generic>)?(device, target, count, dim, address, $($argument),*)
                });
            }
            // SAFETY: each kernel guards its overshoot, and bounds its indices by the sizes passed
            // here. Those are of its buffers: `operand` checks the ones that this crate did not make.
            break 'launch unsafe {
                $kernel::launch_unchecked$(::<$generic>)?($gpu.client, count, dim, $gpu.address_type, $($argument),*)
            };
        }
    }};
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

pub(crate) struct Gpu<'a> {
    pub client: &'a Client,
    pub planner: Planner<'a>,
    pub address_type: AddressType,
}

impl<'a> Gpu<'a> {
    /// For work on buffers of at most `elements` items.
    pub fn new(client: &'a Client, tuning: &'a Tuning, elements: usize) -> Self {
        // Half the range is left for the units that overshoot. A device with only 32-bit addresses
        // binds no buffer that needs more; only a broadcast tensor can have so many values there.
        let has_wide = properties(client).supports_address(AddressType::U64);
        let wide = has_wide && (tuning.wide_addresses || elements > i32::MAX as usize);
        Self {
            client,
            planner: Planner::new(tuning, client),
            address_type: if wide {
                AddressType::U64
            } else {
                AddressType::U32
            },
        }
    }

    pub fn cube_count(&self, cubes: usize) -> CubeCount {
        let cubes = u32::try_from(cubes).expect("a cube has an output, and outputs fit the device");
        CubeCountSelection::new(self.client, cubes).cube_count()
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
        let (bytes, units) = (elements * size, self.planner.streaming_cube().units);
        let vectors = bytes.div_ceil(16);
        let handle = self.allocate(vectors * 16);
        if vectors > 0 {
            let cubes = vectors.div_ceil(units as usize);
            launch!(
                clear_buffer,
                self,
                cubes,
                units,
                buffer(&handle, 16),
                vectors
            );
        }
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
