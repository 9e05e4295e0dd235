//! The methods that take a mask.

#[cfg(feature = "flex")]
mod direct;
pub(super) mod fallback;
mod locate;
mod results;
mod scanned;
mod select;

pub use locate::MaskLocations;
pub(super) use results::valid_mask;
pub use results::{Padded, Partitioned};
pub use select::TensorMasked;
