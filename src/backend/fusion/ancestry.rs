//! Which of the ops before a selection exist only to feed it, and so can wait until it reads.

use std::collections::HashSet;

use burn_ir::{OperationIr, TensorId, TensorIr, TensorStatus};

/// Those of `places` whose ops can be put off, in order, with the drops of what they touch.
///
/// An op can be put off if it is `elementwise`, its result dies having been read only by the
/// selection or by other such ops, and no op that stays frees one of its inputs after it.
pub(super) fn feeding(
    operations: &[OperationIr],
    places: &[usize],
    input: &TensorIr,
    elementwise: impl Fn(&OperationIr) -> bool,
) -> Vec<usize> {
    let frees = |tensor: &&TensorIr| tensor.status == TensorStatus::ReadWrite;
    let mut wanted = HashSet::from([input.id]);
    let mut dying: HashSet<TensorId> = [input]
        .iter()
        .copied()
        .filter(frees)
        .map(|it| it.id)
        .collect();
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
        let freed = operation.inputs().filter(frees).map(|input| input.id);
        if operation.outputs().next().is_some_and(only_feeds)
            && !operation
                .inputs()
                .any(|input| freed_by_others.contains(&input.id))
            && elementwise(operation)
        {
            feeding.insert(place);
            wanted.extend(inputs);
            dying.extend(freed);
        } else {
            read_by_others.extend(inputs);
            freed_by_others.extend(freed);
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
