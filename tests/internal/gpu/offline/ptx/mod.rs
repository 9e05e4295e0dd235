//! What `ptxas` makes of every kernel for an H100.
//!
//! `BURN_SELECT_PTXAS` names NVIDIA's assembler, and `BURN_SELECT_REPORT` may name a file for the
//! table.

mod assemble;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use burn_tensor::DType::{F16, F32, I64, U8};
use cubecl::ir::features::Plane;
use cubecl::prelude::*;
use rayon::prelude::*;

use self::assemble::{Assembled, assemble};
use super::{aim, launches, log};
use crate::gpu::tests::every_kernel::{self, READERS, short_name};

fn an_h100(properties: &mut DeviceProperties) {
    properties.features.plane.insert(Plane::Ops);
    properties.features.plane.insert(Plane::Sync);
    properties.register_address_type(AddressType::U64);
    let hardware = &mut properties.hardware;
    (hardware.plane_size_min, hardware.plane_size_max) = (32, 32);
    (hardware.max_units_per_cube, hardware.max_cube_dim) = (1024, (1024, 1024, 64));
    hardware.num_streaming_multiprocessors = Some(132);
    hardware.max_shared_memory_size = 227 << 10;
    hardware.max_vector_size = VectorSize::MAX;
}

#[test]
#[ignore = "needs ptxas, and a process to itself"]
fn kernels_fit_their_registers_and_load_16_bytes_at_once() {
    aim(an_h100);
    launches::every_plan(&[F32, F16, I64, U8]);
    log().launched.clear();
    launches::on_contiguous_inputs();
    let streaming = std::mem::take(&mut log().launched);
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
    let report = kernel_table(&by_name);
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
    for id in &streaming {
        let (name, variant) = &assembled[id];
        let narrow = READERS.contains(name) && variant.widest_load < 16;
        assert!(!narrow, "no 16-byte load in {id:?}");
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
