//! A list whose length only the device knows, at a length of our choosing.

use super::prelude::*;

/// `[list, count]` to the first `count` entries of the `I32` list, cut or padded to `capacity`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prefix {
    pub capacity: usize,
    pub padding: i32,
}

impl Op<2> for Prefix {
    const IDS: &[&str] = &["burn_select::prefix"];

    fn to_words(&self) -> Vec<usize> {
        vec![self.padding as u32 as usize]
    }

    fn from_wire(wire: Wire) -> Option<Self> {
        let (capacity, [padding]) = (wire.len(0)?, wire.words()?.map(|word| word as i32));
        Some(Self { capacity, padding })
    }

    fn outputs(&self, [list, _]: &[Meta; 2]) -> Result<Many<Meta>, Error> {
        Ok(many([Meta::new([self.capacity], list.dtype)]))
    }

    fn on_cpu(&self, [list, count]: [FlexTensor; 2]) -> Result<Many<FlexTensor>, Error> {
        let count = host::read_count(&count);
        let list = host::padded(list, count, self.capacity, self.padding);
        Ok(many([list]))
    }

    #[cfg(feature = "cube")]
    fn on_gpu(&self, [list, count]: [CubeTensor; 2]) -> Result<Many<CubeTensor>, Error> {
        let list = gpu::prefix(list, &count, self.capacity, self.padding)?;
        Ok(many([list]))
    }

    fn composed(&self, inputs: &[DispatchTensor; 2], _: &impl Runner) -> Composed {
        let [list, count] = inputs.each_ref().map(compose::list);
        let len = self.capacity.min(list.dims()[0]);
        let cut = list.slice(..len).into_dispatch();
        let list = compose::pad(cut, 0, self.capacity, count, self.padding);
        Some(many([list]))
    }
}
