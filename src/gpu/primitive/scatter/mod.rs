//! Values, or ones, go to their indices among zeros.

pub(crate) mod kernel;

use burn::backend::TensorMetadata;
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::DType;

use self::kernel::{mark_below, spread_values};
use crate::gpu::device::launch::{Gpu, buffer, check_addressable, launch};
use crate::gpu::device::operand;
use crate::gpu::device::tuning::Tuning;
use crate::spec::{Error, count_values};

/// Zeros of `dtype` with `len` places along `dim`, and `values` (or ones) at `indices`.
pub(crate) fn spread(
    values: Option<CubeTensor>,
    indices: CubeTensor,
    dim: usize,
    len: usize,
    dtype: DType,
) -> Result<CubeTensor, Error> {
    let values = values.map(operand::strided).transpose()?;
    let indices = operand::strided(indices)?;
    if let Some(values) = &values {
        operand::check_same_device(values, &indices)?;
    }
    let mut shape = indices.shape();
    let (count, k) = (shape.num_elements(), shape[dim]);
    shape[dim] = len;
    let (client, device) = (indices.client.clone(), indices.device.clone());
    check_addressable(&client, count)?;
    let tuning = Tuning::new(&client);
    let longest = (values.iter().chain([&indices]))
        .map(|tensor| tensor.handle.size() as usize / tensor.dtype.size())
        .fold(count.max(count_values(&shape)), usize::max);
    let gpu = Gpu::new(&client, &device, &tuning, longest);

    let types = [gpu.carrier(dtype)?, dtype_to_storage_type(indices.dtype)];
    let output = gpu.zeroed(count_values(&shape), dtype.size())?;
    launch!(
        spread_values,
        gpu.unit_each(if len > 0 { count } else { 0 }),
        values.map(CubeTensor::into_linear_view).into(),
        indices.into_linear_view(),
        buffer(&output, dtype.size()),
        k,
        len,
        shape[dim + 1..].iter().product(),
        types
    );
    Ok(gpu.tensor(shape, output, dtype))
}

/// A mask of `len` places, true in the first `count[0]`.
pub(crate) fn below_count(
    count: CubeTensor,
    len: usize,
    dtype: DType,
) -> Result<CubeTensor, Error> {
    operand::check_count(&count)?;
    let tuning = Tuning::new(&count.client);
    let gpu = Gpu::of(&count, &tuning, len);
    let output = gpu.empty(len, dtype.size())?;
    let types = [gpu.carrier(dtype)?, dtype_to_storage_type(count.dtype)];
    launch!(
        mark_below,
        gpu.unit_each(len),
        buffer(&count.handle, count.dtype.size()),
        buffer(&output, dtype.size()),
        len,
        types
    );
    Ok(gpu.tensor([len], output, dtype))
}
