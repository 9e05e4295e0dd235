//! The one test binary. `scripts/test` runs it on each software device.

#[path = "../support/mod.rs"]
mod support;

#[macro_use]
mod devices;

mod arguments;
mod check;
mod conformance;
#[cfg(any(feature = "flex", feature = "cube"))]
mod forged;
mod gradients;
mod hard_inputs;
mod masked;
mod random;
mod reliability;
mod stored;
mod unique;

#[cfg(feature = "cube")]
mod groups;
#[cfg(all(feature = "cube", feature = "fusion"))]
mod install;
#[cfg(feature = "cube")]
mod launches;
#[cfg(feature = "cube")]
mod plans;
#[cfg(all(feature = "cube", feature = "fusion"))]
mod producers;
#[cfg(all(feature = "remote-server", feature = "remote-websocket"))]
mod remote;
#[cfg(feature = "cube")]
mod scans;
