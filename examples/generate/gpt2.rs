//! GPT-2 for a batch of sequences of one length, with a key-value cache.

use anyhow::Result;
use burn::nn::{LayerNorm, LayerNormConfig, Linear};
use burn::prelude::*;
use burn::tensor::activation::{gelu_approximate, softmax};

use crate::checkpoint::Weights;

/// Tokens in a shard of the embedding. The whole is past the 128 MiB that many devices can bind.
const SHARD_TOKENS: usize = 16_384;

#[derive(serde::Deserialize)]
pub struct Gpt2Config {
    vocab_size: usize,
    n_embd: usize,
    n_head: usize,
    n_layer: usize,
    layer_norm_epsilon: f64,
    pub n_positions: usize,
    pub eos_token_id: u32,
}

pub struct Gpt2 {
    token_shards: Vec<Tensor<2>>,
    positions: Tensor<2>,
    blocks: Vec<Block>,
    norm: LayerNorm,
}

struct Block {
    heads: usize,
    attention_norm: LayerNorm,
    attention_in: Linear,
    attention_out: Linear,
    mlp_norm: LayerNorm,
    mlp_in: Linear,
    mlp_out: Linear,
}

/// The keys and values so far, as `[batch, heads, tokens, head size]` for each block.
#[derive(Default)]
pub struct Cache {
    blocks: Vec<Option<(Tensor<4>, Tensor<4>)>>,
    tokens: usize,
}

impl Gpt2 {
    pub fn load(config: &Gpt2Config, weights: &Weights) -> Result<Self> {
        let norm = LayerNormConfig::new(config.n_embd).with_epsilon(config.layer_norm_epsilon);
        let shard = |start| weights.rows("wte.weight", start..start + SHARD_TOKENS);
        let block = |layer| {
            Ok(Block {
                heads: config.n_head,
                attention_norm: weights.layer_norm(&format!("h.{layer}.ln_1"), &norm)?,
                attention_in: weights.linear(&format!("h.{layer}.attn.c_attn"))?,
                attention_out: weights.linear(&format!("h.{layer}.attn.c_proj"))?,
                mlp_norm: weights.layer_norm(&format!("h.{layer}.ln_2"), &norm)?,
                mlp_in: weights.linear(&format!("h.{layer}.mlp.c_fc"))?,
                mlp_out: weights.linear(&format!("h.{layer}.mlp.c_proj"))?,
            })
        };
        Ok(Self {
            token_shards: (0..config.vocab_size)
                .step_by(SHARD_TOKENS)
                .map(shard)
                .collect::<Result<_>>()?,
            positions: weights.param("wpe.weight")?.val(),
            blocks: (0..config.n_layer).map(block).collect::<Result<_>>()?,
            norm: weights.layer_norm("ln_f", &norm)?,
        })
    }

    /// The `[batch, vocabulary]` logits that follow `rows`, which follow the tokens in the `cache`.
    pub fn forward(&self, rows: &[Vec<u32>], cache: &mut Cache) -> Tensor<2> {
        let (batch, tokens) = (rows.len(), rows[0].len());
        let embed = |&token: &u32| {
            let shard = self.token_shards[token as usize / SHARD_TOKENS].clone();
            shard.narrow(0, token as usize % SHARD_TOKENS, 1)
        };
        let positions = self.positions.clone().narrow(0, cache.tokens, tokens);
        // Sequences lie end to end, so that each linear layer is one matrix product.
        let embedded = Tensor::cat(rows.iter().flatten().map(embed).collect(), 0);
        let mut x = embedded + positions.repeat_dim(0, batch);
        cache.tokens += tokens;
        cache.blocks.resize(self.blocks.len(), None);
        for (block, past) in self.blocks.iter().zip(&mut cache.blocks) {
            x = x.clone() + block.attend(block.attention_norm.forward(x), batch, past);
            let hidden = block.mlp_in.forward(block.mlp_norm.forward(x.clone()));
            x = x + block.mlp_out.forward(gelu_approximate(hidden));
        }
        let sequences = x.reshape([batch as i64, tokens as i64, -1]);
        let last: Tensor<2> = sequences.narrow(1, tokens - 1, 1).squeeze_dim(1);
        let last = self.norm.forward(last);
        let logits = |shard: &Tensor<2>| last.clone().matmul(shard.clone().transpose());
        Tensor::cat(self.token_shards.iter().map(logits).collect(), 1)
    }
}

impl Block {
    fn attend(
        &self,
        x: Tensor<2>,
        batch: usize,
        past: &mut Option<(Tensor<4>, Tensor<4>)>,
    ) -> Tensor<2> {
        let [rows, width] = x.dims();
        let (tokens, head_size) = (rows / batch, width / self.heads);
        let projected = self.attention_in.forward(x);
        let [queries, mut keys, mut values] = [0, 1, 2].map(|part| {
            let part = projected.clone().narrow(1, part * width, width);
            part.reshape([batch, tokens, self.heads, head_size])
                .swap_dims(1, 2)
        });
        if let Some((past_keys, past_values)) = past.take() {
            keys = Tensor::cat(vec![past_keys, keys], 2);
            values = Tensor::cat(vec![past_values, values], 2);
        }
        *past = Some((keys.clone(), values.clone()));

        let seen = keys.dims()[2];
        let mut scores = queries.matmul(keys.transpose()) / (head_size as f32).sqrt();
        if tokens > 1 {
            let future =
                Tensor::tril_mask(scores.shape(), (seen - tokens) as i64, &scores.device());
            scores = scores.mask_fill(future, f32::NEG_INFINITY);
        }
        let attended = softmax(scores, 3).matmul(values);
        self.attention_out
            .forward(attended.swap_dims(1, 2).reshape([rows, width]))
    }
}
