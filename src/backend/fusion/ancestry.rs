//! Which ops feed a selection, and which exist only for that and so can wait until it reads.

use std::collections::HashSet;

use burn_ir::{OperationIr, TensorId, TensorIr, TensorStatus};

use super::consumer::Consumer;

/// The tensors that `operation` is the last to read.
pub(super) fn freed(operation: &OperationIr) -> impl Iterator<Item = TensorId> {
    let inputs = operation.inputs();
    (inputs.filter(|input| input.status == TensorStatus::ReadWrite)).map(|input| input.id)
}

/// For each of `operations`, whether a selection among them depends on it.
pub(super) fn upstream(operations: &[OperationIr]) -> Vec<bool> {
    let (mut wanted, mut feeds) = (HashSet::new(), vec![false; operations.len()]);
    for (operation, feeds) in operations.iter().zip(&mut feeds).rev() {
        *feeds = operation
            .outputs()
            .any(|output| wanted.contains(&output.id));
        if *feeds || Consumer::recognize(operation).is_some() {
            wanted.extend(operation.inputs().map(|input| input.id));
        }
    }
    feeds
}

/// Those of `places` whose ops can be put off, in order, with the drops of what they touch.
///
/// An op can be put off if its place is `elementwise`, its result dies having been read only by the
/// selection or by other such ops, and no op that stays frees one of its inputs after it.
pub(super) fn feeding(
    operations: &[OperationIr],
    places: &[usize],
    input: &TensorIr,
    elementwise: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let mut wanted = HashSet::from([input.id]);
    let mut dying = HashSet::new();
    if input.status == TensorStatus::ReadWrite {
        dying.insert(input.id);
    }
    let (mut read_by_others, mut freed_by_others) = (HashSet::new(), HashSet::new());
    let mut feeding = HashSet::new();

    for &place in places.iter().rev() {
        let operation = &operations[place];
        if let OperationIr::Drop(tensor) = operation {
            dying.insert(tensor.id);
            continue;
        }
        let only_feeds = |output: &TensorIr| {
            wanted.contains(&output.id)
                && dying.contains(&output.id)
                && !read_by_others.contains(&output.id)
        };
        let inputs = operation.inputs().map(|input| input.id);
        if operation.outputs().next().is_some_and(only_feeds)
            && !operation
                .inputs()
                .any(|input| freed_by_others.contains(&input.id))
            && elementwise(place)
        {
            feeding.insert(place);
            wanted.extend(inputs);
            dying.extend(freed(operation));
        } else {
            read_by_others.extend(inputs);
            freed_by_others.extend(freed(operation));
        }
    }
    places
        .iter()
        .copied()
        .filter(|place| match &operations[*place] {
            OperationIr::Drop(tensor) => wanted.contains(&tensor.id),
            _ => feeding.contains(place),
        })
        .collect()
}
