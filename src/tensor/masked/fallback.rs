//! Compaction on any backend, composed of Burn's own ops. Nothing here reads back.

use burn_tensor::kind::{Basic, Kind};
use burn_tensor::{Bool, DType, Device, IndexingUpdateOp, Int, IntDType, Tensor, TensorData};

use crate::tensor::route::{INTERNAL_INDEX, cast_indices};
use crate::{Compaction, Locations};

/// On CubeCL, Burn's `cumsum` takes time quadratic in its length, so it is given only this much.
const SUM_BLOCK: usize = 64;

fn running_sum(values: Tensor<1, Int>) -> Tensor<1, Int> {
    let [len] = values.dims();
    if len <= SUM_BLOCK {
        return values.cumsum(0);
    }
    let blocks = len / SUM_BLOCK + 1;
    let filler = Tensor::zeros(
        [blocks * SUM_BLOCK - len],
        (&values.device(), values.dtype()),
    );
    let within = Tensor::cat(vec![values, filler], 0)
        .reshape([blocks, SUM_BLOCK])
        .cumsum(1);
    let totals = within.clone().narrow(1, SUM_BLOCK - 1, 1);
    let before = running_sum(totals.clone().reshape([blocks])).reshape([blocks, 1]) - totals;
    (within + before)
        .reshape([blocks * SUM_BLOCK])
        .narrow(0, 0, len)
}

/// `0..len`, stopping at the largest count. Burn's `arange` is a `cumsum` on fused devices.
fn positions(len: usize, device: &Device, dtype: DType) -> Tensor<1, Int> {
    let largest =
        (u64::MAX >> (64 - 8 * dtype.size()) >> u32::from(dtype.is_int())).min(i32::MAX as u64);
    let positions = (0..len as u64)
        .map(|position| position.min(largest) as i32)
        .collect();
    Tensor::from_data(TensorData::new(positions, [len]), (device, dtype))
}

/// Whether each of `0..len` is below the one-element `count`.
pub(super) fn below(count: Tensor<1, Int>, len: usize) -> Tensor<1, Bool> {
    match len {
        0 => Tensor::empty([0], &count.device()),
        _ => positions(len, &count.device(), count.dtype()).lower(count),
    }
}

/// The mask's flat positions, true ones first, and how many are true.
pub(super) fn order<const D: usize>(mask: Tensor<D, Bool>) -> (Tensor<1, Int>, Tensor<1, Int>) {
    let (len, device) = (mask.shape().num_elements(), mask.device());
    let options = (&device, DType::from(INTERNAL_INDEX));
    if len == 0 {
        return (Tensor::zeros([0], options), Tensor::zeros([1], options));
    }
    let mask = mask.reshape([len]);
    let kept_so_far = running_sum(mask.clone().cast(INTERNAL_INDEX));
    let count = kept_so_far.clone().narrow(0, len - 1, 1);
    let positions = positions(len, &device, INTERNAL_INDEX.into());
    let if_rejected = positions.clone() - kept_so_far.clone() + count.clone();
    let destinations = if_rejected.mask_where(mask, kept_so_far - 1);
    let order = positions
        .zeros_like()
        .scatter(0, destinations, positions, IndexingUpdateOp::Add);
    (order, count)
}

pub(in crate::tensor) fn compact<const D: usize, const OUT: usize, K: Basic>(
    tensor: Tensor<D, K>,
    (order, count): (Tensor<1, Int>, Tensor<1, Int>),
    compaction: Compaction,
) -> Tensor<OUT, K> {
    if K::KIND == Kind::Bool {
        // Flex, which may be behind a server, gives a `select` of Bool the dtype of bytes.
        let flags = Tensor::<D, Bool>::from_dispatch(tensor.into_dispatch()).cast(INTERNAL_INDEX);
        let kept: Tensor<OUT, Int> = compact(flags, (order, count), compaction);
        return Tensor::from_dispatch(kept.greater_elem(0).into_dispatch());
    }
    let flat = |tensor: Tensor<D, K>| tensor.flatten::<OUT>(0, D - 1);
    let (tensor, dim, capacity) = match compaction {
        Compaction::Partition => return take(flat(tensor), 0, order),
        Compaction::Values { capacity } => (flat(tensor), 0, capacity),
        Compaction::Slices { dim, capacity } => {
            (Tensor::from_dispatch(tensor.into_dispatch()), dim, capacity)
        }
    };
    let len = capacity.min(order.dims()[0]);
    pad(
        take(tensor, dim, order.slice(0..len)),
        dim,
        capacity,
        count,
        0,
    )
}

/// `select`, whose backward kernel at rank 1 crashes Mesa's software Vulkan. That of `gather` does not.
fn take<const D: usize, K: Basic>(
    tensor: Tensor<D, K>,
    dim: usize,
    positions: Tensor<1, Int>,
) -> Tensor<D, K> {
    match D {
        1 => tensor.gather(0, Tensor::from_dispatch(positions.into_dispatch())),
        _ => tensor.select(dim, positions),
    }
}

pub(super) fn locate<const OUT: usize>(
    (order, count): (Tensor<1, Int>, Tensor<1, Int>),
    locations: &Locations,
    dtype: IntDType,
) -> Tensor<OUT, Int> {
    let (device, len) = (order.device(), locations.capacity.min(order.dims()[0]));
    if len == 0 {
        let padding = Tensor::<OUT, Int>::full(
            locations.output_shape(),
            -1,
            (&device, DType::from(INTERNAL_INDEX)),
        );
        return cast_indices(padding, 0, dtype);
    }
    let mut rest = order.narrow(0, 0, len).reshape([len, 1]);
    let mut columns = Vec::new();
    for size in locations.sizes().into_iter().rev() {
        columns.insert(0, rest.clone().remainder_scalar(size as i64));
        rest = rest.div_scalar(size as i64);
    }
    let padded = pad(Tensor::cat(columns, 1), 0, locations.capacity, count, -1);
    let largest = locations.sizes().into_iter().fold(1, usize::max) - 1;
    cast_indices(padded, largest, dtype).reshape(locations.output_shape())
}

/// Lengthens `dim` to `capacity`, and puts `padding` in all but its first `count` slices.
fn pad<const D: usize, K: Basic>(
    mut tensor: Tensor<D, K>,
    dim: usize,
    capacity: usize,
    count: Tensor<1, Int>,
    padding: i32,
) -> Tensor<D, K> {
    let mut shape = tensor.dims();
    if shape[dim] < capacity {
        shape[dim] = capacity - shape[dim];
        let zeros = Tensor::zeros(shape, (&tensor.device(), tensor.dtype()));
        tensor = Tensor::cat(vec![tensor, zeros], dim);
        shape[dim] = capacity;
    }
    if shape.contains(&0) {
        return tensor;
    }
    let along_dim: [usize; D] = std::array::from_fn(|axis| if axis == dim { capacity } else { 1 });
    let unused = below(count, capacity)
        .bool_not()
        .reshape(along_dim)
        .expand(shape);
    tensor.mask_fill(unused, padding)
}
