//! Compiles the kernels for an H100 without one. In this build a launch is compiled, not run.
//!
//! The buffers come from whatever CubeCL device `BURN_DEVICE` names. The PTX is written to the
//! folder in `BURN_SELECT_PTX_DIR`, if set, for `ptxas`.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{DType, IntDType, Shape};
use cubecl::Compiler;
use cubecl::ir::nvidia::SmArch;
use cubecl::prelude::*;
use cubecl_llvm::nvptx::ptx_version::PtxVersion;
use cubecl_llvm::{LlvmTarget, PlironArtifact, PlironCompiler, PlironOptions};

use super::every_kernel::{self, READERS, device, short_name};
use super::plan::Planner;
use super::select::top_k_planned;
use super::{Outputs, Rest, Scan, Tuning, below_count, group_tuned, spread, take};
use crate::{Compaction, Grouping, Locations, Selection, TopKOptions, UniqueOptions};

static LAUNCHED: Mutex<Vec<Box<dyn CubeKernel>>> = Mutex::new(Vec::new());

fn h100() -> DeviceProperties {
    let mut properties = device().client().properties().clone();
    let hardware = &mut properties.hardware;
    (hardware.plane_size_min, hardware.plane_size_max) = (32, 32);
    (hardware.max_units_per_cube, hardware.max_cube_dim) = (1024, (1024, 1024, 64));
    hardware.max_shared_memory_size = 227 << 10;
    hardware.max_vector_size = VectorSize::MAX;
    properties
}

pub(super) fn record<K: CubeKernel>(
    build: impl FnOnce(Arc<DeviceProperties>, Arc<TargetProperties>) -> K,
) {
    let kernel = build(Arc::new(h100()), Arc::default());
    LAUNCHED.lock().unwrap().push(Box::new(kernel));
}

fn compile(kernel: &dyn CubeKernel) -> String {
    let mut definition = kernel.define();
    definition.settings.execution_mode = ExecutionMode::Unchecked;
    let options = PlironOptions {
        sm_arch: Some(SmArch::new(90, true)),
        ptx_version: PtxVersion::for_driver(13000),
        ..Default::default()
    };
    let mut compiler = PlironCompiler {
        target: LlvmTarget::Nvptx,
    };
    match compiler.compile(definition, &options) {
        Ok(PlironArtifact::NvptxCode(module)) => {
            let text = module.ptx.iter().take_while(|&&byte| byte != 0);
            text.map(|&byte| char::from(byte as u8)).collect()
        }
        Ok(_) => unreachable!("the target is NVPTX"),
        Err(error) => panic!("{}: {error}", kernel.name()),
    }
}

