//! The methods that rank values.

mod call;
mod fallback;
mod rank;
mod top_k;

pub use rank::TensorRank;
pub use top_k::TensorTopK;
