//! The SIMD levels and thread counts that the public methods would not choose on this machine.

use burn_tensor::Shape;
use fastrand::Rng;
use fearless_simd::Level;

use super::{job::Job, with_lane};
use crate::spec::{KeyMap, Rows};
use crate::support::inputs::{DTYPES, PATTERNS, generate, pick, random_query, size};
use crate::support::oracle::{Query, answer};
use crate::{Selection, TopKOptions};

fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let between = [
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let between: [Option<Level>; 0] = [];
    between
        .into_iter()
        .flatten()
        .chain([Level::baseline(), best])
        .collect()
}

#[test]
fn every_level_and_thread_count_agrees_with_the_oracle() {
    let rng = &mut Rng::with_seed(50);
    for _ in 0..1500 {
        let inner = if rng.bool() { 1 } else { size(rng, 70) };
        let shape = Shape::new([size(rng, 3), size(rng, 60_000 / inner), inner]);
        let (pattern, dtype) = (pick(rng, &PATTERNS), pick(rng, &DTYPES));
        let input = generate(rng, pattern, dtype, &shape);
        let (query, options) = (random_query(rng, shape[1]), TopKOptions::default().dim(1));
        let selection = match query {
            Query::Largest(k) => Selection::top_k(&shape, k, options),
            Query::Smallest(k) => Selection::top_k(&shape, k, options.smallest()),
            Query::ArgMax { last } => Selection::arg_max(&shape, 1, last),
            Query::ArgMin { last } => Selection::arg_min(&shape, 1, last),
        }
        .unwrap();
        let (k, indices) = (selection.k, answer(&input, 1, query).indices.bits);
        let expected: Vec<u32> = (0..indices.len())
            .map(|at| indices[(at / k / inner * k + at % k) * inner + at / k % inner] as u32)
            .collect();

        let bytes = input.bytes();
        for level in levels() {
            let threads = pick(rng, &[1, 2, 7]);
            let positions = with_lane!(dtype.size(), T => Job {
                level,
                data: &bytemuck::pod_collect_to_vec::<u8, T>(&bytes),
                rows: &Rows::dense(&shape, 1),
                selection,
                map: &KeyMap::new(dtype, selection.order).unwrap(),
            }.run(threads, false).positions);
            assert!(
                positions == expected,
                "{query:?} of {pattern:?} {dtype:?} {shape:?} at {level:?} on {threads} threads"
            );
        }
    }
}
