//! The inverse of a selection: values, or ones, go back to their indices among zeros.

use super::prelude::*;
use crate::spec::{Slabs, resolve_dim};

/// `[values, indices]` to a tensor with `len` places along `dim`. An index of -1 skips its value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spread {
    dim: usize,
    len: usize,
}

/// `[indices]` to a mask with `len` places along `dim`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IndexMask(pub Spread, pub BoolDType);

impl Spread {
    pub fn new(dim: usize, len: usize) -> Self {
        Self { dim, len }
    }

    fn shape(&self, mut indices: Shape) -> Shape {
        indices[self.dim] = self.len;
        indices
    }

    fn output(&self, indices: &Meta, dtype: DType) -> Result<Many<Meta>, Error> {
        resolve_dim(self.dim as isize, &indices.shape)?;
        Ok(many([Meta::new(self.shape(indices.shape.clone()), dtype)]))
    }

    fn fill<T: Lane>(
        &self,
        value: impl Fn(usize) -> T + Sync,
        indices: FlexTensor,
        dtype: DType,
    ) -> Many<FlexTensor> {
        let (shape, indices) = (self.shape(indices.shape()), indices.to_contiguous());
        let Slabs { outer, inner, .. } = Slabs::along(&shape, self.dim, 0);
        let output = with_lane!(indices.dtype().size(), P => {
            cpu::spread(value, host::lanes::<P>(&indices), [outer, self.len, inner])
        });
        many([host::dense(output, shape, dtype)])
    }
}

impl Op<2> for Spread {
    const IDS: &[&str] = &["burn_select::spread"];

    fn to_words(&self) -> Vec<usize> {
        vec![self.dim]
    }

    fn from_wire(wire: Wire) -> Option<Self> {
        let [dim] = wire.words()?;
        Some(Self::new(dim, wire.len(dim)?))
    }

    fn outputs(&self, [values, indices]: &[Meta; 2]) -> Result<Many<Meta>, Error> {
        indices.check(
            values.shape == indices.shape,
            "list with an index for each value",
        )?;
        self.output(indices, values.dtype)
    }

    fn on_cpu(&self, [values, indices]: [FlexTensor; 2]) -> Result<Many<FlexTensor>, Error> {
        let values = values.to_contiguous();
        Ok(with_lane!(values.dtype().size(), T => {
            let lanes: &[T] = host::lanes(&values);
            self.fill(|at| lanes[at], indices, values.dtype())
        }))
    }

    #[cfg(feature = "cube")]
    fn on_gpu(&self, [values, indices]: [CubeTensor; 2]) -> Result<Many<CubeTensor>, Error> {
        let dtype = values.dtype;
        let spread = gpu::spread(Some(values), indices, self.dim, self.len, dtype)?;
        Ok(many([spread]))
    }

    fn differentiated<B: SelectOps>(self, inputs: [BackendTensor<B>; 2]) -> Differentiated<B> {
        let indices = inputs[1].clone().int();
        let pullback = move |grad: FloatTensor<B>| {
            // A spare place at the front gives the values that were skipped their zeros.
            let spare = Self::new(self.dim, 1).shape(grad.shape());
            let spare = B::float_zeros(spare, &grad.device(), grad.dtype().into());
            let indices = B::cast_indices(indices.clone(), INTERNAL_INDEX);
            let grad = B::float_cat(vec![spare, grad], self.dim);
            B::float_gather(self.dim, grad, B::int_add_scalar(indices, 1.into()))
        };
        (run(self, inputs), Some(Arc::new(pullback)))
    }
}

impl Op<1> for IndexMask {
    const IDS: &[&str] = &["burn_select::index_mask"];

    fn to_words(&self) -> Vec<usize> {
        self.0.to_words()
    }

    fn from_wire(wire: Wire) -> Option<Self> {
        Some(Self(Spread::from_wire(wire)?, wire.bool_dtype()?))
    }

    fn outputs(&self, [indices]: &[Meta; 1]) -> Result<Many<Meta>, Error> {
        self.0.output(indices, self.1.into())
    }

    fn on_cpu(&self, [indices]: [FlexTensor; 1]) -> Result<Many<FlexTensor>, Error> {
        let dtype = DType::from(self.1);
        Ok(with_lane!(dtype.size(), T => self.0.fill::<T>(|_| 1, indices, dtype)))
    }

    #[cfg(feature = "cube")]
    fn on_gpu(&self, [indices]: [CubeTensor; 1]) -> Result<Many<CubeTensor>, Error> {
        let Self(Spread { dim, len }, dtype) = *self;
        Ok(many([gpu::spread(None, indices, dim, len, dtype.into())?]))
    }
}
