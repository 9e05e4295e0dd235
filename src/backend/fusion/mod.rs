//! Selection in Burn's fusion stream: our ops as lazy members, and the hook for Burn's own.

#[cfg(feature = "fusion")]
mod block;
#[cfg(feature = "fusion")]
mod builtin;
#[cfg(feature = "fusion")]
mod fuser;
mod lazy;

#[cfg(feature = "fusion")]
pub(crate) use fuser::register;
