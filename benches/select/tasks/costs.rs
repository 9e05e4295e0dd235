//! What a call costs the host, which a software driver shows as well as a GPU does.

use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result};
use burn::prelude::*;
use cubecl::dry_run::DryRun;
use cubecl::logging::{LaunchObservation, LaunchObserver};

use crate::answers::Answers;
use crate::calls::{self, Call, Spelling};
use crate::case::{Case, MaskOp, Work};
use crate::clock::median;
use crate::record::{Costs, Outcome};

#[derive(Default)]
struct Launches(AtomicUsize);

impl LaunchObserver for Launches {
    fn launched(&self, _: &'static str) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// Runs this program again for one case, so that it finds no kernel compiled.
pub fn in_own_process(number: usize) -> Result<Outcome> {
    let output = Command::new(std::env::current_exe()?)
        .args(std::env::args_os().skip(1))
        .args(["--alone", &number.to_string()])
        .env("MESA_SHADER_CACHE_DISABLE", "true")
        .env("CUDA_CACHE_DISABLE", "1")
        .stderr(Stdio::inherit())
        .output()?;
    serde_json::from_slice(&output.stdout).context("the case failed")
}

/// For a process that has compiled none of our kernels yet.
pub fn run(case: &Case, device: &Device, budget: f64) -> Result<Outcome> {
    let input = case.input();
    let call = calls::prepare(case, &input, device, Spelling::Ours)
        .context("every op has our spelling")?;
    let sync = || device.sync().expect("the device failed");
    let ones = Tensor::<1>::ones([1000], device);
    let elementwise = || ones.clone() + 1;
    // The compiler's own start is not ours.
    elementwise.run(&sync);

    let seconds = || {
        let start = Instant::now();
        call.run(&sync);
        start.elapsed().as_secs_f64()
    };
    let first = seconds();
    let launches = Arc::new(Launches::default());
    let observation = LaunchObservation::new(launches.clone());
    let compilation = first - seconds();
    drop(observation);
    Answers::of(case, &input).check(call.read());

    // With the launches dropped, a count would be noise.
    let reads_back = !matches!(
        case.work,
        Work::Rank(_)
            | Work::Unsorted(_)
            | Work::TopKMask(_)
            | Work::Mask(MaskOp::Padded | MaskOp::Partition, _)
    );
    let to_queue = |call: &dyn Call| {
        let _dry = DryRun::new();
        median(budget, 1e-2, |calls| {
            let start = Instant::now();
            (0..calls).for_each(|_| call.run(&|| device.flush().expect("the device failed")));
            sync();
            start.elapsed().as_secs_f64() / calls as f64
        })
    };
    Ok(Outcome::Costed(Costs {
        launches: launches.0.load(Ordering::Relaxed),
        compilation,
        host: (!reads_back).then(|| [to_queue(&*call), to_queue(&elementwise)]),
    }))
}
