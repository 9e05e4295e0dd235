//! Selection in CubeCL kernels.
//!
//! `select` carries out a `plan`, and `compact` and `unique` fixed sequences, by launching the `kernel`s, which
//! are built from the `collective`s.
//! No cube waits for another, nothing is read back, and the only atomics are 32-bit adds and maxima.

mod autotune;
#[cfg(test)]
mod canaries;
mod collective;
mod compact;
mod data;
#[cfg(test)]
mod every_kernel;
mod hardware;
mod kernel;
mod launch;
#[cfg(test)]
mod offline;
mod operand;
mod plan;
mod select;
mod sort;
mod spread;
mod tuning;
mod unique;

pub use compact::{Rest, Scan};
pub use kernel::compact::classify::{Equality, EqualityExpand, Predicate, PredicateExpand};
pub(crate) use launch::{check_addressable, check_buffer};
pub use select::{Outputs, Selected, top_k, top_k_tuned};
pub(crate) use spread::{below_count, spread};
pub use tuning::Tuning;
pub use unique::{Groups, group, group_tuned};
pub(crate) use unique::{prefix, take};
#[cfg(feature = "fusion")]
pub(crate) use {
    data::Produced,
    hardware::max_bindings,
    launch::can_store,
    plan::Reading,
    select::{reading, top_k_of_produced},
};
