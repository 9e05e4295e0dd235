//! One device: what it can do, the thresholds for it, and buffers and launches on it.

pub(crate) mod hardware;
pub(crate) mod launch;
pub(crate) mod operand;
pub(crate) mod planner;
pub(crate) mod tuning;
