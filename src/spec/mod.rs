//! What a selection means, apart from any device: options, errors, row geometry and the order.

mod checks;
mod compaction;
mod error;
// No op has uneven rows yet.
#[allow(dead_code)]
mod geometry;
mod grouping;
mod options;
mod order;
mod rows;
mod selection;

pub(crate) use checks::{
    INTERNAL_INDEX, broadcast, check_count, check_index, count_values, resolve_dim, unsigned,
};
pub use compaction::{Compaction, Locations};
pub(crate) use compaction::{ScanLayout, Slabs};
pub use error::Error;
pub(crate) use error::accept;
#[cfg(any(feature = "cube", test))]
pub(crate) use geometry::{Extent, Geometry};
pub(crate) use grouping::Arrangement;
pub use grouping::Grouping;
pub use options::{TopKOptions, UniqueOptions};
pub(crate) use order::{KeyMap, Order};
pub(crate) use rows::Rows;
pub(crate) use selection::Goal;
pub use selection::{Outputs, Selection};
