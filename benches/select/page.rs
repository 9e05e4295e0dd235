//! Rewrites the figures in the docs from the stored records.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::record::Record;
use crate::tables::{self, families, summary, table};

pub fn write() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |name: &str| Record::read(&root.join(format!("benches/records/{name}.json")));
    let (standard, one_thread) = (read("flex")?, read("flex-one-thread")?);
    let (random, wide, series) = (
        read("flex-random")?,
        read("flex-wide")?,
        read("flex-series")?,
    );
    let costs = read("software-vulkan-costs")?;

    let mut forward = families(&standard);
    forward.retain(|it| !it.name.contains("backward"));
    let names: Vec<_> = forward.iter().map(|it| it.name).collect();
    let means: Vec<_> = forward
        .iter()
        .map(|it| (it.mean * 10.0).round() / 10.0)
        .collect();
    let headline = means.iter().map(|mean| format!("{mean:.1}×")).collect();
    replace(&root.join("README.md"), &table(&names, [headline]))?;

    let top = means.iter().copied().fold(0.0, f64::max).ceil();
    let chart = format!(
        "```mermaid\nxychart-beta\n  x-axis {names:?}\n  y-axis \"Times the fastest peer\" 0 --> {top}\n  bar {means:?}\n```\n"
    );
    let losses = |records: &[&Record]| {
        let timings = records.iter().flat_map(|record| record.timings());
        tables::timings(
            timings.filter(|(_, it)| it.ratio().is_some_and(|ratio| ratio < 1.0)),
            None,
        )
    };
    let sections = [
        (
            "Standard workloads",
            format!("{}.\n\n{chart}\n{}", standard.setting, summary(&standard)),
        ),
        ("On one thread", summary(&one_thread)),
        ("Random shapes and data", summary(&random)),
        ("Every op, dtype and layout", summary(&wide)),
        ("Where a peer wins", losses(&[&standard, &random, &wide])),
        ("Where a peer wins on one thread", losses(&[&one_thread])),
        (
            "Steps of more than twice along a series",
            tables::cliffs(&series),
        ),
        (
            "Every standard case",
            tables::timings(standard.timings(), None),
        ),
        (
            "Planned and compiled for an H100",
            fs::read_to_string(root.join("benches/records/compiled-for-h100.md"))?,
        ),
        (
            "The host's share of a GPU call",
            format!("{}.\n\n{}", costs.setting, tables::costs(&costs)),
        ),
    ];
    let sections = sections.map(|(title, body)| match body.is_empty() {
        true => format!("### {title}\n\nNone.\n"),
        false => format!("### {title}\n\n{body}"),
    });
    replace(&root.join("docs/performance.md"), &sections.join("\n"))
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
