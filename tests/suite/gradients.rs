use approx::assert_relative_eq;
use burn::prelude::*;
use burn::tensor::DType;
use burn::tensor::activation::softmax;
use burn_select::prelude::*;
use fastrand::Rng;
use proptest::strategy::Just;

use crate::check::options;
use crate::devices::dtypes;
use crate::support::array::Array;
use crate::support::cases::{for_arrays, shapes};
use crate::support::inputs::{Pattern, generate, pick, size};
use crate::support::masks::{
    DENSITIES, Density, flags, flattened, mask, partition_order, where_is,
};
use crate::support::oracle::{Query, answer};

on_every_device!(
    a_tie_sends_the_gradient_to_the_lowest_index,
    gradients_reach_exactly_the_selected_positions,
    an_empty_result_has_a_zero_gradient,
    a_broadcast_input_sums_its_gradients,
    a_router_has_the_analytic_gradient,
    results_stay_on_the_autodiff_device,
    compaction_returns_each_gradient_to_its_place,
    an_all_false_mask_has_a_zero_gradient,
    a_broadcast_mask_sums_gradients,
);

fn gradient<const D: usize, const OUT: usize>(
    input: Tensor<D>,
    forward: impl FnOnce(Tensor<D>) -> Tensor<OUT>,
) -> Tensor<D> {
    let input = input.require_grad();
    let gradients = forward(input.clone()).sum().backward();
    input.grad(&gradients).unwrap()
}

fn floats<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.to_data().iter().collect()
}

fn a_tie_sends_the_gradient_to_the_lowest_index(device: &Device) {
    let input = Tensor::<1>::from_data([1.0, 6.0, 5.0, 5.0], &device.clone().autodiff());
    assert_eq!(
        floats(gradient(input, |x| x.top_k(2).0)),
        [0.0, 1.0, 1.0, 0.0]
    );
}

fn gradients_reach_exactly_the_selected_positions(device: &Device) {
    let dtypes: Vec<DType> = dtypes(device).into_iter().filter(DType::is_float).collect();
    let autodiff = device.clone().autodiff();
    let check = |rng: &mut Rng, input: Array, dim: usize, k: usize| {
        let (dtype, shape, case) = (input.dtype, input.shape.clone(), rng.usize(..6));
        let query = pick(
            rng,
            &[
                Query::Largest(k),
                Query::Smallest(k),
                Query::Nth(k - 1),
                Query::Partition(k - 1),
            ],
        );
        let expected = answer(&input, dim, query);
        let weights = generate(rng, Pattern::Periodic, dtype, &expected.values.shape);

        let device = match case % 2 {
            0 => autodiff.clone(),
            _ => autodiff.clone().gradient_checkpointing(),
        };
        let got = gradient(input.tensor::<3, Float>(&device), |x| {
            // Checkpointing replays the negations, and must find the values between them.
            let selected = match query {
                Query::Nth(nth) => x.nth_value(nth, dim).0,
                Query::Partition(nth) => x.neg().neg().partition(nth, dim).0,
                _ if case % 3 == 0 => x.neg().neg().top_k_values_with(k, options(dim, query).1),
                _ => x.top_k_with(k, options(dim, query).1).0,
            };
            selected.neg().neg() * weights.tensor(&device)
        });
        let context = format!("{query:?} along {dim} of {dtype:?} {shape:?}");
        Array::of(got).assert_same(&expected.spread(&weights, dim, shape[dim]), &context);
    };
    let patterns = [Pattern::Normal, Pattern::Relu];
    for_arrays(38, &dtypes, &patterns, shapes([5, 90, 30]), |rng, input| {
        let dim = rng.usize(..3);
        let k = size(rng, input.shape[dim]);
        check(rng, input, dim, k);
    });
    // Large enough for threads.
    for shape in [[1, 400_000, 1], [301, 1000, 3]] {
        for_arrays(1, &dtypes, &patterns, Just(shape), |rng, input| {
            check(rng, input, 1, 300)
        });
    }
}

fn an_empty_result_has_a_zero_gradient(device: &Device) {
    let input = Tensor::<2>::ones([2, 3], &device.clone().autodiff());
    assert_eq!(floats(gradient(input, |x| x.top_k_values(0))), [0.0; 6]);
}

fn a_broadcast_input_sums_its_gradients(device: &Device) {
    let input = Tensor::<2>::from_data([[1.0, 3.0, 2.0]], &device.clone().autodiff());
    assert_eq!(
        floats(gradient(input, |x| x.expand([4, 3]).top_k(2).0)),
        [0.0, 4.0, 4.0]
    );
}

fn a_router_has_the_analytic_gradient(device: &Device) {
    let device = device.clone().autodiff().gradient_checkpointing();
    let logits = Tensor::<1>::from_data([0.5, 2.0, -1.0, 1.0], &device);
    let got = gradient(logits, |x| softmax((x * 2.0).top_k(2).0, 0).narrow(0, 0, 1));
    let gate = 1.0 / (1.0 + (-2.0f32).exp());
    let slope = 2.0 * gate * (1.0 - gate);
    assert_relative_eq!(
        floats(got)[..],
        [0.0, slope, 0.0, -slope][..],
        epsilon = 1e-5
    );
}

