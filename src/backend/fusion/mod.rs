//! Selection in Burn's fusion stream: our ops as lazy members, and the hook that runs Burn's
//! own on our kernels and evaluates the ops that feed either inside their reads.

#[cfg(feature = "fusion")]
mod ancestry;
#[cfg(feature = "fusion")]
mod block;
#[cfg(feature = "fusion")]
mod consumer;
mod custom;
#[cfg(feature = "fusion")]
mod fuser;
mod lazy;
#[cfg(feature = "fusion")]
mod producer;

#[cfg(feature = "fusion")]
pub(crate) use fuser::{is_registered, register};
