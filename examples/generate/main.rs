//! Writes text with DistilGPT2 by top-k sampling, and times the selection beside Burn's own.

#[path = "../support/device.rs"]
mod device;

mod checkpoint;
mod gpt2;

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, ensure};
use burn::prelude::*;
use burn::tensor::activation::softmax;
use burn_select::prelude::*;
use clap::Parser;
use tokenizers::Tokenizer;

use checkpoint::Weights;
use device::DeviceName;
use gpt2::{Cache, Gpt2, Gpt2Config};

/// Writes text with a GPT-2 model by top-k sampling.
#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value = "The meaning of life is")]
    prompt: String,
    /// A repository on the Hugging Face hub, or a folder with the same files.
    #[arg(long, default_value = "distilbert/distilgpt2")]
    model: String,
    #[arg(long, default_value = "flex")]
    device: DeviceName,
    /// The most tokens to write.
    #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u32).range(1..))]
    tokens: u32,
    /// How many of the likeliest tokens to sample from.
    #[arg(long, short = 'k', default_value_t = 40, value_parser = clap::value_parser!(u32).range(1..))]
    top_k: u32,
    #[arg(long, default_value_t = 0.8)]
    temperature: f32,
    /// Always takes the likeliest token.
    #[arg(long)]
    greedy: bool,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also prints the ids of the new tokens.
    #[arg(long)]
    ids: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    ensure!(
        arguments.temperature > 0.0,
        "--temperature must be above 0; or pass --greedy"
    );
    let read = |name| {
        let path = checkpoint::file(&arguments.model, name)?;
        std::fs::read(&path).with_context(|| format!("reading {}", path.display()))
    };
    let config: Gpt2Config = serde_json::from_slice(&read("config.json")?)?;
    let tokenizer = Tokenizer::from_bytes(read("tokenizer.json")?).map_err(Error::msg)?;
    let prompt = tokenizer
        .encode(&*arguments.prompt, false)
        .map_err(Error::msg)?;
    let (k, vocabulary) = (arguments.top_k as usize, tokenizer.get_vocab_size(true));
    ensure!(
        k <= vocabulary,
        "--top-k is past the vocabulary of {vocabulary}"
    );
    ensure!(!prompt.is_empty(), "--prompt is empty");
    ensure!(
        prompt.len() + arguments.tokens as usize <= config.n_positions,
        "the prompt and --tokens together are past the model's {} positions",
        config.n_positions
    );

    let device = arguments.device.open();
    let model = Gpt2::load(
        &config,
        &Weights::new(&read("model.safetensors")?, &device)?,
    )?;
    let mut rng = fastrand::Rng::with_seed(arguments.seed);
    let (mut cache, mut text) = (Cache::default(), tokenizer.decode_stream(true));
    let (mut written, mut steps) = (Vec::new(), Vec::new());
    let mut input = prompt.get_ids().to_vec();
    print!("{}", arguments.prompt);

    for _ in 0..arguments.tokens {
        let start = Instant::now();
        let logits = model.forward(&input, &mut cache);
        let (token, ours) = if arguments.greedy {
            let (best, time) = timed(&device, || logits.clone().arg_max(1))?;
            (best.into_scalar(), time)
        } else {
            let ((values, indices), time) = timed(&device, || logits.clone().top_k(k))?;
            (
                sample(values / arguments.temperature, indices, rng.f32()),
                time,
            )
        };
        let whole = start.elapsed();
        let (_, burn) = timed(&device, || match arguments.greedy {
            true => logits.argmax(1),
            false => logits.topk_with_indices(k, 1).1,
        })?;
        steps.push([whole, ours, burn]);

        written.push(token);
        print!(
            "{}",
            text.step(token).map_err(Error::msg)?.unwrap_or_default()
        );
        std::io::stdout().flush()?;
        if token == config.eos_token_id {
            break;
        }
        input = vec![token];
    }

    println!("\n");
    if arguments.ids {
        println!("ids: {written:?}");
    }
    // Medians, so that the steps that compile kernels do not count.
    let [whole, ours, burn] = [0, 1, 2].map(|column| {
        steps.sort_by_key(|step| step[column]);
        steps[(steps.len() - 1) / 2][column]
    });
    let rate = 1.0 / whole.as_secs_f64();
    println!(
        "{} tokens on {:?}, {rate:.1} tokens/s",
        written.len(),
        arguments.device
    );
    println!("selecting, per token: burn-select {ours:.1?}, Burn {burn:.1?}");
    Ok(())
}

/// The candidate at which the cumulative probability passes `uniform`. Only it leaves the device.
fn sample(logits: Tensor<2>, tokens: Tensor<2, Int>, uniform: f32) -> u32 {
    let last = logits.dims()[1] as i64 - 1;
    let passed = softmax(logits, 1).cumsum(1).lower_equal_elem(uniform);
    tokens
        .gather(1, passed.int().sum_dim(1).clamp_max(last))
        .into_scalar()
}

fn timed<T>(device: &Device, work: impl FnOnce() -> T) -> Result<(T, Duration)> {
    device.sync()?;
    let start = Instant::now();
    let result = work();
    device.sync()?;
    Ok((result, start.elapsed()))
}
