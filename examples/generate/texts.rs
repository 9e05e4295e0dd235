//! The continuations so far, and how likely the model finds them.

use burn::prelude::*;

pub struct Texts {
    pub ids: Vec<Vec<u32>>,
    end_token: u32,
    /// Summed on the device, and read once at the end.
    log_likelihood: Tensor<1>,
}

impl Texts {
    pub fn new(batch: usize, end_token: u32, device: &Device) -> Self {
        Self {
            ids: vec![Vec::new(); batch],
            end_token,
            log_likelihood: Tensor::zeros([1], device),
        }
    }

    /// Adds a token to each text. One that has ended stays in the batch, and ignores its token.
    pub fn push(&mut self, tokens: &[u32], log_probabilities: Tensor<2>) {
        let mut weights = vec![0.0_f32; tokens.len()];
        for ((ids, &token), weight) in self.ids.iter_mut().zip(tokens).zip(&mut weights) {
            if ids.last() != Some(&self.end_token) {
                ids.push(token);
                *weight = 1.0;
            }
        }
        let weights = Tensor::<1>::from_data(weights.as_slice(), &log_probabilities.device());
        let added = (log_probabilities.squeeze_dim(1) * weights).sum();
        self.log_likelihood = self.log_likelihood.clone() + added;
    }

    pub fn have_ended(&self) -> bool {
        (self.ids.iter()).all(|ids| ids.last() == Some(&self.end_token))
    }

    pub fn token_count(&self) -> usize {
        self.ids.iter().map(Vec::len).sum()
    }

    pub fn perplexity(&self) -> f32 {
        let log_likelihood: f32 = self.log_likelihood.clone().into_scalar();
        (-log_likelihood / self.token_count() as f32).exp()
    }
}
