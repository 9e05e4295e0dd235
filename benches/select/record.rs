//! What a run measured, as it is stored.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub const OURS: &str = "Ours";

/// The libraries that a ratio is taken against. CUB is not one: it allocates nothing.
const PEERS: [&str; 3] = ["Burn", "PyTorch", "NumPy"];

/// Below this, a GPU call is mostly the host's time, so it is judged by the device's.
const SMALL_BYTES: usize = 1_000_000;

#[derive(Deserialize, Serialize)]
pub struct Record {
    /// The device, its threads and the peers' versions.
    pub setting: String,
    /// A GPU's copy bandwidth, in bytes a second.
    pub bandwidth: Option<f64>,
    pub steps: Vec<Step>,
}

#[derive(Deserialize, Serialize)]
pub struct Step {
    pub case: String,
    pub family: String,
    pub outcome: Outcome,
}

#[derive(Deserialize, Serialize)]
pub enum Outcome {
    /// The process ended during this case.
    Failed,
    Skipped,
    Timed(Timing),
    /// Device seconds with each setting, and with none under "default".
    Swept(BTreeMap<String, f64>),
    Costed(Costs),
}

#[derive(Deserialize, Serialize)]
pub struct Timing {
    pub necessary_bytes: usize,
    pub times: BTreeMap<String, Time>,
}

/// Seconds for one call.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Time {
    pub call: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<f64>,
}

/// What a call costs the host.
#[derive(Deserialize, Serialize)]
pub struct Costs {
    pub launches: usize,
    /// Seconds that the first call takes beyond a later one.
    pub compilation: f64,
    /// Seconds to queue a call, and one of Burn's elementwise ops. None if it reads a count back.
    pub host: Option<[f64; 2]>,
}

impl Timing {
    /// The fastest peer's time over ours.
    pub fn ratio(&self) -> Option<f64> {
        let ours = self.times.get(OURS)?;
        let ratio = |peer: &Time| match peer.device.zip(ours.device) {
            Some((peer, ours)) if self.necessary_bytes < SMALL_BYTES => peer / ours,
            _ => peer.call / ours.call,
        };
        PEERS
            .into_iter()
            .filter_map(|name| self.times.get(name))
            .map(ratio)
            .reduce(f64::min)
    }
}

impl Record {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(serde_json::from_slice(
            &fs::read(path).context(path.display().to_string())?,
        )?)
    }

    /// Whole or not at all, since the process may be killed.
    pub fn write(&self, path: &Path) -> Result<()> {
        let draft = path.with_extension("draft");
        fs::write(&draft, serde_json::to_string(self)? + "\n")?;
        Ok(fs::rename(draft, path)?)
    }

    pub fn timings(&self) -> impl Iterator<Item = (&Step, &Timing)> + Clone {
        self.steps.iter().filter_map(|step| match &step.outcome {
            Outcome::Timed(timing) => Some((step, timing)),
            _ => None,
        })
    }
}
