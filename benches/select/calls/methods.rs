//! The `Tensor` methods, ours and Burn's.

use burn::prelude::*;
use burn::tensor::kind::{Basic, Ordered};
use burn_select::prelude::*;

use super::Spelling::{self, Burn, Ours};
use super::{Call, Results, upload};
use crate::case::{Case, Input, MaskOp, UniqueOp, Work};
use crate::support::masks::mask;
use crate::support::oracle::Query;

type Prepared = Option<Box<dyn Call>>;

/// An input, on its way into a call.
struct Leaf<const D: usize, K: Basic> {
    tensor: Tensor<D, K>,
    backward: bool,
}

impl<const D: usize, K: Basic + 'static> Leaf<D, K> {
    fn forward<R: Results>(self, op: impl Fn(Tensor<D, K>) -> R + Sync + 'static) -> Prepared {
        Some(Box::new(move || op(self.tensor.clone())))
    }

    /// For an op whose first result has a gradient.
    fn call<const E: usize, R: Results>(
        self,
        op: impl Fn(Tensor<D, K>) -> (Tensor<E, K>, R) + Sync + 'static,
    ) -> Prepared {
        if !self.backward {
            return self.forward(op);
        }
        let leaf = as_kind::<D, K, Float>(self.tensor).require_grad();
        Some(Box::new(move || {
            let (values, _) = op(as_kind(leaf.clone()));
            leaf.grad(&as_kind::<E, K, Float>(values).sum().backward())
        }))
    }

    fn values<const E: usize>(
        self,
        op: impl Fn(Tensor<D, K>) -> Tensor<E, K> + Sync + 'static,
    ) -> Prepared {
        self.call(move |x| (op(x), None::<Tensor<1>>))
    }
}

fn as_kind<const D: usize, From: Basic, To: Basic>(tensor: Tensor<D, From>) -> Tensor<D, To> {
    Tensor::from_dispatch(tensor.into_dispatch())
}

pub fn prepare<const D: usize, K: Ordered + 'static>(
    case: &Case,
    input: &Input,
    device: &Device,
    spelling: Spelling,
) -> Prepared {
    let leaf = Leaf::<D, K> {
        tensor: upload(&input.values, case.layout, device),
        backward: case.backward,
    };
    let along = TopKOptions::default().dim(1);
    match (case.work, spelling) {
        (Work::Rank(query), _) => rank(leaf, query, spelling),
        (Work::Unsorted(k), Ours) => leaf.call(move |x| x.top_k_with(k, along.unsorted())),
        (Work::Unsorted(k), Burn) => rank(leaf, Query::Largest(k), Burn),
        (Work::TopKMask(k), Ours) => leaf.forward(move |x| x.top_k_mask(k, 1)),
        (Work::Mask(op, _), _) => compact(leaf, op, &input.flags, spelling),
        (Work::Unique(op), Ours) => unique(leaf, op),
        (Work::TopKMask(_) | Work::Unique(_), Burn) => None,
    }
}

fn rank<const D: usize, K: Ordered + 'static>(
    leaf: Leaf<D, K>,
    query: Query,
    spelling: Spelling,
) -> Prepared {
    let along = TopKOptions::default().dim(1);
    match (query, spelling) {
        (Query::Largest(k), Ours) => leaf.call(move |x| x.top_k_with(k, along)),
        (Query::Smallest(k), Ours) => leaf.call(move |x| x.top_k_with(k, along.smallest())),
        (Query::ArgMax { .. }, Ours) => leaf.forward(|x| x.arg_max(1)),
        (Query::ArgMin { .. }, Ours) => leaf.forward(|x| x.arg_min(1)),
        (Query::Nth(nth), Ours) => leaf.call(move |x| x.nth_value(nth, 1)),
        (Query::Partition(nth), Ours) => leaf.call(move |x| x.partition(nth, 1)),
        // Burn has no smallest-k. Its largest-k is the same work.
        (Query::Largest(k) | Query::Smallest(k), Burn) => match leaf.backward {
            true => leaf.values(move |x| x.topk(k, 1)),
            false => leaf.call(move |x| x.topk_with_indices(k, 1)),
        },
        (Query::ArgMax { .. }, Burn) => leaf.forward(|x| x.argmax(1)),
        (Query::ArgMin { .. }, Burn) => leaf.forward(|x| x.argmin(1)),
        // Burn has neither, and its median is this sort.
        (Query::Nth(_) | Query::Partition(_), Burn) => leaf.call(|x| x.sort_with_indices(1)),
    }
}

fn compact<const D: usize, K: Ordered + 'static>(
    leaf: Leaf<D, K>,
    op: MaskOp,
    flags: &[bool],
    spelling: Spelling,
) -> Prepared {
    let device = &leaf.tensor.device();
    if op == MaskOp::Compress {
        let mask = mask::<1>(flags, &[flags.len()], device);
        return match spelling {
            Ours => leaf.values(move |x| x.compress(mask.clone(), 1)),
            Burn => leaf.values(move |x| x.select(1, mask.clone().argwhere().flatten::<1>(0, 1))),
        };
    }
    let mask = mask::<D>(flags, &leaf.tensor.dims(), device);
    let kept = flags.iter().filter(|&&flag| flag).count();
    match (op, spelling) {
        (MaskOp::TrueIndices, Ours) => Some(Box::new(move || mask.clone().true_indices())),
        (MaskOp::ArgWhere, Ours) => Some(Box::new(move || mask.clone().arg_where())),
        (MaskOp::TrueIndices | MaskOp::ArgWhere, Burn) => {
            Some(Box::new(move || mask.clone().argwhere()))
        }
        (MaskOp::Partition, Ours) => leaf.values(move |x| x.partition_by(mask.clone()).values),
        (MaskOp::Partition, Burn) => leaf.values(move |x| {
            let sides = [mask.clone(), mask.clone().bool_not()];
            Tensor::cat(sides.map(|side| x.clone().mask_select(side)).into(), 0)
        }),
        (MaskOp::Padded, Ours) => {
            leaf.values(move |x| x.masked_select_padded(mask.clone(), kept).values)
        }
        (_, Ours) => leaf.values(move |x| x.masked_select(mask.clone())),
        (_, Burn) => leaf.values(move |x| x.mask_select(mask.clone())),
    }
}

pub fn unique_options(op: UniqueOp) -> UniqueOptions {
    match op {
        UniqueOp::Inverse => UniqueOptions::default().inverse(),
        UniqueOp::Counts => UniqueOptions::default().inverse().counts(),
        _ => UniqueOptions::default(),
    }
}

fn unique<const D: usize, K: Ordered + 'static>(leaf: Leaf<D, K>, op: UniqueOp) -> Prepared {
    let options = unique_options(op);
    match op {
        _ if D == 3 => leaf.call(move |x| {
            let parts = x.unique_slices(1, options);
            (parts.values, (parts.inverse, parts.counts))
        }),
        UniqueOp::Values => leaf.values(|x| x.unique()),
        UniqueOp::Consecutive => leaf.values(|x| x.unique_consecutive()),
        _ => leaf.call(move |x| {
            let parts = x.unique_with(options);
            (parts.values, (parts.inverse, parts.counts))
        }),
    }
}
