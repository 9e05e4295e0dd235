//! Plans and compiles the kernels for a device that is not here. Once a test has named that target,
//! a launch is noted, not run. That holds for the whole process, so these tests are run alone.
//!
//! The buffers come from whatever CubeCL device `BURN_DEVICE` names.

// Each of the two uses only a part.
#![cfg_attr(not(all(feature = "cuda", feature = "wgpu")), allow(dead_code))]

mod launches;
#[cfg(feature = "cuda")]
mod ptx;
#[cfg(feature = "wgpu")]
mod wgsl;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock};

use cubecl::prelude::*;

use super::every_kernel::device;

static TARGET: OnceLock<DeviceProperties> = OnceLock::new();

pub(crate) fn target() -> Option<&'static DeviceProperties> {
    TARGET.get()
}

/// Makes the target the device that is here, with a `change`.
fn aim(change: impl FnOnce(&mut DeviceProperties)) {
    let mut properties = device().client().properties().clone();
    change(&mut properties);
    assert!(
        TARGET.set(properties).is_ok(),
        "run one such test at a time"
    );
}

#[derive(Default)]
struct Log {
    kernels: HashMap<KernelId, Box<dyn CubeKernel>>,
    launched: Vec<KernelId>,
}

fn log() -> MutexGuard<'static, Log> {
    static LOG: LazyLock<Mutex<Log>> = LazyLock::new(Mutex::default);
    LOG.lock().unwrap()
}

pub(crate) fn note_launch<K: CubeKernel>(
    target: &DeviceProperties,
    build: impl FnOnce(Arc<DeviceProperties>, Arc<TargetProperties>) -> K,
) {
    let kernel = build(Arc::new(target.clone()), Arc::default());
    let mut log = log();
    log.launched.push(kernel.id());
    log.kernels.insert(kernel.id(), Box::new(kernel));
}
