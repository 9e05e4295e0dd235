//! Selection in CubeCL kernels. No cube waits for another, nothing is read back, and the only atomics
//! are 32-bit adds and maxima.
//!
//! In a kernel, `K` is the unsigned key type, `E` carries a value's bits, and `I` is the index type.
//! Sizes, `k` and the order are run-time values; only what shapes the code is fixed at compile time.

// Cube code indexes, since it has no iterators, and takes its compile-time settings as arguments.
#![allow(clippy::needless_range_loop, clippy::too_many_arguments)]

// Each layer imports only those after it.
mod autotune;

mod compact;
mod rank;
mod unique;

mod primitive;

mod input;

mod device;

mod collective;

#[cfg(test)]
#[path = "../../tests/internal/gpu/mod.rs"]
mod tests;

pub use autotune::top_k;
pub use compact::Rest;
pub(crate) use device::launch::{check_addressable, check_buffer};
pub use device::tuning::Tuning;
pub(crate) use primitive::gather::{prefix, take};
pub use primitive::scan::Scan;
pub use primitive::scan::classify::{Equality, EqualityExpand, Predicate, PredicateExpand};
pub(crate) use primitive::scatter::{below_count, spread};
pub use rank::{Selected, top_k_tuned};
pub use unique::{Groups, group, group_tuned};
#[cfg(feature = "fusion")]
pub(crate) use {
    device::{hardware::max_bindings, launch::can_store},
    input::data::Produced,
    rank::{plan::Reading, reading, top_k_of_produced},
};
