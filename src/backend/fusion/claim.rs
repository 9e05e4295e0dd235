//! What one of our blocks must do. This is what a serialized plan holds.

use burn_ir::OperationIr;
use serde::{Deserialize, Serialize};

use super::ancestry;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Claim {
    /// How many of its block's first operations Burn leaves to it.
    pub len: usize,
    /// Those that it has not lent, and those that it has borrowed, in an order that they can run in.
    pub tasks: Vec<Task>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Task {
    pub operation: OperationIr,
    /// Its place in the block. A borrowed one has none, and is elementwise or a drop.
    pub place: Option<usize>,
    /// Whether it is in the kernel that Burn would have begun the block with.
    pub in_burns_kernel: bool,
    /// Whether a selection depends on it.
    pub feeds: bool,
}

impl Claim {
    /// No `borrowed` operation depends on one of its `own`, unless it drops what that reads.
    pub fn new(len: usize, own: Vec<Task>, borrowed: impl Iterator<Item = Task>) -> Self {
        let (drops, mut tasks): (Vec<_>, Vec<_>) = borrowed.partition(Task::is_drop);
        tasks.extend(own);
        for drop in drops {
            let dropped = drop.operation.nodes()[0].id;
            let touches = |task: &Task| task.operation.nodes().iter().any(|it| it.id == dropped);
            let last = tasks.iter().rposition(touches).expect("a task writes it");
            tasks.insert(last + 1, drop);
        }
        Self { len, tasks }
    }
}

impl Task {
    pub fn is_drop(&self) -> bool {
        matches!(self.operation, OperationIr::Drop(_))
    }
}

/// Every form that a claim has been serialized in.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Stored {
    Version2(Claim),
    Version1(Vec<OperationIr>),
}

impl From<Stored> for Claim {
    fn from(stored: Stored) -> Self {
        let operations = match stored {
            Stored::Version2(claim) => return claim,
            Stored::Version1(operations) => operations,
        };
        let (len, feeds) = (operations.len(), ancestry::upstream(&operations));
        let task = |(place, operation)| Task {
            operation,
            place: Some(place),
            in_burns_kernel: false,
            feeds: feeds[place],
        };
        let tasks = operations.into_iter().enumerate().map(task).collect();
        Self { len, tasks }
    }
}
