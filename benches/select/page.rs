//! Rewrites the figures in the docs from the stored records.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::record::{Record, Timing};

pub fn write() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |name: &str| -> Result<Record> {
        let path = root.join("benches/records").join(name);
        Ok(serde_json::from_slice(
            &fs::read(&path).context(path.display().to_string())?,
        )?)
    };
    let (standard, random) = (read("flex.json")?, read("flex-random.json")?);

    let families = standard.families();
    let forward: Vec<_> = families
        .iter()
        .filter(|it| !it.name.contains("backward"))
        .collect();
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let headline = row(forward.iter().map(|it| it.name.to_owned()).collect())
        + &row(vec!["--:".to_owned(); forward.len()])
        + &row(forward
            .iter()
            .map(|it| format!("{:.1}×", it.mean))
            .collect());
    replace(&root.join("README.md"), &headline)?;

    let names: Vec<_> = forward.iter().map(|it| it.name).collect();
    let means: Vec<_> = forward
        .iter()
        .map(|it| (it.mean * 10.0).round() / 10.0)
        .collect();
    let timings = || standard.timings.iter().chain(&random.timings);
    let figures = format!(
        "{}.\n\n\
         ```mermaid\nxychart-beta\n  x-axis {names:?}\n  y-axis \"Times the fastest peer\" 0 --> {}\n  bar {means:?}\n```\n\n\
         ## Standard workloads\n\n{}\n\
         ## Random shapes and data\n\n{}\n\
         ## Where a peer wins\n\n{}\n\
         ## Every standard case\n\n{}",
        standard.setting,
        means.iter().copied().fold(0.0, f64::max).ceil(),
        standard.summary(),
        random.summary(),
        table(timings().filter(|it| it.ratio().is_some_and(|ratio| ratio < 1.0))),
        table(standard.timings.iter()),
    );
    replace(&root.join("docs/performance.md"), &figures)
}

fn table<'a>(timings: impl Iterator<Item = &'a Timing>) -> String {
    let rows: Vec<String> = timings.map(Timing::to_string).collect();
    format!("{}\n{}\n", Timing::HEADER, rows.join("\n"))
}

/// Replaces what lies between the file's two markers.
fn replace(path: &Path, figures: &str) -> Result<()> {
    const MARKER: &str = "<!-- generated figures -->";
    let text = fs::read_to_string(path)?;
    let [before, _, after] = text.split(MARKER).collect::<Vec<_>>()[..] else {
        anyhow::bail!("{} needs two of {MARKER}", path.display())
    };
    Ok(fs::write(
        path,
        format!("{before}{MARKER}\n\n{figures}\n{MARKER}{after}"),
    )?)
}
