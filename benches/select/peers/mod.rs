//! PyTorch, NumPy and CUB, timed by `peers.py` on the same bytes.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use crate::case::{Case, Input};
use crate::record::Time;

/// PyTorch's threads spin for 200 ms after a call, and would slow whatever is timed next.
const SETTLE: Duration = Duration::from_millis(250);

pub struct Peers {
    python: Child,
    replies: BufReader<ChildStdout>,
    pub versions: String,
    _scripts: tempfile::TempDir,
}

impl Peers {
    pub fn start(python: &Path, on_cuda: bool, cub: Option<&Path>) -> Result<Self> {
        let scripts = tempfile::tempdir()?;
        std::fs::write(scripts.path().join("peers.py"), include_str!("peers.py"))?;
        std::fs::write(scripts.path().join("cub.py"), include_str!("cub.py"))?;
        let mut python = Command::new(python)
            .arg(scripts.path().join("peers.py"))
            .arg(if on_cuda { "cuda" } else { "cpu" })
            .args(cub)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("starting {}", python.display()))?;
        let mut peers = Self {
            replies: BufReader::new(python.stdout.take().context("no pipe from Python")?),
            python,
            versions: String::new(),
            _scripts: scripts,
        };
        peers.versions = peers.reply()?;
        Ok(peers)
    }

    /// The time of each library that can run the case, by its fastest method.
    pub fn time(
        &mut self,
        case: &Case,
        input: &Input,
        budget: f64,
    ) -> Result<BTreeMap<String, Time>> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(&input.values.bytes())?;
        file.write_all(bytemuck::cast_slice(&input.flags))?;
        let (op, k) = case.work.parts();
        let request = json!({
            "path": file.path(), "dtype": case.dtype.name(), "shape": case.shape,
            "layout": case.layout, "op": op, "k": k, "backward": case.backward, "budget": budget,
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
        serde_json::from_str(&line).context("Python gave no reply; it needs torch and numpy")
    }
}
