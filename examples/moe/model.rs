//! A next-character model around one mixture-of-experts layer.

use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::{Embedding, EmbeddingConfig, Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::IndexingUpdateOp;
use burn::tensor::activation::{silu, softmax};
use burn_select::prelude::*;

use crate::corpus::{Batch, CONTEXT};
use crate::grouping::{self, Groups};

const CHARACTER_WIDTH: usize = 16;
const WIDTH: usize = 64;
const EXPERT_WIDTH: usize = 64;

#[derive(Module, Debug)]
pub struct Model {
    embedding: Embedding,
    mixer: Linear,
    router: Linear,
    experts: Vec<Expert>,
    head: Linear,
    active: usize,
}

#[derive(Module, Debug)]
struct Expert {
    up: Linear,
    down: Linear,
}

pub struct Output {
    /// Cross-entropy, in nats per character.
    pub loss: Tensor<1>,
    /// The load-balancing loss: 1 when routing is even, and more as it collapses.
    pub imbalance: Tensor<1>,
    /// The router's `[tokens, experts]` probabilities.
    pub affinities: Tensor<2>,
    /// Each expert's part of the routed tokens.
    pub shares: Vec<f32>,
}

impl Model {
    pub fn new(alphabet_size: usize, experts: usize, active: usize, device: &Device) -> Self {
        let linear = |inputs, outputs| LinearConfig::new(inputs, outputs).init(device);
        let expert = |_| Expert {
            up: linear(WIDTH, EXPERT_WIDTH),
            down: linear(EXPERT_WIDTH, WIDTH),
        };
        Self {
            embedding: EmbeddingConfig::new(alphabet_size, CHARACTER_WIDTH).init(device),
            mixer: linear(CONTEXT * CHARACTER_WIDTH, WIDTH),
            router: linear(WIDTH, experts),
            experts: (0..experts).map(expert).collect(),
            head: linear(WIDTH, alphabet_size),
            active,
        }
    }

    pub fn forward(&self, batch: Batch) -> Output {
        let device = batch.targets.device();
        let embedded: Tensor<2> = self.embedding.forward(batch.contexts).flatten(1, 2);
        let tokens = self.mixer.forward(embedded);

        let affinities = softmax(self.router.forward(tokens.clone()), 1);
        let (gates, chosen) = affinities.clone().top_k(self.active);
        let groups = grouping::by_expert(chosen, self.experts.len());
        let logits = self.head.forward(self.add_experts(tokens, gates, &groups));

        // Shares have no gradient, so they act through the probabilities that they weight.
        let share = |&load: &usize| load as f32 / groups.slots.dims()[0] as f32;
        let shares: Vec<f32> = groups.loads.iter().map(share).collect();
        let weights = Tensor::<1>::from_data(shares.as_slice(), &device).unsqueeze();
        let cross_entropy = CrossEntropyLossConfig::new().init(&device);
        Output {
            loss: cross_entropy.forward(logits, batch.targets),
            imbalance: (affinities.clone().mean_dim(0) * weights).sum() * shares.len() as f32,
            affinities,
            shares,
        }
    }

    /// Adds to each token its experts' gated outputs. An expert sees only its own tokens.
    fn add_experts(&self, tokens: Tensor<2>, gates: Tensor<2>, groups: &Groups) -> Tensor<2> {
        let rows = groups.slots.clone().div_scalar(self.active as i64);
        let grouped = tokens.clone().select(0, rows.clone());
        let (mut outputs, mut start) = (Vec::new(), 0);
        for (expert, &load) in self.experts.iter().zip(&groups.loads) {
            if load > 0 {
                let hidden = expert.up.forward(grouped.clone().narrow(0, start, load));
                outputs.push(expert.down.forward(silu(hidden)));
                start += load;
            }
        }
        let gates = gates.reshape([-1, 1]).select(0, groups.slots.clone());
        let gated = Tensor::cat(outputs, 0) * gates;
        tokens.select_assign(0, rows, gated, IndexingUpdateOp::Add)
    }
}
