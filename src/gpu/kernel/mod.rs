//! The kernels. Those that rank read through [`Source`] and write through [`Sink`].
//!
//! `K` is the unsigned key type, `E` carries a value's bits, and `I` is the index type. Sizes, `k`
//! and the order are run-time values; only what shapes the code is fixed at compile time.

// Cube code indexes, since it has no iterators, and takes its compile-time settings as arguments.
#![allow(clippy::needless_range_loop, clippy::too_many_arguments)]

pub(super) mod compact;
mod keys;
pub(super) mod lists;
pub(super) mod maxima;
mod producer;
pub(super) mod radix_select;
pub(super) mod radix_sort;
pub(super) mod rank;
mod sink;
mod source;
pub(super) mod spread;
mod strided;
pub(super) mod unique;
pub(super) mod window;

pub(super) use keys::KeysLaunch;
pub(super) use producer::ProducerLaunch;
pub(super) use sink::{Sink, SinkLaunch};
pub(super) use source::{Source, SourceLaunch};
pub(super) use strided::{BufferLaunch, StridedLaunch};
