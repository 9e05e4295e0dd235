//! Selection in CubeCL kernels.
//!
//! `select` carries out a `plan`, and `compact` a fixed sequence, by launching the `kernel`s, which
//! are built from the `collective`s.
//! No cube waits for another, nothing is read back, and only 32-bit atomic adds are used.

mod collective;
mod compact;
mod kernel;
mod launch;
mod plan;
#[cfg(all(test, feature = "cuda"))]
mod ptx;
mod select;
mod spread;
mod tuning;

pub use compact::{Rest, Scan};
pub use kernel::compact::pack::{Predicate, PredicateExpand};
pub(crate) use launch::{check_addressable, check_buffer};
pub use select::{Outputs, Selected, top_k, top_k_tuned};
pub(crate) use spread::{below_count, spread};
pub use tuning::Tuning;
