//! Stable compaction: `pack` a mask into bits and count each tile, sum the counts, then `transfer`
//! each tile on its own. The mask and the kept values are each read once.

pub mod classify;
pub(super) mod flat;
pub mod pack;
pub(super) mod tile;
pub mod transfer;

pub use flat::FlatLaunch;
pub use tile::ScannedLaunch;
