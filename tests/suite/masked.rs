//! The methods that take a mask, against naive answers.

use burn::prelude::*;
use burn::tensor::kind::Basic;
use burn::tensor::{DType, read_sync};
use burn_select::prelude::*;
use fastrand::Rng;
use proptest::strategy::Strategy;

use crate::devices::{dtypes, is_cube};
use crate::random::random_view;
use crate::support::array::Array;
use crate::support::cases::{for_arrays, shapes};
use crate::support::inputs::{Pattern, encode, generate, pick, size};
use crate::support::masks::{
    DENSITIES, Density, coordinates, flags, flattened, mask, partition_order, take, where_is,
};

on_every_device!(
    order_is_logical_not_stored,
    every_density_round_the_tile_size,
    every_dtype_and_kind,
    any_view_and_broadcast,
    slices_along_any_dim,
    empty_inputs_are_ordinary,
    long_enough_for_threads_and_many_tiles,
    the_async_forms_agree,
);

fn flags_of<const D: usize>(mask: Tensor<D, Bool>) -> Vec<bool> {
    Array::of(mask).bits.iter().map(|&bits| bits != 0).collect()
}

#[track_caller]
fn assert_padded<const D: usize, K: Basic>(
    got: Padded<D, K>,
    expected: &Array,
    (dim, count): (usize, usize),
    context: &str,
) {
    let capacity = expected.shape[dim];
    let context = format!("{context}, capacity {capacity}");
    let valid: Vec<bool> = (0..capacity).map(|at| at < count).collect();
    assert_eq!(flags_of(got.valid_mask()), valid, "{context}");
    let (mut filled, (_, _, inner)) = (expected.clone(), expected.split(dim));
    let one = if filled.dtype.is_float() {
        encode(1.0, filled.dtype)
    } else {
        1
    };
    for at in (0..filled.bits.len()).filter(|at| !valid[at / inner % capacity]) {
        filled.bits[at] = one;
    }
    Array::of(got.fill(1)).assert_same(&filled, &format!("filled: {context}"));
    assert_eq!(
        got.count.dtype(),
        got.count.device().settings().int_dtype.into()
    );
    assert_eq!(Array::of(got.count).bits, [count as u64], "{context}");
    Array::of(got.values).assert_same(expected, &context);
}

fn capacity_near(rng: &mut Rng, count: usize) -> usize {
    let (fewer, more) = (rng.usize(..=count), count + size(rng, 5000));
    pick(rng, &[0, fewer, fewer, count, more, more])
}

/// Checks every flat method on `tensor` and `mask`, which broadcast.
#[track_caller]
fn check_flat<const D: usize, K: Basic>(
    rng: &mut Rng,
    tensor: Tensor<D, K>,
    mask: Tensor<D, Bool>,
) {
    let (own, other) = (tensor.dims(), mask.dims());
    let shape: [usize; D] = std::array::from_fn(|axis| {
        if own[axis] == 1 {
            other[axis]
        } else {
            own[axis]
        }
    });
    let before = (Array::of(tensor.clone()), Array::of(mask.clone()));
    let (input, flags) = (broadcast(&before.0, &shape), broadcast(&before.1, &shape));
    let flags: Vec<bool> = flags.bits.iter().map(|&bits| bits != 0).collect();
    let kept = where_is(&flags, true);
    let (count, capacity) = (kept.len(), capacity_near(rng, kept.len()));
    let context = format!("{count} kept of {:?} {own:?} by {other:?}", input.dtype);

    let selected = Array::of(tensor.clone().masked_select(mask.clone()));
    assert_eq!(selected.dtype, input.dtype, "{context}");
    selected.assert_same(&take(&input, 0, &kept, count), &context);
    let padded = tensor.clone().masked_select_padded(mask.clone(), capacity);
    assert_padded(
        padded,
        &take(&input, 0, &kept, capacity),
        (0, count),
        &context,
    );

    let partitioned = tensor.clone().partition_by(mask.clone());
    let expected = take(&input, 0, &partition_order(&flags), flags.len());
    Array::of(partitioned.values).assert_same(&expected, &format!("partition: {context}"));
    assert_eq!(
        Array::of(partitioned.count).bits,
        [count as u64],
        "{context}"
    );

    check_locations(rng, mask.clone());
    assert_eq!(
        (Array::of(tensor), Array::of(mask)),
        before,
        "inputs changed: {context}"
    );
}

