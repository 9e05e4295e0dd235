//! What each case must return, from the naive oracle.

use burn::tensor::DType;

use crate::case::{Case, Input, MaskOp, UniqueOp, Work};
use crate::support::array::Array;
use crate::support::groups::{Rules, groups, list};
use crate::support::inputs::encode;
use crate::support::masks::{coordinates, flattened, partition_order, take, where_is};
use crate::support::oracle::{Answer, Query, answer};

pub struct Answers {
    case: Case,
    results: Vec<Array>,
}

impl Answers {
    pub fn of(case: &Case, input: &Input) -> Self {
        let results = match case.backward {
            true => vec![gradient(case, input)],
            false => forward(case, input),
        };
        Self {
            case: *case,
            results,
        }
    }

    /// Panics unless `got` is these, or the last of them for a call that gives only some.
    pub fn check(&self, mut got: Vec<Array>) {
        if let (Work::Unsorted(_), [values, indices]) = (self.case.work, &got[..]) {
            let (values, indices) = (values.clone(), indices.clone());
            got = both(Answer { values, indices }.in_index_order(1));
        }
        assert!(
            (1..=self.results.len()).contains(&got.len()),
            "{}",
            self.case
        );
        for (got, expected) in got.iter().rev().zip(self.results.iter().rev()) {
            flattened(got).assert_same(&flattened(expected), &self.case.to_string());
        }
    }

    /// Each input read once and each result written once.
    pub fn necessary_bytes(&self, input: &Input) -> usize {
        let bytes = |array: &Array| array.bits.len() * array.dtype.size();
        let read = match self.case.work {
            Work::Mask(MaskOp::TrueIndices | MaskOp::ArgWhere, _) => 0,
            Work::Mask(MaskOp::Compress, _) => bytes(&self.results[0]),
            _ => bytes(&input.values),
        };
        read + input.flags.len() + self.results.iter().map(bytes).sum::<usize>()
    }
}

fn both(answer: Answer) -> Vec<Array> {
    let dtype = DType::I32;
    vec![
        answer.values,
        Array {
            dtype,
            ..answer.indices
        },
    ]
}

/// With `mark` at the places that `query` picks, and zeros elsewhere.
fn marked(values: &Array, query: Query, mark: u64) -> Array {
    let answer = answer(values, 1, query);
    let mut marks = answer.values.clone();
    marks.bits.fill(mark);
    answer.spread(&marks, 1, values.shape[1])
}

/// The input with the items that a mask or a unique sees along dim 1.
fn items(case: &Case, values: &Array) -> Array {
    let shape = match (case.work, case.shape) {
        (Work::Mask(MaskOp::Compress, _), _) | (_, [_, _, (2..)]) => case.shape.to_vec(),
        _ => vec![1, case.values()],
    };
    Array {
        shape,
        ..values.clone()
    }
}

fn forward(case: &Case, Input { values, flags }: &Input) -> Vec<Array> {
    let taken = |positions: &[usize]| take(&items(case, values), 1, positions, positions.len());
    let listed = |entries: &[usize]| list(entries, entries.len(), 0);
    match case.work {
        Work::Rank(query @ (Query::ArgMax { .. } | Query::ArgMin { .. })) => {
            both(answer(values, 1, query)).split_off(1)
        }
        Work::Rank(query) => both(answer(values, 1, query)),
        Work::Unsorted(k) => both(answer(values, 1, Query::Largest(k)).in_index_order(1)),
        Work::TopKMask(k) => {
            let dtype = DType::U8;
            vec![Array {
                dtype,
                ..marked(values, Query::Largest(k), 1)
            }]
        }
        Work::Mask(op, _) => {
            let kept = where_is(flags, true);
            vec![match op {
                MaskOp::Select | MaskOp::Padded | MaskOp::Compress => taken(&kept),
                MaskOp::Partition => taken(&partition_order(flags)),
                MaskOp::TrueIndices => listed(&kept),
                MaskOp::ArgWhere => coordinates(&kept, case.dims(), kept.len(), DType::I32),
            }]
        }
        Work::Unique(op) => {
            let rules = Rules {
                consecutive: op == UniqueOp::Consecutive,
                ..Rules::default()
            };
            let groups = groups(&items(case, values), 1, rules);
            let mut results = vec![taken(&groups.firsts)];
            if matches!(op, UniqueOp::Inverse | UniqueOp::Counts) {
                results.push(listed(&groups.inverse));
            }
            if op == UniqueOp::Counts {
                results.push(listed(&groups.counts));
            }
            results
        }
    }
}

/// Of the sum of the values.
fn gradient(case: &Case, Input { values, flags }: &Input) -> Array {
    let (one, mut items) = (encode(1.0, case.dtype), items(case, values));
    let (_, len, inner) = items.split(1);
    let returned = match case.work {
        Work::Rank(query) => return marked(values, query, one),
        Work::Mask(MaskOp::Partition, _) => vec![true; len],
        Work::Unique(_) => {
            let groups = groups(&items, 1, Rules::default());
            (0..len)
                .map(|at| groups.firsts[groups.inverse[at]] == at)
                .collect()
        }
        _ => flags.clone(),
    };
    for (at, bits) in items.bits.iter_mut().enumerate() {
        *bits = if returned[at / inner % len] { one } else { 0 };
    }
    items
}
