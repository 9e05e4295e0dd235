//! Top-k and top-p sampling for a whole batch, on the device.

use burn::prelude::*;
use burn::tensor::activation::softmax;
use burn_select::prelude::*;

pub struct Sampler {
    pub k: usize,
    pub top_p: f32,
    pub temperature: f32,
    /// On the host, so that one seed draws the same numbers for every backend.
    pub rng: fastrand::Rng,
}

impl Sampler {
    /// One token for each row of `logits`, as `[batch, 1]`.
    pub fn sample(&mut self, logits: Tensor<2>) -> Tensor<2, Int> {
        let (batch, device) = (logits.dims()[0], logits.device());
        let (logits, candidates) = logits.top_k(self.k);
        let cumulative = softmax(logits / self.temperature, 1).cumsum(1);

        // Candidates come likeliest first, so the nucleus ends at the first to reach `top_p`.
        let short_of_p = cumulative.clone().lower_elem(self.top_p);
        let last = short_of_p.int().sum_dim(1).clamp_max(self.k as i64 - 1);
        let nucleus_mass = cumulative.clone().gather(1, last.clone());

        let uniform = TensorData::new((0..batch).map(|_| self.rng.f32()).collect(), [batch, 1]);
        let draw = Tensor::<2>::from_data(uniform, &device) * nucleus_mass;
        let passed = cumulative.lower_equal(draw.expand([batch, self.k]));
        candidates.gather(1, passed.int().sum_dim(1).min_pair(last))
    }
}
