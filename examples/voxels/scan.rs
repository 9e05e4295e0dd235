//! Lidar scans, as `[points, 4]`: x, y and z in metres, then reflectance.

use std::f32::consts::TAU;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::prelude::*;

const FIELDS: usize = 4;
const SENSOR_HEIGHT: f32 = 1.7;
const STREET_HALF_WIDTH: f32 = 9.0;

/// Reads bare f32 records, which is how KITTI stores a scan.
pub fn read(path: &Path) -> Result<TensorData> {
    let bytes = std::fs::read(path).with_context(|| format!("reading {}", path.display()))?;
    let record = FIELDS * size_of::<f32>();
    ensure!(
        !bytes.is_empty() && bytes.len().is_multiple_of(record),
        "{} is not a list of points of {FIELDS} f32 values",
        path.display()
    );
    let values: Vec<f32> = bytemuck::pod_collect_to_vec(&bytes);
    Ok(TensorData::new(values, [bytes.len() / record, FIELDS]))
}

/// Random rays from a sensor in a straight street, each ending on the road or on a wall.
pub fn synthetic(points: usize, seed: u64) -> TensorData {
    let mut rng = fastrand::Rng::with_seed(seed);
    let cast = |_| {
        let (y, x) = (TAU * rng.f32()).sin_cos();
        let slope = 0.05 - 0.5 * rng.f32();
        let to_road = SENSOR_HEIGHT / (-slope).max(f32::EPSILON);
        let reach = to_road.min(STREET_HALF_WIDTH / y.abs()) + 0.02 * rng.f32();
        [x * reach, y * reach, slope * reach, rng.f32()]
    };
    TensorData::new((0..points).flat_map(cast).collect(), [points, FIELDS])
}
