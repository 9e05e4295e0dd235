//! Checking and timing one case through the public `Tensor` methods, ours and Burn's.

mod masked;
mod ranked;
mod unique;

use std::hint::black_box;
use std::time::Instant;

use burn::prelude::*;

use crate::cases::{Case, Work};
use crate::support::array::Array;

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
    /// Panics if our answer is not the oracle's. `flags` is the mask, for a case that has one.
    pub fn run(&self, case: &Case, input: &Array, flags: &[bool]) -> Times {
        match case.work {
            Work::Rank(query) => self.rank(case, query, input),
            Work::Mask(op, _) => self.compact(case, op, input, flags),
            Work::Unique(op) => self.unique(case, op, input),
        }
    }

    fn time_both<T, U>(&self, k: usize, ours: impl Fn() -> T, burn: impl Fn() -> U) -> Times {
        Times {
            ours: self.seconds_per_call(ours),
            burn: (k <= self.burn_max_k).then(|| self.seconds_per_call(burn)),
        }
    }

    /// The median over batches of calls, allocation included.
    pub fn seconds_per_call<T>(&self, call: impl Fn() -> T) -> f64 {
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
