//! The tests of `src/gpu` that need its private parts, or hooks in its buffers and launches.

pub(crate) mod canaries;
pub(crate) mod every_kernel;
pub(crate) mod offline;
