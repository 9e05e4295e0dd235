//! The lists of cases.

use burn::tensor::DType::{BF16, F16, F32, F64, I8, I16, I32, I64, U8, U32, U64};
use fastrand::Rng;

use crate::case::MaskOp::{ArgWhere, Compress, Padded, Partition, Select, TrueIndices};
use crate::case::{ARG_MAX, Case, Layout, UniqueOp, Work};
use crate::support::inputs::Pattern::*;
use crate::support::inputs::{pick, size};
use crate::support::masks::Density::{Clustered, Random};
use crate::support::oracle::Query::{self, Largest, Nth, Smallest};

const ARG_MIN: Query = Query::ArgMin { last: false };

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Workloads {
    /// What models do.
    Standard,
    /// Shapes, dtypes and data drawn from `--seed`.
    Random,
    /// Every op in every dtype and layout, forward and backward.
    Wide,
    /// Series of sizes that cross the thresholds between plans.
    Series,
    /// A short list for a GPU, with inputs of 256 MB that show its bandwidth.
    Gpu,
}

impl Workloads {
    pub fn cases(self, seed: u64) -> Vec<Case> {
        match self {
            Self::Standard => standard(),
            Self::Random => random(seed),
            Self::Wide => wide(),
            Self::Series => series(),
            Self::Gpu => gpu(),
        }
    }
}

fn standard() -> Vec<Case> {
    let sampling = Case::new("sampling", 32, 50_257, Largest(50));
    let greedy = Case::new("greedy", 32, 50_257, ARG_MAX);
    let mut cases = vec![
        Case::new("routing", 16, 8, Largest(2)),
        Case::new("routing", 16, 256, Largest(8)),
        Case::new("routing", 32_768, 8, Largest(2)),
        Case::new("routing", 4096, 64, Largest(6)),
        Case::new("routing", 32_768, 256, Largest(8)),
        Case::new("sampling", 1, 32_000, Largest(1)),
        Case::new("sampling", 1, 50_257, Largest(50)),
        Case::new("sampling", 1, 128_256, Largest(1000)),
        sampling,
        Case::new("sampling", 64, 262_144, Largest(64)),
        Case::new("indexer", 1, 8192, Largest(2048)),
        Case::new("indexer", 256, 8192, Largest(512)),
        Case::new("indexer", 64, 131_072, Largest(2048)),
        Case::new("autoencoder", 1024, 24_576, Largest(32)),
        Case::new("autoencoder", 1024, 24_576, Largest(128)),
        Case::new("neighbours", 20_000, 500, Smallest(10)),
        Case::new("neighbours", 20_000, 500, Smallest(256)),
        Case::new("neighbours", 10, 1_000_000, Smallest(100)),
        Case::new("proposals", 1, 8400, Largest(300)),
        Case::new("proposals", 32, 8400, Largest(300)),
        Case::new("sparsify", 1, 25_000_000, Largest(25_000)),
        Case::new("sparsify", 1, 25_000_000, Largest(250_000)),
        Case::new("outer dim", 8, 21, Largest(3)).across(16_384),
        Case::new("outer dim", 1, 4096, Largest(64)).across(1024),
        Case::new("sort", 16, 65_536, Largest(65_536)),
        Case::new("greedy", 1, 32_000, ARG_MAX),
        Case::new("greedy", 1, 262_144, ARG_MAX),
        greedy,
        Case::new("greedy", 256, 128_256, ARG_MAX),
        Case::new("classes", 32_768, 8, ARG_MAX),
        Case::new("classes", 4096, 1000, ARG_MAX),
        Case::new("neighbours", 20_000, 500, ARG_MIN),
        Case::new("whole tensor", 1, 25_000_000, ARG_MAX),
        Case::new("segmentation", 8, 21, ARG_MAX).across(512 * 512),
    ];
    for case in [sampling, greedy] {
        cases.extend([BF16, F16, I32, I64].map(|dtype| Case { dtype, ..case }));
        let patterns = [Softmax, Relu, MostlyMinusInfinity, Ascending, Equal];
        cases.extend(patterns.map(|pattern| Case { pattern, ..case }));
    }
    cases.extend(compactions());
    cases.extend(ranks());
    cases.extend(uniques());
    let trained = [
        Case::masked("backward", 4_000_000, Select, Random(50)),
        Case::new("backward", 4096, 64, Largest(6)),
        Case::new("backward", 1024, 24_576, Largest(32)),
        Case::new("backward", 1, 25_000_000, Largest(25_000)),
    ];
    cases.extend(trained.map(Case::trained));
    cases
}

