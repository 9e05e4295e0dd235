//! Tokens grouped by expert on the device. Only the size of each group is read back.

use burn::prelude::*;
use burn::tensor::IndexingUpdateOp;
use burn_select::prelude::*;

pub struct Groups {
    /// Flat positions in the router's `[tokens, active]` choices, expert by expert.
    pub slots: Tensor<1, Int>,
    /// How many slots each expert has.
    pub loads: Vec<usize>,
}

pub fn by_expert(chosen: Tensor<2, Int>, experts: usize) -> Groups {
    let chosen: Tensor<1, Int> = chosen.flatten(0, 1);
    // Asking for all of them is a stable sort.
    let ascending = TopKOptions::default().smallest();
    let slots = (chosen.clone()).top_k_indices_with(chosen.dims()[0], ascending);

    // The padded form saves reading how many experts are in use. Padding has a count of 0.
    let used = chosen.unique_with_padded(UniqueOptions::default().counts(), experts);
    let counts = used.counts.expect("counts were asked for");
    let loads = totals(used.values, counts, experts);
    Groups { slots, loads }
}

/// The same from Burn's own ops. On a GPU its sort reads everything back.
pub fn by_expert_with_burn(chosen: Tensor<2, Int>, experts: usize) -> Groups {
    let chosen: Tensor<1, Int> = chosen.flatten(0, 1);
    Groups {
        slots: chosen.clone().argsort(0),
        loads: totals(chosen.clone(), chosen.ones_like(), experts),
    }
}

fn totals(owners: Tensor<1, Int>, amounts: Tensor<1, Int>, experts: usize) -> Vec<usize> {
    let zeros = Tensor::<1, Int>::zeros([experts], &owners.device());
    let totals = zeros.scatter(0, owners, amounts, IndexingUpdateOp::Add);
    let totals = totals.into_data();
    totals.iter::<i64>().map(|total| total as usize).collect()
}
