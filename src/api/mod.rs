//! What users call, a file for each family. A method describes ops and hands them to a [`call`].

#[cfg(feature = "cube")]
pub(crate) mod bridge;
mod call;
#[cfg(feature = "flex")]
mod direct;
mod forms;
mod grouped;
mod install;
mod locate;
mod masked;
mod path;
mod rank;
mod ranked;
#[cfg(feature = "remote")]
pub mod remote;
mod results;
mod runs;
mod top_k;
mod unique;

pub use install::{InstallError, install};
pub use locate::MaskLocations;
pub use masked::TensorMasked;
pub use path::{Hook, Path, path};
pub use rank::TensorRank;
pub use results::{Padded, Partitioned, Runs, Unique, UniqueParts};
pub use runs::TensorRuns;
pub use top_k::TensorTopK;
pub use unique::TensorUnique;
