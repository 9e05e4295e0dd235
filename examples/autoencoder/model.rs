//! A TopK sparse autoencoder: each input is rebuilt from its `k` strongest features.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::Distribution;
use burn::tensor::activation::relu;
use burn_select::prelude::*;

#[derive(Module, Debug)]
pub struct Autoencoder {
    encoder: Param<Tensor<2>>,
    decoder: Param<Tensor<2>>,
    k: usize,
}

pub struct Output {
    /// The squared error, as a part of the inputs' variance.
    pub unexplained: Tensor<1>,
    /// `[batch, features]`, before top-k.
    pub activations: Tensor<2>,
    /// `[batch, k]`: the features that each input used.
    pub chosen: Tensor<2, Int>,
}

impl Autoencoder {
    pub fn new(width: usize, features: usize, k: usize, device: &Device) -> Self {
        // Starting each feature's two halves alike keeps more features alive.
        let directions = random_directions(features, width, device);
        Self {
            encoder: Param::from_tensor(directions.clone().transpose().detach()),
            decoder: Param::from_tensor(directions.detach()),
            k,
        }
    }

    /// What each feature writes, as rows of length 1.
    pub fn directions(&self) -> Tensor<2> {
        unit_rows(self.decoder.val())
    }

    pub fn forward(&self, inputs: Tensor<2>) -> Output {
        let [batch, width] = inputs.dims();
        let activations = inputs.clone().matmul(self.encoder.val());
        let (strengths, chosen) = strongest(activations.clone(), self.k);

        // Only the chosen rows of the decoder are read.
        let rows = self.directions().select(0, chosen.clone().flatten(0, 1));
        let terms = rows.reshape([batch, self.k, width]) * relu(strengths).unsqueeze_dim(2);
        let error = terms.sum_dim(1).reshape([batch, width]) - inputs.clone();
        let spread = inputs.clone() - inputs.mean_dim(0);
        Output {
            unexplained: error.square().sum() / spread.square().sum(),
            activations,
            chosen,
        }
    }
}

/// Unsorted, since the features are only summed.
pub fn strongest(activations: Tensor<2>, k: usize) -> (Tensor<2>, Tensor<2, Int>) {
    activations.top_k_with(k, TopKOptions::default().unsorted())
}

pub fn random_directions(count: usize, width: usize, device: &Device) -> Tensor<2> {
    let normal = Distribution::Normal(0.0, 1.0);
    unit_rows(Tensor::random([count, width], normal, device))
}

fn unit_rows(rows: Tensor<2>) -> Tensor<2> {
    rows.clone() / rows.square().sum_dim(1).sqrt()
}
