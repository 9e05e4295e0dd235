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

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock};

use cubecl::prelude::*;
use cubecl::server::Handle;

use super::every_kernel::device;

static TARGET: OnceLock<DeviceProperties> = OnceLock::new();

pub(super) fn target() -> Option<&'static DeviceProperties> {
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
    /// The bytes of each buffer that the next launch touches.
    bound: BTreeMap<String, usize>,
    moved: usize,
    allocated: usize,
}

fn log() -> MutexGuard<'static, Log> {
    static LOG: LazyLock<Mutex<Log>> = LazyLock::new(Mutex::default);
    LOG.lock().unwrap()
}

pub(super) fn note_launch<K: CubeKernel>(
    target: &DeviceProperties,
    build: impl FnOnce(Arc<DeviceProperties>, Arc<TargetProperties>) -> K,
) {
    let kernel = build(Arc::new(target.clone()), Arc::default());
    let mut log = log();
    log.moved += std::mem::take(&mut log.bound).into_values().sum::<usize>();
    log.launched.push(kernel.id());
    log.kernels.insert(kernel.id(), Box::new(kernel));
}

/// The next launch touches at most `bytes` of `handle`.
pub(super) fn note_use(handle: &Handle, bytes: usize) {
    let id = format!("{:?}", handle.memory.clone().binding().id());
    let bound = &mut log().bound;
    let least = bound.entry(id).or_insert(bytes);
    *least = bytes.min(*least);
}

pub(super) fn note_allocation(bytes: usize) {
    log().allocated += bytes;
}
