//! The ranking kernels, which read through a `Source` and write through a `Sink`.

pub mod lists;
pub mod maxima;
pub mod nth;
pub mod radix_select;
pub mod sink;
pub mod source;
pub mod window;
