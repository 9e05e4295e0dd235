//! Servers on loopback, each started once in this process.

use std::net::TcpListener;
use std::sync::LazyLock;

use burn::backend::Flex;
use burn::prelude::*;
use burn::remote::RemoteHost;
use burn::server::{RemoteServer, WebSocketTransport};
use burn_select::Engine;

fn connect(server: RemoteServer) -> Device {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = RemoteHost::websocket(&format!("ws://{}", listener.local_addr().unwrap()));
    std::thread::spawn(move || {
        server
            .serve(WebSocketTransport::from_listener(listener))
            .unwrap()
    });
    Device::remote_options(&host).init().unwrap()
}

pub fn plain_server() -> Device {
    static DEVICE: LazyLock<Device> =
        LazyLock::new(|| connect(RemoteServer::new([Device::flex()])));
    DEVICE.clone()
}

/// It serves the device that `BURN_DEVICE` names.
pub fn server_with_ops() -> Device {
    static DEVICE: LazyLock<Device> = LazyLock::new(|| {
        let served = Device::default();
        let server = RemoteServer::new([served.clone()]);
        let device = connect(match crate::devices::is_cube(&served) {
            #[cfg(feature = "cube")]
            true => server.with_custom_ops(burn_select::remote::ops::<burn::backend::Cube>()),
            _ => server.with_custom_ops(burn_select::remote::ops::<Flex>()),
        });
        burn_select::remote::enable(&device);
        device
    });
    DEVICE.clone()
}

#[test]
fn only_the_enabled_device_sends_our_ops() {
    let engine = |device: Device| burn_select::path(&device.autodiff()).engine;
    assert_eq!(engine(server_with_ops()), Engine::Server);
    assert_eq!(engine(plain_server()), Engine::Fallback);
}
