//! Elementwise producers, evaluated inside a selection's reads after `install()`.

use burn::prelude::*;
use burn::tensor::DType;
use burn_select::prelude::*;
use fastrand::Rng;

use crate::devices::{self, in_own_process};
use crate::install::{installed, ours};
use crate::launches::observe;
use crate::support::array::Array;
use crate::support::inputs::{Pattern, encode, generate};
use crate::support::masks::{flattened, partition_order, take, where_is};
use crate::support::oracle::{Query, answer};

/// Results that are read only once the whole graph is queued.
type Pending = Vec<Box<dyn FnOnce() -> Array>>;

macro_rules! pending {
    ($($tensor:expr),*) => {
        vec![$({
            let tensor = $tensor;
            Box::new(move || Array::of(tensor)) as Box<dyn FnOnce() -> Array>
        }),*]
    };
}

// After the macro, which it uses.
mod graphs;

fn read(pending: Pending) -> Vec<Array> {
    pending.into_iter().map(|read| read()).collect()
}

/// Multiples of a quarter, so that sums and small products are exact however they are contracted.
fn quarters<const D: usize>(rng: &mut Rng, shape: [usize; D], device: &Device) -> Tensor<D> {
    let mut input = generate(rng, Pattern::Zeros, DType::F32, &shape);
    input
        .bits
        .fill_with(|| encode(f64::from(rng.i32(-200..200)) / 4.0, DType::F32));
    input.tensor(device)
}

fn select(x: Tensor<2>, dim: usize, query: Query, burns_spelling: bool) -> Pending {
    let options = TopKOptions::default().dim(dim);
    let (values, indices) = match query {
        Query::ArgMax { .. } if burns_spelling => return pending![x.argmax(dim)],
        Query::ArgMax { .. } => return pending![x.arg_max(dim)],
        Query::ArgMin { .. } => return pending![x.arg_min(dim)],
        Query::Largest(k) if burns_spelling => x.topk_with_indices(k, dim),
        Query::Largest(k) => x.top_k_with(k, options),
        Query::Smallest(k) => x.top_k_with(k, options.smallest()),
        Query::Nth(nth) => x.nth_value(nth, dim),
        Query::Partition(nth) => x.partition(nth, dim),
    };
    pending![indices, values]
}

#[track_caller]
fn check_selected(got: Pending, input: &Array, dim: usize, query: Query, context: &str) {
    let expected = answer(input, dim, query);
    for (got, expected) in read(got).iter().zip([expected.indices, expected.values]) {
        got.assert_same(
            &expected,
            &format!("{query:?} along {dim} of {:?}: {context}", input.shape),
        );
    }
}

const ARG_MAX: Query = Query::ArgMax { last: false };

#[test]
fn a_producer_adds_no_launch_under_any_plan() {
    installed(|device| {
        let rng = &mut Rng::with_seed(100);
        for (shape, dim, query) in [
            ([300, 64], 1, Query::Largest(4)),
            ([21, 400], 0, ARG_MAX),
            ([21, 401], 0, Query::Smallest(3)),
            ([2, 300_001], 1, ARG_MAX),
            ([5, 3001], 1, Query::Largest(100)),
            ([3000, 6], 0, Query::Largest(40)),
            ([3, 70_000], 1, Query::Largest(50)),
            ([2, 20_002], 1, Query::Largest(5000)),
            ([90, 9], 1, Query::Nth(4)),
            ([4, 2000], 1, Query::Partition(700)),
            ([1, 100_000], 1, Query::Nth(50_000)),
        ] {
            let (x, bias) = (
                quarters(rng, shape, device),
                quarters(rng, [1, shape[1]], device),
            );
            let producers: [&dyn Fn() -> Tensor<2>; 3] = [
                &|| x.clone().abs(),
                &|| (x.clone() - bias.clone()).abs(),
                &|| x.clone() / 0.5 + bias.clone(),
            ];
            let fusable = match query {
                // With one row, the bias is as large as the input, and many passes would read it too often.
                _ if shape[0] <= 2 && query != ARG_MAX => 1,
                // These plans need every evaluation to round alike.
                Query::Nth(_) | Query::Partition(_) => 2,
                _ => 3,
            };
            for (number, produce) in producers.iter().enumerate().take(fusable) {
                let (stored, burns) = (produce(), number > 0);
                let input = Array::of(stored.clone());
                let (_bare, bare) = observe(device, || select(stored, dim, query, burns));
                for run in ["first", "cached"] {
                    let (got, kernels) = observe(device, || select(produce(), dim, query, burns));
                    assert_eq!(
                        kernels, bare,
                        "{query:?} of {shape:?}, producer {number}, {run} run"
                    );
                    check_selected(got, &input, dim, query, run);
                }
            }
        }
    });
}

