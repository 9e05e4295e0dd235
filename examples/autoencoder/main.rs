//! Trains a TopK sparse autoencoder on synthetic activations, and counts its live features.

#[path = "../support/builtin.rs"]
mod builtin;
#[path = "../support/device.rs"]
mod device;
#[path = "../support/progress.rs"]
mod progress;
#[path = "../support/timing.rs"]
mod timing;

mod model;
mod source;

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use burn::tensor::IndexingUpdateOp;
use burn_select::prelude::*;
use clap::Parser;

use device::DeviceName;
use model::Autoencoder;
use source::{DIRECTIONS, Source, WIDTH};
use timing::Timings;

const FRESH_SAMPLES: usize = 4096;
/// The cosine from which a feature counts as having found a hidden direction.
const FOUND_COSINE: f32 = 0.9;

/// Trains a TopK sparse autoencoder on synthetic activations.
#[derive(Parser)]
struct Arguments {
    #[arg(long, default_value = "flex")]
    device: DeviceName,
    #[arg(long, default_value = "400")]
    steps: NonZeroUsize,
    #[arg(long, default_value_t = 256, value_parser = clap::value_parser!(u32).range(2..))]
    batch: u32,
    #[arg(long, default_value = "512")]
    features: NonZeroUsize,
    /// How many features each input may use.
    #[arg(long, short = 'k', default_value = "4")]
    top_k: NonZeroUsize,
    #[arg(long, default_value_t = 0.01)]
    learning_rate: f64,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let (features, k) = (arguments.features.get(), arguments.top_k.get());
    ensure!(k <= features, "--top-k is past the {features} features");
    let steps = arguments.steps.get();

    let device = arguments.device.open().autodiff();
    device.seed(arguments.seed);
    let hidden = model::random_directions(DIRECTIONS, WIDTH, &device);
    let mut source = Source::new(hidden, arguments.seed);
    let mut model = Autoencoder::new(WIDTH, features, k, &device);
    let mut optimizer = AdamConfig::new().init();
    let mut timings = Timings::new(&device);
    println!("synthetic input: sparse sums of {DIRECTIONS} hidden directions in {WIDTH} dims");
    report("untrained", &model, &mut source);

    let progress = progress::bar(steps);
    for _ in progress.wrap_iter(0..steps) {
        let output = model.forward(source.sample(arguments.batch as usize));
        timings.compare(
            "top-k",
            || model::strongest(output.activations.clone(), k),
            || builtin::top_k(output.activations.clone(), k),
        )?;
        let (live, burn_live) = timings.compare(
            "count live features",
            || count_live(output.chosen.clone()),
            || count_live_with_burn(output.chosen.clone(), features),
        )?;
        ensure!(
            live == burn_live,
            "{live} features are live, but Burn counts {burn_live}"
        );

        let gradients = GradientsParams::from_grads(output.unexplained.backward(), &model);
        model = optimizer.step(arguments.learning_rate, model, gradients);
        let loss: f32 = output.unexplained.into_scalar();
        progress.set_message(format!("loss {loss:.3}, {live} features live in the batch"));
    }

    let when = format!("{steps} steps on {:?}", arguments.device);
    report(&when, &model, &mut source);
    println!("{timings}");
    Ok(())
}

fn count_live(chosen: Tensor<2, Int>) -> usize {
    chosen.unique().dims()[0]
}

/// Burn has no unique, so this tallies every feature's uses.
fn count_live_with_burn(chosen: Tensor<2, Int>, features: usize) -> usize {
    let chosen: Tensor<1, Int> = chosen.flatten(0, 1);
    let zeros = Tensor::<1, Int>::zeros([features], &chosen.device());
    let uses = zeros.scatter(0, chosen.clone(), chosen.ones_like(), IndexingUpdateOp::Add);
    uses.greater_elem(0).int().sum().into_scalar::<i64>() as usize
}

fn report(when: &str, model: &Autoencoder, source: &mut Source) {
    let model = model.valid();
    let output = model.forward(source.sample(FRESH_SAMPLES).inner());
    let explained = 100.0 * (1.0 - output.unexplained.into_scalar::<f32>());
    let (live, features) = (count_live(output.chosen), output.activations.dims()[1]);
    let cosines = (source.directions.clone().inner()).matmul(model.directions().transpose());
    let is_found = cosines.top_k_values(1).greater_equal_elem(FOUND_COSINE);
    let found: i64 = is_found.int().sum().into_scalar();
    println!(
        "{when}: {explained:.1}% of variance explained, {live} of {features} features live, \
         {found} of {DIRECTIONS} directions found"
    );
}
