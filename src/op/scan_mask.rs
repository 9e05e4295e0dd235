//! The first pass of a compaction. Its scan is opaque: a [`ScanLayout`] on the engines, and in the
//! fallback the mask's positions, true ones first, and then their count.

use burn_tensor::{Bool, IndexingUpdateOp, Tensor};

use super::compose::List;
use super::prelude::*;
use crate::spec::{ScanLayout, check_count, count_values};

/// On CubeCL, Burn's `cumsum` takes time quadratic in its length, so it is given only this much.
const SUM_BLOCK: usize = 64;

/// `[mask]` to `[scan, count]`, with the count in this dtype.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScanMask(pub IntDType);

impl Op<1> for ScanMask {
    const IDS: &[&str] = &["burn_select::scan_mask"];

    fn from_wire(wire: Wire) -> Option<Self> {
        wire.int_dtype().map(Self)
    }

    fn outputs(&self, [mask]: &[Meta; 1]) -> Result<Many<Meta>, Error> {
        let len = count_values(&mask.shape);
        let scan = Meta::new([ScanLayout::new(len)?.words()], DType::U32);
        check_count(len, self.0)?;
        Ok(many([scan, Meta::new([1], self.0)]))
    }

    fn on_cpu(&self, [mask]: [FlexTensor; 1]) -> Result<Many<FlexTensor>, Error> {
        let (HostScan { words, count }, dtype) = (HostScan::of(&mask)?, DType::from(self.0));
        let shape = [2 * words.len()];
        let count =
            with_lane!(dtype.size(), P => host::dense(vec![P::from_index(count)], [1], dtype));
        Ok(many([host::dense(words, shape, DType::U32), count]))
    }

    #[cfg(feature = "cube")]
    fn on_gpu(&self, [mask]: [CubeTensor; 1]) -> Result<Many<CubeTensor>, Error> {
        let scan = gpu::Scan::of_mask(&mask, self.0)?;
        let count = scan.counts();
        Ok(many([scan.words, count]))
    }

    fn composed(&self, [mask]: &[DispatchTensor; 1], _: &impl Runner) -> Composed {
        let len = mask.shape().num_elements();
        let mask =
            Tensor::<1, Bool>::from_dispatch(Dispatch::bool_reshape(mask.clone(), [len].into()));
        let [order, count] = order(mask);
        let scan = Tensor::cat(vec![order, count.clone()], 0).into_dispatch();
        Some(many([
            scan,
            compose::cast(count.into_dispatch(), len, self.0),
        ]))
    }
}

/// The CPU's scan, before it is a tensor.
pub(crate) struct HostScan {
    pub words: Vec<u64>,
    pub count: usize,
}

impl HostScan {
    pub fn of(mask: &FlexTensor) -> Result<Self, Error> {
        let layout = ScanLayout::new(count_values(mask.layout().shape()))?;
        let (words, count) =
            with_lane!(mask.dtype().size(), T => cpu::scan::<T>(&host::flat(mask), layout));
        Ok(Self { words, count })
    }
}

/// The positions and the count in the fallback's scan.
pub(super) fn order_in(scan: &DispatchTensor) -> [List; 2] {
    let (scan, len) = (compose::list(scan), scan.shape()[0] - 1);
    [scan.clone().slice(..len), scan.slice(len..)]
}

fn order(mask: Tensor<1, Bool>) -> [List; 2] {
    let ([len], device) = (mask.dims(), mask.device());
    if len == 0 {
        return [0, 1].map(|len| Tensor::zeros([len], (&device, DType::from(INTERNAL_INDEX))));
    }
    let kept_so_far = running_sum(mask.clone().cast(INTERNAL_INDEX));
    let count = kept_so_far.clone().narrow(0, len - 1, 1);
    let positions = compose::positions(len, &device, INTERNAL_INDEX.into());
    let if_rejected = positions.clone() - kept_so_far.clone() + count.clone();
    let destinations = if_rejected.mask_where(mask, kept_so_far - 1);
    let zeros = positions.zeros_like();
    let order = zeros.scatter(0, destinations, positions, IndexingUpdateOp::Add);
    [order, count]
}

fn running_sum(values: List) -> List {
    let [len] = values.dims();
    if len <= SUM_BLOCK {
        return values.cumsum(0);
    }
    let (blocks, options) = (len / SUM_BLOCK + 1, (&values.device(), values.dtype()));
    let filler = Tensor::zeros([blocks * SUM_BLOCK - len], options);
    let within = Tensor::cat(vec![values, filler], 0)
        .reshape([blocks, SUM_BLOCK])
        .cumsum(1);
    let totals = within.clone().narrow(1, SUM_BLOCK - 1, 1);
    let before = running_sum(totals.clone().reshape([blocks])).reshape([blocks, 1]) - totals;
    (within + before)
        .reshape([blocks * SUM_BLOCK])
        .narrow(0, 0, len)
}
