//! The hook in Burn's fusion stream. It runs Burn's own selections on our kernels, and evaluates the
//! ops that feed a selection inside its reads.

mod ancestry;
mod block;
mod consumer;
mod fuser;
mod producer;

pub(crate) use fuser::{is_registered, register};
