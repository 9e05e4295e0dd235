use approx::assert_relative_eq;
use burn::prelude::*;
use burn::tensor::DType;
use burn::tensor::activation::softmax;
use burn_select::prelude::*;
use fastrand::Rng;

use crate::check::options;
use crate::devices::dtypes;
use crate::support::array::Array;
use crate::support::inputs::{Pattern, generate, pick, size};
use crate::support::oracle::{Query, answer};

on_every_device!(
    a_tie_sends_the_gradient_to_the_lowest_index,
    gradients_reach_exactly_the_selected_positions,
    an_empty_result_has_a_zero_gradient,
    a_broadcast_input_sums_its_gradients,
    a_router_has_the_analytic_gradient,
    results_stay_on_the_autodiff_device,
);

fn gradient<const D: usize>(
    input: Tensor<D>,
    forward: impl FnOnce(Tensor<D>) -> Tensor<D>,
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
    let rng = &mut Rng::with_seed(20);
    let dtypes: Vec<DType> = dtypes(device).into_iter().filter(DType::is_float).collect();
    let autodiff = device.clone().autodiff();
    for case in 0..24 {
        let (shape, dim) = match case {
            // Large enough for threads.
            0 => ([1, 400_000, 1], 1),
            1 => ([301, 1000, 3], 1),
            _ => ([size(rng, 5), size(rng, 90), size(rng, 30)], rng.usize(..3)),
        };
        let k = if case < 2 { 300 } else { size(rng, shape[dim]) };
        let query = pick(rng, &[Query::Largest(k), Query::Smallest(k)]);
        let (dtype, pattern) = (
            pick(rng, &dtypes),
            pick(rng, &[Pattern::Normal, Pattern::Relu]),
        );
        let input = generate(rng, pattern, dtype, &shape);
        let expected = answer(&input, dim, query);
        let weights = generate(rng, Pattern::Periodic, dtype, &expected.values.shape);

        let device = match case % 2 {
            0 => autodiff.clone(),
            _ => autodiff.clone().gradient_checkpointing(),
        };
        let (k, options) = options(dim, query);
        let got = gradient(input.tensor::<3, Float>(&device), |x| {
            // Checkpointing replays the negations, and must find the values between them.
            let selected = match case % 3 {
                0 => x.neg().neg().top_k_values_with(k, options),
                _ => x.top_k_with(k, options).0,
            };
            selected.neg().neg() * weights.tensor(&device)
        });
        let context = format!("{query:?} along {dim} of {dtype:?} {shape:?}");
        Array::of(got).assert_same(&expected.spread(&weights, dim, shape[dim]), &context);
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
    let masked = |x: Tensor<1>| x.clone().mask_fill(x.top_k_mask(1, 0), 0.0);
    assert_eq!(floats(gradient(input, masked)), [1.0, 0.0, 1.0]);
}
