//! PyTorch and NumPy, timed by `peers.py` on the same bytes.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use crate::cases::{Case, Work};
use crate::support::array::Array;
use crate::support::oracle::Query;

/// PyTorch's threads spin for 200 ms after a call, and would slow whatever is timed next.
const SETTLE: Duration = Duration::from_millis(250);

pub struct Peers {
    python: Child,
    replies: BufReader<ChildStdout>,
    pub versions: String,
}

impl Peers {
    pub fn start(python: &Path) -> Result<Self> {
        let mut python = Command::new(python)
            .args(["-c", include_str!("peers.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("starting {}", python.display()))?;
        let mut peers = Self {
            replies: BufReader::new(python.stdout.take().context("no pipe from Python")?),
            python,
            versions: String::new(),
        };
        peers.versions = peers.reply()?;
        Ok(peers)
    }

    /// Seconds per call for each library that can run the case, by its fastest method.
    pub fn time(
        &mut self,
        case: &Case,
        input: &Array,
        flags: &[bool],
        budget: f64,
    ) -> Result<BTreeMap<String, f64>> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(&input.bytes())?;
        file.write_all(bytemuck::cast_slice(flags))?;
        let (op, k) = match case.work {
            Work::Rank(Query::Largest(k)) => (json!("Largest"), k),
            Work::Rank(Query::Smallest(k)) => (json!("Smallest"), k),
            Work::Rank(Query::ArgMax { .. }) => (json!("ArgMax"), 1),
            Work::Rank(Query::ArgMin { .. }) => (json!("ArgMin"), 1),
            Work::Rank(Query::Nth(nth)) => (json!("Nth"), nth),
            Work::Rank(Query::Partition(nth)) => (json!("PartitionByRank"), nth),
            Work::Mask(op, _) => (json!(op), 0),
            Work::Unique(op) => (json!(op), 0),
        };
        let request = json!({
            "path": file.path(), "dtype": case.dtype.name(), "shape": case.shape,
            "op": op, "k": k, "backward": case.backward, "budget": budget,
        });
        writeln!(
            self.python.stdin.as_mut().context("no pipe to Python")?,
            "{request}"
        )?;
        let seconds = self.reply();
        std::thread::sleep(SETTLE);
        seconds
    }

    fn reply<T: serde::de::DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        serde_json::from_str(&line).context("Python gave no reply; it needs torch and numpy >= 2.6")
    }
}
