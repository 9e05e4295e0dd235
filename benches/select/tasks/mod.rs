//! What a run can measure. Each checks its answers.

#[cfg(feature = "cube")]
pub mod costs;
pub mod fused;
#[cfg(feature = "cube")]
pub mod sweep;
pub mod time;
