//! The mask of the places that a padded result fills.

use super::prelude::*;

/// `[count]` to whether each of `0..len` is below it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BelowCount {
    pub len: usize,
    pub dtype: BoolDType,
}

impl Op<1> for BelowCount {
    const IDS: &[&str] = &["burn_select::below_count"];

    fn from_wire(wire: Wire) -> Option<Self> {
        let (len, dtype) = (wire.len(0)?, wire.bool_dtype()?);
        Some(Self { len, dtype })
    }

    fn outputs(&self, _: &[Meta; 1]) -> Result<Many<Meta>, Error> {
        Ok(many([Meta::new([self.len], self.dtype)]))
    }

    fn on_cpu(&self, [count]: [FlexTensor; 1]) -> Result<Many<FlexTensor>, Error> {
        let (count, dtype) = (host::read_count(&count), DType::from(self.dtype));
        Ok(many([with_lane!(dtype.size(), T => {
            let mut mask: Vec<T> = cpu::zeroed(self.len);
            mask[..self.len.min(count)].fill(1);
            host::dense(mask, [self.len], dtype)
        })]))
    }

    #[cfg(feature = "cube")]
    fn on_gpu(&self, [count]: [CubeTensor; 1]) -> Result<Many<CubeTensor>, Error> {
        let mask = gpu::below_count(count, self.len, self.dtype.into())?;
        Ok(many([mask]))
    }

    fn composed(&self, [count]: &[DispatchTensor; 1], _: &impl Runner) -> Composed {
        let mask = compose::below(compose::list(count), self.len).into_dispatch();
        Some(many([mask]))
    }
}
