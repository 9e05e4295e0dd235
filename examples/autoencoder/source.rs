//! Synthetic activations: each is a sum of a few hidden directions, which training should find.

use burn::prelude::*;

pub const WIDTH: usize = 64;
pub const DIRECTIONS: usize = 256;
const DIRECTIONS_PER_SAMPLE: usize = 4;

pub struct Source {
    /// `[DIRECTIONS, WIDTH]`, with rows of length 1.
    pub directions: Tensor<2>,
    rng: fastrand::Rng,
}

impl Source {
    pub fn new(directions: Tensor<2>, seed: u64) -> Self {
        let rng = fastrand::Rng::with_seed(seed);
        Self { directions, rng }
    }

    pub fn sample(&mut self, size: usize) -> Tensor<2> {
        let mut strengths = vec![0.0_f32; size * DIRECTIONS];
        for sample in strengths.chunks_mut(DIRECTIONS) {
            for _ in 0..DIRECTIONS_PER_SAMPLE {
                sample[self.rng.usize(..DIRECTIONS)] += 0.5 + self.rng.f32();
            }
        }
        let strengths = TensorData::new(strengths, [size, DIRECTIONS]);
        Tensor::<2>::from_data(strengths, &self.directions.device()).matmul(self.directions.clone())
    }
}
