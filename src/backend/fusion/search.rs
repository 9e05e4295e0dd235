//! One of Burn's searches, as all of its blocks have seen it, and what to claim of each.
//!
//! Burn runs the best prefix of each block, and searches again in what is left. That is not enough
//! for a block with a selection: the reduce fuser would take an `argmax`, and what is left at a sync
//! runs unfused. Nor is it for a block whose leftovers another block needs: they may then lie on
//! both sides of that one, and Burn would run the whole search unfused. These are claimed.
//!
//! Claims change which ops Burn is left to put together. So its elementwise kernels in such a search
//! are claimed too, as they are, to be screened for its [faults](super::faults).
//!
//! A view in mid-expression, as in `x / t + bias.unsqueeze()`, splits a producer between blocks. So
//! a block of elementwise ops lends those that only feed a selection to that selection's block.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;

use burn_cubecl::CubeDevice;
use burn_ir::{OperationIr, TensorId};
use cubecl::client::Client;

use super::ancestry::{self, freed};
use super::burns::Fusers;
use super::claim::{Claim, Task};
use super::consumer::Consumer;
use super::producer::is_elementwise;

#[derive(Default)]
pub(super) struct Search {
    operations: Vec<OperationIr>,
    /// For each operation, the first position of the block that it joined. Blocks may merge later.
    homes: Vec<usize>,
    selections: Vec<usize>,
    /// Whether this is a search of what one with a selection has left between its claims.
    follows_claims: bool,
    /// By the hash of an operation. A merge shows a block's operations again.
    positions: HashMap<u64, usize>,
    /// Worked out when first needed.
    loans: Option<Loans>,
}

/// The selection that each lent operation goes to. The drop of a lent operation's input goes to
/// none: Burn frees the tensor anyway, once the whole plan has run.
type Loans = HashMap<usize, Option<usize>>;

impl Search {
    /// The position of `operation`, which joins a block that begins at `first`, or begins one.
    pub fn note(&mut self, operation: &OperationIr, first: Option<usize>) -> usize {
        let hash = self.positions.hasher().hash_one(operation);
        if let Some(&known) = self.positions.get(&hash)
            && self.operations[known] == *operation
        {
            return known;
        }
        let position = self.operations.len();
        if Consumer::recognize(operation).is_some() {
            self.selections.push(position);
        }
        self.positions.insert(hash, position);
        self.homes.push(first.unwrap_or(position));
        self.operations.push(operation.clone());
        self.loans = None;
        position
    }

    pub fn may_claim(&self) -> bool {
        self.follows_claims || !self.selections.is_empty()
    }

    /// An empty search, for the ops that this one leaves between its blocks.
    pub fn of_leftovers(&self) -> Self {
        Self {
            follows_claims: self.may_claim(),
            ..Self::default()
        }
    }

    /// What to run of `block`, unless it can be left to Burn.
    pub fn claim(&mut self, block: &[usize], device: &CubeDevice) -> Option<Claim> {
        if self.loans.is_none() {
            self.loans = Some(self.loans(device));
        }
        let loans = self.loans.as_ref()?;
        let ours =
            |position: &usize| self.selections.contains(position) || loans.contains_key(position);
        let (last_ours, last_needed) = (block.iter().rposition(ours), self.last_needed(block));
        let wanted = last_ours.max(last_needed).map_or(0, |last| last + 1);
        let burns = Fusers::new(device).prefix(block.iter().map(|&at| &self.operations[at]));
        if last_ours.is_none() && wanted <= burns.settled && !burns.is_elementwise() {
            return None;
        }

        let claimed = &block[..wanted.max(burns.settled)];
        let feeds = ancestry::upstream(&self.operations);
        let task = |position: usize, place: Option<usize>| Task {
            operation: self.operations[position].clone(),
            place,
            in_burns_kernel: burns.fused.is_some() && place.is_some_and(|it| it < burns.settled),
            feeds: feeds[position],
        };
        let for_this_block = |position| {
            loans
                .get(position)
                .map(|to| to.is_some_and(|to| claimed.contains(&to)))
        };
        let mut borrowed: Vec<usize> = (loans.keys())
            .filter(|&it| for_this_block(it) == Some(true) && !claimed.contains(it))
            .copied()
            .collect();
        borrowed.sort_unstable();
        let own = (claimed.iter().enumerate())
            .filter(|(_, position)| for_this_block(position) != Some(false))
            .map(|(place, &position)| task(position, Some(place)));
        let borrowed = borrowed.into_iter().map(|position| task(position, None));
        Some(Claim::new(claimed.len(), own.collect(), borrowed))
    }

