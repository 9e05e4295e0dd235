//! Selection on slices, with run-time SIMD dispatch and threads.
//!
//! Values are handled as signed integers of their width, whatever their dtype.

mod bound;
mod columns;
// The fallback uses only a part of it.
#[cfg_attr(not(feature = "flex"), allow(dead_code, unused_imports))]
pub(crate) mod compact;
mod extreme;
mod job;
mod keys;
mod memory;
mod rank;
mod row;
mod schedule;
mod sort;
#[cfg(feature = "flex")]
mod spread;
#[cfg(test)]
mod tests;
mod threads;
mod transpose;
mod unique;

#[cfg(feature = "flex")]
pub(crate) use keys::{Lane, as_lanes};

pub(crate) use keys::read_lanes;
#[cfg(feature = "flex")]
pub(crate) use memory::zeroed;
pub(crate) use schedule::select;
#[cfg(feature = "flex")]
pub(crate) use spread::spread;
#[cfg(feature = "flex")]
pub(crate) use transpose::transpose;
pub(crate) use unique::group;

/// Evaluates `$body` with `$lane` as the [`Lane`] that is `$size` bytes wide.
macro_rules! with_lane {
    ($size:expr, $lane:ident => $body:expr) => {
        match $size {
            1 => {
                type $lane = i8;
                $body
            }
            2 => {
                type $lane = i16;
                $body
            }
            4 => {
                type $lane = i32;
                $body
            }
            8 => {
                type $lane = i64;
                $body
            }
            size => unreachable!("no dtype is {size} bytes wide"),
        }
    };
}
pub(crate) use with_lane;
