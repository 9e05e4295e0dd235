//! A small mixture-of-experts layer: a top-2 router picks each token's experts.

#[path = "support/device.rs"]
mod device;

use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::Distribution;
use burn::tensor::activation::{relu, softmax};
use burn_select::prelude::*;
use clap::Parser;

const WIDTH: usize = 16;
const EXPERTS: usize = 8;
const ACTIVE: usize = 2;

#[derive(Module, Debug)]
struct MixtureOfExperts {
    router: Linear,
    experts: Vec<Linear>,
}

impl MixtureOfExperts {
    /// Each token's output, its gates, and the experts that they belong to.
    fn forward(&self, tokens: Tensor<2>) -> (Tensor<2>, Tensor<2>, Tensor<2, Int>) {
        let (scores, chosen) = self.router.forward(tokens.clone()).top_k(ACTIVE);
        let gates = softmax(scores, 1);

        let mut output = tokens.zeros_like();
        for (number, expert) in self.experts.iter().enumerate() {
            let is_chosen = chosen.clone().equal_elem(number as i64).float();
            let gate = (gates.clone() * is_chosen).sum_dim(1);
            output = output + relu(expert.forward(tokens.clone())) * gate;
        }
        (output, gates, chosen)
    }
}

/// Routes a few tokens through a mixture-of-experts layer.
#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value = "flex")]
    device: device::DeviceName,
}

fn main() {
    let device = Arguments::parse().device.open();
    device.seed(7);
    let expert = |_| LinearConfig::new(WIDTH, WIDTH).init(&device);
    let layer = MixtureOfExperts {
        router: LinearConfig::new(WIDTH, EXPERTS).init(&device),
        experts: (0..EXPERTS).map(expert).collect(),
    };

    let tokens = Tensor::random([6, WIDTH], Distribution::Normal(0.0, 1.0), &device);
    let (output, gates, chosen) = layer.forward(tokens);

    let gates: Vec<f32> = gates.to_data().iter().collect();
    let chosen: Vec<i64> = chosen.to_data().iter().collect();
    for (token, (experts, gates)) in chosen.chunks(ACTIVE).zip(gates.chunks(ACTIVE)).enumerate() {
        println!("token {token}: experts {experts:?} with gates {gates:.2?}");
    }
    println!("output: {:?}", output.dims());
}
