//! Selection on a remote device's server.
//!
//! Any server works as it is, through the fallback, which moves inputs to the client. With one that
//! has [`ops`], and a client that has called [`enable`], the data stays on the server.

use burn_ir::BackendIr;
use burn_router::CustomOpRegistry;
use burn_tensor::Device;

use crate::backend::{deferred, route::SERVERS};
use crate::op::SelectOps;

/// This crate's ops, for `RemoteServer::with_custom_ops`. `B` is the backend of the served devices,
/// whose feature this crate needs too.
///
#[cfg_attr(
    all(
        feature = "flex",
        feature = "remote-server",
        feature = "remote-websocket"
    ),
    doc = "```"
)]
#[cfg_attr(
    not(all(
        feature = "flex",
        feature = "remote-server",
        feature = "remote-websocket"
    )),
    doc = "```ignore"
)]
/// # use burn::{backend::Flex, prelude::*, remote::RemoteHost};
/// # use burn::server::{RemoteServer, WebSocketTransport};
/// # use burn_select::prelude::*;
/// let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
/// let host = RemoteHost::websocket(&format!("ws://{}", listener.local_addr().unwrap()));
/// let ops = burn_select::remote::ops::<Flex>();
/// let server = RemoteServer::new([Device::flex()]).with_custom_ops(ops);
/// std::thread::spawn(move || server.serve(WebSocketTransport::from_listener(listener)));
///
/// let device = Device::remote_options(&host).init().unwrap();
/// burn_select::remote::enable(&device);
/// assert_eq!(burn_select::path(&device).engine, burn_select::Engine::Server);
/// let best = Tensor::<1>::from_data([5.0, 9.0, 7.0], &device).top_k_values(2);
/// assert_eq!(best.to_data().as_slice::<f32>().unwrap(), [9.0, 7.0]);
/// ```
pub fn ops<B: BackendIr + SelectOps>() -> CustomOpRegistry<B> {
    let mut registry = CustomOpRegistry::new();
    for (id, execute) in deferred::table::<B>() {
        registry.register(id, move |handles, operation, _| execute(handles, operation));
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
    let mut servers = SERVERS.write().expect("no writer panics");
    if !servers.contains(&device) {
        servers.push(device);
    }
}
