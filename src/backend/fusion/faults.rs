//! Where the fused kernels of Burn 0.22.1 go wrong. docs/burn-faults.md has a program for each.

use burn_ir::{BaseOperationIr, OperationIr, TensorIr};

use super::consumer::Stream;

/// The most values in one of Burn's vectors.
const WIDEST_VECTOR: usize = 16;

/// Whether one kernel for these `operations` could meet a fault, with the tensors of this run.
pub(super) fn could_meet<'a>(
    operations: impl Iterator<Item = &'a OperationIr>,
    stream: &Stream,
) -> bool {
    let real = |tensor: &TensorIr| &stream.tensors[&tensor.id];
    let (mut least, mut most, mut least_gathered) = (usize::MAX, 0, usize::MAX);
    for operation in operations {
        for len in operation.outputs().map(|it| real(it).shape.num_elements()) {
            (least, most) = (least.min(len), most.max(len));
            if is_gather(operation) {
                least_gathered = least_gathered.min(len);
            }
        }
        let is_uneven = |input: &TensorIr| {
            let handle = stream.handles.get_handle_ref(&input.id);
            handle.is_some_and(|handle| splits_vectors(&input.shape, &handle.strides))
        };
        if operation.inputs().map(real).any(is_uneven) {
            return true;
        }
    }
    // A kernel walks one shape. A gather takes that for its own, and an empty one writes nothing.
    least_gathered < most || least == 0
}

/// An unfused op may reuse a transposed column's buffer, strides and all, where a fused one would
/// not. Its row-major results get the usual strides, so that no later kernel meets a fault there.
pub(super) fn straighten_results(operation: &OperationIr, stream: &mut Stream) {
    for output in operation.outputs() {
        let TensorIr { id, shape, .. } = &stream.tensors[&output.id];
        let Some(handle) = stream.handles.get_handle_ref(id) else {
            continue;
        };
        let usual = (0..shape.num_dims()).map(|dim| shape[dim + 1..].iter().product::<usize>());
        let odd = || {
            (0..)
                .zip(usual.clone().zip(handle.strides.iter()))
                .filter(|(_, (a, b))| a != *b)
        };
        if odd().next().is_some() && odd().all(|(dim, _)| shape[dim] == 1) {
            let mut handle = handle.clone();
            handle.strides = usual.collect();
            stream.handles.register_handle(*id, handle);
        }
    }
}

fn is_gather(operation: &OperationIr) -> bool {
    use OperationIr::{BaseBool, BaseFloat, BaseInt};
    let (BaseFloat(base) | BaseInt(base) | BaseBool(base)) = operation else {
        return false;
    };
    matches!(base, BaseOperationIr::Gather(_))
}

/// Whether another stride, even that of a dim of size 1, gives a tensor narrower vectors than its
/// contiguous dim would. The kernel may then count in the one width and step in the other.
fn splits_vectors(shape: &[usize], strides: &[usize]) -> bool {
    let axes = || shape.iter().copied().zip(strides.iter().copied());
    let long = || axes().filter(|&(size, _)| size > 1);
    // A row-major column is not read in vectors at all.
    if shape.last() == Some(&1) && long().is_sorted_by(|outer, inner| outer.1 >= inner.1) {
        return false;
    }
    long().filter(|&(_, stride)| stride == 1).any(|(size, _)| {
        let width = WIDEST_VECTOR.min(1 << size.trailing_zeros());
        // Its own stride is the one that may not be a multiple.
        axes()
            .filter(|(_, stride)| !stride.is_multiple_of(width))
            .count()
            > 1
    })
}
