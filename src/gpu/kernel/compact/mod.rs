//! Stable compaction: `pack` a mask into bits and count each tile, sum the counts, then `transfer`
//! each tile on its own. The mask and the kept values are each read once.

mod flat;
pub mod pack;
mod tile;
pub mod transfer;

pub use flat::FlatLaunch;
pub use tile::ScannedLaunch;
