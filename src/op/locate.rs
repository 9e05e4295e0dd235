//! Where a scanned mask is true.

use burn_tensor::{Int, Tensor};

use super::prelude::*;
use super::scan_mask::order_in;
use crate::spec::{Locations, ScanLayout, check_index, count_values};

/// `[scan]` to positions or coordinates in this dtype.
#[derive(Clone, Debug)]
pub(crate) struct Locate(pub Locations, pub IntDType);

impl Op<1> for Locate {
    const IDS: &[&str] = &["burn_select::locate"];

    fn to_words(&self) -> Vec<usize> {
        [
            &[self.0.flat.into(), self.0.capacity],
            self.0.mask_shape.as_slice(),
        ]
        .concat()
    }

    fn from_wire(wire: Wire) -> Option<Self> {
        let (&[flat, capacity], sizes @ [_, ..]) = wire.words.split_first_chunk()? else {
            return None;
        };
        let locations = Locations {
            mask_shape: Shape::from(sizes.to_vec()),
            flat: flat != 0,
            capacity,
        };
        Some(Self(locations, wire.int_dtype()?))
    }

    fn outputs(&self, _: &[Meta; 1]) -> Result<Many<Meta>, Error> {
        // No int dtype helps with this one, so it comes first.
        ScanLayout::new(count_values(&self.0.mask_shape))?;
        for size in self.0.sizes() {
            check_index(size, self.1)?;
        }
        Ok(many([Meta::new(self.0.output_shape(), self.1)]))
    }

    fn on_cpu(&self, [scan]: [FlexTensor; 1]) -> Result<Many<FlexTensor>, Error> {
        Ok(many([self.by_words(bytemuck::cast_slice(scan.bytes()))]))
    }

    #[cfg(feature = "cube")]
    fn on_gpu(&self, [scan]: [CubeTensor; 1]) -> Result<Many<CubeTensor>, Error> {
        let scan = gpu::Scan::resume(scan, self.0.mask_shape.num_elements())?;
        Ok(many([scan.locate(&self.0, self.1)?]))
    }

    fn composed(&self, [scan]: &[DispatchTensor; 1], _: &impl Runner) -> Composed {
        let (Self(locations, dtype), [order, count]) = (self, order_in(scan));
        let (sizes, len) = (locations.sizes(), locations.capacity.min(order.dims()[0]));
        let found = if len == 0 {
            Tensor::<2, Int>::zeros([0, sizes.len()], (&order.device(), order.dtype()))
        } else {
            let (mut rest, mut columns) = (order.narrow(0, 0, len).reshape([len, 1]), Vec::new());
            for &size in sizes.iter().rev() {
                columns.insert(0, rest.clone().remainder_scalar(size as i64));
                rest = rest.div_scalar(size as i64);
            }
            Tensor::cat(columns, 1)
        };
        let padded = compose::pad(found.into_dispatch(), 0, locations.capacity, count, -1);
        let largest = sizes.into_iter().fold(1, usize::max) - 1;
        let indices = compose::cast(padded, largest, *dtype);
        Some(many([compose::reshape(indices, locations.output_shape())]))
    }
}

impl Locate {
    pub fn by_words(&self, words: &[u64]) -> FlexTensor {
        let (locations, dtype) = (&self.0, DType::from(self.1));
        let kept = cpu::Kept::new(words, locations.mask_shape.num_elements());
        with_lane!(dtype.size(), P => {
            let output: Vec<P> = match &locations.sizes()[..] {
                [_] => cpu::compact::positions(kept, locations.capacity),
                sizes => cpu::compact::coordinates(kept, sizes, locations.capacity),
            };
            host::dense(output, locations.output_shape(), dtype)
        })
    }
}
