//! Every op as a release sent it, and what that release's server on Flex answered.

use std::collections::BTreeSet;

use burn_flex::{Flex, FlexTensor};
use burn_ir::{CustomOpIr, HandleContainer, HandleKind, TensorIr, TensorStatus};
use burn_tensor::TensorData;

#[derive(serde::Deserialize)]
struct Sample {
    operation: CustomOpIr,
    results: Vec<Vec<i64>>,
}

/// What stood in for each input that no earlier op had made.
fn made_up(input: &TensorIr) -> HandleKind<Flex> {
    let values = (0..input.shape.num_elements() as i32).map(|at| at * at % 5);
    let data = match input.dtype.is_bool() {
        true => TensorData::new(values.map(|it| it != 0).collect(), input.shape.clone()),
        false => TensorData::new(values.collect(), input.shape.clone()),
    };
    let tensor = FlexTensor::from_data(data.convert_dtype(input.dtype));
    match input.dtype {
        dtype if dtype.is_bool() => HandleKind::Bool(tensor),
        dtype if dtype.is_float() => HandleKind::Float(tensor),
        _ => HandleKind::Int(tensor),
    }
}

#[test]
fn ops_of_version_1_give_what_they_gave() {
    let (table, mut handles, mut seen) = (
        super::table::<Flex>(),
        HandleContainer::new(),
        BTreeSet::new(),
    );
    for line in include_str!("../samples/384bf95/ops.jsonl").lines() {
        let Sample { operation, results } = serde_json::from_str(line).unwrap();
        for input in &operation.inputs {
            if !handles.has_handle(&input.id) {
                handles.register_handle(input.id, made_up(input));
            }
        }
        let (id, execute) = table.iter().find(|(id, _)| *id == operation.id).unwrap();
        execute(&mut handles, &operation);
        seen.insert(*id);
        for (output, expected) in operation.outputs.iter().zip(results) {
            let (HandleKind::Float(got) | HandleKind::Int(got) | HandleKind::Bool(got)) =
                handles.get_handle(&output.id, &TensorStatus::ReadOnly)
            else {
                panic!("a result is quantized");
            };
            assert!(got.into_data().iter::<i64>().eq(expected), "{line}");
        }
    }
    assert_eq!(seen.len(), 14, "that release had this many ids");
}
