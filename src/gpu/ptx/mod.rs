//! Plans and compiles the kernels for an H100 without one. In this build a launch is noted, not run.
//!
//! The buffers come from whatever CubeCL device `BURN_DEVICE` names. `BURN_SELECT_PTXAS` names
//! NVIDIA's assembler, and `BURN_SELECT_REPORT` may name a file for the tables.

mod assemble;
mod launches;
mod traffic;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use cubecl::prelude::*;
use cubecl::server::Handle;
use rayon::prelude::*;

use self::assemble::{Assembled, assemble};
use super::every_kernel::{self, READERS, device, short_name};

pub(super) static H100: LazyLock<DeviceProperties> = LazyLock::new(|| {
    use cubecl::ir::features::Plane;

    let mut properties = device().client().properties().clone();
    properties.features.plane.insert(Plane::Ops);
    properties.features.plane.insert(Plane::Sync);
    properties.register_address_type(AddressType::U64);
    let hardware = &mut properties.hardware;
    (hardware.plane_size_min, hardware.plane_size_max) = (32, 32);
    (hardware.max_units_per_cube, hardware.max_cube_dim) = (1024, (1024, 1024, 64));
    hardware.num_streaming_multiprocessors = Some(132);
    hardware.max_shared_memory_size = 227 << 10;
    hardware.max_vector_size = VectorSize::MAX;
    properties
});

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
    build: impl FnOnce(Arc<DeviceProperties>, Arc<TargetProperties>) -> K,
) {
    let kernel = build(Arc::new(H100.clone()), Arc::default());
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

/// One test, since all launches go to one log.
#[test]
fn kernels_fit_their_registers_and_move_few_bytes() {
    launches::every_plan();
    let workloads = traffic::measure();
    let kernels = std::mem::take(&mut log().kernels);
    let assemble = |(id, kernel): (_, Box<dyn CubeKernel>)| {
        (id, (short_name(kernel.name()), assemble(&*kernel)))
    };
    let assembled: HashMap<KernelId, (&str, Assembled)> =
        kernels.into_par_iter().map(assemble).collect();

    let mut by_name: BTreeMap<&str, Vec<&Assembled>> = BTreeMap::new();
    for (name, variant) in assembled.values() {
        by_name.entry(name).or_default().push(variant);
    }
    let report = traffic::table(&workloads) + "\n" + &kernel_table(&by_name);
    println!("{report}");
    if let Ok(path) = std::env::var("BURN_SELECT_REPORT") {
        std::fs::write(path, report).unwrap();
    }

    assert_eq!(
        by_name.keys().copied().collect::<BTreeSet<_>>(),
        every_kernel::names()
    );
    let local = assembled.iter().filter(|(_, (_, it))| it.local_bytes > 0);
    let local: Vec<_> = local
        .map(|(id, (_, it))| format!("{it:?} in {id:?}"))
        .collect();
    assert!(local.is_empty(), "spills or local arrays: {local:#?}");
    for name in READERS {
        assert!(
            by_name[name].iter().any(|it| it.widest_load == 16),
            "{name} has no 16-byte load"
        );
    }
    for workload in &workloads {
        workload.check();
        for (name, variant) in workload.launched.iter().map(|id| &assembled[id]) {
            let narrow = workload.streams && READERS.contains(name) && variant.widest_load < 16;
            assert!(!narrow, "{name} has no 16-byte load in {}", workload.name);
        }
    }
}

fn kernel_table(kernels: &BTreeMap<&str, Vec<&Assembled>>) -> String {
    let mut table = "| Kernel | Variants | Registers | Spilled or local bytes | Widest load, bytes |\n|---|--:|--:|--:|--:|\n".to_owned();
    for (name, variants) in kernels {
        let range = |field: fn(&Assembled) -> usize| {
            let all: BTreeSet<usize> = variants.iter().map(|it| field(it)).collect();
            match (all.first().unwrap(), all.last().unwrap()) {
                (least, most) if least == most => least.to_string(),
                (least, most) => format!("{least} to {most}"),
            }
        };
        let cells = [
            range(|it| it.registers),
            range(|it| it.local_bytes),
            range(|it| it.widest_load),
        ];
        writeln!(
            table,
            "| {name} | {} | {} |",
            variants.len(),
            cells.join(" | ")
        )
        .unwrap();
    }
    table
}
