use std::fmt;

use burn_tensor::Device;

use crate::backend::route::Engine;

/// Whether [`install`](crate::install) reaches a device, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hook {
    /// Burn's own selections run on our kernels, and producers are fused into selections.
    Installed,
    /// It would, but it has not been called, or was called too late.
    NotInstalled,
    /// It needs this crate's `fusion` feature.
    NoFusion,
    /// The device does not run this crate's kernels.
    NoKernels,
}

/// The path that selection takes on a device. Its `Display` also says how to get a faster one.
///
/// ```
/// use burn::prelude::*;
/// use burn_select::{Engine, Hook};
///
/// let path = burn_select::path(&Device::flex());
/// assert_eq!((path.engine, path.hook), (Engine::Simd, Hook::NoKernels));
/// println!("{path}");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Path {
    /// What runs the methods.
    pub engine: Engine,
    /// Whether the device has autodiff and this crate was built without, so that values and
    /// gradients come from Burn's slower `gather` and `select`.
    pub composed_gradients: bool,
    /// Whether `install()` reaches the device.
    pub hook: Hook,
}

/// The [`Path`] that selection takes on `device`. Asking starts no work.
///
/// ```
/// # use burn::prelude::*;
/// let path = burn_select::path(&Device::flex());
/// assert_eq!(path.engine, burn_select::Engine::Simd);
/// ```
pub fn path(device: &Device) -> Path {
    let engine = Engine::of(device);
    Path {
        engine,
        composed_gradients: !cfg!(feature = "autodiff")
            && engine != Engine::Fallback
            && device.is_autodiff(),
        hook: if engine == Engine::Kernels {
            hook()
        } else {
            Hook::NoKernels
        },
    }
}

#[cfg(all(feature = "cube", feature = "fusion"))]
fn hook() -> Hook {
    match crate::backend::fusion::is_registered() {
        true => Hook::Installed,
        false => Hook::NotInstalled,
    }
}

#[cfg(not(all(feature = "cube", feature = "fusion")))]
fn hook() -> Hook {
    Hook::NoFusion
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.engine {
            Engine::Simd => "SIMD and threads",
            Engine::Kernels => "CubeCL kernels",
            Engine::Server => "this crate's ops on the server",
            Engine::Fallback => {
                "the slow fallback (for Flex or a CubeCL runtime, enable its feature on burn-select \
                 too; for a server, see burn_select::remote)"
            }
        })?;
        if self.composed_gradients {
            f.write_str(", with slow gradients (enable burn-select's autodiff feature)")?;
        }
        f.write_str(match self.hook {
            Hook::Installed => "; install() reaches it",
            Hook::NotInstalled => "; install() would reach it if called at the top of main",
            Hook::NoFusion => "; install() needs burn-select's fusion feature",
            Hook::NoKernels => "; install() does not reach it, so call top_k and the like",
        })
    }
}
