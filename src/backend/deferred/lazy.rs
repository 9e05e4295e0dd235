//! [`SelectOps`] for `Fusion`. It is written by hand because the generated one needs Burn's
//! `fusion` feature, and this must compile with and without it.

use burn_fusion::custom::{OperationFn, StreamId};
use burn_fusion::{Fusion, FusionBackend, FusionTensor};
use burn_ir::{CustomOpIr, HandleContainer, OperationIr, OperationOutput, ScalarIr, TensorIr};

use super::execute::execute;
use super::methods::*;

fn queue<B: FusionBackend + SelectOps, const IN: usize, const OUT: usize>(
    id: &'static str,
    scalars: Vec<ScalarIr>,
    inputs: [FusionTensor<B::FusionRuntime>; IN],
    outputs: [(Shape, DType); OUT],
) -> [FusionTensor<B::FusionRuntime>; OUT] {
    let client = inputs[0].client.clone();
    let outputs =
        outputs.map(|(shape, dtype)| TensorIr::uninit(client.create_empty_handle(), shape, dtype));
    let operation =
        CustomOpIr::with_scalars(id, &inputs.map(FusionTensor::into_ir), &outputs, scalars);
    let description = OperationIr::Custom(operation.clone());
    let run = OperationFn(move |handles: &mut HandleContainer<B::Handle>| {
        execute::<B>(handles, &operation);
        Ok(())
    });
    client
        .register(StreamId::current(), description, run)
        .outputs()
}

impl<B: FusionBackend + SelectOps> SelectOps for Fusion<B> {
    deferred_methods!(FusionTensor<B::FusionRuntime>, queue::<B, _, _>);
}
