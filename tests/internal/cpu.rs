//! The SIMD levels and thread counts that the public methods would not choose on this machine.

use burn_tensor::{DType, Shape};
use fastrand::Rng;
use fearless_simd::Level;

use super::primitive::sample;
use super::rank::{job::Job, nth};
use super::{Lane, unique, with_lane};
use crate::spec::{KeyMap, Rows};
use crate::support::cases::{for_arrays, shapes};
use crate::support::inputs::{
    DTYPES, PATTERNS, Pattern, encode, generate, pick, random_query, size,
};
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
    // One long row, many rows, and rows side by side.
    let shapes = proptest::prop_oneof![
        shapes([3, 50_000, 1]),
        shapes([300, 500, 1]),
        shapes([3, 2000, 70])
    ];
    for_arrays(2000, &DTYPES, &PATTERNS, shapes, |rng, input| {
        let (shape, dtype, inner) = (
            Shape::from(input.shape.clone()),
            input.dtype,
            input.shape[2],
        );
        let (query, options) = (random_query(rng, shape[1]), TopKOptions::default().dim(1));
        let selection = match query {
            Query::Largest(k) => Selection::top_k(&shape, k, options),
            Query::Smallest(k) => Selection::top_k(&shape, k, options.smallest()),
            Query::ArgMax { last } => Selection::arg_max(&shape, 1, last),
            Query::ArgMin { last } => Selection::arg_min(&shape, 1, last),
            Query::Nth(nth) => Selection::nth_value(&shape, nth, 1),
            Query::Partition(nth) => Selection::partition(&shape, nth, 1),
        }
        .unwrap();
        let (k, indices) = (
            selection.output_len(shape[1]),
            answer(&input, 1, query).indices.bits,
        );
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
                "{query:?} at {level:?} on {threads} threads"
            );
        }
    });
}

/// The sample that guides a rank search is made to hold only the extremes.
#[test]
fn a_misled_rank_search_is_still_right() {
    let rng = &mut Rng::with_seed(51);
    for (len, extreme) in [(5000, 9.0), (5000, -9.0), (200_000, 9.0), (200_000, -9.0)] {
        let (shape, mut input) = (
            Shape::new([len]),
            generate(rng, Pattern::Normal, DType::F32, &[len]),
        );
        let places: Vec<usize> = (0..len).collect();
        for place in sample::evenly(&places, nth::sample_len(len)) {
            input.bits[place] = encode(extreme, DType::F32);
        }
        let selection = Selection::partition(&shape, len / 2, 0).unwrap();
        let job = Job {
            level: Level::new(),
            data: &bytemuck::pod_collect_to_vec::<u8, i32>(&input.bytes()),
            rows: &Rows::dense(&shape, 0),
            selection,
            map: &KeyMap::new(DType::F32, selection.order).unwrap(),
        };
        let expected = answer(&input, 0, Query::Partition(len / 2)).indices.bits;
        assert!(
            job.run(3, false)
                .positions
                .into_iter()
                .map(u64::from)
                .eq(expected)
        );
    }
}

/// Mixtures of clusters and strays take every method, inside every other, whatever the sample says.
#[test]
fn every_search_for_distinct_keys_agrees_with_a_sort() {
    let rng = &mut Rng::with_seed(52);
    for case in 0..120 {
        let len = if case % 3 == 0 {
            rng.usize(100_000..400_000)
        } else {
            size(rng, 60_000)
        };
        let clusters: Vec<_> = (0..size(rng, 6))
            .map(|_| {
                (
                    rng.i64(..) >> rng.u32(..64),
                    u64::MAX >> rng.u32(..64),
                    1 << rng.u32(..40),
                )
            })
            .collect();
        let mut keys: Vec<i64> = (0..len)
            .map(|_| {
                let (centre, width, step) =
                    clusters[(rng.u32(1..).trailing_zeros() as usize / 2).min(clusters.len() - 1)];
                centre.wrapping_add((rng.u64(..=width) as i64).wrapping_mul(if case % 2 == 0 {
                    1
                } else {
                    step
                }))
            })
            .collect();
        if case % 7 < 2 {
            let fields = rng.u64(..) & rng.u64(..) | 0x3f << rng.u32(..59) | 0xff << rng.u32(..57);
            let (fields, constant) = (
                (if case % 7 == 0 {
                    fields
                } else {
                    0xf << 60 | 0x7f << 25 | 0x3c
                }) as i64,
                rng.i64(..),
            );
            keys.fill_with(|| (rng.i64(..) & fields) ^ constant);
        }
        if case % 5 == 0 {
            let places: Vec<usize> = (0..len).collect();
            sample::evenly(&places, unique::sample_len(len).min(len))
                .for_each(|place| keys[place] = 7);
        }
        if case % 4 == 0 {
            (keys[0], keys[len - 1]) = (i64::MAX, i64::MIN);
        }
        let search = unique::Search::new(pick(rng, &levels()), pick(rng, &[1, 7]));
        check_search(search, &keys);
        check_search(
            search,
            &keys.iter().map(|&key| key as i32).collect::<Vec<_>>(),
        );
    }
}

fn check_search<K: Lane>(search: unique::Search, keys: &[K]) {
    let mut expected = keys.to_vec();
    expected.sort();
    expected.dedup();
    let mut ids = vec![u32::MAX; keys.len()];
    assert!(search.distinct(keys, &mut []) == expected);
    assert!(search.distinct(keys, &mut ids) == expected);
    assert!(ids.iter().map(|&id| &expected[id as usize]).eq(keys));
}
