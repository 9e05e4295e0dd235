//! Copying the items at listed positions, where only the device knows how many there are.

mod kernel;

use burn::backend::TensorMetadata;
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;

use self::kernel::{TakenLaunch, take_listed};
use crate::gpu::device::launch::{Gpu, buffer, launch};
use crate::gpu::device::operand;
use crate::gpu::device::tuning::Tuning;
use crate::gpu::input::flat_input::FlatInput;
use crate::spec::{Compaction, Error, count_values};

/// The items at the first `count` of `firsts`, then zeros, in the shape of `compaction`.
pub(crate) fn take(
    tensor: CubeTensor,
    firsts: &CubeTensor,
    count: &CubeTensor,
    compaction: Compaction,
) -> Result<CubeTensor, Error> {
    copy(tensor, Some(firsts), count, compaction, 0)
}

/// The first `count` entries of an `I32` list, cut or padded to `capacity`.
pub(crate) fn prefix(
    list: CubeTensor,
    count: &CubeTensor,
    capacity: usize,
    padding: i32,
) -> Result<CubeTensor, Error> {
    let compaction = Compaction::Values { capacity };
    copy(list, None, count, compaction, padding as u32)
}

fn copy(
    tensor: CubeTensor,
    positions: Option<&CubeTensor>,
    count: &CubeTensor,
    compaction: Compaction,
    padding: u32,
) -> Result<CubeTensor, Error> {
    let slabs = compaction.slabs(&tensor.shape());
    let shape = compaction.output_shape(&tensor.shape());
    operand::check_count(count)?;
    for other in positions.into_iter().chain([count]) {
        operand::check_same_device(&tensor, other)?;
    }
    let listed = positions.map_or(Ok(slabs.len), |list| {
        operand::words(list, "list of positions")
    })?;
    // An empty list could not be bound, and would not be read.
    let positions = positions.filter(|_| listed > 0);
    let (tuning, total) = (Tuning::new(&count.client), count_values(&shape));
    let (dtype, input) = (tensor.dtype, FlatInput::new(tensor)?);
    let gpu = Gpu::of(count, &tuning, input.extent().max(total));
    let (output, carrier) = (gpu.empty(total, dtype.size())?, gpu.carrier(dtype)?);
    launch!(
        take_listed,
        gpu.unit_each(total),
        input.argument(false),
        buffer(&input.tensor.handle, dtype.size()),
        positions.map(|list| buffer(&list.handle, 4)).into(),
        buffer(&count.handle, count.dtype.size()),
        buffer(&output, dtype.size()),
        TakenLaunch::new(total, slabs.len, slabs.inner, slabs.capacity, listed),
        padding,
        [carrier, dtype_to_storage_type(count.dtype)]
    );
    Ok(gpu.tensor(shape, output, dtype))
}
