//! The devices under test, and tests that need a process to themselves.

use burn::tensor::{DType, Device};

use crate::support::inputs::DTYPES;

/// Makes a test of each function for Flex, the fallback, the CubeCL device and two servers.
macro_rules! on_every_device {
    ($($test:ident),* $(,)?) => {
        mod flex {
            $(#[test] fn $test() { super::$test(&burn::tensor::Device::flex()) })*
        }
        mod fallback {
            $(#[test] fn $test() { super::$test(&crate::devices::fallback()) })*
        }
        #[cfg(feature = "cube")]
        mod cube {
            $(#[test] fn $test() { super::$test(&crate::devices::cube()) })*
        }
        #[cfg(all(feature = "remote-server", feature = "remote-websocket"))]
        mod plain_server {
            $(#[test] fn $test() { super::$test(&crate::remote::plain_server()) })*
        }
        #[cfg(all(feature = "remote-server", feature = "remote-websocket"))]
        mod server_with_ops {
            $(#[test] fn $test() { super::$test(&crate::remote::server_with_ops()) })*
        }
    };
}

/// A backend that this crate has no kernels for.
#[allow(deprecated)]
pub fn fallback() -> Device {
    Device::ndarray()
}

/// The CubeCL device that `BURN_DEVICE` names, or Burn's default. With `BURN_SELECT_OWN_DEVICE`
/// set, it is one that an application made.
#[cfg(feature = "cube")]
pub fn cube() -> Device {
    #[cfg(feature = "wgpu")]
    if std::env::var_os("BURN_SELECT_OWN_DEVICE").is_some() {
        return own_wgpu_device();
    }
    let device = Device::default();
    assert!(is_cube(&device), "{device:?} is not a CubeCL device");
    device
}

/// With WebGPU's default limits. It has the adapter's features, since Burn takes them for granted.
#[cfg(feature = "wgpu")]
fn own_wgpu_device() -> Device {
    use burn::tensor::wgpu::{WgpuSetup, wgpu};
    use cubecl::future::block_on;

    static DEVICE: std::sync::LazyLock<Device> = std::sync::LazyLock::new(|| {
        let instance = wgpu::Instance::default();
        let adapter = block_on(instance.request_adapter(&Default::default())).unwrap();
        let wanted = wgpu::DeviceDescriptor {
            required_features: adapter.features() & !wgpu::Features::all_experimental_mask(),
            required_limits: wgpu::Limits::defaults(),
            ..Default::default()
        };
        let (device, queue) = block_on(adapter.request_device(&wanted)).unwrap();
        let setup = WgpuSetup {
            backend: adapter.get_info().backend,
            instance,
            adapter,
            device,
            queue,
        };
        Device::wgpu_options().setup(setup).init().unwrap()
    });
    DEVICE.clone()
}

pub fn is_cube(device: &Device) -> bool {
    match device.clone().without_autodiff().as_dispatch() {
        #[cfg(feature = "cube")]
        burn::backend::DispatchDevice::Cube(_) => true,
        _ => false,
    }
}

pub fn is_remote(device: &Device) -> bool {
    match device.clone().without_autodiff().as_dispatch() {
        #[cfg(feature = "remote")]
        burn::backend::DispatchDevice::Remote(_) => true,
        _ => false,
    }
}

pub fn dtypes(device: &Device) -> Vec<DType> {
    let supported = |&dtype: &DType| device.supports_dtype(dtype);
    DTYPES.into_iter().filter(supported).collect()
}

/// Runs the calling test's `body` in a new process, for what Burn keeps process-wide.
pub fn in_own_process(body: impl FnOnce()) {
    if role().is_some() {
        return body();
    }
    rerun_as("alone");
}

/// What this process was started for by [`rerun_as`].
pub fn role() -> Option<String> {
    std::env::var("BURN_SELECT_TEST_ROLE").ok()
}

/// Runs the calling test again in a new process, and gives what it printed.
pub fn rerun_as(role: &str) -> String {
    try_rerun_as(role).unwrap_or_else(|printed| panic!("{printed}"))
}

/// The same, for a run that may fail or crash.
pub fn try_rerun_as(role: &str) -> Result<String, String> {
    let test = std::thread::current().name().unwrap().to_owned();
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args([&test, "--exact", "--nocapture"])
        .env("BURN_SELECT_TEST_ROLE", role)
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    match output.status.success() && printed.contains("1 passed") {
        true => Ok(printed),
        false => Err(printed + &String::from_utf8_lossy(&output.stderr)),
    }
}
