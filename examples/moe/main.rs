//! Trains a character-level mixture of experts, and can check the run on a second backend.

#[path = "../support/builtin.rs"]
mod builtin;
#[path = "../support/device.rs"]
mod device;
#[path = "../support/progress.rs"]
mod progress;
#[path = "../support/timing.rs"]
mod timing;

mod corpus;
mod grouping;
mod model;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use burn_select::prelude::*;
use clap::Parser;

use corpus::Corpus;
use device::DeviceName;
use model::Model;
use timing::Timings;

const DEFAULT_TEXT: &str = include_str!("../../LICENSE-APACHE");

/// Trains a character-level mixture of experts.
#[derive(Parser)]
struct Arguments {
    /// A UTF-8 file to learn. Without it, the text of the Apache License.
    #[arg(long)]
    text: Option<PathBuf>,
    #[arg(long, default_value = "flex")]
    device: DeviceName,
    /// Trains from the same weights on this device too, and fails unless the losses agree.
    #[arg(long, value_name = "DEVICE")]
    check_against: Option<DeviceName>,
    /// How far the two losses may differ at any step, in nats.
    #[arg(long, default_value_t = 0.02)]
    tolerance: f32,
    #[arg(long, default_value = "200")]
    steps: NonZeroUsize,
    #[arg(long, default_value = "256")]
    batch: NonZeroUsize,
    #[arg(long, default_value = "8")]
    experts: NonZeroUsize,
    /// How many experts each token goes to.
    #[arg(long, short = 'k', default_value = "2")]
    top_k: NonZeroUsize,
    /// The weight of the load-balancing loss.
    #[arg(long, default_value_t = 0.05)]
    balance: f32,
    #[arg(long, default_value_t = 0.003)]
    learning_rate: f64,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let (experts, k) = (arguments.experts.get(), arguments.top_k.get());
    ensure!(k <= experts, "--top-k is past the {experts} experts");
    let corpus = match &arguments.text {
        Some(path) => Corpus::new(
            &std::fs::read_to_string(path)
                .with_context(|| format!("reading {}", path.display()))?,
        ),
        None => Corpus::new(DEFAULT_TEXT),
    }?;

    // Backends draw different numbers from one seed, so the weights are drawn here and copied.
    let host = Device::flex();
    host.seed(arguments.seed);
    let initial = Model::new(corpus.alphabet_size, experts, k, &host);

    let losses = train(&initial, &corpus, arguments.device, &arguments)?;
    if let Some(other) = arguments.check_against {
        println!();
        let other_losses = train(&initial, &corpus, other, &arguments)?;
        check_agreement(&losses, &other_losses, arguments.tolerance)?;
    }
    Ok(())
}

/// Trains a copy of `initial`, reports on it, and returns the loss at each step.
fn train(
    initial: &Model,
    corpus: &Corpus,
    name: DeviceName,
    arguments: &Arguments,
) -> Result<Vec<f32>> {
    let (steps, experts) = (arguments.steps.get(), arguments.experts.get());
    let k = arguments.top_k.get();
    let device = name.open().autodiff();
    let mut model = initial.clone().fork(&device).train();
    let mut optimizer = AdamConfig::new().init();
    let mut rng = fastrand::Rng::with_seed(arguments.seed);
    let (mut losses, mut timings) = (Vec::new(), Timings::new(&device));

    let progress = progress::bar(steps);
    for _ in progress.wrap_iter(0..steps) {
        let output = model.forward(corpus.sample(arguments.batch.get(), &mut rng, &device));
        let ((_, chosen), _) = timings.compare(
            "router top-k",
            || output.affinities.clone().top_k(k),
            || builtin::top_k(output.affinities.clone(), k),
        )?;
        timings.compare(
            "group by expert",
            || grouping::by_expert(chosen.clone(), experts),
            || grouping::by_expert_with_burn(chosen.clone(), experts),
        )?;

        let objective = output.loss.clone() + output.imbalance * arguments.balance;
        let gradients = GradientsParams::from_grads(objective.backward(), &model);
        model = optimizer.step(arguments.learning_rate, model, gradients);
        let loss: f32 = output.loss.into_scalar();
        progress.set_message(format!("loss {loss:.3}"));
        losses.push(loss);
    }

    let held_out = model.valid().forward(corpus.held_out(&device.inner()));
    println!(
        "{steps} steps on {name:?}: loss {:.3} to {:.3} nats per character",
        losses[0],
        losses[steps - 1]
    );
    println!(
        "held-out loss {:.3}, against {:.3} from character frequencies",
        held_out.loss.into_scalar::<f32>(),
        corpus.frequency_loss()
    );
    println!("experts' shares: {:.2?}", held_out.shares);
    println!("{timings}");
    Ok(losses)
}

fn check_agreement(losses: &[f32], others: &[f32], tolerance: f32) -> Result<()> {
    let mut widest = 0.0_f32;
    for (step, (loss, other)) in (1..).zip(losses.iter().zip(others)) {
        let gap = (loss - other).abs();
        ensure!(
            gap <= tolerance,
            "the losses at step {step} are {loss} and {other}, past --tolerance {tolerance}"
        );
        widest = widest.max(gap);
    }
    println!("\nthe loss curves agree: at most {widest:.1e} apart, with {tolerance} allowed");
    Ok(())
}
