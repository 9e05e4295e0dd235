//! What a selection means, apart from any device: options, errors, row geometry and the order.

mod compaction;
mod error;
mod options;
mod order;
mod rows;
mod selection;

#[cfg(any(feature = "flex", feature = "cube"))]
pub(crate) use compaction::Geometry;
pub use compaction::{Compaction, Locations};
pub(crate) use compaction::{ScanLayout, broadcast, check_count, count_values};
pub use error::Error;
pub(crate) use error::accept;
pub use options::TopKOptions;
pub(crate) use order::{KeyMap, Order};
pub(crate) use rows::Rows;
pub use selection::Selection;
pub(crate) use selection::{check_index, resolve_dim};
