//! Values, or ones, go to their indices among zeros.

pub(crate) mod kernel;

use burn::backend::TensorMetadata;
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::DType;
use cubecl::prelude::*;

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
    let (values, indices) = (
        values.map(operand::strided).transpose()?,
        operand::strided(indices)?,
    );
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
    let gpu = Gpu::new(&client, &tuning, longest);

    let types = [gpu.carrier(dtype)?, dtype_to_storage_type(indices.dtype)];
    let output = gpu.zeroed(count_values(&shape), dtype.size())?;
    if count > 0 && len > 0 {
        let units = gpu.planner.streaming_cube().units;
        launch!(
            spread_values,
            gpu,
            count.div_ceil(units as usize),
            units,
            values.map(CubeTensor::into_linear_view).into(),
            indices.into_linear_view(),
            buffer(&output, dtype.size()),
            k,
            len,
            shape[dim + 1..].iter().product(),
            types,
        );
    }
    Ok(CubeTensor::new_contiguous(
        client, device, shape, output, dtype,
    ))
}

/// A mask of `len` places, true in the first `count[0]`.
pub(crate) fn below_count(
    count: CubeTensor,
    len: usize,
    dtype: DType,
) -> Result<CubeTensor, Error> {
    operand::check_count(&count)?;
    let (client, tuning) = (&count.client, Tuning::new(&count.client));
    let gpu = Gpu::new(client, &tuning, len);
    let types = [gpu.carrier(dtype)?, dtype_to_storage_type(count.dtype)];
    let (output, units) = (
        gpu.empty(len, dtype.size())?,
        gpu.planner.streaming_cube().units,
    );
    if len > 0 {
        let (count, output) = (
            buffer(&count.handle, count.dtype.size()),
            buffer(&output, dtype.size()),
        );
        launch!(
            mark_below,
            gpu,
            len.div_ceil(units as usize),
            units,
            count,
            output,
            len,
            types
        );
    }
    Ok(CubeTensor::new_contiguous(
        client.clone(),
        count.device.clone(),
        [len].into(),
        output,
        dtype,
    ))
}
