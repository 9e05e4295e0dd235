//! Backends that describe an op now and run it later or elsewhere: Burn's fusion stream, and a
//! remote device. The one for `Fusion` is not generated, since that needs Burn's `fusion` feature.

use burn::backend::BackendTensor;
use burn_fusion::custom::{OperationFn, StreamId};
use burn_fusion::{Fusion, FusionBackend, FusionTensor};
use burn_ir::{BackendIr, CustomOpIr, HandleContainer, OperationIr, ScalarIr, TensorId, TensorIr};

use super::engines::checked;
use crate::op::wire::{Visitor, Wire};
use crate::op::{self, Many, Meta, Op, Operands, SelectOps};

impl<B: FusionBackend + SelectOps> SelectOps for Fusion<B> {
    fn run<O: Op<IN>, const IN: usize>(op: O, inputs: Operands<Self>) -> Operands<Self> {
        checked(&op, inputs, |inputs, outputs| {
            let client = inputs[0].client.clone();
            let inputs = inputs.map(FusionTensor::into_ir);
            let operation = describe(&op, inputs, outputs, || client.create_empty_handle());
            let description = OperationIr::Custom(operation.clone());
            let run = OperationFn(move |handles: &mut HandleContainer<B::Handle>| {
                execute_as::<B, O, IN>(handles, &operation);
                Ok(())
            });
            Ok(Many::from_iter(client.register(
                StreamId::current(),
                description,
                run,
            )))
        })
    }
}

#[cfg(feature = "remote")]
impl<R: burn_router::RouterChannel> SelectOps for burn_router::BackendRouter<R> {
    fn run<O: Op<IN>, const IN: usize>(op: O, inputs: Operands<Self>) -> Operands<Self> {
        use burn_router::{RouterClient, RouterTensor};
        checked(&op, inputs, |inputs, outputs| {
            let client = inputs[0].client.clone();
            let inputs = inputs.map(RouterTensor::into_ir);
            let operation = describe(&op, inputs, outputs, || client.create_empty_handle());
            Ok(Many::from_iter(
                client.register(OperationIr::Custom(operation)),
            ))
        })
    }
}

fn describe<const IN: usize>(
    op: &impl Op<IN>,
    inputs: [TensorIr; IN],
    outputs: Many<Meta>,
    new_id: impl Fn() -> TensorId,
) -> CustomOpIr {
    let outputs = outputs
        .into_iter()
        .map(|it| TensorIr::uninit(new_id(), it.shape, it.dtype));
    let scalars = op
        .to_words()
        .into_iter()
        .map(|word| ScalarIr::UInt(word as u64));
    CustomOpIr::with_scalars(
        op.id(),
        &inputs,
        &Vec::from_iter(outputs),
        scalars.collect(),
    )
}

pub(crate) fn word(scalar: ScalarIr) -> usize {
    scalar.elem::<u64>() as usize
}

/// What runs a described op on `B`.
pub(crate) type Execute<B> = fn(&mut HandleContainer<<B as BackendIr>::Handle>, &CustomOpIr);

/// Every op's id, and what runs it.
#[cfg_attr(not(feature = "remote"), allow(dead_code))]
pub(crate) fn table<B: BackendIr + SelectOps>() -> Vec<(&'static str, Execute<B>)> {
    struct Table<B: BackendIr>(Vec<(&'static str, Execute<B>)>);
    impl<B: BackendIr + SelectOps> Visitor for Table<B> {
        fn visit<O: Op<IN>, const IN: usize>(&mut self) {
            let execute: Execute<B> = execute_as::<B, O, IN>;
            self.0.extend(O::IDS.iter().map(|&id| (id, execute)));
        }
    }
    let mut table = Table::<B>(Vec::new());
    op::visit_all(&mut table);
    table.0
}

fn execute_as<B: BackendIr + SelectOps, O: Op<IN>, const IN: usize>(
    handles: &mut HandleContainer<B::Handle>,
    operation: &CustomOpIr,
) {
    let outputs = operation.outputs.iter();
    let wire = Wire {
        id: &operation.id,
        words: &Vec::from_iter(operation.scalars.iter().copied().map(word)),
        outputs: &Vec::from_iter(outputs.map(|it| Meta::new(it.shape.clone(), it.dtype))),
    };
    let op =
        O::from_wire(wire).expect("these settings were written by another version of burn-select");
    let inputs = operation.inputs.iter().map(|input| match input.dtype {
        dtype if dtype.is_bool() => BackendTensor::Bool(handles.get_bool_tensor::<B>(input)),
        dtype if dtype.is_float() => BackendTensor::Float(handles.get_float_tensor::<B>(input)),
        _ => BackendTensor::Int(handles.get_int_tensor::<B>(input)),
    });
    let results = B::run(op, Operands(inputs.collect()));
    for (TensorIr { id, .. }, result) in operation.outputs.iter().zip(results.0) {
        match result {
            BackendTensor::Float(tensor) => handles.register_float_tensor::<B>(id, tensor),
            BackendTensor::Int(tensor) => handles.register_int_tensor::<B>(id, tensor),
            other => handles.register_bool_tensor::<B>(id, other.bool()),
        }
    }
}

#[cfg(all(test, feature = "flex"))]
#[path = "../../tests/internal/wire.rs"]
mod tests;
