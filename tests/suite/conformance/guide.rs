//! Ties the table of differences in `docs/migrating.md` to tests, and tests its rows about Burn.

use std::collections::BTreeSet;

use burn::prelude::*;
use burn_select::prelude::*;

use super::case::DIFFERENCES;
use super::verdict::attempt;
use crate::support::array::Array;

/// The rows that the tests below cover.
const FROM_BURN: [&str; 3] = [
    "Signed NaNs and zeros",
    "Indices of a whole dim",
    "A mask that broadcasts",
];

#[test]
#[ignore = "needs Python: set BURN_SELECT_PYTHON to one with onnx, torch and numpy"]
fn every_difference_has_a_row_and_every_row_a_test() {
    let guide = include_str!("../../../docs/migrating.md");
    let (_, section) = guide.split_once("## Deliberate differences").unwrap();
    let table = section.lines().skip_while(|line| !line.starts_with("|---"));
    let topics = table.skip(1).map_while(|row| row.split('|').nth(1));
    let listed: BTreeSet<&str> = topics.map(str::trim).collect();
    let cases = DIFFERENCES.cases().iter();
    let tested = cases.map(|case| case.difference.as_ref().unwrap().topic.as_str());
    assert_eq!(listed, tested.chain(FROM_BURN).collect::<BTreeSet<_>>());
}

#[test]
fn burn_ranks_nans_and_zeros_by_sign() {
    let x = Tensor::<1>::from_data([-0.0, -f32::NAN, 0.0], &Device::flex());
    assert_eq!(
        Array::of(x.clone().topk_with_indices(3, 0).1).bits,
        [2, 0, 1]
    );
    assert_eq!(Array::of(x.top_k_indices(3)).bits, [1, 0, 2]);
}

#[test]
fn burn_refuses_the_indices_of_a_whole_dim() {
    let x = Tensor::<1>::from_data([1.0, 2.0], &Device::flex());
    assert!(attempt(|| x.clone().argtopk(2, 0)).is_err());
    assert_eq!(Array::of(x.top_k_indices(2)).bits, [1, 0]);
}

#[test]
fn burn_refuses_a_mask_that_broadcasts() {
    let device = Device::flex();
    let x = Tensor::<2, Int>::from_data([[1, 2], [3, 4]], &device);
    let mask = Tensor::<2, Bool>::from_data([[false, true]], &device);
    assert!(attempt(|| x.clone().mask_select(mask.clone())).is_err());
    assert_eq!(Array::of(x.masked_select(mask)).bits, [2, 4]);
}
