//! The steps that the fallback's ops share, in Burn's own ops. Nothing here reads back.

use burn::backend::ops::{BoolTensorOps, FloatTensorOps, IntTensorOps};
use burn::backend::{Dispatch, DispatchTensor, Scalar, TensorMetadata};
use burn_tensor::{Bool, DType, Device, Int, IntDType, Shape, Tensor, TensorData};

use crate::spec::{Compaction, INTERNAL_INDEX};

pub(super) type List = Tensor<1, Int>;

/// Calls the first method if `$tensor` is Float, and otherwise the second. Ranks are not known here.
macro_rules! by_kind {
    ($tensor:expr, $float:ident | $int:ident $arguments:tt) => {
        match $tensor.dtype().is_float() {
            true => Dispatch::$float $arguments,
            false => Dispatch::$int $arguments,
        }
    };
}

pub(super) fn list(tensor: &DispatchTensor) -> List {
    Tensor::from_dispatch(tensor.clone())
}

/// `0..len`, stopping at the largest count. Burn's `arange` is a `cumsum` on fused devices.
pub(super) fn positions(len: usize, device: &Device, dtype: DType) -> List {
    let largest =
        (u64::MAX >> (64 - 8 * dtype.size()) >> u32::from(dtype.is_int())).min(i32::MAX as u64);
    let positions = (0..len as u64).map(|position| position.min(largest) as i32);
    Tensor::from_data(TensorData::new(positions.collect(), [len]), (device, dtype))
}

/// Whether each of `0..len` is below the one-element `count`.
pub(super) fn below(count: List, len: usize) -> Tensor<1, Bool> {
    match len {
        0 => Tensor::empty([0], &count.device()),
        _ => positions(len, &count.device(), count.dtype()).lower(count),
    }
}

pub(super) fn reshape(tensor: DispatchTensor, shape: Shape) -> DispatchTensor {
    by_kind!(tensor, float_reshape | int_reshape(tensor, shape))
}

pub(super) fn gather(tensor: DispatchTensor, dim: usize, at: DispatchTensor) -> DispatchTensor {
    by_kind!(tensor, float_gather | int_gather(dim, tensor, at))
}

/// The items of `tensor` at the first `count` places of `order`, in the shape of `compaction`.
pub(super) fn compact(
    tensor: DispatchTensor,
    [order, count]: [List; 2],
    compaction: Compaction,
) -> DispatchTensor {
    if let DType::Bool(_) = tensor.dtype() {
        // Flex, which may be behind a server, gives a `select` of Bool the dtype of bytes.
        let dtype = tensor.dtype();
        let flags = Dispatch::bool_into_int(tensor, INTERNAL_INDEX);
        let kept = compact(flags, [order, count], compaction);
        return Dispatch::int_greater_elem(kept, 0.into(), dtype.into());
    }
    let flat = |tensor: DispatchTensor| {
        let shape = Shape::new([tensor.shape().num_elements()]);
        reshape(tensor, shape)
    };
    let (tensor, dim, capacity) = match compaction {
        Compaction::Partition => return gather(flat(tensor), 0, order.into_dispatch()),
        Compaction::Values { capacity } => (flat(tensor), 0, capacity),
        Compaction::Slices { dim, capacity } => (tensor, dim, capacity),
    };
    let len = capacity.min(order.dims()[0]);
    let order = order.slice(0..len).into_dispatch();
    let taken = match tensor.rank() {
        // The backward kernel of `select` at rank 1 crashes Mesa's software Vulkan.
        1 => gather(tensor, 0, order),
        _ => by_kind!(tensor, float_select | int_select(tensor, dim, order)),
    };
    pad(taken, dim, capacity, count, 0)
}

/// Lengthens `dim` to `capacity`, and puts `padding` in all but its first `count` slices.
pub(super) fn pad(
    mut tensor: DispatchTensor,
    dim: usize,
    capacity: usize,
    count: List,
    padding: i32,
) -> DispatchTensor {
    let (mut shape, device, dtype) = (tensor.shape(), tensor.device(), tensor.dtype());
    if shape[dim] < capacity {
        let is_empty = shape[dim] == 0;
        shape[dim] = capacity - shape[dim];
        let zeros = by_kind!(
            tensor,
            float_zeros | int_zeros(shape.clone(), &device, dtype.into())
        );
        // Burn's `cat` takes no empty part.
        let parts = Vec::from_iter([tensor, zeros].into_iter().skip(is_empty.into()));
        tensor = by_kind!(parts[0], float_cat | int_cat(parts, dim));
        shape[dim] = capacity;
    }
    if shape.contains(&0) {
        return tensor;
    }
    let mut along_dim = Shape::from(vec![1; shape.num_dims()]);
    along_dim[dim] = capacity;
    let unused = below(count, capacity).bool_not().into_dispatch();
    let unused = Dispatch::bool_expand(Dispatch::bool_reshape(unused, along_dim), shape);
    let padding = Scalar::new(padding, &dtype);
    by_kind!(
        tensor,
        float_mask_fill | int_mask_fill(tensor, unused, padding)
    )
}

/// `I32` indices from -1 to `largest`, as `dtype`.
///
/// Burn 0.22.1's own cast between ints stops a remote server, and the fallback cannot tell whether it
/// has one. So it looks each index up in a table.
pub(super) fn cast(indices: DispatchTensor, largest: usize, dtype: IntDType) -> DispatchTensor {
    if dtype == INTERNAL_INDEX {
        return indices;
    }
    let shape = indices.shape();
    if shape.contains(&0) {
        return Dispatch::int_empty(shape, &indices.device(), dtype);
    }
    let indices = List::from_dispatch(reshape(indices, [shape.num_elements()].into()));
    let padding = if DType::from(dtype).is_uint() { 0 } else { -1 };
    let table = std::iter::once(padding).chain(0..=largest as i32).collect();
    let options = (&indices.device(), DType::from(dtype));
    let table = List::from_data(TensorData::new(table, [largest + 2]), options);
    reshape(table.select(0, indices + 1).into_dispatch(), shape)
}
