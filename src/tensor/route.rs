//! What every method does before its backend: refusing bad arguments, and finding that backend.

use burn::backend::{Dispatch, DispatchAutodiffContext, DispatchDevice, DispatchTensor};
use burn_tensor::kind::{Basic, Kind};
use burn_tensor::{DType, Device, Float, Int, IntDType, Tensor, TensorData};

use crate::spec::count_values;
use crate::{Engine, Error, SelectOps};

/// The dtype of indices and counts that the caller never sees. It holds any position.
pub(super) const INTERNAL_INDEX: IntDType = IntDType::I32;

const SURELY_GRANTED_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Route {
    /// Through [`SelectOps`](crate::SelectOps).
    Native,
    /// Burn has autodiff and this crate was built without, so gradients must come from Burn's ops.
    NativeIndices,
    Fallback,
}

impl Route {
    pub fn of(device: &Device) -> Self {
        match Self::engine(device) {
            Engine::Fallback => Self::Fallback,
            _ if !cfg!(feature = "autodiff") && device.is_autodiff() => Self::NativeIndices,
            _ => Self::Native,
        }
    }

    pub fn engine(device: &Device) -> Engine {
        let device = device.clone().without_autodiff();
        let inner: &DispatchDevice = device.as_dispatch();
        match inner {
            #[cfg(feature = "flex")]
            DispatchDevice::Flex(_) => Engine::Simd,
            #[cfg(feature = "cube")]
            DispatchDevice::Cube(_) => Engine::Kernels,
            #[cfg(feature = "remote")]
            DispatchDevice::Remote(_) if crate::remote::is_enabled(&device) => Engine::Server,
            // Which other variants exist depends on Burn's features, not ours.
            #[allow(unreachable_patterns)]
            _ => Engine::Fallback,
        }
    }
}

/// Refuses a result too large to allocate. A fused device would do so only when it is read.
#[cfg_attr(not(feature = "cube"), allow(unused_variables))]
pub(super) fn check_buffer(device: &Device, shape: &[usize], dtype: DType) -> Result<(), Error> {
    let elements = count_values(shape);
    #[cfg(feature = "cube")]
    if let Some(client) = cube_client(device) {
        return crate::gpu::check_buffer(&client, elements, dtype.size());
    }
    Error::unless_fits(elements, dtype.size(), isize::MAX as u64)?;
    // Where the host's allocator refuses, Burn's own ops abort the process. Asking touches no page.
    let bytes = elements * dtype.size();
    if bytes >= SURELY_GRANTED_BYTES && Route::engine(device) != Engine::Server {
        let mut trial = Vec::<u8>::new();
        let granted = trial.try_reserve_exact(bytes);
        std::hint::black_box(trial);
        granted.map_err(|_| Error::OutOfMemory {
            bytes: bytes as u64,
        })?;
    }
    Ok(())
}

/// Refuses a broadcast tensor with more values than the device can number.
#[cfg_attr(not(feature = "cube"), allow(unused_variables))]
pub(super) fn check_addressable(device: &Device, shape: &[usize]) -> Result<(), Error> {
    #[cfg(feature = "cube")]
    if let Some(client) = cube_client(device) {
        return crate::gpu::check_addressable(&client, count_values(shape));
    }
    Ok(())
}

#[cfg(feature = "cube")]
fn cube_client(device: &Device) -> Option<cubecl::client::Client> {
    match device.clone().without_autodiff().as_dispatch() {
        DispatchDevice::Cube(device) => Some(device.client()),
        #[allow(unreachable_patterns)]
        _ => None,
    }
}

pub(super) fn check_same_device(first: &Device, second: &Device) -> Result<(), Error> {
    let [first, second] = [first, second].map(|device| device.clone().without_autodiff());
    match first == second {
        true => Ok(()),
        false => Err(Error::two_devices(first, second)),
    }
}

/// `I32` indices from -1 to `largest`, as `dtype`.
///
/// Burn 0.22.1's own cast between ints stops a remote server, and the fallback cannot tell whether it
/// has one. So it looks each index up in a table.
pub(super) fn cast_indices<const D: usize>(
    indices: Tensor<D, Int>,
    largest: usize,
    dtype: IntDType,
) -> Tensor<D, Int> {
    if dtype == INTERNAL_INDEX {
        return indices;
    }
    let (device, shape) = (indices.device(), indices.shape());
    if Route::of(&device) != Route::Fallback {
        return outside_autodiff(indices, |indices| Dispatch::cast_indices(indices, dtype));
    }
    let dtype = DType::from(dtype);
    if shape.num_elements() == 0 {
        return Tensor::empty(shape, (&device, dtype));
    }
    let padding = if dtype.is_uint() { 0 } else { -1 };
    let table = std::iter::once(padding).chain(0..=largest as i32).collect();
    let table =
        Tensor::<1, Int>::from_data(TensorData::new(table, [largest + 2]), (&device, dtype));
    table
        .select(0, indices.flatten::<1>(0, D - 1) + 1)
        .reshape(shape)
}

/// The one thing that a native method reads back.
#[track_caller]
pub(super) fn read_count(count: &Tensor<1, Int>) -> usize {
    count.clone().into_scalar::<i32>() as usize
}

pub(super) async fn read_count_async(name: &str, count: &Tensor<1, Int>) -> usize {
    match count.clone().into_scalar_async::<i32>().await {
        Ok(count) => count as usize,
        Err(error) => panic!("{name}: reading the count failed: {error}"),
    }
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

/// Whether a gradient may be asked of it. Without this crate's `autodiff`, see [`Route::NativeIndices`].
#[cfg_attr(not(feature = "autodiff"), allow(unused_variables))]
pub(super) fn is_tracked<const D: usize, K: Basic>(tensor: &Tensor<D, K>) -> bool {
    #[cfg(feature = "autodiff")]
    if K::KIND == Kind::Float && tensor.device().is_autodiff() {
        return Tensor::<D>::from_dispatch(tensor.clone().into_dispatch()).is_tracked();
    }
    false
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

/// Runs an op whose result has no gradient, so that it needs no autodiff support from this crate.
pub(super) fn outside_autodiff<const D: usize, In: Basic, Out: Basic>(
    tensor: Tensor<D, In>,
    op: impl FnOnce(DispatchTensor) -> DispatchTensor,
) -> Tensor<D, Out> {
    let (tensor, context) = context_of(tensor);
    in_context(op(untracked(tensor)), context)
}
