//! Burn's `int_cast`, which a fused remote device cannot send in Burn 0.22.1.

use super::prelude::*;

/// `[indices]`, which are `I32` from -1 up, to `dtype`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CastIndices {
    pub dtype: IntDType,
    /// No index is above this. Only the fallback needs to know.
    pub largest: usize,
}

impl CastIndices {
    pub fn of_any(dtype: IntDType) -> Self {
        let largest = i32::MAX as usize;
        Self { dtype, largest }
    }
}

impl Op<1> for CastIndices {
    const IDS: &[&str] = &["burn_select::cast_indices"];

    fn from_wire(wire: Wire) -> Option<Self> {
        wire.int_dtype().map(Self::of_any)
    }

    fn outputs(&self, [indices]: &[Meta; 1]) -> Result<Many<Meta>, Error> {
        Ok(many([Meta::new(indices.shape.clone(), self.dtype)]))
    }

    fn on_cpu(&self, [indices]: [FlexTensor; 1]) -> Result<Many<FlexTensor>, Error> {
        Ok(many([burn_flex::Flex::int_cast(indices, self.dtype)]))
    }

    #[cfg(feature = "cube")]
    fn on_gpu(&self, [indices]: [CubeTensor; 1]) -> Result<Many<CubeTensor>, Error> {
        let cast = burn_cubecl::CubeBackend::int_cast(indices, self.dtype);
        Ok(many([cast]))
    }

    fn composed(&self, [indices]: &[DispatchTensor; 1], _: &impl Runner) -> Composed {
        let cast = compose::cast(indices.clone(), self.largest, self.dtype);
        Some(many([cast]))
    }
}
