//! Flex and CubeCL, which have an engine each.

use burn::backend::{BackendTypes, TensorMetadata};

use crate::op::{Many, Meta, Op, Operands, exactly, of_kind, primitive};
use crate::spec::{Error, accept};

#[cfg(feature = "flex")]
impl crate::op::SelectOps for burn_flex::Flex {
    fn run<O: Op<IN>, const IN: usize>(op: O, inputs: Operands<Self>) -> Operands<Self> {
        checked(&op, inputs, |inputs, _| op.on_cpu(inputs))
    }
}

#[cfg(feature = "cube")]
impl crate::op::SelectOps for burn_cubecl::CubeBackend {
    fn run<O: Op<IN>, const IN: usize>(op: O, inputs: Operands<Self>) -> Operands<Self> {
        checked(&op, inputs, |inputs, _| op.on_gpu(inputs))
    }
}

/// For a backend with one type of tensor: checks `op`, and hands `run` its inputs and its outputs.
pub(super) fn checked<B, T: TensorMetadata, const IN: usize>(
    op: &impl Op<IN>,
    inputs: Operands<B>,
    run: impl FnOnce([T; IN], Many<Meta>) -> Result<Many<T>, Error>,
) -> Operands<B>
where
    B: BackendTypes<FloatTensorPrimitive = T, IntTensorPrimitive = T, BoolTensorPrimitive = T>,
{
    let inputs = exactly(inputs.0).map(primitive);
    let outputs = op.outputs(&inputs.each_ref().map(Meta::of));
    let results = accept(op.id(), outputs.and_then(|outputs| run(inputs, outputs)));
    Operands(results.into_iter().map(of_kind).collect())
}
