//! The methods that find equal values.

mod call;
mod distinct;
mod fallback;
mod results;
mod runs;

pub use distinct::TensorUnique;
pub use results::{Runs, Unique, UniqueParts};
pub use runs::TensorRuns;
