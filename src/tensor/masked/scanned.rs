//! A scanned mask: the step that all these methods share.

use burn::backend::{Dispatch, DispatchAutodiffContext, DispatchTensor};
use burn_tensor::kind::{Basic, Kind};
use burn_tensor::{Bool, DType, Device, Int, IntDType, Shape, Tensor};

use super::{Padded, fallback};
use crate::spec::{ScanLayout, accept, check_count, count_values};
use crate::tensor::route::{
    INTERNAL_INDEX, Route, cast_indices, check_buffer, in_context, read_count, read_count_async,
    untracked,
};
use crate::{Compaction, Locations, SelectOps};

/// Who will look at the count.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Count {
    /// Only this crate, to size a result.
    Internal,
    /// The caller, in the device's int dtype.
    Returned,
}

pub(super) struct Scanned {
    name: &'static str,
    device: Device,
    context: DispatchAutodiffContext,
    native: bool,
    /// A scan, or the fallback's order.
    scan: DispatchTensor,
    count: Tensor<1, Int>,
    count_dtype: IntDType,
    len: usize,
}

impl Scanned {
    /// Scans `mask` for use on `device`, in the autodiff `context` that results will have.
    #[track_caller]
    pub fn new<const D: usize>(
        name: &'static str,
        mask: Tensor<D, Bool>,
        device: Device,
        context: DispatchAutodiffContext,
        count: Count,
    ) -> Self {
        let len = count_values(&mask.shape());
        let layout = accept(name, ScanLayout::new(len));
        accept(name, check_buffer(&device, &[layout.words()], DType::U32));
        let count_dtype = match count {
            Count::Internal => INTERNAL_INDEX,
            Count::Returned => device.settings().int_dtype,
        };
        accept(name, check_count(len, count_dtype));

        let (native, mask) = (Route::of(&device) == Route::Native, untracked(mask));
        let (scan, count) = if native {
            Dispatch::scan_mask(mask, count_dtype)
        } else {
            let (order, count) = fallback::order(Tensor::<D, Bool>::from_dispatch(mask));
            (order.into_dispatch(), count.into_dispatch())
        };
        let count = in_context(count, context);
        Self {
            name,
            device,
            context,
            native,
            scan,
            count,
            count_dtype,
            len,
        }
    }

    #[track_caller]
    pub fn read_count(&self) -> usize {
        read_count(&self.count)
    }

    pub async fn read_count_async(&self) -> usize {
        read_count_async(self.name, &self.count).await
    }

    pub fn count(self) -> Tensor<1, Int> {
        match self.native {
            true => self.count,
            false => cast_indices(self.count, self.len, self.count_dtype),
        }
    }

    pub fn padded<const D: usize, K: Basic>(
        self,
        values: Tensor<D, K>,
        capacity: usize,
    ) -> Padded<D, K> {
        Padded {
            values,
            count: self.count(),
            capacity,
        }
    }

    #[track_caller]
    pub fn compact<const D: usize, const OUT: usize, K: Basic>(
        &self,
        tensor: Tensor<D, K>,
        compaction: Compaction,
    ) -> Tensor<OUT, K> {
        self.check(&compaction.output_shape(&tensor.shape()), tensor.dtype());
        if !self.native {
            return fallback::compact(tensor, self.order(), compaction);
        }
        let (tensor, scan) = (tensor.into_dispatch(), self.scan.clone());
        Tensor::from_dispatch(match K::KIND {
            Kind::Float => Dispatch::float_compact(tensor, scan, compaction),
            Kind::Int => Dispatch::int_compact(tensor, scan, compaction),
            Kind::Bool => Dispatch::bool_compact(tensor, scan, compaction),
        })
    }

    #[track_caller]
    pub fn locate<const OUT: usize>(&self, locations: Locations) -> Tensor<OUT, Int> {
        let dtype = self.device.settings().int_dtype;
        self.check(&locations.output_shape(), dtype.into());
        match self.native {
            true => in_context(
                Dispatch::locate(self.scan.clone(), locations, dtype),
                self.context,
            ),
            false => fallback::locate(self.order(), &locations, dtype),
        }
    }

    #[track_caller]
    fn check(&self, shape: &Shape, dtype: DType) {
        accept(self.name, check_buffer(&self.device, shape, dtype));
    }

    fn order(&self) -> (Tensor<1, Int>, Tensor<1, Int>) {
        (
            in_context(self.scan.clone(), self.context),
            self.count.clone(),
        )
    }
}
