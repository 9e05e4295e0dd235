use burn::backend::TensorMetadata;
use burn::backend::ops::FloatTensorOps;
use burn::backend::tensor::{BoolTensor, FloatTensor, IntTensor};
use burn_autodiff::checkpoint::{base::Checkpointer, strategy::CheckpointStrategy};
use burn_autodiff::ops::{Backward, Ops, OpsKind, unary};
use burn_autodiff::{Autodiff, grads::Gradients};
use burn_tensor::{BoolDType, IndexingUpdateOp, IntDType, Shape, Slice};

use crate::{Compaction, Grouping, Locations, SelectOps, Selection};

type Groups<B> = (IntTensor<B>, IntTensor<B>, IntTensor<B>, IntTensor<B>);

#[derive(Debug)]
struct TopKBackward;

impl<B: SelectOps> Backward<B, 1> for TopKBackward {
    /// The indices, the dim and its length in the input.
    type State = (IntTensor<B>, usize, usize);

    fn backward(self, ops: Ops<Self::State, 1>, grads: &mut Gradients, _: &mut Checkpointer) {
        let (indices, dim, len) = ops.state;
        unary::<B, _>(ops.parents, ops.node, grads, |grad| {
            B::float_spread(grad, indices, dim, len)
        });
    }
}

/// The input's shape, and the dim that its items lie along.
#[derive(Debug)]
struct TakeBackward(Shape, Option<usize>);

impl<B: SelectOps> Backward<B, 1> for TakeBackward {
    /// The position of each taken item, or -1.
    type State = IntTensor<B>;

    fn backward(self, ops: Ops<Self::State, 1>, grads: &mut Gradients, _: &mut Checkpointer) {
        let (Self(shape, dim), firsts) = (self, ops.state);
        unary::<B, _>(ops.parents, ops.node, grads, |grad| {
            if grad.shape().num_elements() == 0 || shape.num_elements() == 0 {
                return B::float_zeros(shape, &grad.device(), grad.dtype().into());
            }
            let Some(dim) = dim else {
                let flat = B::float_spread(grad, firsts, 0, shape.num_elements());
                return B::float_reshape(flat, shape);
            };
            let mut along_dim = Shape::from(vec![1; shape.num_dims()]);
            along_dim[dim] = grad.shape()[dim];
            let indices = B::int_expand(B::int_reshape(firsts, along_dim), grad.shape());
            B::float_spread(grad, indices, dim, shape[dim])
        });
    }
}

/// Compacting and its inverse are each other's backward pass.
#[derive(Debug)]
enum CompactionBackward {
    Uncompact(Compaction, Shape),
    Compact(Compaction),
}

impl<B: SelectOps> Backward<B, 1> for CompactionBackward {
    /// The scan, which is much smaller than the mask.
    type State = IntTensor<B>;

    fn backward(self, ops: Ops<Self::State, 1>, grads: &mut Gradients, _: &mut Checkpointer) {
        unary::<B, _>(ops.parents, ops.node, grads, |grad| match self {
            Self::Uncompact(compaction, shape) => {
                B::float_uncompact(grad, ops.state, compaction, shape)
            }
            Self::Compact(compaction) => B::float_compact(grad, ops.state, compaction),
        });
    }
}

impl CompactionBackward {
    fn track<B: SelectOps, C: CheckpointStrategy>(
        self,
        tensor: FloatTensor<Autodiff<B, C>>,
        scan: IntTensor<B>,
        forward: impl FnOnce(FloatTensor<B>, IntTensor<B>) -> FloatTensor<B>,
    ) -> FloatTensor<Autodiff<B, C>> {
        let (tensor, node) = tensor.into_parts();
        match Backward::<B, 1>::prepare::<C>(self, [node])
            .compute_bound()
            .stateful()
        {
            OpsKind::Tracked(op) => op.finish(scan.clone(), forward(tensor, scan)),
            OpsKind::UnTracked(op) => op.finish(forward(tensor, scan)),
        }
    }
}

