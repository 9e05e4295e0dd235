//! The naive answers for unique: decode every item, sort them, and compare neighbours.

use std::cmp::Ordering;

use burn::tensor::DType;
use rayon::slice::ParallelSliceMut;

use super::array::Array;
use super::oracle::{ascending, is_nan};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rules {
    pub first_occurrence: bool,
    pub distinct_nans: bool,
    pub consecutive: bool,
}

#[derive(Debug)]
pub struct Groups {
    pub firsts: Vec<usize>,
    pub inverse: Vec<usize>,
    pub counts: Vec<usize>,
}

/// The groups of equal slices along `dim`.
pub fn groups(input: &Array, dim: usize, rules: Rules) -> Groups {
    let (outer, len, inner) = input.split(dim);
    let item = |at: usize| {
        (0..outer * inner)
            .map(move |column| input.number((column / inner * len + at) * inner + column % inner))
    };
    let compare = |&a: &usize, &b: &usize| {
        let mut orders = item(a).zip(item(b)).map(|(a, b)| ascending(a, b));
        orders
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    };
    let mut order: Vec<usize> = (0..len).collect();
    if !rules.consecutive {
        order.par_sort_by(compare);
    }
    let same = |a: &usize, b: &usize| {
        compare(a, b).is_eq() && !(rules.distinct_nans && item(*a).any(is_nan))
    };
    let mut members: Vec<&[usize]> = order.chunk_by(same).collect();
    if rules.first_occurrence {
        members.sort_by_key(|members| members[0]);
    }
    let mut inverse = vec![0; len];
    for (number, members) in members.iter().enumerate() {
        members.iter().for_each(|&at| inverse[at] = number);
    }
    Groups {
        firsts: members.iter().map(|members| members[0]).collect(),
        inverse,
        counts: members.iter().map(|members| members.len()).collect(),
    }
}

/// `entries` as `I32`, cut or padded to `len`.
pub fn list(entries: &[usize], len: usize, padding: i32) -> Array {
    let entry = |at: usize| {
        entries
            .get(at)
            .map_or(u64::from(padding as u32), |&entry| entry as u64)
    };
    Array {
        dtype: DType::I32,
        shape: vec![len],
        bits: (0..len).map(entry).collect(),
    }
}