    /// The last place in `block` whose operation must run before one of another block.
    fn last_needed(&self, block: &[usize]) -> Option<usize> {
        let inside: HashSet<&usize> = block.iter().collect();
        let (mut read, mut consumed) = (HashSet::new(), HashSet::new());
        for (position, operation) in self.operations.iter().enumerate() {
            if !inside.contains(&position) {
                read.extend(operation.inputs().map(|input| input.id));
                consumed.extend(freed(operation));
            }
        }
        block.iter().rposition(|&position| {
            let operation = &self.operations[position];
            operation.outputs().any(|output| read.contains(&output.id))
                || operation.inputs().any(|input| consumed.contains(&input.id))
        })
    }

    fn loans(&self, device: &CubeDevice) -> Loans {
        let client = device.client();
        let positions = || self.operations.iter().enumerate();
        let dropped = |operation: &OperationIr| match operation {
            OperationIr::Drop(tensor) => Some(tensor.id),
            _ => None,
        };
        // Taking ops from any other could break its kernel in two.
        let mut lenders: HashSet<usize> = self.homes.iter().copied().collect();
        for (position, operation) in positions().filter(|(_, it)| dropped(it).is_none()) {
            if lenders.contains(&self.homes[position]) && !is_elementwise(&client, operation) {
                lenders.remove(&self.homes[position]);
            }
        }

        let mut loans = Loans::new();
        for &selection in &self.selections {
            let lent = self.lent_to(selection, &lenders, &client);
            let operations = || lent.iter().map(|&position| &self.operations[position]);
            for (position, operation) in positions() {
                let Some(id) = dropped(operation) else {
                    continue;
                };
                if operations()
                    .flat_map(OperationIr::outputs)
                    .any(|it| it.id == id)
                {
                    loans.insert(position, Some(selection));
                } else if operations()
                    .flat_map(OperationIr::inputs)
                    .any(|it| it.id == id)
                {
                    loans.insert(position, None);
                }
            }
            loans.extend(lent.into_iter().map(|position| (position, Some(selection))));
        }
        loans
    }

    /// The ops of `lenders` that only feed `selection`, and whose inputs will be there when it runs.
    fn lent_to(&self, selection: usize, lenders: &HashSet<usize>, client: &Client) -> Vec<usize> {
        let consumer = Consumer::recognize(&self.operations[selection]);
        let input = consumer.expect("it was recognized").input;
        let before = Vec::from_iter(0..selection);
        let foreign = |&position: &usize| {
            self.homes[position] != self.homes[selection]
                && !matches!(self.operations[position], OperationIr::Drop(_))
        };
        // Each op that has to stay may keep those upstream of it from going.
        let mut staying = HashSet::new();
        loop {
            let mut lent = ancestry::feeding(&self.operations, &before, input, |position| {
                match foreign(&position) {
                    true => lenders.contains(&self.homes[position]) && !staying.contains(&position),
                    false => is_elementwise(client, &self.operations[position]),
                }
            });
            lent.retain(foreign);
            let others = (0..self.operations.len()).filter(|it| foreign(it) && !lent.contains(it));
            let consumed: HashSet<TensorId> =
                others.flat_map(|it| freed(&self.operations[it])).collect();
            let loses_an_input = |&&position: &&usize| {
                (self.operations[position].inputs()).any(|input| consumed.contains(&input.id))
            };
            let Some(&position) = lent.iter().find(loses_an_input) else {
                return lent;
            };
            staying.insert(position);
        }
    }
}
