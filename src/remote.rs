//! Selection on a remote device's server.
//!
//! Any server works as it is, through the fallback, which moves inputs to the client. With one that
//! has [`ops`], and a client that has called [`enable`], the data stays on the server.

use std::sync::RwLock;

use burn_ir::BackendIr;
use burn_router::CustomOpRegistry;
use burn_tensor::Device;

use crate::SelectOps;
use crate::backend::deferred::{execute, op};

static ENABLED: RwLock<Vec<Device>> = RwLock::new(Vec::new());

/// This crate's ops, for `RemoteServer::with_custom_ops`. `B` is the backend of the served devices,
/// whose feature this crate needs too.
///
/// Like Burn's own ops, these take a client's word for its tensors, so serve only clients you trust.
///
/// ```
/// let ops = burn_select::remote::ops::<burn::backend::Flex>();
/// # let _ = ops;
/// ```
pub fn ops<B: BackendIr + SelectOps>() -> CustomOpRegistry<B> {
    let mut registry = CustomOpRegistry::new();
    for id in op::IDS {
        registry.register(id, |handles, operation, _| execute::<B>(handles, operation));
    }
    registry
}

/// Declares that the server of `device` has [`ops`]. Burn gives a client no way to ask, and a server
/// without them fails on the first selection. It changes nothing for a device that is not remote.
///
/// ```
/// # let device = burn::tensor::Device::flex();
/// let before = burn_select::path(&device);
/// burn_select::remote::enable(&device);
/// assert_eq!(burn_select::path(&device), before); // This one is local.
/// ```
pub fn enable(device: &Device) {
    let device = device.clone().without_autodiff();
    if !is_enabled(&device) {
        ENABLED.write().expect("pushing cannot panic").push(device);
    }
}

pub(crate) fn is_enabled(device: &Device) -> bool {
    ENABLED
        .read()
        .expect("pushing cannot panic")
        .contains(device)
}
