//! The kernels. Those that rank read through [`Source`] and write through [`Sink`].
//!
//! `K` is the unsigned key type, `E` carries a value's bits, and `I` is the index type. Sizes, `k`
//! and the order are run-time values; only what shapes the code is fixed at compile time.

// Cube code indexes, since it has no iterators, and takes its compile-time settings as arguments.
#![allow(clippy::needless_range_loop, clippy::too_many_arguments)]

pub(super) mod compact;
pub(super) mod lists;
pub(super) mod maxima;
pub(super) mod radix_select;
pub(super) mod radix_sort;
mod sink;
mod source;
pub(super) mod spread;
mod strided;
pub(super) mod window;

pub(super) use sink::{Origin, OriginLaunch, Sink, SinkLaunch};
pub(super) use source::{KeysLaunch, Source, SourceLaunch};
pub(super) use strided::StridedLaunch;
