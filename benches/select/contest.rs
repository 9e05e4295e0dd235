//! Checking and timing one case through the public `Tensor` methods, ours and Burn's.

use std::hint::black_box;
use std::time::Instant;

use burn::prelude::*;
use burn::tensor::kind::Ordered;
use burn_select::prelude::*;

use crate::cases::Case;
use crate::support::array::Array;
use crate::support::oracle::{Query, answer};

/// Calls are timed in batches about this long, with one sync each.
const SAMPLE_SECONDS: f64 = 1e-3;

pub struct Contest<'a> {
    pub device: &'a Device,
    /// Seconds to spend on each contender.
    pub budget: f64,
    /// Burn is left out above this k.
    pub burn_max_k: usize,
}

/// Seconds per call.
pub struct Times {
    pub ours: f64,
    pub burn: Option<f64>,
}

impl Contest<'_> {
    /// Panics if our answer is not the oracle's.
    pub fn run(&self, case: &Case, input: &Array) -> Times {
        match case.shape {
            [rows, len, 1] => self.run_at_rank::<2>(case, input, vec![rows, len]),
            shape => self.run_at_rank::<3>(case, input, shape.to_vec()),
        }
    }

    fn run_at_rank<const D: usize>(&self, case: &Case, input: &Array, shape: Vec<usize>) -> Times {
        let input = &Array {
            shape,
            ..input.clone()
        };
        if case.backward {
            return self.run_backward::<D>(case, input);
        }
        match case.dtype.is_float() {
            true => self.run_forward::<D, Float>(case, input),
            false => self.run_forward::<D, Int>(case, input),
        }
    }

    fn run_forward<const D: usize, K: Ordered>(&self, case: &Case, input: &Array) -> Times {
        let tensor = input.tensor::<D, K>(self.device);
        let options = TopKOptions::default().dim(1);
        let both = |(values, indices)| (Some(values), indices);
        let ours = || match case.query {
            Query::Largest(k) => both(tensor.clone().top_k_with(k, options)),
            Query::Smallest(k) => both(tensor.clone().top_k_with(k, options.smallest())),
            Query::ArgMax { .. } => (None, tensor.clone().arg_max(1)),
            Query::ArgMin { .. } => (None, tensor.clone().arg_min(1)),
        };
        let burn = || match case.query {
            // Burn has no smallest-k. Its largest-k is the same work.
            Query::Largest(k) | Query::Smallest(k) => both(tensor.clone().topk_with_indices(k, 1)),
            Query::ArgMax { .. } => (None, tensor.clone().argmax(1)),
            Query::ArgMin { .. } => (None, tensor.clone().argmin(1)),
        };

        let (expected, (values, indices)) = (answer(input, 1, case.query), ours());
        Array::of(indices).assert_same(&expected.indices, &case.to_string());
        if let Some(values) = values {
            Array::of(values).assert_same(&expected.values, &case.to_string());
        }
        self.time_both(expected.indices.shape[1], ours, burn)
    }

    fn run_backward<const D: usize>(&self, case: &Case, input: &Array) -> Times {
        let expected = answer(input, 1, case.query);
        let (k, device) = (expected.indices.shape[1], self.device.clone().autodiff());
        let tensor = input.tensor::<D, Float>(&device).require_grad();
        let gradient = |values: Tensor<D>| tensor.grad(&values.sum().backward()).unwrap();
        let ours = || gradient(tensor.clone().top_k(k).0);

        let mut ones = expected.values.clone();
        ones.bits
            .fill(crate::support::inputs::encode(1.0, case.dtype));
        let expected = expected.spread(&ones, 1, case.shape[1]);
        Array::of(ours()).assert_same(&expected, &case.to_string());
        self.time_both(k, ours, || gradient(tensor.clone().topk(k, 1)))
    }

    fn time_both<T>(&self, k: usize, ours: impl Fn() -> T, burn: impl Fn() -> T) -> Times {
        Times {
            ours: self.seconds_per_call(ours),
            burn: (k <= self.burn_max_k).then(|| self.seconds_per_call(burn)),
        }
    }

    /// The median over batches of calls, allocation included.
    fn seconds_per_call<T>(&self, call: impl Fn() -> T) -> f64 {
        let batch = |calls: usize| {
            let start = Instant::now();
            for _ in 1..calls {
                black_box(call());
            }
            let _last = black_box(call());
            self.device.sync().expect("the device failed");
            start.elapsed().as_secs_f64() / calls as f64
        };
        batch(1);
        let second = batch(1);
        if second > 4.0 * self.budget {
            return second;
        }
        let calls = ((SAMPLE_SECONDS / second) as usize).max(1);
        let mut samples = Vec::new();
        while samples.len() < 3 || samples.iter().sum::<f64>() * (calls as f64) < self.budget {
            samples.push(batch(calls));
        }
        samples.sort_by(f64::total_cmp);
        samples[samples.len() / 2]
    }
}
