//! Thins a lidar scan to one point in each of its fullest voxels, reading back only counts.

#[path = "../support/builtin.rs"]
mod builtin;
#[path = "../support/device.rs"]
mod device;
#[path = "../support/progress.rs"]
mod progress;
#[path = "../support/timing.rs"]
mod timing;

mod scan;
mod with_burn;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use burn::prelude::*;
use burn_select::prelude::*;
use clap::Parser;

use device::DeviceName;
use timing::Timings;
use with_burn::MOST_CELLS_PER_SIDE;

/// Thins a lidar scan to one point in each of its fullest voxels.
#[derive(Parser)]
struct Arguments {
    /// A file of f32 x, y, z and reflectance records. Without it, the scan is synthetic.
    #[arg(long)]
    scan: Option<PathBuf>,
    /// The size of the synthetic scan.
    #[arg(long, default_value = "200000", conflicts_with = "scan")]
    points: NonZeroUsize,
    #[arg(long, default_value = "flex")]
    device: DeviceName,
    /// Drops points that are this many metres away, or more.
    #[arg(long, default_value_t = 50.0)]
    range: f32,
    /// Drops points that are dimmer than this.
    #[arg(long, default_value_t = 0.1)]
    min_reflectance: f32,
    /// The side of a voxel, in metres.
    #[arg(long, default_value_t = 0.2)]
    voxel_size: f32,
    #[arg(long, default_value = "12000")]
    max_voxels: NonZeroUsize,
    /// How often to thin the scan, for steadier timings.
    #[arg(long, default_value = "9")]
    repeats: NonZeroUsize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

struct Thinned {
    /// The first point of each chosen voxel, fullest voxel first.
    points: Tensor<2>,
    /// How many points passed the thresholds.
    passed: usize,
    /// How many voxels those points occupy.
    occupied: usize,
    /// How many of them lie in the chosen voxels.
    covered: i64,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    ensure!(
        arguments.range > 0.0 && arguments.voxel_size > 0.0,
        "--range and --voxel-size must be above 0"
    );
    ensure!(
        2.0 * arguments.range / arguments.voxel_size < MOST_CELLS_PER_SIDE as f32,
        "the comparison with Burn needs under {MOST_CELLS_PER_SIDE} voxels a side; \
         raise --voxel-size or lower --range"
    );
    let (data, origin) = match &arguments.scan {
        Some(path) => (scan::read(path)?, path.display().to_string()),
        None => (
            scan::synthetic(arguments.points.get(), arguments.seed),
            "a synthetic scan".to_owned(),
        ),
    };
    let device = arguments.device.open();
    let scan = Tensor::<2>::from_data(data, &device);
    let mut timings = Timings::new(&device);

    let progress = progress::bar(arguments.repeats.get());
    let mut thinned = thin(&scan, &arguments, &mut timings)?;
    for _ in 1..arguments.repeats.get() {
        progress.inc(1);
        thinned = thin(&scan, &arguments, &mut timings)?;
    }
    progress.finish_and_clear();

    println!(
        "{origin} on {:?}: {} points, of which {} pass the thresholds",
        arguments.device,
        scan.dims()[0],
        thinned.passed
    );
    println!(
        "kept the fullest {} of {} voxels, which hold {:.1}% of those points",
        thinned.points.dims()[0],
        thinned.occupied,
        100.0 * thinned.covered as f64 / thinned.passed as f64
    );
    println!("Burn's own ops count the same points in each voxel");
    println!("{timings}");
    Ok(())
}

fn thin(scan: &Tensor<2>, arguments: &Arguments, timings: &mut Timings) -> Result<Thinned> {
    let distances = scan.clone().narrow(1, 0, 3).square().sum_dim(1).sqrt();
    let is_near = distances.lower_elem(arguments.range);
    let is_bright = (scan.clone().narrow(1, 3, 1)).greater_equal_elem(arguments.min_reflectance);
    let passes: Tensor<1, Bool> = is_near.bool_and(is_bright).squeeze_dim(1);
    ensure!(
        passes.clone().int().sum().into_scalar::<i64>() > 0,
        "no point passes --range and --min-reflectance"
    );
    let (points, _) = timings.compare(
        "compress",
        || scan.clone().compress(passes.clone(), 0),
        || with_burn::compress(scan.clone(), passes.clone()),
    )?;

    let from_corner = points.clone().narrow(1, 0, 3) + arguments.range;
    let cells = (from_corner / arguments.voxel_size).int();
    let outputs = UniqueOptions::default().indices().counts();
    let (voxels, (_, burn_counts)) = timings.compare(
        "unique voxels",
        || cells.clone().unique_slices(0, outputs),
        || with_burn::unique_cells(cells.clone()),
    )?;
    let (firsts, counts) = (voxels.indices.zip(voxels.counts)).expect("both were asked for");
    ensure!(
        are_equal(counts.clone(), burn_counts),
        "Burn's own ops count other points in some voxel"
    );

    let [occupied] = counts.dims();
    let k = arguments.max_voxels.get().min(occupied);
    let ((sizes, fullest), _) = timings.compare(
        "top-k voxels",
        || counts.clone().top_k(k),
        || builtin::top_k(counts.clone(), k),
    )?;
    Ok(Thinned {
        passed: points.dims()[0],
        points: points.select(0, firsts.select(0, fullest)),
        occupied,
        covered: sizes.sum().into_scalar(),
    })
}

fn are_equal(left: Tensor<1, Int>, right: Tensor<1, Int>) -> bool {
    left.dims() == right.dims() && left.not_equal(right).int().sum().into_scalar::<i64>() == 0
}
