//! What a run measured, as it is printed and stored.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

const PEERS: [&str; 3] = ["Burn", "PyTorch", "NumPy"];

#[derive(Deserialize, Serialize)]
pub struct Record {
    /// The device, its threads and the peers' versions.
    pub setting: String,
    pub timings: Vec<Timing>,
}

/// Seconds per call.
#[derive(Deserialize, Serialize)]
pub struct Timing {
    pub case: String,
    pub family: String,
    pub ours: f64,
    pub peers: BTreeMap<String, f64>,
}

/// A family's ratios of the fastest peer's time to ours.
pub struct Family<'a> {
    pub name: &'a str,
    pub cases: usize,
    pub mean: f64,
    pub worst: f64,
    pub worst_case: &'a str,
}

impl Timing {
    pub const HEADER: &'static str = "| Case | Ours, µs | Burn | PyTorch | NumPy | Fastest peer / ours |\n|---|--:|--:|--:|--:|--:|";

    pub fn ratio(&self) -> Option<f64> {
        let fastest = self.peers.values().copied().reduce(f64::min)?;
        Some(fastest / self.ours)
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [burn, torch, numpy] = PEERS.map(|peer| {
            self.peers
                .get(peer)
                .copied()
                .map(microseconds)
                .unwrap_or_default()
        });
        let ratio = self
            .ratio()
            .map(|ratio| format!("{ratio:.2}"))
            .unwrap_or_default();
        let (case, ours) = (&self.case, microseconds(self.ours));
        write!(
            f,
            "| {case} | {ours} | {burn} | {torch} | {numpy} | {ratio} |"
        )
    }
}

impl Record {
    pub fn families(&self) -> Vec<Family<'_>> {
        let mut ratios: BTreeMap<&str, Vec<(f64, &str)>> = BTreeMap::new();
        for timing in &self.timings {
            if let Some(ratio) = timing.ratio() {
                ratios
                    .entry(&timing.family)
                    .or_default()
                    .push((ratio, &timing.case));
            }
        }
        let summarize = |(name, mut ratios): (_, Vec<(f64, _)>)| {
            ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
            let logs: f64 = ratios.iter().map(|(ratio, _)| ratio.ln()).sum();
            Family {
                name,
                cases: ratios.len(),
                mean: (logs / ratios.len() as f64).exp(),
                worst: ratios[0].0,
                worst_case: ratios[0].1,
            }
        };
        ratios.into_iter().map(summarize).collect()
    }

    /// A Markdown table of the families.
    pub fn summary(&self) -> String {
        let header =
            "| Family | Cases | Geometric mean | Worst | Worst case |\n|---|--:|--:|--:|---|\n";
        let row = |it: Family| {
            format!(
                "| {} | {} | {:.2} | {:.2} | {} |\n",
                it.name, it.cases, it.mean, it.worst, it.worst_case
            )
        };
        header.to_owned() + &self.families().into_iter().map(row).collect::<String>()
    }
}

pub fn microseconds(seconds: f64) -> String {
    match seconds * 1e6 {
        time if time < 100.0 => format!("{time:.2}"),
        time => format!("{time:.0}"),
    }
}