impl<B: SelectOps, C: CheckpointStrategy> SelectOps for Autodiff<B, C> {
    fn float_top_k(
        tensor: FloatTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> (FloatTensor<Self>, IntTensor<Self>) {
        let len = tensor.shape()[selection.dim];
        let (tensor, node) = tensor.into_parts();
        let (values, indices) = B::float_top_k(tensor, selection, dtype);
        // Keeping k indices is cheaper than selecting again, so checkpointing never replays this.
        let values = match TopKBackward.prepare::<C>([node]).compute_bound().stateful() {
            OpsKind::Tracked(op) => op.finish((indices.clone(), selection.dim, len), values),
            OpsKind::UnTracked(op) => op.finish(values),
        };
        (values, indices)
    }

    fn float_top_k_values(tensor: FloatTensor<Self>, selection: Selection) -> FloatTensor<Self> {
        if tensor.is_tracked() {
            return Self::float_top_k(tensor, selection, IntDType::I32).0;
        }
        FloatTensor::<Self>::new(B::float_top_k_values(tensor.into_primitive(), selection))
    }

    fn float_top_k_indices(
        tensor: FloatTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> IntTensor<Self> {
        B::float_top_k_indices(tensor.into_primitive(), selection, dtype)
    }

    fn int_top_k(
        tensor: IntTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> (IntTensor<Self>, IntTensor<Self>) {
        B::int_top_k(tensor, selection, dtype)
    }

    fn int_top_k_values(tensor: IntTensor<Self>, selection: Selection) -> IntTensor<Self> {
        B::int_top_k_values(tensor, selection)
    }

    fn int_top_k_indices(
        tensor: IntTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> IntTensor<Self> {
        B::int_top_k_indices(tensor, selection, dtype)
    }

    fn float_spread(
        values: FloatTensor<Self>,
        indices: IntTensor<Self>,
        dim: usize,
        len: usize,
    ) -> FloatTensor<Self> {
        // A spare place at the front takes the values that are skipped.
        let mut shape = values.shape();
        shape[dim] = len + 1;
        let mut slices = vec![Slice::full(); shape.num_dims()];
        slices[dim] = Slice::from(1..);
        let zeros = Self::float_zeros(shape, &values.device(), values.dtype().into());
        let indices = B::int_add_scalar(B::cast_indices(indices, IntDType::I32), 1.into());
        let spread = Self::float_scatter(dim, zeros, indices, values, IndexingUpdateOp::Add);
        Self::float_slice(spread, &slices)
    }

    fn index_mask(
        indices: IntTensor<Self>,
        dim: usize,
        len: usize,
        dtype: BoolDType,
    ) -> BoolTensor<Self> {
        B::index_mask(indices, dim, len, dtype)
    }

    fn scan_mask(mask: BoolTensor<Self>, dtype: IntDType) -> (IntTensor<Self>, IntTensor<Self>) {
        B::scan_mask(mask, dtype)
    }

    fn float_compact(
        tensor: FloatTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
    ) -> FloatTensor<Self> {
        let backward = CompactionBackward::Uncompact(compaction, tensor.shape());
        backward.track::<B, C>(tensor, scan, |tensor, scan| {
            B::float_compact(tensor, scan, compaction)
        })
    }

    fn int_compact(
        tensor: IntTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
    ) -> IntTensor<Self> {
        B::int_compact(tensor, scan, compaction)
    }

    fn bool_compact(
        tensor: BoolTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
    ) -> BoolTensor<Self> {
        B::bool_compact(tensor, scan, compaction)
    }

    fn float_uncompact(
        compacted: FloatTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
        shape: Shape,
    ) -> FloatTensor<Self> {
        CompactionBackward::Compact(compaction).track::<B, C>(compacted, scan, |compacted, scan| {
            B::float_uncompact(compacted, scan, compaction, shape)
        })
    }

    fn locate(scan: IntTensor<Self>, locations: Locations, dtype: IntDType) -> IntTensor<Self> {
        B::locate(scan, locations, dtype)
    }

    fn below_count(count: IntTensor<Self>, len: usize, dtype: BoolDType) -> BoolTensor<Self> {
        B::below_count(count, len, dtype)
    }

    fn float_group(tensor: FloatTensor<Self>, grouping: Grouping) -> Groups<B> {
        B::float_group(tensor.into_primitive(), grouping)
    }

    fn int_group(tensor: IntTensor<Self>, grouping: Grouping) -> Groups<B> {
        B::int_group(tensor, grouping)
    }

    fn float_take(
        tensor: FloatTensor<Self>,
        firsts: IntTensor<Self>,
        count: IntTensor<Self>,
        grouping: Grouping,
        capacity: usize,
    ) -> FloatTensor<Self> {
        let backward = TakeBackward(tensor.shape(), grouping.dim);
        let (tensor, node) = tensor.into_parts();
        let values = B::float_take(tensor, firsts.clone(), count.clone(), grouping, capacity);
        match Backward::<B, 1>::prepare::<C>(backward, [node])
            .compute_bound()
            .stateful()
        {
            OpsKind::Tracked(op) => {
                assert!(grouping.firsts, "a gradient needs the grouping's indices");
                op.finish(B::prefix(firsts, count, capacity, -1), values)
            }
            OpsKind::UnTracked(op) => op.finish(values),
        }
    }

    fn int_take(
        tensor: IntTensor<Self>,
        firsts: IntTensor<Self>,
        count: IntTensor<Self>,
        grouping: Grouping,
        capacity: usize,
    ) -> IntTensor<Self> {
        B::int_take(tensor, firsts, count, grouping, capacity)
    }

    fn bool_take(
        tensor: BoolTensor<Self>,
        firsts: IntTensor<Self>,
        count: IntTensor<Self>,
        grouping: Grouping,
        capacity: usize,
    ) -> BoolTensor<Self> {
        B::bool_take(tensor, firsts, count, grouping, capacity)
    }

    fn cast_indices(indices: IntTensor<Self>, dtype: IntDType) -> IntTensor<Self> {
        B::cast_indices(indices, dtype)
    }

    fn prefix(
        list: IntTensor<Self>,
        count: IntTensor<Self>,
        capacity: usize,
        padding: i32,
    ) -> IntTensor<Self> {
        B::prefix(list, count, capacity, padding)
    }
}
