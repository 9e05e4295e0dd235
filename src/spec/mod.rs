//! What a selection means, apart from any device: options, errors, row geometry and the order.

mod compaction;
mod error;
mod grouping;
mod options;
mod order;
mod rows;
mod selection;

pub use compaction::{Compaction, Locations};
pub(crate) use compaction::{Geometry, ScanLayout, broadcast, check_count, count_values};
pub use error::Error;
pub(crate) use error::accept;
pub(crate) use grouping::Arrangement;
pub use grouping::Grouping;
pub use options::{TopKOptions, UniqueOptions};
pub(crate) use order::{KeyMap, Order};
pub(crate) use rows::Rows;
pub use selection::Selection;
pub(crate) use selection::{Goal, check_index, resolve_dim};
