//! One thing to time: an op, and the input that it gets.

use std::fmt;

use burn::tensor::DType;
use fastrand::Rng;

use crate::support::array::Array;
use crate::support::inputs::{Pattern, generate};
use crate::support::masks::{Density, flags};
use crate::support::oracle::Query::{self, Largest, Nth, Smallest};

pub const ARG_MAX: Query = Query::ArgMax { last: false };

#[derive(Clone, Copy)]
pub enum Work {
    /// These three run along the middle dim.
    Rank(Query),
    Unsorted(usize),
    TopKMask(usize),
    Mask(MaskOp, Density),
    Unique(UniqueOp),
}

/// All take single values, unless the case has an inner dim: then slices along the middle one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UniqueOp {
    Values,
    Inverse,
    /// With the inverse and the counts.
    Counts,
    Consecutive,
}

/// `Compress` takes a mask along the middle dim, and the others a mask of the tensor's shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MaskOp {
    Select,
    /// `Select`, given its count as the capacity.
    Padded,
    Partition,
    Compress,
    TrueIndices,
    ArgWhere,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum Layout {
    Dense,
    /// With the first two dims swapped in memory.
    Transposed,
    /// From 1 on, in a buffer whose middle dim is 3 longer.
    Sliced,
}

#[derive(Clone, Copy)]
pub struct Case {
    pub job: &'static str,
    pub shape: [usize; 3],
    pub work: Work,
    pub dtype: DType,
    pub pattern: Pattern,
    pub layout: Layout,
    /// Whether to time the backward pass along with the forward one.
    pub backward: bool,
}

pub struct Input {
    pub values: Array,
    /// The mask, for a case that has one.
    pub flags: Vec<bool>,
}

impl Work {
    pub fn has_gradient(self) -> bool {
        use MaskOp::*;
        matches!(
            self,
            Self::Rank(Largest(_) | Smallest(_) | Nth(_) | Query::Partition(_))
                | Self::Mask(Select | Partition | Compress, _)
                | Self::Unique(UniqueOp::Values)
        )
    }

    /// The op's name, and its k or rank.
    pub fn parts(self) -> (String, usize) {
        let (name, k) = match self {
            Self::Rank(Largest(k)) => ("Largest", k),
            Self::Rank(Smallest(k)) => ("Smallest", k),
            Self::Rank(Query::ArgMax { .. }) => ("ArgMax", 1),
            Self::Rank(Query::ArgMin { .. }) => ("ArgMin", 1),
            Self::Rank(Nth(nth)) => ("Nth", nth),
            Self::Rank(Query::Partition(nth)) => ("PartitionByRank", nth),
            Self::Unsorted(k) => ("Unsorted", k),
            Self::TopKMask(k) => ("TopKMask", k),
            Self::Mask(op, _) => return (format!("{op:?}"), 0),
            Self::Unique(op) => return (format!("{op:?}"), 0),
        };
        (name.to_owned(), k)
    }
}

impl Case {
    pub fn of(job: &'static str, shape: [usize; 3], work: Work) -> Self {
        Self {
            job,
            shape,
            work,
            dtype: DType::F32,
            pattern: Pattern::Normal,
            layout: Layout::Dense,
            backward: false,
        }
    }

    pub fn new(job: &'static str, rows: usize, len: usize, query: Query) -> Self {
        Self::of(job, [rows, len, 1], Work::Rank(query))
    }

    pub fn masked(job: &'static str, len: usize, op: MaskOp, density: Density) -> Self {
        Self::of(job, [1, len, 1], Work::Mask(op, density))
    }

    pub fn unique(len: usize, op: UniqueOp, dtype: DType, pattern: Pattern) -> Self {
        Self {
            dtype,
            pattern,
            ..Self::of("unique", [1, len, 1], Work::Unique(op))
        }
    }

    /// With `inner` rows side by side in memory.
    pub fn across(mut self, inner: usize) -> Self {
        self.shape[2] = inner;
        self
    }

    pub fn trained(mut self) -> Self {
        self.backward = true;
        self
    }

    pub fn values(&self) -> usize {
        self.shape.iter().product()
    }

    /// The tensor's shape, without the dims of size 1 that a user would not have.
    pub fn dims(&self) -> &[usize] {
        let flat = matches!(self.work, Work::Mask(..) | Work::Unique(_));
        match (self.shape, self.work) {
            ([_, _, (2..)], _) => &self.shape,
            (_, Work::Mask(MaskOp::Compress, _)) => &self.shape[..2],
            ([1, ..], _) if flat => &self.shape[1..2],
            _ => &self.shape[..2],
        }
    }

    pub fn input(&self) -> Input {
        let rng = &mut Rng::with_seed(0);
        let values = Array {
            shape: self.dims().to_vec(),
            ..generate(rng, self.pattern, self.dtype, &self.shape)
        };
        let flags = match self.work {
            Work::Mask(MaskOp::Compress, density) => flags(rng, density, self.shape[1]),
            Work::Mask(_, density) => flags(rng, density, self.values()),
            _ => Vec::new(),
        };
        Input { values, flags }
    }

    /// How many times the usual time to spend. A large result comes fresh from the OS on every call,
    /// and a virtual machine's host can take a second to settle on pages that it has backed.
    pub fn patience(&self) -> f64 {
        let large = self.values() * self.dtype.size() >= 64 << 20;
        let input_sized = self.backward
            || matches!(
                self.work,
                Work::Mask(..) | Work::Unique(_) | Work::Rank(Query::Partition(_))
            );
        if large && input_sized { 10.0 } else { 1.0 }
    }

    pub fn family(&self) -> &'static str {
        match self.work {
            _ if self.backward => "with backward",
            Work::Rank(Largest(_) | Smallest(_)) | Work::Unsorted(_) | Work::TopKMask(_) => "top-k",
            Work::Rank(Nth(_) | Query::Partition(_)) => "nth value and partition",
            Work::Rank(_) => "argmax",
            Work::Unique(_) => "unique",
            Work::Mask(..) => "compaction",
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
            Work::Unsorted(k) => write!(f, " k={k} unsorted")?,
            Work::TopKMask(k) => write!(f, " k={k} mask")?,
            Work::Mask(op, density) => write!(f, " {op:?} {density:?}")?,
            Work::Unique(op) => write!(f, " {op:?}")?,
        }
        write!(f, " {}", self.dtype.name())?;
        if self.pattern != Pattern::Normal {
            write!(f, " {:?}", self.pattern)?;
        }
        if self.layout != Layout::Dense {
            write!(f, " {:?}", self.layout)?;
        }
        if self.backward {
            write!(f, " backward")?;
        }
        Ok(())
    }
}