#[test]
fn a_comparison_adds_no_launch_to_a_compaction() {
    installed(|device| {
        let rng = &mut Rng::with_seed(101);
        for (shape, threshold) in [([3, 1000], 0.0), ([7, 777], 40.0), ([1, 3], -99.0)] {
            let x = quarters(rng, shape, device);
            let (input, mask) = (flattened(&Array::of(x.clone())), || {
                x.clone().greater_elem(threshold)
            });
            let flags: Vec<bool> = Array::of(mask())
                .bits
                .iter()
                .map(|&flag| flag != 0)
                .collect();
            let (kept, order) = (where_is(&flags, true), partition_order(&flags));
            let positions = Array {
                bits: (0..flags.len() as u64).collect(),
                ..input.clone()
            };
            let three = |work: &dyn Fn() -> Pending, expected: Array| {
                let (got, kernels) = observe(device, work);
                assert_eq!((ours(&kernels), kernels.len()), (3, 3), "{kernels:#?}");
                read(got)[0].assert_same(&expected, &format!("{shape:?}"));
            };
            three(
                &|| pending![x.clone().masked_select(mask())],
                take(&input, 0, &kept, kept.len()),
            );
            three(
                &|| pending![x.clone().masked_select_padded(mask(), 99).values],
                take(&input, 0, &kept, 99),
            );
            three(
                &|| pending![x.clone().partition_by(mask()).values],
                take(&input, 0, &order, order.len()),
            );
            three(
                &|| pending![mask().true_indices()],
                take(&positions, 0, &kept, kept.len()),
            );
        }
    });
}

#[test]
fn a_fused_producer_is_never_allocated() {
    installed(|device| {
        let largest = || {
            device.sync().unwrap();
            let pools = device
                .memory_pool_report()
                .expect("a CubeCL device has pools");
            pools
                .iter()
                .map(|pool| pool.largest_alloc)
                .max()
                .unwrap_or(0)
        };
        let (rng, shape) = (&mut Rng::with_seed(102), [64, 20_000]);
        let (x, bias) = (
            quarters(rng, [1, shape[1]], device).expand(shape),
            quarters(rng, [shape[0], 1], device),
        );
        let produce = || x.clone() * 2.0 + bias.clone();
        let values = (shape[0] * shape[1]) as u64;

        let _results = (
            produce().top_k(50),
            produce().argmax(1),
            produce().greater_elem(140.0).true_indices_padded(99),
        );
        assert!(
            largest() < values,
            "a byte for each value is already too much: {}",
            largest()
        );
        let _stored = produce();
        assert!(
            largest() >= 4 * values,
            "this is how a stored one would show"
        );
    });
}

#[test]
fn what_would_lose_or_is_still_held_is_stored() {
    installed(|device| {
        let x = quarters(&mut Rng::with_seed(103), [2, 20_000], device);
        let others = |work: &dyn Fn() -> Pending| {
            let (_results, kernels) = observe(device, work);
            kernels.len() - ours(&kernels)
        };
        assert_eq!(
            others(&|| pending![x.clone().tanh().top_k_values(50)]),
            0,
            "costly, in few passes"
        );
        assert_eq!(
            others(&|| pending![x.clone().tanh().top_k_values(9000)]),
            1,
            "costly, in many"
        );
        assert_eq!(
            others(&|| pending![(x.clone() * 0.7).top_k_values(9000)]),
            0,
            "rounded once, in many"
        );
        assert_eq!(
            others(&|| pending![(x.clone() / 0.7).lower_median(1).0]),
            1,
            "rounded as the compiler likes, in many"
        );
        let [y, z] = [1.0, 2.0].map(|offset| x.clone() + offset);
        let wide = || x.clone() + y.clone() + z.clone();
        assert_eq!(
            others(&|| pending![wide().top_k_values(50)]),
            0,
            "three inputs, in few passes"
        );
        assert_eq!(
            others(&|| pending![wide().top_k_values(9000)]),
            1,
            "three inputs, in many"
        );
        assert_eq!(
            others(&|| pending![(x.clone() * 2.0).top_k_values(0)]),
            1,
            "not read at all"
        );

        let held = x.clone() * 2.0;
        let got = select(held.clone() + 1.0, 1, Query::Largest(3), false);
        check_selected(
            got,
            &Array::of(x.clone() * 2.0 + 1.0),
            1,
            Query::Largest(3),
            "held",
        );
        Array::of(held).assert_same(&Array::of(x.clone() + x), "held");
    });
}

