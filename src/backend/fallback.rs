//! Any other backend: an op is composed of Burn's own, or else runs on the host.

use burn::backend::ops::{BoolTensorOps, FloatTensorOps, IntTensorOps};
use burn::backend::{Dispatch, DispatchTensor, TensorMetadata};
use burn_tensor::DType;

use crate::op::{Many, Op, aligned, exactly};
use crate::spec::accept;

/// Reads the inputs, runs the CPU engine, and uploads the results, none of which is Float.
pub(crate) async fn on_host<const IN: usize>(
    op: impl Op<IN>,
    inputs: [DispatchTensor; IN],
) -> Many<DispatchTensor> {
    let (device, mut read) = (inputs[0].device(), Many::new());
    for input in inputs {
        let data = match input.dtype() {
            DType::Bool(_) => Dispatch::bool_into_data(input).await,
            dtype if dtype.is_float() => Dispatch::float_into_data(input).await,
            _ => Dispatch::int_into_data(input).await,
        };
        let failed = |error| panic!("{}: reading an input failed: {error}", op.id());
        read.push(aligned(data.unwrap_or_else(failed)));
    }
    let results = accept(op.id(), op.on_cpu(exactly(read))).into_iter();
    let upload = |result: burn_flex::FlexTensor| match result.dtype() {
        DType::Bool(_) => Dispatch::bool_from_data(result.into_data(), &device),
        _ => Dispatch::int_from_data(result.into_data(), &device),
    };
    results.map(upload).collect()
}
