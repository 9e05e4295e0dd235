//! Inputs that have broken other libraries, with their answers written out.

use burn::prelude::*;
use burn::tensor::DType;
use burn_select::prelude::*;
use fastrand::Rng;

use crate::check::{check, check_array, check_variants};
use crate::support::array::Array;
use crate::support::inputs::{Pattern, generate};
use crate::support::oracle::Query;

on_every_device!(
    minus_infinity_is_an_ordinary_value,
    nan_of_either_sign_is_largest,
    subnormals_keep_their_rank,
    the_lowest_index_wins_a_tie,
    int_extremes_reverse_correctly,
    crowded_values_are_refined_not_truncated,
    more_rows_than_a_grid_axis,
    empty_inputs_and_results_are_ordinary,
    the_borrowed_spelling_is_top_k,
    quantized_tensors_are_dequantized,
);

const INFINITY: f32 = f32::INFINITY;

fn floats<const N: usize>(values: [f32; N], device: &Device) -> Tensor<1> {
    Tensor::from_data(values, device)
}

fn list(indices: Tensor<1, Int>) -> Vec<u64> {
    Array::of(indices).bits
}

fn smallest() -> TopKOptions {
    TopKOptions::default().smallest()
}

fn minus_infinity_is_an_ordinary_value(device: &Device) {
    let (values, indices) = floats([-INFINITY, 1.0, -INFINITY, -INFINITY], device).top_k(3);
    assert_eq!(list(indices), [1, 0, 2]);
    assert_eq!(
        values.to_data().as_slice::<f32>().unwrap(),
        [1.0, -INFINITY, -INFINITY]
    );
}

fn nan_of_either_sign_is_largest(device: &Device) {
    assert_eq!(
        list(floats([-1.0, -f32::NAN, 2.0], device).top_k_indices(2)),
        [1, 2]
    );
    let tensor = floats([INFINITY, 1.0, INFINITY, f32::NAN], device);
    assert_eq!(
        list(tensor.clone().top_k_indices_with(3, smallest())),
        [1, 0, 2]
    );
    assert_eq!(list(tensor.arg_min(0)), [3]);
}

fn subnormals_keep_their_rank(device: &Device) {
    assert_eq!(list(floats([-1.0, -0.0, 1e-45], device).arg_max(0)), [2]);
}

fn the_lowest_index_wins_a_tie(device: &Device) {
    let tensor = floats([3.0, 2.0, 3.0, 2.0, 3.0], device);
    assert_eq!(list(tensor.clone().top_k_indices(2)), [0, 2]);
    assert_eq!(list(tensor.clone().arg_max_last(-1)), [4]);
    assert_eq!(list(tensor.arg_min_last(-1)), [3]);
    assert_eq!(
        list(floats([-0.0, 0.0, -0.0], device).top_k_indices(3)),
        [0, 1, 2]
    );
}

fn int_extremes_reverse_correctly(device: &Device) {
    let signed = Tensor::<1, Int>::from_data([5, i32::MIN, 3], (device, DType::I32));
    assert_eq!(list(signed.top_k_indices_with(2, smallest())), [1, 2]);
    let dtype = if device.supports_dtype(DType::U8) {
        DType::U8
    } else {
        DType::U32
    };
    let unsigned = Tensor::<1, Int>::from_data([1u8, 0, 9], (device, dtype));
    assert_eq!(list(unsigned.top_k_indices_with(2, smallest())), [1, 0]);
}

fn crowded_values_are_refined_not_truncated(device: &Device) {
    let input = generate(
        &mut Rng::with_seed(1),
        Pattern::Narrow,
        DType::F32,
        &[1, 20_000],
    );
    check_array(&input, device, 1, Query::Largest(2048));
}

fn more_rows_than_a_grid_axis(device: &Device) {
    let rng = &mut Rng::with_seed(2);
    let input = generate(rng, Pattern::Normal, DType::F32, &[66_000, 2]);
    check_array(&input, device, 1, Query::Largest(2));
    check_array(&input, device, 1, Query::ArgMax { last: false });
    // This k takes a cube per row on a GPU.
    let input = generate(rng, Pattern::Normal, DType::F32, &[66_001, 18]);
    check_array(&input, device, 1, Query::Largest(17));
}

fn empty_inputs_and_results_are_ordinary(device: &Device) {
    for (shape, dim, k) in [
        ([10, 5], 1, 0),
        ([10, 5], 0, 0),
        ([0, 5], 1, 3),
        ([4, 0], 1, 0),
    ] {
        let tensor = Tensor::<2>::ones(shape, device);
        check(tensor.clone(), dim, Query::Largest(k));
        check_variants(tensor, dim, Query::Smallest(k));
    }
    assert_eq!(
        Tensor::<2>::ones([10, 5], device).top_k_values(0).dims(),
        [10, 0]
    );
    assert_eq!(
        Tensor::<2, Int>::ones([0, 5], device).arg_max(1).dims(),
        [0, 1]
    );
}

fn the_borrowed_spelling_is_top_k(device: &Device) {
    let tensor = &floats([1.0, 3.0, 2.0], device);
    assert_eq!(list(tensor.topk(2).1), [1, 2]);
    assert_eq!(
        tensor.clone().topk(2, 0).dims(),
        [2],
        "Burn's spelling still resolves"
    );
}

fn quantized_tensors_are_dequantized(device: &Device) {
    let input = generate(
        &mut Rng::with_seed(3),
        Pattern::Normal,
        DType::F32,
        &[4, 64],
    );
    let scheme = device.settings().quantization.scheme;
    let quantized = input.tensor::<2, Float>(device).quantize_dynamic(&scheme);
    let (values, indices) = quantized.clone().top_k(5);
    let (expected_values, expected_indices) = quantized.dequantize().top_k(5);
    assert_eq!(Array::of(values), Array::of(expected_values));
    assert_eq!(Array::of(indices), Array::of(expected_indices));
}
