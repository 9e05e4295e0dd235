//! Shortcuts on Flex, where dispatch would be most of a small call. An op goes straight to its
//! engine, and an exact mask form makes no tensors of its scan and count. Anything unusual takes the
//! general way.

use burn::backend::{BackendTensor, DispatchTensor, DispatchTensorKind};
use burn_flex::FlexTensor;
use burn_tensor::kind::Basic;
use burn_tensor::{Bool, Int, Tensor};

use crate::op::{Compact, HostScan, Locate, of_kind, primitive, read_count};
use crate::spec::{Compaction, Locations, check_index, count_values, resolve_dim};

/// Whether it is on Flex, with no autodiff.
#[inline]
pub(super) fn is_plain(tensor: &DispatchTensor) -> bool {
    matches!(tensor.kind, DispatchTensorKind::Flex(_)) && tensor.autodiff == Default::default()
}

#[inline]
pub(super) fn unwrap(tensor: DispatchTensor) -> FlexTensor {
    match tensor.kind {
        DispatchTensorKind::Flex(tensor) => primitive(tensor),
        #[allow(unreachable_patterns)]
        _ => unreachable!("it is plain"),
    }
}

#[inline]
pub(super) fn wrap(tensor: FlexTensor) -> DispatchTensor {
    let (kind, autodiff) = (
        DispatchTensorKind::Flex(of_kind(tensor)),
        Default::default(),
    );
    DispatchTensor { kind, autodiff }
}

pub(super) fn count(count: &DispatchTensor) -> Option<usize> {
    match &count.kind {
        DispatchTensorKind::Flex(BackendTensor::Int(count)) => Some(read_count(count)),
        _ => None,
    }
}

fn flex_mask(mask: &DispatchTensor) -> Option<&FlexTensor> {
    match &mask.kind {
        DispatchTensorKind::Flex(BackendTensor::Bool(mask)) => Some(mask),
        _ => None,
    }
}

/// The values that `mask` keeps, or the slices along `dim`. Otherwise gives the two back.
#[allow(clippy::result_large_err)] // Boxing would cost the allocation that this is here to save.
pub(super) fn compact<const D: usize, const M: usize, const OUT: usize, K: Basic>(
    tensor: Tensor<D, K>,
    mask: Tensor<M, Bool>,
    dim: Option<isize>,
) -> Result<Tensor<OUT, K>, (Tensor<D, K>, Tensor<M, Bool>)> {
    let (mut tensor, mask) = (tensor.into_dispatch(), mask.into_dispatch());
    // A float on an autodiff device, or a quantized one, is of another kind.
    if let DispatchTensorKind::Flex(
        BackendTensor::Float(values) | BackendTensor::Int(values) | BackendTensor::Bool(values),
    ) = &mut tensor.kind
        && let (shape, Some(flags)) = (values.layout().shape(), flex_mask(&mask))
        && count_values(shape) <= i32::MAX as usize
        && let Ok(dim) = dim.map(|dim| resolve_dim(dim, shape)).transpose()
        && dim.map_or(&shape[..], |dim| &shape[dim..=dim]) == &flags.layout().shape()[..]
        && let Ok(scan) = HostScan::of(flags)
    {
        let capacity = scan.count;
        let compaction = dim.map_or(Compaction::Values { capacity }, |dim| Compaction::Slices {
            dim,
            capacity,
        });
        *values = Compact(compaction).by_words(values, &scan.words);
        return Ok(Tensor::from_dispatch(tensor));
    }
    Err((Tensor::from_dispatch(tensor), Tensor::from_dispatch(mask)))
}

/// Where `mask` is true. Otherwise gives it back.
#[allow(clippy::result_large_err)]
pub(super) fn locate<const D: usize, const OUT: usize>(
    mut locations: Locations,
    mask: Tensor<D, Bool>,
) -> Result<Tensor<OUT, Int>, Tensor<D, Bool>> {
    let (dtype, mask) = (mask.device().settings().int_dtype, mask.into_dispatch());
    let fits = |_: &_| check_index(count_values(&locations.mask_shape), dtype).is_ok();
    let Some(Ok(scan)) = flex_mask(&mask).filter(fits).map(HostScan::of) else {
        return Err(Tensor::from_dispatch(mask));
    };
    locations.capacity = scan.count;
    let kind = DispatchTensorKind::Flex(BackendTensor::Int(
        Locate(locations, dtype).by_words(&scan.words),
    ));
    Ok(Tensor::from_dispatch(DispatchTensor { kind, ..mask }))
}
