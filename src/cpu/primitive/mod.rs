//! What the engines share.

pub(crate) mod bound;
pub(crate) mod flat;
pub(crate) mod gather;
pub(crate) mod histogram;
pub(crate) mod keys;
pub(crate) mod lane;
pub(crate) mod memory;
pub(crate) mod prefetch;
pub(crate) mod sample;
pub(crate) mod scan;
pub(crate) mod scatter;
pub(crate) mod sort;
pub(crate) mod threads;
pub(crate) mod transpose;
