//! The hook in Burn's fusion stream. It runs Burn's own selections on our kernels, and evaluates the
//! ops that feed a selection inside its reads.
//!
//! A `fuser` watches Burn's `search` for kernels, and makes a `claim` on some of its blocks. Each
//! claim gets a `plan`, and runs as a `block`.

mod ancestry;
mod block;
mod burns;
mod claim;
mod consumer;
mod faults;
mod fuser;
mod plan;
mod producer;
mod search;

pub(crate) use fuser::{is_registered, register};
