//! How kernels read a tensor, whatever its dtype and strides, and whether or not it is stored.

pub(crate) mod data;
pub(crate) mod extent;
pub(crate) mod flat;
pub(crate) mod flat_input;
pub(crate) mod keys;
pub(crate) mod producer;
pub(crate) mod strided;