fn compactions() -> Vec<Case> {
    let mut cases = Vec::new();
    for density in [Random(1), Random(50), Random(99), Clustered(50)] {
        let sizes = [1024, 65_536, 1_000_000, 32_000_000];
        cases.extend(sizes.map(|len| Case::masked("mask", len, Select, density)));
        cases.push(Case::masked("mask", 4_000_000, Partition, density));
        cases.push(Case::masked("mask rows", 1_000_000, Compress, density).across(3));
        cases.push(Case::masked("mask rows", 100_000, Compress, density).across(256));
    }
    let half = Case::masked("mask", 4_000_000, Select, Random(50));
    cases.extend([F16, I64].map(|dtype| Case { dtype, ..half }));
    cases.extend([1, 50].map(|kept| Case::masked("mask", 4_000_000, TrueIndices, Random(kept))));
    cases
}

fn ranks() -> Vec<Case> {
    let mut cases = Vec::new();
    for query in [Nth, Query::Partition] {
        let median = |rows, len| Case::new("median", rows, len, query(len / 2));
        let shapes = [
            (1, 16_000_000),
            (4096, 4096),
            (1, 65_536),
            (20_000, 100),
            (200_000, 9),
        ];
        cases.extend(shapes.map(|(rows, len)| median(rows, len)));
        cases.push(median(1, 25).across(65_536));
        let case = median(16, 100_000);
        cases.extend([F16, I64].map(|dtype| Case { dtype, ..case }));
        cases.extend([Relu, Ascending, OrganPipe, Equal].map(|pattern| Case { pattern, ..case }));
    }
    cases
}

fn uniques() -> Vec<Case> {
    let mut cases = Vec::new();
    for op in [UniqueOp::Values, UniqueOp::Inverse] {
        for (dtype, pattern) in [(I32, Zipf), (I32, Voxels), (I32, Labels), (I64, AnyBits)] {
            let sizes = [65_536, 1_000_000, 16_000_000];
            cases.extend(sizes.map(|len| Case::unique(len, op, dtype, pattern)));
        }
        let others = [
            (I64, Zipf),
            (I64, Outlier),
            (I64, HotKey),
            (I64, Repeats),
            (I32, AnyBits),
            (F32, Normal),
            (F16, Normal),
        ];
        cases.extend(others.map(|(dtype, pattern)| Case::unique(1_000_000, op, dtype, pattern)));
        cases.push(Case::unique(200_000, op, I32, Labels).across(3));
    }
    for op in [UniqueOp::Counts, UniqueOp::Consecutive] {
        cases.extend(
            [Zipf, Labels, HotKey].map(|pattern| Case::unique(1_000_000, op, I32, pattern)),
        );
    }
    cases
}

