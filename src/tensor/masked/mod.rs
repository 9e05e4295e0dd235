//! The methods that take a mask.

mod fallback;
mod locate;
mod results;
mod scanned;
mod select;

pub use locate::MaskLocations;
pub use results::{Padded, Partitioned};
pub use select::TensorMasked;
