//! Burn's own spellings after `install()`.

mod failures;
mod faults;
mod programs;
mod stored;

use burn::prelude::*;
use burn::tensor::DType;
use burn::tensor::activation::{gelu, log_softmax, relu, softmax};
use burn_select::{Hook, InstallError, install, path};
use fastrand::Rng;

use crate::devices::{self, in_own_process, rerun_as, role};
use crate::launches::observe;
use crate::support::array::Array;
use crate::support::inputs::{Pattern, generate, pick};
use crate::support::oracle::{Query, answer};

type Op = fn(Tensor<2>) -> Tensor<2>;

/// Each keeps a square shape, so that they chain in any order.
const PRODUCERS: [(&str, Op); 15] = [
    ("flip", |x| x.flip([0]).exp().sin()),
    ("nothing", |x| x),
    ("matmul", |x| x.clone().matmul(x) / 32.0),
    ("matmul and bias", |x| {
        relu(x.clone().matmul(x.clone()) / 32.0 + x)
    }),
    ("softmax", |x| softmax(x, 1)),
    ("log_softmax", |x| log_softmax(x, 1)),
    ("one elementwise", |x| x.tanh()),
    ("chained elementwise", |x| gelu(x * 0.5 + 1.0).abs()),
    ("transpose", |x| x.transpose()),
    ("reshape", |x| {
        (x + 1.0).reshape([16, 64]).sin().reshape([32, 32])
    }),
    ("slice", |x| {
        Tensor::cat(vec![x.clone(), x.cos()], 1).narrow(1, 7, 32)
    }),
    ("broadcast", |x| x.narrow(0, 3, 1).expand([32, 32])),
    ("reduction", |x| x.clone() - x.mean_dim(1)),
    ("cast", |x| (x * 4.0).int().float()),
    ("masked", |x| x.clone().mask_fill(x.lower_elem(0.5), -9.0)),
];

#[derive(Clone, Copy, Debug)]
enum Spelling {
    TopK,
    TopKWithIndices,
    ArgTopK,
    ArgMax,
    ArgMin,
    MaxWithIndices,
    MinWithIndices,
}

const SPELLINGS: [Spelling; 7] = [
    Spelling::TopK,
    Spelling::TopKWithIndices,
    Spelling::ArgTopK,
    Spelling::ArgMax,
    Spelling::ArgMin,
    Spelling::MaxWithIndices,
    Spelling::MinWithIndices,
];

/// A selection that has been queued, and how to check it later.
struct Pending {
    input: Tensor<2>,
    query: Query,
    values: Option<Tensor<2>>,
    indices: Option<Tensor<2, Int>>,
}

impl Spelling {
    fn queue(self, input: Tensor<2>) -> Pending {
        let x = input.clone();
        let both = |(values, indices)| (Some(values), Some(indices));
        let (query, (values, indices)) = match self {
            Self::TopK => (Query::Largest(3), (Some(x.topk(3, 1)), None)),
            Self::TopKWithIndices => (Query::Largest(3), both(x.topk_with_indices(3, 1))),
            Self::ArgTopK => (Query::Largest(3), (None, Some(x.argtopk(3, 1)))),
            Self::ArgMax => (Query::ArgMax { last: false }, (None, Some(x.argmax(1)))),
            Self::ArgMin => (Query::ArgMin { last: false }, (None, Some(x.argmin(1)))),
            Self::MaxWithIndices => (
                Query::ArgMax { last: false },
                both(x.max_dim_with_indices(1)),
            ),
            Self::MinWithIndices => (
                Query::ArgMin { last: false },
                both(x.min_dim_with_indices(1)),
            ),
        };
        Pending {
            input,
            query,
            values,
            indices,
        }
    }
}

impl Pending {
    fn check(self, context: &str) {
        let expected = answer(&Array::of(self.input), 1, self.query);
        if let Some(values) = self.values {
            Array::of(values).assert_same(&expected.values, context);
        }
        if let Some(indices) = self.indices {
            Array::of(indices).assert_same(&expected.indices, context);
        }
    }
}

