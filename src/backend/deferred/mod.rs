//! Backends that describe an op now and run it later or elsewhere: Burn's fusion stream, and a
//! remote device.

mod execute;
mod lazy;
mod methods;
pub(crate) mod op;
#[cfg(feature = "remote")]
mod router;

#[cfg(feature = "remote")]
pub(crate) use execute::execute;