#[test]
fn views_uploads_and_held_tensors_in_mid_expression_do_not_split_a_producer() {
    installed(|device| {
        let rng = &mut Rng::with_seed(106);
        let (x, bias) = (quarters(rng, [8, 40], device), quarters(rng, [40], device));
        let noise = Array::of(quarters(rng, [8, 40], device));
        let shared = || {
            let y = x.clone() * 2.0;
            y.clone() * y.clone().abs()
        };
        let producers: [(&str, &dyn Fn() -> Tensor<2>); 4] = [
            ("a view", &|| x.clone() / 0.5 + bias.clone().unsqueeze()),
            ("two views", &|| {
                (x.clone() / 0.5 + bias.clone().unsqueeze()) * bias.clone().expand([8, 40])
            }),
            ("an upload", &|| x.clone() / 0.5 + noise.tensor(device)),
            ("a dropped intermediate", &shared),
        ];
        for (name, produce) in producers.into_iter().flat_map(|it| [it; 2]) {
            let input = Array::of(produce());
            let (got, kernels) = observe(device, || {
                [ARG_MAX, Query::Largest(3)]
                    .map(|query| (query, select(produce(), 1, query, false)))
            });
            assert_eq!(
                (ours(&kernels), kernels.len()),
                (2, 2),
                "{name}: {kernels:#?}"
            );
            got.into_iter()
                .for_each(|(query, got)| check_selected(got, &input, 1, query, name));
        }

        // The scores are stored for the last launch to move. Their mask is not.
        let (_kept, kernels) = observe(device, || {
            let scores = x.clone() * 2.0;
            scores.clone().masked_select(scores.greater_elem(3.0))
        });
        assert!(
            kernels.len() == 4 && !kernels[0].contains("fuse"),
            "{kernels:#?}"
        );
    });
}

#[test]
fn overlapping_frames_and_inexact_values_in_every_float_dtype() {
    installed(|device| {
        let rng = &mut Rng::with_seed(107);
        for dtype in devices::dtypes(device).into_iter().filter(DType::is_float) {
            let mut normal = |shape: &[usize]| generate(rng, Pattern::Normal, dtype, shape);
            let (signal, window) = (
                normal(&[2, 1001]),
                normal(&[1, 1, 400]).tensor::<3, Float>(device),
            );
            let frames =
                |device| -> Tensor<3> { signal.tensor::<2, Float>(device).unfold(1, 400, 250) };
            // Burn's own kernels misread these strides, so the frames to compare with are cut on the host.
            let host = Device::flex();
            let input =
                Array::of(Array::of(frames(&host)).tensor::<3, Float>(device) * window.clone());
            let (values, indices) = (frames(device) * window).top_k(9);
            check_selected(
                pending![indices, values],
                &input,
                2,
                Query::Largest(9),
                dtype.name(),
            );

            let (x, scale) = (
                normal(&[4, 9000]).tensor::<2, Float>(device),
                normal(&[1, 9000]).tensor::<2, Float>(device),
            );
            let produce = || x.clone() * scale.clone() + x.clone() * 0.3;
            let input = Array::of(produce());
            for query in [Query::Largest(5000), Query::Nth(4000)] {
                check_selected(
                    select(produce(), 1, query, false),
                    &input,
                    1,
                    query,
                    dtype.name(),
                );
            }
        }
    });
}

#[test]
fn a_selection_does_not_hold_back_the_stream_after_it() {
    installed(|device| {
        let rng = &mut Rng::with_seed(108);
        let mut sum = quarters(rng, [4, 8], device);
        let _held = (quarters(rng, [4, 8], device) * 2.0).argmax(1);
        for _ in 0..1000 {
            sum = sum + quarters(rng, [4, 8], device);
        }
        let usage = device
            .memory_pool_usage()
            .expect("a CubeCL device has pools");
        assert!(
            usage.number_allocs < 500,
            "the uploads are still waiting: {usage:?}"
        );
    });
}

#[test]
fn gradients_pass_through_a_fused_producer() {
    installed(|device| {
        let rng = &mut Rng::with_seed(104);
        for device in [
            device.clone().autodiff(),
            device.clone().autodiff().gradient_checkpointing(),
        ] {
            let (x, bias) = (
                quarters(rng, [6, 40], &device).require_grad(),
                quarters(rng, [1, 40], &device),
            );
            let produce = || x.clone() * 3.0 + bias.clone();
            let expected = answer(&Array::of(produce()), 1, Query::Largest(5));
            let (values, kernels) = observe(&device, || produce().top_k(5).0);
            assert_eq!((ours(&kernels), kernels.len()), (1, 1), "{kernels:#?}");

            let mut threes = expected.values.clone();
            threes.bits.fill(encode(3.0, DType::F32));
            let gradient = x.grad(&values.sum().backward()).unwrap();
            Array::of(gradient).assert_same(&expected.spread(&threes, 1, 40), "the gradient");
        }
    });
}

#[test]
fn without_install_a_selection_is_lazy_and_its_neighbours_stay_fused() {
    in_own_process(|| {
        let device = &devices::cube();
        let x = quarters(&mut Rng::with_seed(105), [6, 40], device);
        let expected = answer(
            &Array::of((x.clone() * 2.0 + 1.0).abs()),
            1,
            Query::Largest(2),
        );
        let (result, kernels) =
            observe(device, || ((x * 2.0 + 1.0).abs().top_k_indices(2) + 1) * 2);
        assert_eq!((ours(&kernels), kernels.len()), (1, 3), "{kernels:#?}");
        assert!(
            Array::of(result).bits.into_iter().eq(expected
                .indices
                .bits
                .iter()
                .map(|index| (index + 1) * 2))
        );
    });
}