#[track_caller]
fn check_locations<const D: usize>(rng: &mut Rng, mask: Tensor<D, Bool>) {
    let (shape, flags) = (mask.dims(), flags_of(mask.clone()));
    let kept = where_is(&flags, true);
    let (count, capacity) = (kept.len(), capacity_near(rng, kept.len()));
    let context = format!("{count} true in {shape:?}");
    let dtype = mask.device().settings().int_dtype.into();
    let positions = |capacity| flattened(&coordinates(&kept, &[flags.len()], capacity, dtype));

    Array::of(mask.clone().true_indices()).assert_same(&positions(count), &context);
    Array::of(mask.clone().arg_where())
        .assert_same(&coordinates(&kept, &shape, count, dtype), &context);
    let sizes = (0, count);
    assert_padded(
        mask.clone().true_indices_padded(capacity),
        &positions(capacity),
        sizes,
        &context,
    );
    let expected = coordinates(&kept, &shape, capacity, dtype);
    assert_padded(mask.arg_where_padded(capacity), &expected, sizes, &context);
}

/// `array` repeated to `shape`, and flattened.
fn broadcast(array: &Array, shape: &[usize]) -> Array {
    let mut array = array.clone();
    for (axis, &size) in shape.iter().enumerate() {
        if array.shape[axis] != size {
            array = take(&array, axis, &vec![0; size], size);
        }
    }
    flattened(&array)
}

fn random_mask<const D: usize>(
    rng: &mut Rng,
    shape: [usize; D],
    device: &Device,
) -> Tensor<D, Bool> {
    let density = pick(rng, &DENSITIES);
    mask(&flags(rng, density, shape.iter().product()), &shape, device)
}

fn any_floats<const D: usize>(rng: &mut Rng, shape: [usize; D], device: &Device) -> Tensor<D> {
    generate(rng, Pattern::AnyBits, DType::F32, &shape).tensor(device)
}

fn order_is_logical_not_stored(device: &Device) {
    let tensor = Tensor::<2>::from_data([[1.0, 2.0], [3.0, 4.0]], device).transpose();
    let selected = tensor
        .clone()
        .masked_select(mask(&[true; 4], &[2, 2], device));
    assert_eq!(
        selected.to_data().as_slice::<f32>().unwrap(),
        [1.0, 3.0, 2.0, 4.0]
    );
    assert_eq!(
        tensor
            .masked_select(mask(&[false; 4], &[2, 2], device))
            .dims(),
        [0]
    );
}

fn every_density_round_the_tile_size(device: &Device) {
    let rng = &mut Rng::with_seed(60);
    for len in [1, 3, 63, 64, 65, 2047, 2048, 2049, 6145] {
        for density in DENSITIES {
            let mask = mask(&flags(rng, density, len), &[len], device);
            let tensor = any_floats(rng, [len], device);
            check_flat(rng, tensor, mask);
        }
    }
}

fn every_dtype_and_kind(device: &Device) {
    let rng = &mut Rng::with_seed(61);
    for _ in 0..4 {
        let len = size(rng, 9000);
        for dtype in dtypes(device) {
            let (input, mask) = (
                generate(rng, Pattern::AnyBits, dtype, &[len]),
                random_mask(rng, [len], device),
            );
            match dtype.is_float() {
                true => check_flat(rng, input.tensor::<1, Float>(device), mask),
                false => check_flat(rng, input.tensor::<1, Int>(device), mask),
            }
        }
        let (tensor, mask) = (
            random_mask(rng, [len], device),
            random_mask(rng, [len], device),
        );
        check_flat(rng, tensor, mask);
    }
}

fn any_view_and_broadcast(device: &Device) {
    let cases = if is_cube(device) { 25 } else { 300 };
    for_arrays(
        cases,
        &[DType::F32],
        &[Pattern::AnyBits],
        shapes([5, 30, 300]),
        |rng, input| {
            let tensor = random_view(rng, input.tensor::<3, Float>(device));
            let mut shape = tensor.dims().map(|len| match rng.usize(..4) {
                0 if len == 1 => 3,
                0 => 1,
                _ => len,
            });
            let axis = rng.usize(..3);
            shape.swap(axis, 2);
            let mask = random_mask(rng, shape, device).swap_dims(axis, 2);
            check_flat(rng, tensor, mask);
        },
    );
}