fn square(rng: &mut Rng, device: &Device) -> Tensor<2> {
    generate(rng, Pattern::Normal, DType::F32, &[32, 32]).tensor(device)
}

/// `first`, `first + 1` and so on.
fn counting(first: i32, shape: [usize; 2], device: &Device) -> Tensor<2> {
    let values = (first..).take(shape[0] * shape[1]).map(|it| it as f32);
    Tensor::from_data(TensorData::new(values.collect(), shape), device)
}

/// A short row takes one launch, so this counts the selections that reached our kernels.
pub fn ours(kernels: &[&str]) -> usize {
    kernels
        .iter()
        .filter(|name| name.contains("burn_select"))
        .count()
}

pub fn installed(body: impl FnOnce(&Device)) {
    in_own_process(|| {
        assert_eq!(install(), Ok(()));
        assert_eq!(path(&devices::cube()).hook, Hook::Installed);
        body(&devices::cube());
        assert_eq!(install(), Ok(()), "repeating it is fine, even late");
    });
}

#[test]
fn every_spelling_is_caught_after_every_producer() {
    installed(|device| {
        let rng = &mut Rng::with_seed(40);
        for (name, producer) in PRODUCERS {
            for (spelling, run) in SPELLINGS
                .into_iter()
                .flat_map(|it| [(it, "first"), (it, "cached")])
            {
                let context = format!("{spelling:?} after {name}, {run} run");
                let x = square(rng, device);
                let (pending, kernels) = observe(device, || spelling.queue(producer(x)));
                assert_eq!(ours(&kernels), 1, "{context}: {kernels:#?}");
                pending.check(&context);
            }
        }
    });
}

/// Interleaves chains of producers on several branches, with selections and their consumers if any.
fn random_graph(seed: u64, device: &Device, selecting: bool) -> (Vec<Pending>, Vec<&'static str>) {
    let rng = &mut Rng::with_seed(seed);
    let mut branches: Vec<_> = (0..rng.usize(1..8)).map(|_| square(rng, device)).collect();
    let mut consumers = Vec::new();
    observe(device, || {
        let mut pending = Vec::new();
        for _ in 0..rng.usize(2..14) {
            let mut x = branches.swap_remove(rng.usize(..branches.len()));
            match rng.usize(..6) {
                0 | 1 if selecting => {
                    let selection = pick(rng, &SPELLINGS).queue(x.clone());
                    match (&selection.indices, rng.usize(..3)) {
                        (Some(indices), 0) => consumers.push(indices.clone() * 2 + 1),
                        (Some(indices), 1) => x = x + indices.clone().float().sum_dim(1) / 99.0,
                        (Some(indices), _) => {
                            let columns = indices.dims()[1];
                            x = x
                                .flip([1])
                                .slice_assign([0..32, 0..columns], indices.clone().float())
                                .sin();
                        }
                        _ => {}
                    }
                    pending.push(selection);
                }
                2 if !branches.is_empty() => x = x + branches[0].clone(),
                _ => x = pick(rng, &PRODUCERS[..9]).1(x),
            }
            branches.push(x);
        }
        pending
    })
}

#[test]
fn selections_are_caught_among_independent_branches() {
    installed(|device| {
        for seed in (0..40).chain(0..40) {
            let (pending, kernels) = random_graph(seed, device, true);
            assert_eq!(ours(&kernels), pending.len(), "seed {seed}: {kernels:#?}");
            for selection in pending {
                selection.check(&format!("seed {seed}"));
            }
        }
    });
}

#[test]
fn a_selection_between_two_unfusable_branches_is_caught() {
    installed(|device| {
        let rng = &mut Rng::with_seed(43);
        for _ in 0..2 {
            let [x, y, z] = [(); 3].map(|()| square(rng, device));
            let (_results, kernels) = observe(device, || {
                let keeps_the_search_open = z.exp().sin();
                let upstream = x.flip([0]).exp().sin();
                let flipped = y.flip([0]);
                let best = (upstream + flipped.clone()).topk(3, 1);
                let downstream = flipped.slice_assign([0..32, 0..3], best).exp().sin();
                (downstream, keeps_the_search_open.cos())
            });
            assert_eq!(ours(&kernels), 1, "{kernels:#?}");
        }
    });
}

