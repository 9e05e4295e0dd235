use burn::backend::TensorMetadata;
use burn::backend::ops::FloatTensorOps;
use burn::backend::tensor::{BoolTensor, FloatTensor, IntTensor};
use burn_autodiff::checkpoint::{base::Checkpointer, strategy::CheckpointStrategy};
use burn_autodiff::ops::{Backward, Ops, OpsKind, unary};
use burn_autodiff::{Autodiff, grads::Gradients};
use burn_tensor::{BoolDType, IndexingUpdateOp, IntDType, Shape};

use crate::{Compaction, Locations, SelectOps, Selection};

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
        let mut shape = values.shape();
        shape[dim] = len;
        let zeros = Self::float_zeros(shape, &values.device(), values.dtype().into());
        Self::float_scatter(dim, zeros, indices, values, IndexingUpdateOp::Add)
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
}
