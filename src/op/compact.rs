//! Moving values by a scanned mask, and back. Each way is the other's backward pass, which keeps
//! only the scan.

use super::prelude::*;
use super::scan_mask::order_in;
use crate::spec::Compaction;

/// `[tensor, scan]` to what the scan keeps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Compact(pub Compaction);

/// `[compacted, scan]` to a tensor of this shape, with zeros where nothing was kept.
#[derive(Clone, Debug)]
pub(crate) struct Uncompact(pub Compaction, pub Shape);

impl Op<2> for Compact {
    const IDS: &[&str] = &["burn_select::compact"];

    fn to_words(&self) -> Vec<usize> {
        match self.0 {
            Compaction::Partition => vec![],
            Compaction::Values { capacity } => vec![capacity],
            Compaction::Slices { dim, capacity } => vec![capacity, dim],
        }
    }

    fn from_wire(wire: Wire) -> Option<Self> {
        Some(Self(match *wire.words {
            [] => Compaction::Partition,
            [capacity] => Compaction::Values { capacity },
            [capacity, dim] => Compaction::Slices { dim, capacity },
            _ => return None,
        }))
    }

    fn outputs(&self, [tensor, _]: &[Meta; 2]) -> Result<Many<Meta>, Error> {
        let moved = Meta::new(self.0.check(&tensor.shape)?, tensor.dtype);
        Ok(many([moved]))
    }

    fn on_cpu(&self, [tensor, scan]: [FlexTensor; 2]) -> Result<Many<FlexTensor>, Error> {
        let moved = self.by_words(&tensor, bytemuck::cast_slice(scan.bytes()));
        Ok(many([moved]))
    }

    #[cfg(feature = "cube")]
    fn on_gpu(&self, [tensor, scan]: [CubeTensor; 2]) -> Result<Many<CubeTensor>, Error> {
        let scan = gpu::Scan::resume(scan, self.0.slabs(&tensor.shape()).len)?;
        Ok(many([scan.compact(&tensor, self.0)?]))
    }

    fn composed(&self, [tensor, scan]: &[DispatchTensor; 2], _: &impl Runner) -> Composed {
        let moved = compose::compact(tensor.clone(), order_in(scan), self.0);
        Some(many([moved]))
    }

    fn differentiated<B: SelectOps>(self, inputs: [BackendTensor<B>; 2]) -> Differentiated<B> {
        let pullback = pullback(Uncompact(self.0, inputs[0].shape()), inputs[1].clone());
        (run(self, inputs), pullback)
    }
}

impl Compact {
    /// Slices of a permuted tensor are taken in the order of its memory, and stay permuted.
    pub fn by_words(&self, tensor: &FlexTensor, words: &[u64]) -> FlexTensor {
        let strides = tensor.layout().strides();
        let permuted = !strides.is_sorted_by(|a, b| a >= b) && strides.iter().all(|&it| it > 0);
        let (Compaction::Slices { dim, capacity }, true) = (self.0, permuted) else {
            return self.in_order(tensor, words);
        };
        let mut order: Vec<usize> = (0..strides.len()).collect();
        order.sort_by_key(|&axis| -strides[axis]);
        let mut back = order.clone();
        back.sort_by_key(|&place| order[place]);
        let dim = back[dim];
        let kept =
            Self(Compaction::Slices { dim, capacity }).in_order(&tensor.permute(&order), words);
        kept.permute(&back)
    }

    fn in_order(&self, tensor: &FlexTensor, words: &[u64]) -> FlexTensor {
        let (shape, and_rest) = (tensor.layout().shape(), self.0 == Compaction::Partition);
        let slabs = self.0.slabs(shape);
        let kept = cpu::Kept::new(words, slabs.len);
        with_lane!(tensor.dtype().size(), T => {
            let source = &host::flat::<T>(tensor);
            let output = match (slabs.outer, slabs.inner) {
                (1, 1) => cpu::compact::values(source, kept, slabs.capacity, and_rest),
                _ => cpu::compact::slices(source, kept, slabs),
            };
            host::dense(output, self.0.output_shape(shape), tensor.dtype())
        })
    }
}

impl Op<2> for Uncompact {
    const IDS: &[&str] = &["burn_select::uncompact"];

    fn to_words(&self) -> Vec<usize> {
        Compact(self.0).to_words()
    }

    fn from_wire(wire: Wire) -> Option<Self> {
        let shape = wire.outputs[0].shape.clone();
        Some(Self(Compact::from_wire(wire)?.0, shape))
    }

    fn outputs(&self, [compacted, _]: &[Meta; 2]) -> Result<Many<Meta>, Error> {
        compacted.check(
            compacted.shape == self.0.check(&self.1)?,
            "result of this compaction",
        )?;
        Ok(many([Meta::new(self.1.clone(), compacted.dtype)]))
    }

    fn on_cpu(&self, [compacted, scan]: [FlexTensor; 2]) -> Result<Many<FlexTensor>, Error> {
        let (slabs, and_rest) = (self.0.slabs(&self.1), self.0 == Compaction::Partition);
        let kept = cpu::Kept::new(bytemuck::cast_slice(scan.bytes()), slabs.len);
        Ok(many([with_lane!(compacted.dtype().size(), T => {
            let expanded = cpu::compact::expand::<T>(&host::flat(&compacted), kept, slabs, and_rest);
            host::dense(expanded, self.1.clone(), compacted.dtype())
        })]))
    }

    #[cfg(feature = "cube")]
    fn on_gpu(&self, [compacted, scan]: [CubeTensor; 2]) -> Result<Many<CubeTensor>, Error> {
        let scan = gpu::Scan::resume(scan, self.0.slabs(&self.1).len)?;
        let moved = scan.uncompact(&compacted, self.0, self.1.clone())?;
        Ok(many([moved]))
    }

    fn differentiated<B: SelectOps>(self, inputs: [BackendTensor<B>; 2]) -> Differentiated<B> {
        let pullback = pullback(Compact(self.0), inputs[1].clone());
        (run(self, inputs), pullback)
    }
}