#[track_caller]
fn check_slices<const D: usize, K: Basic>(rng: &mut Rng, tensor: Tensor<D, K>, dim: usize) {
    let (input, mask) = (
        Array::of(tensor.clone()),
        random_mask(rng, [tensor.dims()[dim]], &tensor.device()),
    );
    let kept = where_is(&flags_of(mask.clone()), true);
    let (count, capacity) = (
        kept.len(),
        capacity_near(rng, kept.len()).min(kept.len() + 2500),
    );
    let context = format!(
        "{count} kept along {dim} of {:?} {:?}",
        input.dtype, input.shape
    );
    let from_the_end = dim as isize - D as isize;
    Array::of(tensor.clone().compress(mask.clone(), from_the_end))
        .assert_same(&take(&input, dim, &kept, count), &context);
    let padded = tensor.compress_padded(mask, dim, capacity);
    assert_padded(
        padded,
        &take(&input, dim, &kept, capacity),
        (dim, count),
        &context,
    );
}

fn slices_along_any_dim(device: &Device) {
    let (cases, shapes) = (
        if is_cube(device) { 40 } else { 200 },
        shapes([3, 24, 7000]).prop_shuffle(),
    );
    for_arrays(
        cases,
        &dtypes(device),
        &[Pattern::AnyBits],
        shapes,
        |rng, input| {
            let longest = |dims: [usize; 3]| (0..3).max_by_key(|&axis| dims[axis]).unwrap();
            if input.dtype.is_float() {
                let tensor = input.tensor::<3, Float>(device);
                check_slices(rng, tensor.clone(), longest(tensor.dims()));
            } else {
                let view = random_view(rng, input.tensor::<3, Int>(device));
                check_slices(rng, view.clone(), longest(view.dims()));
            }
        },
    );
    let rng = &mut Rng::with_seed(63);
    // Every order of three dims in memory, and rows that are cut from wider ones.
    let cube = any_floats(rng, [9, 70, 5], device);
    let swapped = [
        [0, 0, 0, 0],
        [0, 1, 0, 0],
        [0, 2, 0, 0],
        [1, 2, 0, 0],
        [0, 1, 1, 2],
        [1, 2, 0, 1],
    ]
    .map(|[a, b, c, d]| cube.clone().swap_dims(a, b).swap_dims(c, d));
    for view in swapped.into_iter().chain([cube.narrow(2, 1, 3)]) {
        (0..3).for_each(|dim| check_slices(rng, view.clone(), dim));
    }
    let masks = random_mask(rng, [50, 3], device);
    check_slices(rng, masks, 0);
}

fn empty_inputs_are_ordinary(device: &Device) {
    let rng = &mut Rng::with_seed(64);
    for (own, other) in [
        ([0, 3], [0, 3]),
        ([3, 0], [1, 0]),
        ([1, 3], [0, 3]),
        ([0, 3], [1, 3]),
    ] {
        for _ in 0..4 {
            let mask = random_mask(rng, other, device);
            check_flat(rng, Tensor::<2>::ones(own, device), mask);
            check_slices(rng, Tensor::<2>::ones(own, device), 0);
        }
    }
}

fn long_enough_for_threads_and_many_tiles(device: &Device) {
    let rng = &mut Rng::with_seed(65);
    // Past the tile counts that one round of the GPU's sum takes.
    let shape = [2203, 1001];
    let tensor = any_floats(rng, shape, device);
    let mask = mask(
        &flags(rng, Density::Random(40), 2203 * 1001),
        &shape,
        device,
    );
    check_flat(rng, tensor.clone(), mask);
    for dim in [0, 0, 1, 1] {
        check_slices(rng, tensor.clone(), dim);
    }
}

fn the_async_forms_agree(device: &Device) {
    let tensor = Tensor::<1, Int>::from_data([5, 6, 7], device);
    let mask = mask::<1>(&[true, false, true], &[3], device);
    let selected = read_sync(tensor.clone().masked_select_async(mask.clone()));
    assert_eq!(Array::of(selected).bits, [5, 7]);
    assert_eq!(
        Array::of(read_sync(tensor.compress_async(mask.clone(), 0))).bits,
        [5, 7]
    );
    assert_eq!(
        Array::of(read_sync(mask.clone().true_indices_async())).bits,
        [0, 2]
    );
    let coordinates = Array::of(read_sync(mask.arg_where_async()));
    assert_eq!(
        (coordinates.shape, coordinates.bits),
        (vec![2, 1], vec![0, 2])
    );
}
