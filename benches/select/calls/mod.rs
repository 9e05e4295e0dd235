//! A case as calls to make, one for each way in.

#[cfg(feature = "cube")]
pub mod cube;
mod methods;

use std::hint::black_box;

use burn::prelude::*;
use burn::tensor::kind::{Basic, Ordered};

use crate::case::{Case, Input, Layout};
use crate::support::array::Array;

pub trait Call: Sync {
    /// Holds the results until `then` has run, so that a lazy device must compute them.
    fn run(&self, then: &dyn Fn());

    fn read(&self) -> Vec<Array>;
}

impl<R: Results, F: Fn() -> R + Sync> Call for F {
    fn run(&self, then: &dyn Fn()) {
        let _results = black_box(self());
        then();
    }

    fn read(&self) -> Vec<Array> {
        self().read()
    }
}

pub trait Results {
    fn read(self) -> Vec<Array>;
}

impl<const D: usize, K: Basic> Results for Tensor<D, K> {
    fn read(self) -> Vec<Array> {
        vec![Array::of(self)]
    }
}

impl<R: Results> Results for Option<R> {
    fn read(self) -> Vec<Array> {
        self.map_or_else(Vec::new, R::read)
    }
}

impl<A: Results, B: Results> Results for (A, B) {
    fn read(self) -> Vec<Array> {
        [self.0.read(), self.1.read()].concat()
    }
}

#[derive(Clone, Copy)]
pub enum Spelling {
    Ours,
    Burn,
}

/// Uploads the input. Gives nothing if the op has no such spelling.
pub fn prepare(
    case: &Case,
    input: &Input,
    device: &Device,
    spelling: Spelling,
) -> Option<Box<dyn Call>> {
    let prepare = match (case.dims().len(), case.dtype.is_float()) {
        (1, true) => methods::prepare::<1, Float>,
        (2, true) => methods::prepare::<2, Float>,
        (_, true) => methods::prepare::<3, Float>,
        (1, false) => methods::prepare::<1, Int>,
        (2, false) => methods::prepare::<2, Int>,
        (_, false) => methods::prepare::<3, Int>,
    };
    match case.backward {
        true => prepare(case, input, &device.clone().autodiff(), spelling),
        false => prepare(case, input, device, spelling),
    }
}

fn upload<const D: usize, K: Ordered>(
    values: &Array,
    layout: Layout,
    device: &Device,
) -> Tensor<D, K> {
    if layout == Layout::Dense {
        return values.tensor(device);
    }
    let (rows, len, inner) = values.split(1);
    let mut stored = values.clone();
    stored.bits.clear();
    if layout == Layout::Transposed {
        for at in 0..len * rows {
            stored
                .bits
                .extend(&values.bits[(at % rows * len + at / rows) * inner..][..inner]);
        }
        stored.shape.swap(0, 1);
        return stored.tensor::<D, K>(device).swap_dims(0, 1);
    }
    for row in values.bits.chunks(len * inner) {
        stored
            .bits
            .extend([&row[..inner], row, &row[..2 * inner]].concat());
    }
    stored.shape[1] += 3;
    stored.tensor::<D, K>(device).narrow(1, 1, len)
}
