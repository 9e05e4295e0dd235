//! What the ranking methods share: a checked selection, and the results asked of it.

use burn::backend::{DispatchTensor, TensorMetadata};
use burn_tensor::kind::Ordered;
use burn_tensor::{Bool, Int, Shape, Tensor};

use super::call::{Call, operand};
use crate::op::{IndexMask, Meta, Rank, Spread};
use crate::spec::{Error, INTERNAL_INDEX, Outputs, Selection};

pub(super) struct Ranking {
    call: Call,
    tensor: DispatchTensor,
    selection: Selection,
}

impl Ranking {
    #[track_caller]
    pub fn new<const D: usize, K: Ordered>(
        name: &'static str,
        tensor: Tensor<D, K>,
        describe: impl FnOnce(&Shape) -> Result<Selection, Error>,
    ) -> Self {
        let call = Call::new(name, tensor.device());
        Self {
            selection: call.accept(describe(&tensor.shape())),
            tensor: operand(tensor),
            call,
        }
    }

    fn op(&self, outputs: Outputs) -> Rank {
        let selection = self.selection;
        Rank { selection, outputs }
    }

    #[track_caller]
    pub fn both<const D: usize, K: Ordered>(self) -> (Tensor<D, K>, Tensor<D, Int>) {
        let op = self.op(Outputs::Both(self.call.int_dtype));
        let [values, indices] = self.call.run(op, [self.tensor]);
        (
            Tensor::from_dispatch(values),
            Tensor::from_dispatch(indices),
        )
    }

    #[track_caller]
    pub fn values<const D: usize, K: Ordered>(self) -> Tensor<D, K> {
        self.call.tensor(self.op(Outputs::Values), [self.tensor])
    }

    #[track_caller]
    pub fn indices<const D: usize>(self) -> Tensor<D, Int> {
        let op = self.op(Outputs::Indices(self.call.int_dtype));
        self.call.tensor(op, [self.tensor])
    }

    #[track_caller]
    pub fn mask<const D: usize>(self) -> Tensor<D, Bool> {
        let dim = self.selection.dim;
        let op = self.op(Outputs::Indices(INTERNAL_INDEX));
        let spread = Spread::new(dim, self.tensor.shape()[dim]);
        let mask = IndexMask(spread, self.call.device.settings().bool_dtype);
        self.call.check_ahead(&mask, Meta::of(&self.tensor));
        self.call.tensor(mask, self.call.run(op, [self.tensor]))
    }
}
