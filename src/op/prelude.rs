//! The names that every op's file uses.

pub(super) use std::sync::Arc;

pub(super) use burn::backend::ops::{BoolTensorOps, IntTensorOps};
pub(super) use burn::backend::tensor::FloatTensor;
pub(super) use burn::backend::{BackendTensor, Dispatch, DispatchTensor, TensorMetadata};
#[cfg(feature = "cube")]
pub(super) use burn_cubecl::tensor::CubeTensor;
pub(super) use burn_flex::FlexTensor;
pub(super) use burn_tensor::{BoolDType, DType, IntDType, Shape};

pub(super) use super::operands::{Many, Meta, exactly, many};
pub(super) use super::wire::Wire;
pub(super) use super::{
    Composed, Differentiated, Op, Runner, SelectOps, compose, host, pullback, run,
};
pub(super) use crate::cpu::{self, Lane, with_lane};
#[cfg(feature = "cube")]
pub(super) use crate::gpu;
pub(super) use crate::spec::{Error, INTERNAL_INDEX, unsigned};
