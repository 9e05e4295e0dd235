//! Timing calls: by the host's clock, and on a GPU by its own.

use std::time::Instant;

use burn::prelude::*;
use burn::tensor::{ProfileOptions, read_sync};

use crate::calls::Call;
use crate::record::Time;

/// Calls are timed in batches about this long, with one sync each.
const SAMPLE_SECONDS: f64 = 1e-3;

/// More than twice any GPU's L2 cache, and no more than a software driver binds.
pub const COLD_BYTES: usize = 128_000_000;

/// How long the device is kept busy while the host queues a call, so that the host's time is left out.
const LEAD_SECONDS: f64 = 1e-3;

pub struct Clock {
    pub device: Device,
    /// Seconds to spend on each time.
    pub budget: f64,
    /// On a GPU, what is copied to push everything else out of its cache.
    ballast: Option<Tensor<1>>,
    /// How many such copies take [`LEAD_SECONDS`].
    lead_copies: usize,
}

impl Clock {
    pub fn new(device: Device, budget: f64) -> Self {
        let on_gpu = burn_select::path(&device).engine == burn_select::Engine::Kernels;
        let mut clock = Self {
            ballast: on_gpu.then(|| Tensor::ones([COLD_BYTES / 4], &device)),
            lead_copies: 1,
            device,
            budget,
        };
        let copied = clock.bandwidth().unwrap_or(0.0) * LEAD_SECONDS;
        clock.lead_copies += copied as usize / (2 * COLD_BYTES);
        clock
    }

    pub fn on_gpu(&self) -> bool {
        self.ballast.is_some()
    }

    /// Bytes read and written in a second by a plain copy.
    pub fn bandwidth(&self) -> Option<f64> {
        let ballast = self.ballast.as_ref()?;
        Some(2.0 * COLD_BYTES as f64 / self.on_device(&|| ballast.clone() + 1)?)
    }

    /// The `copies` are one call on different buffers, taken in turn so that the cache is cold.
    pub fn time(&self, copies: &[Box<dyn Call>], patience: f64) -> Time {
        let mut copies = copies.iter().cycle();
        let mut next = || &**copies.next().expect("there is a copy");
        let call = median(self.budget * patience, SAMPLE_SECONDS, |calls| {
            let start = Instant::now();
            for _ in 1..calls {
                next().run(&|| {});
            }
            next().run(&|| self.device.sync().expect("the device failed"));
            start.elapsed().as_secs_f64() / calls as f64
        });
        let device = self.on_device(next());
        Time { call, device }
    }

    /// Nothing for a call that launches nothing.
    pub fn on_device(&self, call: &dyn Call) -> Option<f64> {
        let (device, ballast) = (&self.device, self.ballast.as_ref()?);
        let flush = || device.flush().expect("the device failed");
        let seconds = median(self.budget, 0.0, |_| {
            (0..self.lead_copies).for_each(|_| (|| ballast.clone() + 1).run(&flush));
            let options = ProfileOptions::default().flush();
            let ((), window) = device
                .profile_with(options, || call.run(&flush))
                .expect("the device failed");
            read_sync(window.resolve()).map_or(0.0, |ticks| ticks.duration().as_secs_f64())
        });
        (seconds > 0.0).then_some(seconds)
    }
}

/// The median of `sample(calls)`, with enough calls in each sample to fill `sample_seconds`.
pub fn median(budget: f64, sample_seconds: f64, mut sample: impl FnMut(usize) -> f64) -> f64 {
    sample(1);
    let second = sample(1);
    if second > 4.0 * budget {
        return second;
    }
    let (calls, start) = (
        ((sample_seconds / second.max(1e-9)) as usize).max(1),
        Instant::now(),
    );
    let mut samples = Vec::new();
    while samples.len() < 3 || start.elapsed().as_secs_f64() < budget {
        samples.push(sample(calls));
    }
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
