//! A text as character ids, cut into contexts and the characters that follow them.

use anyhow::{Result, ensure};
use burn::prelude::*;

/// Characters that the model sees before the one that it predicts.
pub const CONTEXT: usize = 6;
const MOST_HELD_OUT: usize = 4096;

pub struct Corpus {
    pub alphabet_size: usize,
    training: Vec<i32>,
    held_out: Vec<i32>,
}

pub struct Batch {
    pub contexts: Tensor<2, Int>,
    pub targets: Tensor<1, Int>,
}

impl Corpus {
    pub fn new(text: &str) -> Result<Self> {
        // Indentation is trivial to predict, and would flatter the loss.
        let words: Vec<&str> = text.split_whitespace().collect();
        let characters: Vec<char> = words.join(" ").chars().collect();
        let held_out = (characters.len() / 10).min(MOST_HELD_OUT);
        ensure!(
            held_out > CONTEXT,
            "the text needs at least {} characters",
            10 * (CONTEXT + 1)
        );
        let mut alphabet = characters.clone();
        alphabet.sort_unstable();
        alphabet.dedup();
        let id = |character: &char| alphabet.partition_point(|other| other < character) as i32;
        let mut training: Vec<i32> = characters.iter().map(id).collect();
        Ok(Self {
            alphabet_size: alphabet.len(),
            held_out: training.split_off(training.len() - held_out),
            training,
        })
    }

    pub fn sample(&self, size: usize, rng: &mut fastrand::Rng, device: &Device) -> Batch {
        let starts = (0..size).map(|_| rng.usize(..self.training.len() - CONTEXT));
        let windows = starts.map(|start| &self.training[start..=start + CONTEXT]);
        Batch::new(windows, device)
    }

    pub fn held_out(&self, device: &Device) -> Batch {
        Batch::new(self.held_out.windows(CONTEXT + 1), device)
    }

    /// The held-out loss of guessing from character frequencies alone, with add-one smoothing.
    pub fn frequency_loss(&self) -> f32 {
        let mut counts = vec![1_usize; self.alphabet_size];
        for &id in &self.training {
            counts[id as usize] += 1;
        }
        let total = (self.training.len() + self.alphabet_size) as f32;
        let surprise = |&id: &i32| (total / counts[id as usize] as f32).ln();
        let targets = &self.held_out[CONTEXT..];
        targets.iter().map(surprise).sum::<f32>() / targets.len() as f32
    }
}

impl Batch {
    fn new<'a>(windows: impl Iterator<Item = &'a [i32]>, device: &Device) -> Self {
        let (contexts, targets): (Vec<&[i32]>, Vec<i32>) = windows
            .map(|window| (&window[..CONTEXT], window[CONTEXT]))
            .unzip();
        let contexts = TensorData::new(contexts.concat(), [targets.len(), CONTEXT]);
        Self {
            contexts: Tensor::from_data(contexts, device),
            targets: Tensor::from_data(targets.as_slice(), device),
        }
    }
}
