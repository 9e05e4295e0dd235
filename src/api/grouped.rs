//! What the unique methods share: group the items, then take what was asked for.

use burn::backend::{DispatchTensor, TensorMetadata};
use burn_tensor::kind::Basic;
use burn_tensor::{Int, IntDType, Shape, Tensor};

use super::UniqueParts;
use super::call::{Call, operand};
use super::forms::{Counted, Pending, TwoPasses};
use crate::backend::route::{Engine, composes_gradients};
use crate::op::{Group, Meta, Op, Prefix, Take};
use crate::spec::{Error, Grouping, INTERNAL_INDEX, UniqueOptions, check_index};

pub(super) struct Deduplicating {
    tensor: DispatchTensor,
    /// A second tensor to take from, at the same places.
    payload: Option<DispatchTensor>,
    grouping: Grouping,
    /// Whether the first positions are returned, and not just needed.
    with_indices: bool,
}

pub(super) fn every_output() -> UniqueOptions {
    UniqueOptions::default().indices().inverse().counts()
}

#[track_caller]
pub(super) fn group<const D: usize, K: Basic>(
    name: &'static str,
    tensor: Tensor<D, K>,
    options: UniqueOptions,
    describe: impl FnOnce(&Shape, UniqueOptions) -> Result<Grouping, Error>,
) -> Pending<Deduplicating, 4> {
    let call = Call::new(name, tensor.device());
    let grouping = call.accept(describe(&tensor.shape(), options));
    pending(call, operand(tensor), None, grouping, options.indices)
}

#[track_caller]
pub(super) fn pending(
    call: Call,
    tensor: DispatchTensor,
    payload: Option<DispatchTensor>,
    mut grouping: Grouping,
    with_indices: bool,
) -> Pending<Deduplicating, 4> {
    let shape = tensor.shape();
    let is_composed = call.engine == Engine::Fallback || composes_gradients(&tensor);
    grouping.firsts |= is_composed || is_tracked(&tensor) || payload.is_some();
    if with_indices || grouping.inverse {
        call.accept(check_index(grouping.items(&shape), call.int_dtype));
        call.check_buffer(&Meta::new(grouping.inverse_shape(&shape), call.int_dtype));
    }
    call.accept(call.limits.check_addressable(&shape));
    let method = Deduplicating {
        tensor: tensor.clone(),
        payload,
        grouping,
        with_indices,
    };
    Pending::new(call, method, tensor)
}

/// Whether a gradient may be asked of it.
#[cfg_attr(not(feature = "autodiff"), allow(unused_variables))]
fn is_tracked(tensor: &DispatchTensor) -> bool {
    #[cfg(feature = "autodiff")]
    if crate::backend::route::is_autodiff_float(tensor) {
        return Tensor::<1>::from_dispatch(tensor.clone()).is_tracked();
    }
    false
}

impl TwoPasses<4> for Deduplicating {
    fn first(&self, _: IntDType) -> impl Op<1> + use<> {
        Group(self.grouping)
    }

    fn items(&self) -> usize {
        self.grouping.items(&self.tensor.shape())
    }

    fn dim(&self) -> usize {
        self.grouping.dim.unwrap_or(0)
    }

    fn check_padded(&self, call: &Call, capacity: usize) {
        let grouping = self.grouping;
        if self.with_indices {
            call.check_signed();
        }
        for tensor in self.payload.iter().chain([&self.tensor]) {
            call.check_ahead(&Take { grouping, capacity }, Meta::of(tensor));
        }
        if grouping.firsts || grouping.counts {
            for dtype in [INTERNAL_INDEX, call.int_dtype] {
                call.check_buffer(&Meta::new([capacity], dtype));
            }
        }
    }
}

impl Counted<Deduplicating, 4> {
    #[track_caller]
    pub fn firsts<const V: usize, K: Basic>(&self) -> Tensor<V, K> {
        self.take(&self.method.tensor)
    }

    #[track_caller]
    pub fn payload<K: Basic>(&self) -> Tensor<1, K> {
        self.take(self.method.payload.as_ref().expect("it has one"))
    }

    #[track_caller]
    pub fn parts<const V: usize, const I: usize, K: Basic>(&self) -> UniqueParts<V, I, K> {
        let (grouping, [firsts, inverse, counts]) =
            (self.method.grouping, [0, 1, 2].map(|at| &self.lists[at]));
        UniqueParts {
            values: self.firsts(),
            indices: self.method.with_indices.then(|| self.prefix(firsts, -1)),
            inverse: grouping.inverse.then(|| self.returned(inverse)),
            counts: grouping.counts.then(|| self.prefix(counts, 0)),
            count: self.returned(self.count()),
            room: self.room(),
        }
    }

    #[track_caller]
    fn take<const V: usize, K: Basic>(&self, tensor: &DispatchTensor) -> Tensor<V, K> {
        let (grouping, capacity) = (self.method.grouping, self.capacity);
        let inputs = [tensor, &self.lists[0], self.count()].map(Clone::clone);
        self.second(Take { grouping, capacity }, inputs)
    }

    fn prefix(&self, list: &DispatchTensor, padding: i32) -> Tensor<1, Int> {
        let (capacity, inputs) = (self.capacity, [list.clone(), self.count().clone()]);
        let [list] = self.call.run(Prefix { capacity, padding }, inputs);
        self.returned(&list)
    }
}
