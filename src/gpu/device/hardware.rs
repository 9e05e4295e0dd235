//! What a device can be relied on to do, which is less than CubeCL reports for some.

use cubecl::client::Client;
use cubecl::ir::{DeviceProperties, features::Plane};

/// The hardware to plan for.
pub(crate) fn properties(client: &Client) -> &DeviceProperties {
    #[cfg(test)]
    if let Some(target) = crate::gpu::tests::offline::target() {
        return target;
    }
    client.properties()
}

pub(crate) fn is_cuda_or_hip(device: &DeviceProperties) -> bool {
    device.hardware.num_streaming_multiprocessors.is_some()
}

/// WGSL promises neither full planes nor any order of the units in them.
pub(crate) fn has_full_planes(client: &Client) -> bool {
    properties(client).features.plane.contains(Plane::Ops) && !client.name().contains("wgsl")
}

pub(crate) fn max_units(client: &Client) -> u32 {
    let hardware = &properties(client).hardware;
    let reported = hardware.max_units_per_cube.min(hardware.max_cube_dim.0);
    // For a wgpu device that an application made, CubeCL reports its adapter's limit.
    #[cfg(feature = "wgpu")]
    if client.name().starts_with("wgpu") {
        use burn::backend::Device;
        use cubecl_wgpu::{WgpuDevice, WgpuDeviceKind};

        const WEBGPU_DEFAULT: u32 = 256;
        if let WgpuDeviceKind::Existing(_) = WgpuDevice::from_id(client.service_id().device).kind {
            return reported.min(WEBGPU_DEFAULT);
        }
    }
    reported
}

#[cfg(feature = "fusion")]
pub(crate) fn max_bindings(client: &Client) -> u32 {
    properties(client).hardware.max_bindings
}