fn random(seed: u64) -> Vec<Case> {
    let rng = &mut Rng::with_seed(seed);
    let case = |_| {
        let len = 4 * size(rng, 250_000) + rng.usize(..4);
        let rows = size(rng, 8_000_000 / len);
        let k = size(rng, len.min(4096));
        let queries = [Largest(k), Largest(k), Smallest(k), ARG_MAX];
        let inner = if rng.usize(..4) == 0 {
            size(rng, rows)
        } else {
            1
        };
        let patterns = [
            Softmax,
            Relu,
            MostlyMinusInfinity,
            Ascending,
            Descending,
            Equal,
        ];
        Case {
            dtype: pick(rng, &[F32, F32, F32, F32, BF16, F16, F64, I32, I64]),
            pattern: if rng.bool() {
                Normal
            } else {
                pick(rng, &patterns)
            },
            ..Case::new("random", rows / inner, len, pick(rng, &queries)).across(inner)
        }
    };
    let mut cases: Vec<Case> = (0..60).map(case).collect();
    cases.extend((0..30).map(|_| {
        let (op, kept) = (
            pick(rng, &[Select, Select, Partition, Compress, TrueIndices]),
            rng.u32(1..100),
        );
        let density = pick(rng, &[Random(kept), Random(kept / 16), Clustered(kept)]);
        let mut case = Case::masked("random mask", 100 * size(rng, 80_000), op, density);
        case.dtype = pick(rng, &[F32, F32, F16, F64, I32, I64]);
        if op == Compress {
            let (outer, inner) = (size(rng, 8), size(rng, 100));
            case.shape = [outer, case.shape[1].div_ceil(outer * inner), inner];
        }
        case
    }));
    cases.extend((0..20).map(|_| {
        let len = 8 * size(rng, 500_000) + rng.usize(..8);
        let (rows, nth) = (size(rng, 8_000_000 / len), rng.usize(..len));
        Case {
            dtype: pick(rng, &[F32, F32, F16, F64, I32, I64]),
            pattern: pick(rng, &[Normal, Normal, Softmax, Relu, Descending, Zipf]),
            ..Case::new(
                "random rank",
                rows,
                len,
                pick(rng, &[Nth(nth), Query::Partition(nth)]),
            )
        }
    }));
    cases.extend((0..30).map(|_| {
        let op = pick(
            rng,
            &[UniqueOp::Values, UniqueOp::Inverse, UniqueOp::Counts],
        );
        let patterns = [
            Zipf, Outlier, Voxels, Labels, Repeats, HotKey, Normal, Ascending,
        ];
        let (dtype, pattern) = (pick(rng, &[I32, I32, I64, I64, F32]), pick(rng, &patterns));
        Case {
            job: "random unique",
            ..Case::unique(1000 * size(rng, 8000), op, dtype, pattern)
        }
    }));
    cases
}

fn wide() -> Vec<Case> {
    let half = Random(50);
    let works = [
        Work::Rank(Largest(10)),
        Work::Unsorted(100),
        Work::TopKMask(10),
        Work::Rank(ARG_MAX),
        Work::Rank(Nth(300)),
        Work::Rank(Query::Partition(300)),
        Work::Mask(Select, half),
        Work::Mask(Padded, half),
        Work::Mask(Partition, half),
        Work::Mask(Compress, half),
        Work::Mask(TrueIndices, half),
        Work::Mask(ArgWhere, half),
        Work::Unique(UniqueOp::Values),
        Work::Unique(UniqueOp::Counts),
        Work::Unique(UniqueOp::Consecutive),
    ];
    let mut cases = Vec::new();
    for work in works {
        let case = Case::of("wide", [700, 1100, 1], work);
        cases.push(case);
        if matches!(work, Work::Mask(TrueIndices | ArgWhere, _)) {
            continue;
        }
        let dtypes = [F64, F16, BF16, I8, U8, I16, I32, U32, I64, U64];
        cases.extend(dtypes.map(|dtype| Case { dtype, ..case }));
        cases.extend([Layout::Transposed, Layout::Sliced].map(|layout| Case { layout, ..case }));
        if work.has_gradient() {
            cases.push(case.trained());
        }
    }
    cases
}

