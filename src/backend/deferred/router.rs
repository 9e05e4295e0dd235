//! [`SelectOps`] for a remote device's client.

use burn_ir::{CustomOpIr, OperationIr, OperationOutput, ScalarIr, TensorIr};
use burn_router::{BackendRouter, RouterChannel, RouterClient, RouterTensor};

use super::methods::*;

fn send<C: RouterClient, const IN: usize, const OUT: usize>(
    id: &'static str,
    scalars: Vec<ScalarIr>,
    inputs: [RouterTensor<C>; IN],
    outputs: [(Shape, DType); OUT],
) -> [RouterTensor<C>; OUT] {
    let client = inputs[0].client.clone();
    let outputs =
        outputs.map(|(shape, dtype)| TensorIr::uninit(client.create_empty_handle(), shape, dtype));
    let operation =
        CustomOpIr::with_scalars(id, &inputs.map(RouterTensor::into_ir), &outputs, scalars);
    client.register(OperationIr::Custom(operation)).outputs()
}

impl<R: RouterChannel> SelectOps for BackendRouter<R> {
    deferred_methods!(RouterTensor<R::Client>, send);
}
