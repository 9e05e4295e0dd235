//! From a device to what runs its ops.

use burn::backend::{
    Dispatch, DispatchAutodiffContext, DispatchDevice, DispatchTensor, TensorMetadata,
};
use burn_tensor::{Device, Tensor, read_sync};

use super::fallback;
use crate::op::{self, Many, Op, Runner, of_kind, primitive};

/// The remote devices whose servers have our ops.
#[cfg(feature = "remote")]
pub(crate) static SERVERS: std::sync::RwLock<Vec<Device>> = std::sync::RwLock::new(Vec::new());

/// What runs this crate's methods on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// SIMD and threads, on Flex.
    Simd,
    /// CubeCL kernels.
    Kernels,
    /// One of those, on a remote device's server.
    Server,
    /// Burn's own ops and the host: right, but slower.
    Fallback,
}

impl Engine {
    pub(crate) fn of(device: &Device) -> Self {
        let device = device.clone().without_autodiff();
        let inner: &DispatchDevice = device.as_dispatch();
        match inner {
            #[cfg(feature = "flex")]
            DispatchDevice::Flex(_) => Self::Simd,
            #[cfg(feature = "cube")]
            DispatchDevice::Cube(_) => Self::Kernels,
            #[cfg(feature = "remote")]
            DispatchDevice::Remote(_)
                if SERVERS.read().expect("no writer panics").contains(&device) =>
            {
                Self::Server
            }
            // Which other variants exist depends on Burn's features, not ours.
            #[allow(unreachable_patterns)]
            _ => Self::Fallback,
        }
    }

    /// [`Runner::run`], awaiting what the fallback reads.
    pub(crate) async fn run_async<const IN: usize>(
        self,
        op: impl Op<IN>,
        inputs: [DispatchTensor; IN],
    ) -> Many<DispatchTensor> {
        match self {
            Self::Fallback if let Some(results) = op.composed(&inputs, &self) => results,
            Self::Fallback => fallback::on_host(op, inputs).await,
            _ => self.run(op, inputs),
        }
    }
}

impl Runner for Engine {
    /// The results are in the first input's autodiff context.
    fn run<const IN: usize>(
        &self,
        op: impl Op<IN>,
        mut inputs: [DispatchTensor; IN],
    ) -> Many<DispatchTensor> {
        let autodiff = inputs[0].autodiff;
        for other in inputs[1..].iter_mut().filter(|it| !it.dtype().is_float()) {
            other.autodiff = autodiff;
        }
        if (*self == Self::Fallback || composes_gradients(&inputs[0]))
            && let Some(results) = op.composed(&inputs, self)
        {
            return results;
        }
        if *self == Self::Fallback {
            return read_sync(fallback::on_host(op, inputs));
        }
        if !cfg!(feature = "autodiff") {
            inputs = inputs.map(untracked);
        }
        let results = op::run::<Dispatch, _>(op, inputs.map(of_kind))
            .into_iter()
            .map(primitive);
        results
            .map(|result| DispatchTensor { autodiff, ..result })
            .collect()
    }
}

/// Whether Burn has autodiff and this crate was built without, so that this tensor's gradient must
/// come from Burn's own ops.
pub(crate) fn composes_gradients(tensor: &DispatchTensor) -> bool {
    !cfg!(feature = "autodiff") && is_autodiff_float(tensor)
}

pub(crate) fn is_autodiff_float(tensor: &DispatchTensor) -> bool {
    tensor.autodiff != DispatchAutodiffContext::Disabled && tensor.dtype().is_float()
}

/// The tensor as its backend holds it, with no part in any gradient.
pub(crate) fn untracked(mut tensor: DispatchTensor) -> DispatchTensor {
    if is_autodiff_float(&tensor) {
        // The rank plays no part.
        return Tensor::<1>::from_dispatch(tensor).inner().into_dispatch();
    }
    tensor.autodiff = DispatchAutodiffContext::Disabled;
    tensor
}
