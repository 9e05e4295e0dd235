//! Compaction on any backend, composed of Burn's own ops. Nothing here reads back.

use burn_tensor::kind::Basic;
use burn_tensor::{Bool, DType, IndexingUpdateOp, Int, IntDType, Tensor};

use super::results::below;
use crate::tensor::route::INTERNAL_INDEX;
use crate::{Compaction, Locations};

/// The mask's flat positions, true ones first, and how many are true.
pub(super) fn order<const D: usize>(mask: Tensor<D, Bool>) -> (Tensor<1, Int>, Tensor<1, Int>) {
    let (len, device) = (mask.shape().num_elements(), mask.device());
    let options = (&device, DType::from(INTERNAL_INDEX));
    if len == 0 {
        return (Tensor::zeros([0], options), Tensor::zeros([1], options));
    }
    let mask = mask.reshape([len]);
    let kept_so_far = mask.clone().cast(INTERNAL_INDEX).cumsum(0);
    let count = kept_so_far.clone().narrow(0, len - 1, 1);
    let positions = Tensor::<1, Int>::arange(0..len as i64, options);
    let if_rejected = positions.clone() - kept_so_far.clone() + count.clone();
    let destinations = if_rejected.mask_where(mask, kept_so_far - 1);
    let order = positions
        .zeros_like()
        .scatter(0, destinations, positions, IndexingUpdateOp::Add);
    (order, count)
}

pub(super) fn compact<const D: usize, const OUT: usize, K: Basic>(
    tensor: Tensor<D, K>,
    (order, count): (Tensor<1, Int>, Tensor<1, Int>),
    compaction: Compaction,
) -> Tensor<OUT, K> {
    let flat = |tensor: Tensor<D, K>| tensor.flatten::<OUT>(0, D - 1);
    let (tensor, dim, capacity) = match compaction {
        Compaction::Partition => return flat(tensor).select(0, order),
        Compaction::Values { capacity } => (flat(tensor), 0, capacity),
        Compaction::Slices { dim, capacity } => {
            (Tensor::from_dispatch(tensor.into_dispatch()), dim, capacity)
        }
    };
    let len = capacity.min(order.dims()[0]);
    pad(
        tensor.select(dim, order.slice([0..len])),
        dim,
        capacity,
        count,
        0,
    )
}

pub(super) fn locate<const OUT: usize>(
    (order, count): (Tensor<1, Int>, Tensor<1, Int>),
    locations: &Locations,
    dtype: IntDType,
) -> Tensor<OUT, Int> {
    let (device, len) = (order.device(), locations.capacity.min(order.dims()[0]));
    if len == 0 {
        return Tensor::full(locations.output_shape(), -1, (&device, DType::from(dtype)));
    }
    let mut rest = order.narrow(0, 0, len).reshape([len, 1]);
    let mut columns = Vec::new();
    for size in locations.sizes().into_iter().rev() {
        columns.insert(0, rest.clone().remainder_scalar(size as i64));
        rest = rest.div_scalar(size as i64);
    }
    let padded = pad(Tensor::cat(columns, 1), 0, locations.capacity, count, -1);
    padded.cast(dtype).reshape(locations.output_shape())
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
