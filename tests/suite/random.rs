//! Seeded property tests of the public methods.

use burn::prelude::*;
use burn::tensor::DType;
use burn::tensor::kind::Ordered;
use fastrand::Rng;
use proptest::strategy::Strategy;

use crate::check::{check, check_array, check_variants};
use crate::devices::{dtypes, is_cube, is_remote};
use crate::support::cases::{for_arrays, shapes};
use crate::support::inputs::{PATTERNS, Pattern, generate, pick, random_query, size};
use crate::support::oracle::Query;

on_every_device!(
    any_dtype_and_data,
    any_view_and_dim,
    every_k,
    every_pattern_in_every_regime,
);

/// A software GPU spends its time compiling, and a server its time on round trips, so
/// they get fewer cases.
fn cases(device: &Device, on_the_host: u32) -> u32 {
    if is_cube(device) || is_remote(device) {
        on_the_host / 25
    } else {
        on_the_host
    }
}

fn any_dtype_and_data(device: &Device) {
    for dtype in dtypes(device) {
        for_arrays(
            cases(device, 200),
            &[dtype],
            &PATTERNS,
            shapes([5, 20_000]),
            |rng, input| {
                check_array(&input, device, 1, random_query(rng, input.shape[1]));
            },
        );
    }
}

fn any_view_and_dim(device: &Device) {
    let shapes = shapes([4, 6, 40, 300]).prop_shuffle();
    for_arrays(
        cases(device, 1000),
        &dtypes(device),
        &PATTERNS,
        shapes,
        |rng, input| match input.dtype.is_float() {
            true => check_a_view(rng, input.tensor::<4, Float>(device)),
            false => check_a_view(rng, input.tensor::<4, Int>(device)),
        },
    );
}

pub fn random_view<const D: usize, K: Ordered>(
    rng: &mut Rng,
    mut tensor: Tensor<D, K>,
) -> Tensor<D, K> {
    for _ in 0..rng.usize(..3) {
        let (axis, mut shape) = (rng.usize(..D), tensor.dims());
        tensor = match rng.usize(..4) {
            0 => tensor.swap_dims(axis, rng.usize(..D)),
            // Burn's fused client sends a float flip as an int one.
            1 if !is_remote(&tensor.device()) => tensor.flip([axis as isize]),
            2 => {
                let start = rng.usize(..shape[axis]);
                tensor.narrow(axis, start, rng.usize(1..=shape[axis] - start))
            }
            _ => {
                shape[axis] = size(rng, 20);
                tensor.narrow(axis, 0, 1).expand(shape)
            }
        };
    }
    tensor
}

fn check_a_view<K: Ordered>(rng: &mut Rng, tensor: Tensor<4, K>) {
    let (tensor, dim) = (random_view(rng, tensor), rng.usize(..4));
    let query = random_query(rng, tensor.dims()[dim]);
    check(tensor.clone(), dim, query);
    if let Query::Largest(_) | Query::Smallest(_) = query {
        check_variants(tensor, dim, query);
    }
}

fn every_k(device: &Device) {
    let input = generate(
        &mut Rng::with_seed(12),
        Pattern::AnyBits,
        DType::F32,
        &[3, 131],
    );
    for k in 0..=131 {
        check_array(&input, device, 1, Query::Largest(k));
    }
}

fn every_pattern_in_every_regime(device: &Device) {
    let rng = &mut Rng::with_seed(13);
    for pattern in PATTERNS {
        for (shape, dim, k) in [
            ([300, 64], 1, 4),
            ([5, 3001], 1, 100),
            ([3, 70_001], 1, 50),
            ([1, 600_003], 1, 2048),
            ([2, 20_001], 1, 5000),
            ([9001, 12], 0, 3),
            ([5003, 6], 0, 40),
            ([40_003, 3], 0, 2),
        ] {
            let input = generate(rng, pattern, DType::F32, &shape);
            let top_k = pick(rng, &[Query::Largest(k), Query::Smallest(k)]);
            let last = rng.bool();
            let extreme = pick(rng, &[Query::ArgMax { last }, Query::ArgMin { last }]);
            check_array(&input, device, dim, top_k);
            check_array(&input, device, dim, extreme);
            let nth = rng.usize(..shape[dim]);
            check_array(
                &input,
                device,
                dim,
                pick(rng, &[Query::Nth(nth), Query::Partition(nth)]),
            );
        }
    }
}