fn results_stay_on_the_autodiff_device(device: &Device) {
    let device = device.clone().autodiff();
    let input = Tensor::<1>::from_data([1.0, 3.0, 2.0], &device).require_grad();
    assert!(input.clone().top_k(1).1.is_autodiff());
    assert!(input.clone().arg_max(0).is_autodiff());
    assert!(input.clone().int().top_k_values(1).is_autodiff());
    assert!(input.clone().detach().top_k_values(1).is_autodiff());
    assert!(input.clone().top_k_mask(1, 0).is_autodiff());
    let kept = input.clone().greater_elem(1.5);
    assert!(kept.clone().true_indices().is_autodiff());
    assert!(input.clone().partition_by(kept).count.is_autodiff());
    let masked = |x: Tensor<1>| x.clone().mask_fill(x.top_k_mask(1, 0), 0.0);
    assert_eq!(floats(gradient(input, masked)), [1.0, 0.0, 1.0]);
}

/// Zeros like `input`, with the slices of `weights` at `positions` along `dim`.
fn returned(input: &Array, dim: usize, positions: &[usize], weights: &Array) -> Array {
    let ((_, len, inner), capacity) = (input.split(dim), weights.shape[dim]);
    let mut expected = input.clone();
    expected.bits.fill(0);
    for (at, &weight) in weights.bits.iter().enumerate() {
        if let Some(position) = positions.get(at / inner % capacity) {
            expected.bits[(at / inner / capacity * len + position) * inner + at % inner] = weight;
        }
    }
    expected
}

fn compaction_returns_each_gradient_to_its_place(device: &Device) {
    let rng = &mut Rng::with_seed(21);
    for case in 0..40 {
        let (form, dim) = (case % 5, rng.usize(..3));
        let mut shape = [size(rng, 3), size(rng, 4), pick(rng, &[1, 3, 8])];
        shape[dim] = size(rng, 6000);
        let mut density = pick(rng, &DENSITIES);
        if case < 5 {
            // Large enough for threads.
            (shape, density) = ([70, 71, 72], Density::Random(50));
        }
        let device = &match case % 2 {
            0 => device.clone().autodiff(),
            _ => device.clone().autodiff().gradient_checkpointing(),
        };
        let input = generate(rng, Pattern::Normal, DType::F32, &shape);
        let (seen, dim) = if form < 3 {
            (flattened(&input), 0)
        } else {
            (input.clone(), dim)
        };
        let flags = flags(rng, density, seen.shape[dim]);
        let positions = if form == 2 {
            partition_order(&flags)
        } else {
            where_is(&flags, true)
        };
        let mut output_shape = seen.shape.clone();
        output_shape[dim] = match form {
            1 | 4 => rng.usize(..2 * positions.len() + 3),
            _ => positions.len(),
        };
        let weights = generate(rng, Pattern::Periodic, DType::F32, &output_shape);

        let (capacity, tensor) = (output_shape[dim], input.tensor::<3, Float>(device));
        let (whole, along) = (
            || mask(&flags, &shape, device),
            || mask(&flags, &[flags.len()], device),
        );
        let got = match form {
            0 => gradient(tensor, |x| {
                x.neg().neg().masked_select(whole()) * weights.tensor(device)
            }),
            1 => gradient(tensor, |x| {
                x.masked_select_padded(whole(), capacity).values * weights.tensor(device)
            }),
            2 => gradient(tensor, |x| {
                x.partition_by(whole()).values.neg().neg() * weights.tensor(device)
            }),
            3 => gradient(tensor, |x| {
                x.compress(along(), dim) * weights.tensor(device)
            }),
            _ => gradient(tensor, |x| {
                x.compress_padded(along(), dim, capacity).values * weights.tensor(device)
            }),
        };
        assert_eq!(got.dims(), shape);
        let context =
            format!("form {form} along {dim} of {shape:?}, {density:?}, capacity {capacity}");
        flattened(&Array::of(got)).assert_same(
            &flattened(&returned(&seen, dim, &positions, &weights)),
            &context,
        );
    }
}

fn an_all_false_mask_has_a_zero_gradient(device: &Device) {
    let device = &device.clone().autodiff();
    let (input, none) = (
        Tensor::<1>::ones([3], device),
        mask::<1>(&[false; 3], &[3], device),
    );
    assert_eq!(
        floats(gradient(input.clone(), |x| x.masked_select(none.clone()))),
        [0.0; 3]
    );
    assert_eq!(floats(gradient(input, |x| x.compress(none, 0))), [0.0; 3]);
}

fn a_broadcast_mask_sums_gradients(device: &Device) {
    let device = &device.clone().autodiff();
    let kept = mask(&[true, false, true, true, false, false], &[2, 3], device);
    assert_eq!(
        floats(gradient(Tensor::<2>::ones([1, 3], device), |x| x.masked_select(kept))),
        [2.0, 0.0, 1.0]
    );
}