fn launch_every_plan() {
    let (device, h100) = (device(), h100());
    let client = device.client();
    let mut tuning = Tuning::new(&client);
    (tuning.plane_ops, tuning.max_units, tuning.resident_units) = (true, 1024, 132 * 2048);
    let tensor = |shape: [usize; 2], dtype: DType| {
        let handle = client.empty(shape[0] * shape[1] * dtype.size());
        CubeTensor::new_contiguous(client.clone(), device.clone(), shape.into(), handle, dtype)
    };

    for dtype in [DType::F32, DType::F16, DType::I64, DType::U8] {
        tuning.wide_addresses = dtype == DType::I64;
        for (shape, dim, k) in [
            ([4, 262_144], 1, 1),
            ([21, 4096], 0, 1),
            ([21, 4096], 0, 2),
            ([4096, 256], 1, 8),
            ([4096, 256], 1, 16),
            ([4096, 500], 1, 32),
            ([1024, 8192], 1, 256),
            ([64, 131_072], 1, 50),
            ([64, 131_072], 1, 2048),
            ([131_072, 64], 0, 50),
            ([1, 10_000_000], 1, 25_000),
            ([4, 65_536], 1, 65_536),
        ] {
            let options = TopKOptions::default().dim(dim);
            let selection = Selection::top_k(&Shape::new(shape), k, options).unwrap();
            let planner = Planner {
                tuning: &tuning,
                device: &h100,
            };
            let outputs = Outputs::Both(IntDType::I32);
            top_k_planned(tensor(shape, dtype), selection, outputs, planner).unwrap();
        }
        for shape in [[4096, 9], [64, 4096], [8, 32_768], [1, 4_000_000]] {
            for describe in [Selection::nth_value, Selection::partition] {
                let selection = describe(&Shape::new(shape), shape[1] / 2, 1).unwrap();
                let planner = Planner {
                    tuning: &tuning,
                    device: &h100,
                };
                top_k_planned(
                    tensor(shape, dtype),
                    selection,
                    Outputs::Both(IntDType::I32),
                    planner,
                )
                .unwrap();
            }
        }
        let (input, shape) = (tensor([4096, 40], dtype), Shape::new([4096, 40]));
        let all = UniqueOptions::default()
            .inverse()
            .counts()
            .first_occurrence()
            .distinct_nans();
        for grouping in [
            Grouping::values(&shape, all),
            Grouping::slices(&shape, 0, all),
            Grouping::runs(&shape, all),
        ] {
            let groups = group_tuned(&input, grouping.unwrap(), &tuning).unwrap();
            take(
                input.clone(),
                &groups.firsts,
                &groups.count,
                Compaction::Values { capacity: 9 },
            )
            .unwrap();
        }
        for values in [Some(tensor([4, 8], dtype)), None] {
            spread(values, tensor([4, 8], DType::I32), 1, 64, dtype).unwrap();
        }
        below_count(tensor([1, 1], DType::I32), 99, DType::U8).unwrap();
        let mut padded = tensor([64, 1024], dtype);
        padded.meta.shape[1] = 1001;
        for values in [tensor([64, 1001], dtype), padded] {
            let scan = Scan::of_flags_tuned(&values, &tuning).unwrap();
            let selected = scan.select(&values, 99).unwrap();
            scan.partition(&values, Rest::Reversed).unwrap();
            scan.select_slices(&tensor([64 * 1001, 16], dtype), 0, 99)
                .unwrap();
            let shape = Shape::new([64, 1001]);
            scan.uncompact(
                &selected,
                Compaction::Values { capacity: 99 },
                shape.clone(),
            )
            .unwrap();
            scan.locate(&Locations::coordinates(shape, 99), IntDType::I32)
                .unwrap();
        }
    }
}

/// Each way of reading a producer.
#[cfg(feature = "fusion")]
fn launch_with_producers() {
    use burn_tensor::{Device, Tensor};

    use crate::prelude::*;

    let device = Device::default();
    let stored = |shape| Tensor::<2>::empty(shape, &device);
    for (shape, k) in [
        ([64, 256], 8),
        ([64, 4096], 64),
        ([64, 50_257], 50),
        ([1, 40_000], 9000),
    ] {
        let (x, bias) = (stored(shape), stored([1, 1]));
        let _selected = (x / 0.7 + bias).top_k(k);
        device.sync().unwrap();
    }
    let _positions = stored([64, 4096]).greater_elem(0.5).true_indices_padded(9);
    device.sync().unwrap();
}

#[test]
fn every_kernel_compiles_to_ptx() {
    #[cfg(feature = "fusion")]
    {
        crate::install().unwrap();
        launch_with_producers();
    }
    launch_every_plan();
    let (mut seen, mut names, mut vectorized) = (HashSet::new(), BTreeSet::new(), BTreeSet::new());
    for kernel in LAUNCHED.lock().unwrap().drain(..) {
        if !seen.insert(kernel.id()) {
            continue;
        }
        let (name, ptx) = (short_name(kernel.name()), compile(&*kernel));
        assert!(ptx.contains(".entry"), "{name}: {ptx}");
        names.insert(name);
        let is_wide_load = |line: &str| {
            line.contains("ld.global") && (line.contains(".v4.b32") || line.contains(".v2.b64"))
        };
        if ptx.lines().any(is_wide_load) {
            vectorized.insert(name);
        }
        if let Ok(folder) = std::env::var("BURN_SELECT_PTX_DIR") {
            std::fs::write(format!("{folder}/{name}-{}.ptx", seen.len()), ptx).unwrap();
        }
    }

    assert_eq!(names, every_kernel::names());
    assert!(
        vectorized.is_superset(&READERS.into()),
        "16-byte loads only in {vectorized:?}"
    );
}
