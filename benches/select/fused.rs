//! Selections whose producer is fused into their reads, against the same with it stored.

use burn::prelude::*;
use burn::tensor::DType;
use burn_select::prelude::*;
use fastrand::Rng;

use crate::contest::Contest;
use crate::record::microseconds;
use crate::support::array::Array;
use crate::support::inputs::{Pattern, generate};

const SHAPES: [[usize; 2]; 2] = [[32, 50_257], [256, 128_256]];

/// Prints a table. Bytes are counted from the input-sized buffers that each form reads and writes.
pub fn compare(contest: &Contest, wanted: impl Fn(&str, usize) -> bool) {
    println!("\n| Case | Fused, µs | Stored, µs | Stored / fused | Fused, MB | Stored, MB |");
    println!("|---|--:|--:|--:|--:|--:|");
    let mask_size = DType::from(contest.device.settings().bool_dtype).size();
    for [rows, len] in SHAPES {
        let name = |expression| format!("fused: {rows}x{len} {expression}");
        if !wanted(&name(""), rows * len) {
            continue;
        }
        let rng = &mut Rng::with_seed(0);
        let [x, bias] = [rows, 1].map(|rows| {
            generate(rng, Pattern::Normal, DType::F32, &[rows, len])
                .tensor::<2, Float>(contest.device)
        });
        let row = Row {
            contest,
            values: rows * len,
        };
        row.print(
            &name("(x / t + bias).top_k(50)"),
            [4, 4],
            || x.clone() / 0.7 + bias.clone(),
            |x| x.top_k(50).0,
        );
        row.print(
            &name("x.abs().top_k(1%)"),
            [4, 4],
            || x.clone().abs(),
            |x| x.top_k(len / 100).0,
        );
        row.print(
            &name("(x * s).arg_max"),
            [4, 4],
            || x.clone() * -2.0,
            |x| x.arg_max(1),
        );
        row.print(
            &name("(x > t).true_indices"),
            [4, mask_size],
            || x.clone().greater_elem(2.0),
            |mask| mask.true_indices(),
        );
    }
}

struct Row<'a> {
    contest: &'a Contest<'a>,
    values: usize,
}

impl Row<'_> {
    fn print<Input: Clone, const D: usize, K: burn::tensor::kind::Basic>(
        &self,
        name: &str,
        [input_size, produced_size]: [usize; 2],
        produce: impl Fn() -> Input,
        select: impl Fn(Input) -> Tensor<D, K>,
    ) {
        let fused = || select(produce());
        // What the program still holds has to be stored.
        let stored = || {
            let held = produce();
            (select(held.clone()), held)
        };
        Array::of(fused()).assert_same(&Array::of(stored().0), name);
        let seconds = [
            self.contest.seconds_per_call(fused),
            self.contest.seconds_per_call(stored),
        ];
        let [fused, stored] = seconds.map(microseconds);
        let [few, many] = [input_size, input_size + 2 * produced_size]
            .map(|size| (size * self.values) as f64 / 1e6);
        println!(
            "| {name} | {fused} | {stored} | {:.2} | {few:.1} | {many:.1} |",
            seconds[1] / seconds[0]
        );
    }
}
