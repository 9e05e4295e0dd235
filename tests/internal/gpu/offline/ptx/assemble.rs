//! From a kernel to what `ptxas` makes of it.

use std::process::Command;

use cubecl::Compiler;
use cubecl::ir::nvidia::SmArch;
use cubecl::prelude::*;
use cubecl_llvm::nvptx::ptx_version::PtxVersion;
use cubecl_llvm::{LlvmTarget, PlironArtifact, PlironCompiler, PlironOptions};

#[derive(Debug)]
pub(crate) struct Assembled {
    pub registers: usize,
    /// The stack frame, which holds spills and arrays that are indexed at run time.
    pub local_bytes: usize,
    pub widest_load: usize,
}

pub(crate) fn assemble(kernel: &dyn CubeKernel) -> Assembled {
    let (ptx, folder) = (compile(kernel), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("kernel.ptx"), &ptx).unwrap();
    let ptxas = std::env::var("BURN_SELECT_PTXAS").expect("BURN_SELECT_PTXAS names ptxas");
    let output = Command::new(ptxas)
        .args(["-v", "-arch=sm_90a", "kernel.ptx"])
        .current_dir(&folder)
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}: {report}", kernel.name());
    let number_before = |words: &str| {
        let (before, _) = report.split_once(words).expect(words);
        before.split_whitespace().last().unwrap().parse().unwrap()
    };
    Assembled {
        registers: number_before("registers"),
        local_bytes: number_before("bytes stack frame"),
        widest_load: ptx
            .split_whitespace()
            .filter_map(load_bytes)
            .max()
            .unwrap_or(0),
    }
}

/// For an instruction such as `ld.global.nc.v4.b32`.
fn load_bytes(instruction: &str) -> Option<usize> {
    let suffixes = instruction.strip_prefix("ld.global.")?.split('.');
    let numbers = suffixes.filter_map(|suffix| suffix[1..].parse::<usize>().ok());
    Some(numbers.product::<usize>() / 8)
}

/// With the options that CubeCL's CUDA runtime uses for this card.
fn compile(kernel: &dyn CubeKernel) -> String {
    let mut definition = kernel.define();
    definition.settings.execution_mode = ExecutionMode::Unchecked;
    let options = PlironOptions {
        sm_arch: Some(SmArch::new(90, true)),
        ptx_version: PtxVersion::for_driver(13000),
        grid_constants: true,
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