#[test]
fn graphs_with_no_selection_fuse_as_before() {
    let Some(role) = role() else {
        let launches = |role| -> Vec<String> {
            let printed = rerun_as(role);
            let lines = printed
                .lines()
                .filter_map(|line| line.split_once("launched "));
            lines.map(|(_, kernels)| kernels.to_owned()).collect()
        };
        let plain = launches("plain");
        assert!(plain.len() == 40 && plain.iter().any(|kernels| kernels.contains("fuse")));
        return assert_eq!(launches("installed"), plain);
    };
    if role == "installed" {
        install().unwrap();
    }
    for seed in (0..20).chain(0..20) {
        println!(
            "launched {:?}",
            random_graph(seed, &devices::cube(), false).1
        );
    }
}

#[test]
fn the_neighbours_of_a_selection_stay_fused() {
    installed(|device| {
        let x = square(&mut Rng::with_seed(41), device);
        let expected = answer(
            &Array::of((x.clone() * 2.0 + 1.0).abs()),
            1,
            Query::Largest(1),
        );
        let (result, kernels) = observe(device, || ((x * 2.0 + 1.0).abs().argmax(1) + 1) * 2);
        assert_eq!((ours(&kernels), kernels.len()), (1, 2), "{kernels:#?}");
        let doubled = expected.indices.bits.iter().map(|index| (index + 1) * 2);
        assert_eq!(Array::of(result).bits, doubled.collect::<Vec<_>>());
    });
}

#[test]
fn a_cached_plan_follows_new_shapes_and_hard_values() {
    installed(|device| {
        let rng = &mut Rng::with_seed(42);
        for (len, k) in [
            (4, 3),
            (900, 3),
            (70_000, 3),
            (70_000, 2048),
            (5, 5),
            (5, 0),
        ] {
            for dtype in [DType::F32, DType::I32] {
                let input = generate(rng, Pattern::MostlyMinusInfinity, dtype, &[len, 2]);
                let (values, indices) = if dtype.is_float() {
                    let (values, indices) =
                        input.tensor::<2, Float>(device).topk_with_indices(k, 0);
                    (Array::of(values), indices)
                } else {
                    let (values, indices) = input.tensor::<2, Int>(device).topk_with_indices(k, 0);
                    (Array::of(values), indices)
                };
                let (expected, context) = (
                    answer(&input, 0, Query::Largest(k)),
                    format!("{k} of {len}"),
                );
                values.assert_same(&expected.values, &context);
                Array::of(indices).assert_same(&expected.indices, &context);
            }
        }
    });
}

#[test]
fn a_tracked_topk_is_caught_and_has_its_gradient() {
    installed(|device| {
        let x = Tensor::<1>::from_data([1.0, 6.0, 5.0, 5.0], &device.clone().autodiff());
        let x = x.require_grad();
        let (gradients, kernels) = observe(device, || x.clone().topk(2, 0).sum().backward());
        assert_eq!(ours(&kernels), 1, "{kernels:#?}");
        let gradient = x.grad(&gradients).unwrap().to_data();
        assert_eq!(gradient.as_slice::<f32>().unwrap(), [0.0, 1.0, 1.0, 0.0]);
    });
}

#[test]
fn installing_late_is_an_error() {
    in_own_process(|| {
        let sum = (Tensor::<1>::ones([4], &devices::cube()) + 1.0).sum();
        assert_eq!(sum.into_scalar::<f32>(), 8.0);
        assert_eq!(install(), Err(InstallError::FusionStarted));
        assert_eq!(path(&devices::cube()).hook, Hook::NotInstalled);
    });
}
