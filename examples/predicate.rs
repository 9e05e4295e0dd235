//! Filters an ordinary `Tensor` with a predicate of one's own, whose threshold is a run-time value.

#[path = "support/device.rs"]
mod device;

use burn::prelude::*;
use burn_select::cube::{self, Scan};
use clap::Parser;

use kernel::{Louder, LouderLaunch};

/// CubeCL's prelude has names in common with Burn's, so device code has a module of its own.
mod kernel {
    use burn_select::cube::{Predicate, PredicateExpand};
    use cubecl::prelude::*;

    #[derive(CubeLaunch, CubeType)]
    pub struct Louder {
        threshold: f32,
    }

    #[cube]
    impl Predicate<f32> for Louder {
        fn keep(&self, value: f32) -> bool {
            value.abs() > self.threshold
        }
    }
}

/// Keeps the samples of a wave that are louder than each threshold.
#[derive(Parser)]
struct Arguments {
    /// A CubeCL device.
    #[arg(long)]
    device: device::DeviceName,
}

fn main() -> anyhow::Result<()> {
    let device = Arguments::parse().device.open();
    let wave = (Tensor::<1, Int>::arange(0..1000, &device).float() / 7.0).sin();
    let wave = cube::from_tensor(wave)?;

    // Only the first threshold compiles a kernel.
    for threshold in [0.5, 0.9, 0.999] {
        let scan = Scan::of_predicate::<f32, Louder>(&wave, LouderLaunch::new(threshold))?;
        let first: Tensor<1> = cube::into_tensor(scan.select(&wave, 4)?)?;
        let count: Tensor<1, Int> = cube::into_tensor(scan.counts())?;

        let first: Vec<f32> = first.to_data().iter().collect();
        println!(
            "{} louder than {threshold}, from {first:.4?}",
            count.into_scalar::<i32>()
        );
    }
    Ok(())
}
