//! Seeded random graphs, fused and a step at a time.

use burn::prelude::*;
use burn::tensor::{DType, FloatDType, IntDType};
use burn_select::prelude::*;
use fastrand::Rng;

use super::{ARG_MAX, Pending, quarters, read, select};
use crate::devices;
use crate::install::installed;
use crate::support::array::Array;
use crate::support::inputs::{pick, size};
use crate::support::oracle::Query;

/// A view of new values that broadcasts to `shape`.
fn operand(rng: &mut Rng, shape: [usize; 2], device: &Device) -> Tensor<2> {
    let [rows, len] = shape;
    match rng.usize(..8) {
        7 => quarters(rng, [rows, len + 1], device).narrow(1, 1, len),
        0 => quarters(rng, [len, rows], device).transpose(),
        // A slice is a view only if what it cuts off is aligned.
        1 => quarters(rng, [rows, len + 64], device).narrow(1, 0, len),
        2 => quarters(rng, [1, len], device),
        3 => quarters(rng, [rows, 1], device),
        4 => quarters(rng, [len], device).unsqueeze(),
        5 => quarters(rng, [rows, 1], device).expand(shape),
        _ => quarters(rng, shape, device),
    }
}

/// The results of one or two selections, then whatever the graph holds on to. A `seed` gives the same
/// graph at any `shape`. With `stepwise`, every step is stored before the next is queued.
fn random_graph(seed: u64, shape: [usize; 2], device: &Device, stepwise: bool) -> Vec<Array> {
    let graph = &mut Rng::with_seed(seed);
    let narrow = devices::dtypes(device).contains(&DType::F16);
    let (mut shared, mut results) = (
        vec![quarters(&mut graph.fork(), shape, device)],
        Pending::new(),
    );
    for _ in 0..graph.usize(1..=2) {
        let mut x = shared[graph.usize(..shared.len())].clone();
        for _ in 0..graph.usize(1..=4) {
            let other = operand(&mut graph.fork(), shape, device);
            x = match graph.usize(..9) {
                0 => x.abs() - other,
                1 => other * 0.5 + x,
                2 => x.clone().mask_where(x.lower_elem(3.0), other.expand(shape)),
                3 => (x * 2.0).int().float(),
                4 => x.clamp(-20.0, 20.0) * 4.0,
                5 => x.clone() + x.transpose().transpose(),
                6 => x + shared[0].clone(),
                7 if narrow => x.cast(FloatDType::F16).cast(FloatDType::F32),
                _ => x + other,
            };
            if stepwise {
                device.sync().unwrap();
            }
            if graph.usize(..6) == 0 {
                shared.push(x.clone());
            }
        }
        results.extend(consume(graph, x, stepwise));
    }
    results.extend(shared.into_iter().flat_map(|held| pending![held]));
    read(results)
}

fn consume(graph: &mut Rng, x: Tensor<2>, stepwise: bool) -> Pending {
    fn settled<K: burn::tensor::kind::Basic>(x: Tensor<2, K>, stepwise: bool) -> Tensor<2, K> {
        if stepwise {
            x.device().sync().unwrap();
        }
        x
    }
    let (dim, share, burns) = (graph.usize(..2), graph.f64(), graph.bool());
    let k = 1 + (share * share * x.dims()[dim] as f64) as usize;
    let dtypes = devices::dtypes(&x.device());
    let options = TopKOptions::default().dim(dim);
    match graph.usize(..8) {
        0 => pending![settled(x.greater_elem(5.0), stepwise).arg_where()],
        1 => pending![
            x.clone()
                .masked_select(settled(x.abs().lower_elem(30.0), stepwise))
        ],
        2 => {
            let dtype = [DType::I8, DType::I16, DType::I64, DType::I32][graph.usize(..4)];
            let dtype = if dtypes.contains(&dtype) {
                dtype
            } else {
                DType::I32
            };
            let ints = x.clamp(-99.0, 99.0).int().cast(IntDType::from(dtype));
            pending![settled(ints, stepwise).top_k_values_with(k, options)]
        }
        3 if dtypes.contains(&DType::F16) => {
            pending![settled(x.cast(FloatDType::F16), stepwise).top_k_values_with(k, options)]
        }
        _ => {
            let queries = [
                Query::Largest(k),
                Query::Smallest(k),
                ARG_MAX,
                Query::Nth(k - 1),
                Query::Partition(k - 1),
            ];
            select(x, dim, pick(graph, &queries), burns)
        }
    }
}

fn compare_graphs(seeds: std::ops::Range<u64>, device: &Device) {
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        // The second shape meets the plan that the first one left, with other vector widths.
        for shape in [
            [size(rng, 9) + 1, 4 * size(rng, 300) + 8],
            [size(rng, 9) + 1, 2 * size(rng, 99) + 11],
        ] {
            let [fused, stepwise] =
                [false, true].map(|stepwise| random_graph(seed, shape, device, stepwise));
            for (number, (fused, stepwise)) in fused.iter().zip(&stepwise).enumerate() {
                fused.assert_same(
                    stepwise,
                    &format!("result {number} of seed {seed} at {shape:?}"),
                );
            }
        }
    }
}

#[test]
fn random_graphs_give_what_they_give_unfused() {
    installed(|device| {
        compare_graphs(0..30, device);
    });
}

#[test]
fn random_graphs_on_several_threads() {
    installed(|device| {
        std::thread::scope(|scope| {
            // Neighbours share some seeds, and so their cached plans.
            for first in [30, 32, 34] {
                scope.spawn(move || compare_graphs(first..first + 4, device));
            }
        });
    });
}
