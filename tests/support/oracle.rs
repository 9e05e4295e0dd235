//! The answers, by decoding every value and sorting whole rows. It shares nothing with the crate.

use std::cmp::Ordering;

use burn::tensor::DType;
use rayon::slice::ParallelSliceMut;

use super::array::{Array, Number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Query {
    Largest(usize),
    Smallest(usize),
    ArgMax { last: bool },
    ArgMin { last: bool },
    Nth(usize),
    Partition(usize),
}

#[derive(Debug)]
pub struct Answer {
    pub values: Array,
    pub indices: Array,
}

pub fn is_nan(number: Number) -> bool {
    matches!(number, Number::Float(value) if value.is_nan())
}

pub fn ascending(a: Number, b: Number) -> Ordering {
    a.partial_cmp(&b)
        .unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

pub fn answer(input: &Array, dim: usize, query: Query) -> Answer {
    let (outer, len, inner) = input.split(dim);
    let k = match query {
        Query::Largest(k) | Query::Smallest(k) => k,
        Query::Partition(_) => len,
        _ => 1,
    };
    let mut shape = input.shape.clone();
    shape[dim] = k;
    let blank = |dtype| Array {
        dtype,
        shape: shape.clone(),
        bits: vec![0; outer * k * inner],
    };
    let (mut values, mut indices) = (blank(input.dtype), blank(DType::U64));

    for (slab, column) in (0..outer).flat_map(|slab| (0..inner).map(move |column| (slab, column))) {
        let place = |index: usize| (slab * len + index) * inner + column;
        let mut row: Vec<_> = (0..len)
            .map(|index| (input.number(place(index)), index))
            .collect();
        if let Query::ArgMax { last: true } | Query::ArgMin { last: true } = query {
            row.reverse();
        }
        row.par_sort_by(|&(a, _), &(b, _)| match query {
            Query::Largest(_) | Query::ArgMax { .. } => ascending(b, a),
            Query::Smallest(_) | Query::Nth(_) | Query::Partition(_) => ascending(a, b),
            Query::ArgMin { .. } => is_nan(b).cmp(&is_nan(a)).then(ascending(a, b)),
        });
        match query {
            Query::Nth(nth) => row[0] = row[nth],
            Query::Partition(nth) => {
                row[..nth].sort_by_key(|&(_, index)| index);
                row[nth + 1..].sort_by_key(|&(_, index)| index);
            }
            _ => {}
        }
        for (rank, &(_, index)) in row[..k].iter().enumerate() {
            let to = (slab * k + rank) * inner + column;
            (values.bits[to], indices.bits[to]) = (input.bits[place(index)], index as u64);
        }
    }
    Answer { values, indices }
}

impl Answer {
    /// With each row in index order, which makes unsorted answers comparable.
    pub fn in_index_order(mut self, dim: usize) -> Self {
        let (outer, k, inner) = self.indices.split(dim);
        for row in 0..outer * inner {
            let places = (0..k).map(|rank| (row / inner * k + rank) * inner + row % inner);
            let pair = |at: usize| (self.indices.bits[at], self.values.bits[at]);
            let mut pairs: Vec<_> = places.clone().map(pair).collect();
            pairs.sort();
            for (at, pair) in places.zip(pairs) {
                (self.indices.bits[at], self.values.bits[at]) = pair;
            }
        }
        self
    }

    /// Zeros with `len` places along `dim`, and `source` at the selected ones.
    pub fn spread(&self, source: &Array, dim: usize, len: usize) -> Array {
        let (outer, k, inner) = self.indices.split(dim);
        let mut spread = source.clone();
        (spread.shape[dim], spread.bits) = (len, vec![0; outer * len * inner]);
        for (at, &index) in self.indices.bits.iter().enumerate() {
            let to = (at / (k * inner) * len + index as usize) * inner + at % inner;
            spread.bits[to] = source.bits[at];
        }
        spread
    }

    #[track_caller]
    pub fn assert_same(&self, expected: &Self, context: &str) {
        self.indices
            .assert_same(&expected.indices, &format!("indices of {context}"));
        self.values
            .assert_same(&expected.values, &format!("values of {context}"));
        assert_eq!(self.values.dtype, expected.values.dtype, "{context}");
    }
}
