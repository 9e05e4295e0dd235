//! Whole-device steps that the engines share, each with its launches and its kernels.

pub(crate) mod gather;
pub(crate) mod histogram;
pub(crate) mod scan;
pub(crate) mod scatter;
pub(crate) mod sort;
