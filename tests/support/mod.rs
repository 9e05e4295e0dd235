//! Host arrays, seeded inputs and the naive oracle. The tests and the benchmark share them.

// Each of those uses only a part.
#![allow(dead_code)]

pub mod array;
pub mod cases;
pub mod groups;
pub mod inputs;
pub mod masks;
pub mod oracle;
