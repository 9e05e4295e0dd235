//! The methods that rank values.

mod call;
mod fallback;
mod top_k;

pub use top_k::TensorTopK;
