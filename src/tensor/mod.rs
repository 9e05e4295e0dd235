//! The methods that users call: argument checks, then a native backend or the fallback.

mod call;
mod fallback;
mod top_k;

pub use top_k::TensorTopK;
