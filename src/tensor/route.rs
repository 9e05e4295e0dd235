//! What every method does before its backend: refusing bad arguments, and finding that backend.

use burn::backend::{DispatchAutodiffContext, DispatchDevice, DispatchTensor};
use burn_tensor::kind::{Basic, Kind};
use burn_tensor::{DType, Device, Float, IntDType, Tensor};

use crate::Error;

/// The dtype of indices and counts that the caller never sees. It holds any position.
pub(super) const INTERNAL_INDEX: IntDType = IntDType::I32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    /// Through [`SelectOps`](crate::SelectOps).
    Native,
    /// Burn has autodiff and this crate was built without, so gradients must come from Burn's ops.
    NativeIndices,
    Fallback,
}

impl Route {
    pub fn of(device: &Device) -> Self {
        let inner = device.clone().without_autodiff();
        let inner: &DispatchDevice = inner.as_dispatch();
        let native = match inner {
            #[cfg(feature = "flex")]
            DispatchDevice::Flex(_) => true,
            #[cfg(feature = "cube")]
            DispatchDevice::Cube(_) => true,
            // Which other variants exist depends on Burn's features, not ours.
            #[allow(unreachable_patterns)]
            _ => false,
        };
        match native {
            true if !cfg!(feature = "autodiff") && device.is_autodiff() => Self::NativeIndices,
            true => Self::Native,
            false => Self::Fallback,
        }
    }
}

/// A fused device would otherwise refuse a buffer only when the result is read.
#[cfg_attr(not(feature = "cube"), allow(unused_variables))]
pub(super) fn check_buffer(device: &Device, shape: &[usize], dtype: DType) -> Result<(), Error> {
    #[cfg(feature = "cube")]
    if let DispatchDevice::Cube(device) = device.clone().without_autodiff().as_dispatch() {
        let elements = shape
            .iter()
            .fold(1usize, |product, &size| product.saturating_mul(size));
        return crate::gpu::check_buffer(&device.client(), elements, dtype.size());
    }
    Ok(())
}

pub(crate) fn dequantized<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> Tensor<D, K> {
    match tensor.dtype() {
        DType::QFloat(_) => {
            let float = Tensor::<D, Float>::from_dispatch(tensor.into_dispatch());
            Tensor::from_dispatch(float.dequantize().into_dispatch())
        }
        _ => tensor,
    }
}

/// The tensor as its backend holds it, with no part in any gradient.
pub(crate) fn untracked<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> DispatchTensor {
    let mut tensor = tensor.into_dispatch();
    if K::KIND == Kind::Float && tensor.autodiff != DispatchAutodiffContext::Disabled {
        return Tensor::<D>::from_dispatch(tensor).inner().into_dispatch();
    }
    tensor.autodiff = DispatchAutodiffContext::Disabled;
    tensor
}

/// Whether the tensor is on an autodiff device, and with which checkpointing.
pub(super) fn context_of<const D: usize, K: Basic>(
    tensor: Tensor<D, K>,
) -> (Tensor<D, K>, DispatchAutodiffContext) {
    let tensor = tensor.into_dispatch();
    let context = tensor.autodiff;
    (Tensor::from_dispatch(tensor), context)
}

/// An Int or Bool result, put back in its input's autodiff context.
pub(super) fn in_context<const D: usize, K: Basic>(
    result: DispatchTensor,
    autodiff: DispatchAutodiffContext,
) -> Tensor<D, K> {
    Tensor::from_dispatch(DispatchTensor { autodiff, ..result })
}
