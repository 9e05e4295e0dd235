//! Writes text with DistilGPT2 by batched top-k and top-p sampling on the device.

#[path = "../support/builtin.rs"]
mod builtin;
#[path = "../support/device.rs"]
mod device;
#[path = "../support/progress.rs"]
mod progress;
#[path = "../support/timing.rs"]
mod timing;

mod checkpoint;
mod gpt2;
mod sampling;
mod texts;

use std::io::Write;
use std::num::NonZeroUsize;
use std::time::Instant;

use anyhow::{Context, Error, Result, ensure};
use burn::prelude::*;
use burn::tensor::activation::log_softmax;
use burn_select::prelude::*;
use clap::Parser;
use indicatif::ProgressBar;
use tokenizers::{DecodeOptions, EncodeOptions};

use checkpoint::Weights;
use device::DeviceName;
use gpt2::{Cache, Gpt2, Gpt2Config};
use sampling::Sampler;
use texts::Texts;
use timing::Timings;

/// Writes text with a GPT-2 model by top-k and top-p sampling.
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
    /// How many continuations to write at once.
    #[arg(long, default_value = "1")]
    batch: NonZeroUsize,
    /// How many of the likeliest tokens to sample from; 0 for all.
    #[arg(long, short = 'k', default_value_t = 40)]
    top_k: usize,
    /// Of those, keeps the fewest that hold this part of their probability.
    #[arg(long, short = 'p', default_value_t = 1.0)]
    top_p: f32,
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
    ensure!(
        arguments.top_p > 0.0 && arguments.top_p <= 1.0,
        "--top-p must be above 0 and at most 1"
    );
    let read = |name| {
        let path = checkpoint::file(&arguments.model, name)?;
        std::fs::read(&path).with_context(|| format!("reading {}", path.display()))
    };
    let config: Gpt2Config = serde_json::from_slice(&read("config.json")?)?;
    let tokenizer = tokenizers::from_bytes(read("tokenizer.json")?).map_err(Error::msg)?;
    let encoding = tokenizer.encode(&*arguments.prompt, &EncodeOptions::no_specials());
    let prompt = encoding.wait().map_err(Error::msg)?[0].ids().to_vec();
    let (batch, vocabulary) = (arguments.batch.get(), tokenizer.get_vocab_size(true));
    let k = match arguments.top_k {
        0 => vocabulary,
        k => k,
    };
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
    let mut sampler = Sampler {
        k,
        top_p: arguments.top_p,
        temperature: arguments.temperature,
        rng: fastrand::Rng::with_seed(arguments.seed),
    };
    let mut texts = Texts::new(batch, config.eos_token_id, &device);
    let mut cache = Cache::default();
    let mut stream = tokenizer.decode_stream(Vec::new(), DecodeOptions::default());
    let (mut timings, mut step_times) = (Timings::new(&device), Vec::new());
    let mut input = vec![prompt; batch];

    // A lone text is printed as it comes, which a bar would garble.
    let progress = if batch == 1 {
        print!("{}", arguments.prompt);
        ProgressBar::hidden()
    } else {
        progress::bar(arguments.tokens as usize)
    };
    for _ in progress.wrap_iter(0..arguments.tokens) {
        let start = Instant::now();
        let logits = model.forward(&input, &mut cache);
        let chosen = match arguments.greedy {
            true => logits.clone().arg_max(1),
            false => sampler.sample(logits.clone()),
        };
        let tokens: Vec<u32> = chosen.to_data().iter().collect();
        step_times.push(start.elapsed());

        time_selection(&logits, (!arguments.greedy).then_some(k), &mut timings)?;
        texts.push(&tokens, log_softmax(logits, 1).gather(1, chosen));
        if batch == 1 {
            let piece = stream.step(&tokens).map_err(Error::msg)?;
            print!("{}", piece.unwrap_or_default());
            std::io::stdout().flush()?;
        }
        if texts.have_ended() {
            break;
        }
        input = tokens.into_iter().map(|token| vec![token]).collect();
    }
    progress.finish_and_clear();

    for (number, ids) in (1..).zip(&texts.ids) {
        if batch > 1 {
            let text = tokenizer
                .decode(ids, &DecodeOptions::default())
                .map_err(Error::msg)?;
            print!("{number}. {}{text}", arguments.prompt);
        }
        println!("\n");
        if arguments.ids {
            println!("ids: {ids:?}");
        }
    }
    println!(
        "{} tokens on {:?}, {:.1} tokens/s, perplexity {:.1} under the model",
        texts.token_count(),
        arguments.device,
        texts.token_count() as f64
            / step_times.len() as f64
            / timing::median(&step_times).as_secs_f64(),
        texts.perplexity()
    );
    println!("{timings}");
    Ok(())
}

/// Times top-k on `logits`, or argmax if there is no `k`.
fn time_selection(logits: &Tensor<2>, k: Option<usize>, timings: &mut Timings) -> Result<()> {
    let logits = || logits.clone();
    if let Some(k) = k {
        timings.compare(
            "top-k",
            || logits().top_k(k),
            || builtin::top_k(logits(), k),
        )?;
    } else {
        timings.compare("argmax", || logits().arg_max(1), || logits().argmax(1))?;
    }
    Ok(())
}
