//! What a device can hold. A fused device would refuse the rest only when a result is read.

use burn_tensor::Device;

use super::route::Engine;
use crate::op::Meta;
use crate::spec::{Error, count_values};

const SURELY_GRANTED_BYTES: usize = 1 << 30;
const MOST_BYTES: usize = isize::MAX as usize;

pub(crate) enum Limits {
    Host,
    Server,
    #[cfg(feature = "cube")]
    Cube(cubecl::client::Client),
}

impl Limits {
    #[cfg_attr(not(feature = "cube"), allow(unused_variables))]
    #[allow(irrefutable_let_patterns)] // Which other devices exist depends on Burn's features.
    pub fn of(device: &Device, engine: Engine) -> Self {
        match engine {
            #[cfg(feature = "cube")]
            Engine::Kernels
                if let burn::backend::DispatchDevice::Cube(device) =
                    device.clone().without_autodiff().as_dispatch() =>
            {
                Self::Cube(device.client())
            }
            Engine::Server => Self::Server,
            _ => Self::Host,
        }
    }

    /// Refuses a tensor too large to allocate.
    #[inline]
    pub fn check_buffer(&self, Meta { shape, dtype }: &Meta) -> Result<(), Error> {
        let (elements, size) = (count_values(shape), dtype.size());
        match self {
            #[cfg(feature = "cube")]
            Self::Cube(client) => crate::gpu::check_buffer(client, elements, size),
            // Where the allocator refuses, Burn's own ops abort the process. Asking touches no page.
            Self::Host
                if let Some(SURELY_GRANTED_BYTES..=MOST_BYTES) = elements.checked_mul(size) =>
            {
                let (mut trial, bytes) = (Vec::<u8>::new(), (elements * size) as u64);
                let granted = trial.try_reserve_exact(elements * size);
                std::hint::black_box(trial);
                granted.map_err(|_| Error::OutOfMemory { bytes })
            }
            _ => Error::unless_fits(elements, size, MOST_BYTES as u64),
        }
    }

    /// Refuses a broadcast tensor with more values than the device can number.
    #[cfg_attr(not(feature = "cube"), allow(unused_variables))]
    pub fn check_addressable(&self, shape: &[usize]) -> Result<(), Error> {
        match self {
            #[cfg(feature = "cube")]
            Self::Cube(client) => crate::gpu::check_addressable(client, count_values(shape)),
            _ => Ok(()),
        }
    }
}
