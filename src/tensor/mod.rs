//! The methods that users call: argument checks, then a native backend or the fallback.

mod masked;
mod ranked;
pub(crate) mod route;
mod unique;

pub use masked::{MaskLocations, Padded, Partitioned, TensorMasked};
pub use ranked::{TensorRank, TensorTopK};
pub use unique::{Runs, TensorRuns, TensorUnique, Unique, UniqueParts};
