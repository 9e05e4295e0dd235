//! Selection on slices, with run-time SIMD dispatch and threads: an engine for each family, over the
//! `primitive`s that they share.

pub(crate) mod compact;
mod primitive;
mod rank;
#[cfg(test)]
#[path = "../../tests/internal/cpu.rs"]
mod tests;
mod unique;

pub(crate) use primitive::flat::Flat;
pub(crate) use primitive::lane::{Lane, with_lane};
pub(crate) use primitive::memory::zeroed;
pub(crate) use primitive::scan::{Kept, scan};
pub(crate) use primitive::scatter::spread;
pub(crate) use primitive::transpose::transpose;
pub(crate) use rank::select;
pub(crate) use unique::group;
