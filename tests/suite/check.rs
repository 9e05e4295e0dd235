//! Comparing the public methods with the oracle.

use burn::prelude::*;
use burn::tensor::kind::Ordered;
use burn_select::prelude::*;

use crate::support::array::Array;
use crate::support::oracle::{Answer, Query, answer};

pub fn options(dim: usize, query: Query) -> (usize, TopKOptions) {
    let options = TopKOptions::default().dim(dim);
    match query {
        Query::Largest(k) => (k, options),
        Query::Smallest(k) => (k, options.smallest()),
        _ => panic!("{query:?} is not a top-k"),
    }
}

/// Checks the one method that answers `query` in full.
#[track_caller]
pub fn check<const D: usize, K: Ordered>(tensor: Tensor<D, K>, dim: usize, query: Query) {
    let input = Array::of(tensor.clone());
    let expected = answer(&input, dim, query);
    let context = format!(
        "{query:?} along {dim} of {:?} {:?}",
        input.dtype, input.shape
    );
    let int_dtype = tensor.device().settings().int_dtype;
    let indices = match query {
        Query::ArgMax { last: false } => tensor.arg_max(dim),
        Query::ArgMax { last: true } => tensor.arg_max_last(dim),
        Query::ArgMin { last: false } => tensor.arg_min(dim),
        Query::ArgMin { last: true } => tensor.arg_min_last(dim),
        _ => {
            let (values, indices) = match query {
                Query::Nth(nth) if nth == (input.shape[dim] - 1) / 2 => tensor.lower_median(dim),
                Query::Nth(nth) => tensor.nth_value(nth, dim),
                Query::Partition(nth) => tensor.partition(nth, dim),
                Query::Largest(k) => tensor.top_k_dim(k, dim as isize - D as isize),
                _ => {
                    let (k, options) = options(dim, query);
                    tensor.top_k_with(k, options)
                }
            };
            assert_eq!(values.dtype(), input.dtype, "{context}");
            Array::of(indices.clone()).assert_same(&expected.indices, &context);
            Array::of(values).assert_same(&expected.values, &context);
            indices
        }
    };
    assert_eq!(indices.dtype(), int_dtype.into(), "{context}");
    Array::of(indices).assert_same(&expected.indices, &context);
}

/// Checks the halves, the unsorted form and the mask of a top-k.
#[track_caller]
pub fn check_variants<const D: usize, K: Ordered>(tensor: Tensor<D, K>, dim: usize, query: Query) {
    let input = Array::of(tensor.clone());
    let expected = answer(&input, dim, query);
    let context = format!(
        "{query:?} along {dim} of {:?} {:?}",
        input.dtype, input.shape
    );
    let (k, options) = options(dim, query);

    let halves = Answer {
        values: Array::of(tensor.clone().top_k_values_with(k, options)),
        indices: Array::of(tensor.clone().top_k_indices_with(k, options)),
    };
    halves.assert_same(&expected, &format!("the halves of {context}"));

    let mut ones = expected.indices.clone();
    ones.bits.fill(1);
    let mask = Array::of(tensor.clone().top_k_mask_with(k, options));
    mask.assert_same(
        &expected.spread(&ones, dim, input.shape[dim]),
        &format!("mask of {context}"),
    );

    let (values, indices) = tensor.top_k_with(k, options.unsorted());
    let unsorted = Answer {
        values: Array::of(values),
        indices: Array::of(indices),
    };
    let expected = expected.in_index_order(dim);
    unsorted
        .in_index_order(dim)
        .assert_same(&expected, &format!("unsorted {context}"));
}

/// [`check`] for a rank-2 array of either kind.
#[track_caller]
pub fn check_array(input: &Array, device: &Device, dim: usize, query: Query) {
    match input.dtype.is_float() {
        true => check(input.tensor::<2, Float>(device), dim, query),
        false => check(input.tensor::<2, Int>(device), dim, query),
    }
}