/// Each series keeps its number of values, so that neighbours should take about equally long.
fn series() -> Vec<Case> {
    const VALUES: usize = 1 << 20;
    let steps = |from: usize, to: usize| {
        std::iter::successors(Some(from), |&at| Some(at + at.div_ceil(2)))
            .take_while(move |&at| at <= to)
    };
    let mut cases = Vec::new();
    let mut by_len = |job, least, query: fn(usize) -> Query| {
        cases.extend(steps(least, VALUES).map(|len| Case::new(job, VALUES / len, len, query(len))));
    };
    by_len("series, argmax by length", 2, |_| ARG_MAX);
    by_len("series, top-2 by length", 2, |_| Largest(2));
    by_len("series, top-8 by length", 8, |_| Largest(8));
    by_len("series, top-100 by length", 100, |_| Largest(100));
    by_len("series, median by length", 2, |len| Nth(len / 2));
    by_len("series, partition by length", 2, |len| {
        Query::Partition(len / 2)
    });
    for (job, len) in [
        ("series, k of 40", 40),
        ("series, k of 1000", 1000),
        ("series, k of 100000", 100_000),
    ] {
        cases.extend(steps(1, len).map(|k| Case::new(job, VALUES / len, len, Largest(k))));
    }
    for (job, query) in [
        ("series, argmax by inner", ARG_MAX),
        ("series, top-4 by inner", Largest(4)),
    ] {
        let case = |inner| Case::new(job, VALUES / 200 / inner, 200, query).across(inner);
        cases.extend(steps(1, 5000).map(case));
    }
    let case = |inner| {
        Case::masked(
            "series, rows by inner",
            VALUES / inner,
            Compress,
            Random(50),
        )
        .across(inner)
    };
    cases.extend(steps(1, 5000).map(case));
    cases.extend(steps(1, 99).map(|kept| {
        Case::masked(
            "series, mask by density",
            VALUES,
            Select,
            Random(kept as u32),
        )
    }));
    cases
}

/// In order of interest, since a run with a deadline may not reach the end.
fn gpu() -> Vec<Case> {
    let sampling = Case::new("sampling", 64, 128_256, Largest(50));
    let mut cases = vec![
        Case::new("routing", 16, 256, Largest(8)),
        Case::new("routing", 32_768, 256, Largest(8)),
        Case::new("sampling", 1, 50_257, Largest(50)),
        sampling,
        Case::new("sampling", 256, 262_144, Largest(64)),
        Case::new("indexer", 64, 131_072, Largest(2048)),
        Case::new("greedy", 1, 128_256, ARG_MAX),
        Case::new("greedy", 256, 262_144, ARG_MAX),
        Case::masked("mask", 65_536, Select, Random(50)),
        Case::masked("mask", 65_536, Padded, Random(50)),
        Case::masked("mask", 1 << 26, Padded, Random(50)),
        Case::unique(1000, UniqueOp::Inverse, I32, Zipf),
        Case::unique(1_000_000, UniqueOp::Values, I32, Zipf),
        Case::unique(1_000_000, UniqueOp::Inverse, I64, AnyBits),
        Case::new("median", 4096, 4096, Nth(2048)),
        Case::new("median", 1, 16_000_000, Query::Partition(8_000_000)),
        Case::new("backward", 4096, 64, Largest(6)).trained(),
        Case::masked("backward", 4_000_000, Select, Random(50)).trained(),
        Case::new("routing", 32_768, 8, Largest(2)),
        Case::new("indexer", 256, 8192, Largest(512)),
        Case::new("autoencoder", 4096, 24_576, Largest(32)),
        Case::new("neighbours", 20_000, 500, Smallest(10)),
        Case::new("neighbours", 10, 1_000_000, Smallest(256)),
        Case::new("proposals", 32, 8400, Largest(300)),
        Case::new("sparsify", 1, 25_000_000, Largest(25_000)),
        Case::new("sparsify", 1, 25_000_000, Largest(250_000)),
        Case::new("segmentation", 8, 21, ARG_MAX).across(512 * 512),
        Case::masked("mask", 1 << 26, Select, Random(1)),
        Case::masked("mask", 4_000_000, Partition, Clustered(50)),
        Case::masked("mask rows", 1_000_000, Compress, Random(50)).across(3),
        Case::masked("mask rows", 100_000, Compress, Random(50)).across(256),
        Case::unique(16_000_000, UniqueOp::Inverse, I32, Voxels),
        Case::unique(1_000_000, UniqueOp::Counts, I32, HotKey),
        Case::unique(1_000_000, UniqueOp::Consecutive, I32, Labels),
        Case::new("median", 1, 16_000_000, Nth(8_000_000)),
        Case::new("median", 200_000, 9, Query::Partition(4)),
    ];
    cases.extend([BF16, I64].map(|dtype| Case { dtype, ..sampling }));
    let patterns = [Relu, MostlyMinusInfinity, Ascending, Equal];
    cases.extend(patterns.map(|pattern| Case {
        pattern,
        ..sampling
    }));
    cases
}
