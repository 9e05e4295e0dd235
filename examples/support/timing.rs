//! The time spent selecting: ours beside Burn's own way, on the same tensors.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::Result;
use burn::tensor::Device;

pub struct Timings {
    device: Device,
    stages: Vec<Stage>,
}

struct Stage {
    name: &'static str,
    ours: Vec<Duration>,
    burn: Vec<Duration>,
}

impl Timings {
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            stages: Vec::new(),
        }
    }

    /// Runs and times both ways of doing the stage `name`, and returns both results.
    pub fn compare<A, B>(
        &mut self,
        name: &'static str,
        ours: impl FnOnce() -> A,
        burn: impl FnOnce() -> B,
    ) -> Result<(A, B)> {
        let (ours, our_time) = self.timed(ours)?;
        let (burn, burn_time) = self.timed(burn)?;
        match self.stages.iter_mut().find(|stage| stage.name == name) {
            Some(stage) => {
                stage.ours.push(our_time);
                stage.burn.push(burn_time);
            }
            None => self.stages.push(Stage {
                name,
                ours: vec![our_time],
                burn: vec![burn_time],
            }),
        }
        Ok((ours, burn))
    }

    fn timed<T>(&self, work: impl FnOnce() -> T) -> Result<(T, Duration)> {
        self.device.sync()?;
        let start = Instant::now();
        let result = work();
        self.device.sync()?;
        Ok((result, start.elapsed()))
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "selecting with {}", burn_select::path(&self.device))?;
        let heading = "median per call";
        write!(f, "{heading:<20}{:>12}{:>12}", "burn-select", "Burn")?;
        for Stage { name, ours, burn } in &self.stages {
            let (ours, burn) = (median(ours), median(burn));
            write!(f, "\n{name:<20}{ours:>12.1?}{burn:>12.1?}")?;
        }
        Ok(())
    }
}

/// Unlike a mean, this leaves out the calls that compile kernels.
pub fn median(times: &[Duration]) -> Duration {
    let mut times = times.to_vec();
    times.sort();
    times[(times.len() - 1) / 2]
}
