//! How our selections are written in Burn's stream, so that the fuser can read them back.

use burn_ir::ScalarIr;

use crate::Selection;

pub(super) const SELECT: &str = "burn_select::select";
pub(super) const SELECT_VALUES: &str = "burn_select::select_values";
pub(super) const SELECT_INDICES: &str = "burn_select::select_indices";
pub(super) const SCAN_MASK: &str = "burn_select::scan_mask";

/// As scalars, a selection's settings can change under a cached plan.
pub(super) fn to_scalars(selection: Selection) -> Vec<ScalarIr> {
    let Selection {
        dim,
        k,
        order,
        sorted,
        last,
        goal,
    } = selection;
    let words = [
        dim,
        k,
        order as usize,
        sorted.into(),
        last.into(),
        goal as usize,
    ];
    words.map(|word| ScalarIr::UInt(word as u64)).into()
}

#[cfg(feature = "fusion")]
pub(super) fn from_scalars(scalars: impl Iterator<Item = ScalarIr>) -> Selection {
    use crate::spec::{Goal, Order};

    let words: Vec<usize> = scalars
        .map(|scalar| scalar.elem::<u64>() as usize)
        .collect();
    let [dim, k, order, sorted, last, goal] = words[..] else {
        unreachable!("to_scalars wrote them")
    };
    Selection {
        dim,
        k,
        order: [Order::Largest, Order::Smallest, Order::SmallestOrNan][order],
        sorted: sorted != 0,
        last: last != 0,
        goal: [Goal::Best, Goal::Nth, Goal::Partition][goal],
    }
}
