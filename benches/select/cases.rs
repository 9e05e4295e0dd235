//! The workloads.

use std::fmt;

use burn::tensor::DType::{self, BF16, F16, F32, F64, I32, I64};
use fastrand::Rng;

use crate::support::inputs::Pattern::{self, *};
use crate::support::inputs::{pick, size};
use crate::support::masks::Density::{self, Clustered, Random};
use crate::support::oracle::Query::{self, Largest, Nth, Smallest};

use MaskOp::{Compress, Partition, Select, TrueIndices};

const ARG_MAX: Query = Query::ArgMax { last: false };
const ARG_MIN: Query = Query::ArgMin { last: false };

#[derive(Clone, Copy)]
pub enum Work {
    Rank(Query),
    Mask(MaskOp, Density),
    Unique(UniqueOp),
}

/// All take the slices along the middle dim, which are single values unless the case has an inner dim.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum UniqueOp {
    Values,
    Inverse,
    /// With the inverse and the counts.
    Counts,
    Consecutive,
}

/// All take a mask along the middle dim, and all but `Compress` take a tensor of only that dim.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum MaskOp {
    Select,
    Partition,
    Compress,
    TrueIndices,
}

#[derive(Clone, Copy)]
pub struct Case {
    pub job: &'static str,
    /// Selection is along the middle dim.
    pub shape: [usize; 3],
    pub work: Work,
    pub dtype: DType,
    pub pattern: Pattern,
    /// Whether to time the backward pass along with the forward one.
    pub backward: bool,
}

impl Case {
    fn new(job: &'static str, rows: usize, len: usize, query: Query) -> Self {
        Self {
            job,
            shape: [rows, len, 1],
            work: Work::Rank(query),
            dtype: F32,
            pattern: Normal,
            backward: false,
        }
    }

    fn masked(job: &'static str, len: usize, op: MaskOp, density: Density) -> Self {
        Self {
            work: Work::Mask(op, density),
            ..Self::new(job, 1, len, ARG_MAX)
        }
    }

    fn unique(len: usize, op: UniqueOp, dtype: DType, pattern: Pattern) -> Self {
        Self {
            work: Work::Unique(op),
            dtype,
            pattern,
            ..Self::new("unique", 1, len, ARG_MAX)
        }
    }

    /// With `inner` rows side by side in memory.
    fn across(mut self, inner: usize) -> Self {
        self.shape[2] = inner;
        self
    }

    /// How many times the usual time to spend. A large result comes fresh from the OS on every call,
    /// and a virtual machine's host can take a second to settle on pages that it has backed.
    pub fn patience(&self) -> f64 {
        let large = self.shape.iter().product::<usize>() * self.dtype.size() >= 64 << 20;
        let input_sized = self.backward
            || matches!(
                self.work,
                Work::Mask(..) | Work::Unique(_) | Work::Rank(Query::Partition(_))
            );
        if large && input_sized { 10.0 } else { 1.0 }
    }

    pub fn family(&self) -> &'static str {
        match (self.work, self.backward) {
            (Work::Rank(_), true) => "top-k and backward",
            (Work::Rank(Largest(_) | Smallest(_)), _) => "top-k",
            (Work::Rank(Nth(_) | Query::Partition(_)), _) => "nth value and partition",
            (Work::Rank(_), _) => "argmax",
            (Work::Unique(_), _) => "unique",
            (Work::Mask(..), true) => "compaction and backward",
            (Work::Mask(..), _) => "compaction",
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [rows, len, inner] = self.shape;
        write!(f, "{}: {rows}x{len}", self.job)?;
        if inner > 1 {
            write!(f, "x{inner}")?;
        }
        match self.work {
            Work::Rank(Largest(k)) => write!(f, " k={k}")?,
            Work::Rank(Smallest(k)) => write!(f, " k={k} smallest")?,
            Work::Rank(Query::ArgMax { .. }) => write!(f, " argmax")?,
            Work::Rank(Query::ArgMin { .. }) => write!(f, " argmin")?,
            Work::Rank(Nth(nth)) => write!(f, " nth={nth}")?,
            Work::Rank(Query::Partition(nth)) => write!(f, " partition={nth}")?,
            Work::Mask(op, density) => write!(f, " {op:?} {density:?}")?,
            Work::Unique(op) => write!(f, " {op:?}")?,
        }
        write!(f, " {}", self.dtype.name())?;
        if self.pattern != Normal {
            write!(f, " {:?}", self.pattern)?;
        }
        Ok(())
    }
}

pub fn standard() -> Vec<Case> {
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
    let backward = true;
    cases.extend(trained.map(|case| Case { backward, ..case }));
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

/// Shapes, dtypes and data that nothing was tuned on.
pub fn random(seed: u64) -> Vec<Case> {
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
