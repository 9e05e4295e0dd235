//! Selections whose producer is fused into their reads, against the same with it stored.

use anyhow::{Result, ensure};
use burn::prelude::*;
use burn::tensor::kind::Basic;
use burn_select::prelude::*;
use fastrand::Rng;

use crate::calls::Call;
use crate::clock::Clock;
use crate::support::inputs::{Pattern, generate};
use crate::tables::{microseconds, table};

const SHAPES: [[usize; 2]; 2] = [[32, 50_257], [192, 128_256]];

pub fn compare(clock: &Clock, max_values: usize) -> Result<()> {
    let path = burn_select::path(&clock.device);
    ensure!(
        path.hook == burn_select::Hook::Installed,
        "nothing is fused on this device: {path}"
    );
    let mut rows = Vec::new();
    for [batch, len] in SHAPES
        .into_iter()
        .filter(|[batch, len]| batch * len <= max_values)
    {
        let rng = &mut Rng::with_seed(0);
        let [x, bias] = [batch, 1].map(|batch| {
            generate(
                rng,
                Pattern::Normal,
                burn::tensor::DType::F32,
                &[batch, len],
            )
            .tensor::<2, Float>(&clock.device)
        });
        let times = [
            (
                "(x / t + bias).top_k(50)",
                both(clock, || x.clone() / 0.7 + bias.clone(), |x| x.top_k(50).0),
            ),
            (
                "x.abs().top_k(1%)",
                both(clock, || x.clone().abs(), |x| x.top_k(len / 100).0),
            ),
            (
                "(x * s).arg_max",
                both(clock, || x.clone() * -2.0, |x| x.arg_max(1)),
            ),
            (
                "(x > t).true_indices",
                both(
                    clock,
                    || x.clone().greater_elem(2.0),
                    |mask| mask.true_indices(),
                ),
            ),
        ];
        rows.extend(times.map(|(name, [fused, stored])| {
            vec![
                format!("{batch}x{len} {name}"),
                microseconds(fused),
                microseconds(stored),
                format!("{:.2}", stored / fused),
            ]
        }));
    }
    print!(
        "{}",
        table(
            &[
                "Case, in µs on the device",
                "Fused",
                "Stored",
                "Stored / fused"
            ],
            rows
        )
    );
    Ok(())
}

fn both<In: Basic, const D: usize, Out: Basic>(
    clock: &Clock,
    produce: impl Fn() -> Tensor<2, In> + Sync,
    select: impl Fn(Tensor<2, In>) -> Tensor<D, Out> + Sync,
) -> [f64; 2] {
    let fused = || select(produce());
    // What the program still holds has to be stored.
    let stored = || {
        let held = produce();
        (select(held.clone()), held)
    };
    fused.read()[0].assert_same(&stored.read()[0], "fused against stored");
    [&fused as &dyn Call, &stored].map(|call| clock.on_device(call).expect("only a GPU fuses"))
}
