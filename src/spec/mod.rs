//! What a selection means, apart from any device: options, errors, row geometry and the order.

mod error;
mod options;
mod order;
mod rows;
mod selection;

pub use error::Error;
pub use options::TopKOptions;
pub(crate) use order::{KeyMap, Order};
pub(crate) use rows::Rows;
pub use selection::Selection;
