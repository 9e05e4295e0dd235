//! Writes each kernel as a browser would get it, into the folder that `BURN_SELECT_WGSL` names.

use std::collections::BTreeSet;
use std::path::PathBuf;

use burn::backend::cubecl::dtype_to_storage_type;
use burn_tensor::DType::{F16, F32, I32, U32};
use burn_tensor::{BoolDType, Device, DeviceConfig};
use cubecl::Compiler;
use cubecl::ir::features::TypeUsage;
use cubecl::prelude::*;
use cubecl_wgpu::WgslCompiler;

use super::{aim, launches, log};
use crate::gpu::tests::every_kernel::{self, short_name};

/// With WebGPU's default limits, and `shader-f16`.
fn a_browser(properties: &mut DeviceProperties) {
    properties.features = Default::default();
    properties.register_address_type(AddressType::U32);
    let types = [F16, F32, I32, U32].map(dtype_to_storage_type);
    for ty in types.into_iter().chain([ElemType::Index, ElemType::Bool]) {
        properties.register_type_usage(ty, TypeUsage::all());
    }
    let hardware = &mut properties.hardware;
    (hardware.max_units_per_cube, hardware.max_cube_dim) = (256, (256, 256, 64));
    hardware.num_streaming_multiprocessors = None;
    hardware.max_shared_memory_size = 16 << 10;
    hardware.max_vector_size = 4;
    // CubeCL keeps one of the eight back.
    hardware.max_bindings = 7;
}

/// Natively every buffer is bound as writable. In a browser, only those that are written.
fn compile(kernel: &dyn CubeKernel) -> String {
    let mut definition = kernel.define();
    definition.settings.execution_mode = ExecutionMode::Unchecked;
    let shader = WgslCompiler
        .compile(definition, &Default::default())
        .unwrap();
    let mut source = shader.to_string();
    for (binding, _) in (shader.io.iter().enumerate()).filter(|(_, io)| !io.is_writable()) {
        let read = format!("@binding({binding}) var<storage, read");
        let written = format!("{read}_write");
        assert!(source.contains(&read), "{source}");
        source = source.replace(&written, &read);
    }
    source
}

#[test]
#[ignore = "needs a process to itself"]
fn every_kernel_is_written_out() {
    let folder = PathBuf::from(std::env::var_os("BURN_SELECT_WGSL").expect("it names a folder"));
    let config = DeviceConfig::default().bool_dtype(BoolDType::U32);
    Device::default().configure(config).unwrap();
    aim(a_browser);
    launches::every_plan(&[F32, F16, I32]);
    let mut names = BTreeSet::new();
    for (number, kernel) in log().kernels.values().enumerate() {
        let name = short_name(kernel.name());
        std::fs::write(
            folder.join(format!("{name}-{number}.wgsl")),
            compile(&**kernel),
        )
        .unwrap();
        names.insert(name);
    }
    assert_eq!(names, every_kernel::names());
}
