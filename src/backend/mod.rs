//! Each backend, written once over [`Op`](crate::op::Op), and the way from a device to its backend.

#[cfg(feature = "autodiff")]
mod autodiff;
// Burn may wrap these devices in `Fusion` whether or not our own `fusion` feature is on.
#[cfg(any(feature = "cube", feature = "remote"))]
pub(crate) mod deferred;
#[cfg(any(feature = "flex", feature = "cube", feature = "remote"))]
mod engines;
pub(crate) mod fallback;
#[cfg(all(feature = "cube", feature = "fusion"))]
pub(crate) mod fusion;
pub(crate) mod limits;
pub(crate) mod route;
