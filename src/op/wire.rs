//! An op as one of Burn's custom operations: an id, and settings as scalars so that a cached plan
//! takes new ones. Shapes and dtypes are read off the tensors.

use burn_tensor::{BoolDType, IntDType};

use super::{Meta, Op};

#[derive(Clone, Copy)]
pub struct Wire<'a> {
    pub id: &'a str,
    pub words: &'a [usize],
    /// Never empty.
    pub outputs: &'a [Meta],
}

impl Wire<'_> {
    pub fn words<const N: usize>(&self) -> Option<[usize; N]> {
        self.words.try_into().ok()
    }

    /// The first result's size along `dim`.
    pub fn len(&self, dim: usize) -> Option<usize> {
        self.outputs[0].shape.as_slice().get(dim).copied()
    }

    /// The dtype of the last result, which is where indices and counts go.
    pub fn int_dtype(&self) -> Option<IntDType> {
        let dtype = self.outputs.last()?.dtype;
        (dtype.is_int() || dtype.is_uint()).then(|| dtype.into())
    }

    pub fn bool_dtype(&self) -> Option<BoolDType> {
        let dtype = self.outputs[0].dtype;
        dtype.is_bool().then(|| dtype.into())
    }
}

pub(crate) trait Visitor {
    fn visit<O: Op<IN>, const IN: usize>(&mut self);
}
