//! Records as Markdown.

use std::collections::{BTreeMap, BTreeSet};

use crate::record::{Costs, OURS, Outcome, Record, Step, Timing};

/// A step between neighbours of a series that is worth a look.
const CLIFF: f64 = 2.0;

/// A sweep's gain that is more than noise.
const GAIN: f64 = 1.05;

/// A family's ratios of the fastest peer's time to ours.
pub struct Family<'a> {
    pub name: &'a str,
    pub cases: usize,
    pub mean: f64,
    pub worst: f64,
    pub worst_case: &'a str,
}

/// The first column is aligned left, and the others right. Without rows it is empty.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: String = rows
        .into_iter()
        .map(|cells| format!("| {} |\n", cells.join(" | ")))
        .collect();
    match rows.is_empty() {
        true => rows,
        false => format!(
            "| {} |\n|---|{}\n{rows}",
            header.join(" | "),
            "--:|".repeat(header.len() - 1)
        ),
    }
}

pub fn microseconds(seconds: f64) -> String {
    match seconds * 1e6 {
        time if time < 100.0 => format!("{time:.2}"),
        time => format!("{time:.0}"),
    }
}

/// Every table that the record has rows for.
pub fn all(record: &Record) -> String {
    let bandwidth = record
        .bandwidth
        .map(|rate| format!(", copies at {:.0} GB/s", rate / 1e9));
    let ended = record.steps.iter().filter_map(|step| match step.outcome {
        Outcome::Failed => Some(vec![step.case.clone(), "FAILED".to_owned()]),
        Outcome::Skipped => Some(vec![step.case.clone(), "skipped".to_owned()]),
        _ => None,
    });
    let mut parts = vec![
        format!("{}{}\n", record.setting, bandwidth.unwrap_or_default()),
        timings(record.timings(), record.bandwidth),
        summary(record),
        cliffs(record),
        sweeps(record),
        costs(record),
        table(&["Case", "Outcome"], ended),
    ];
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// On a GPU, each time is per call and then on the device.
pub fn timings<'a>(
    timings: impl Iterator<Item = (&'a Step, &'a Timing)> + Clone,
    bandwidth: Option<f64>,
) -> String {
    let others = timings.clone().flat_map(|(_, timing)| timing.times.keys());
    let others: BTreeSet<&str> = others
        .map(String::as_str)
        .filter(|&name| name != OURS)
        .collect();
    let mut names: Vec<&str> = [OURS].into_iter().chain(others).collect();
    names.sort_by_key(|name| !name.starts_with(OURS));
    let row = |(step, timing): (&Step, &Timing)| {
        let mut cells = vec![step.case.clone()];
        cells.extend(names.iter().map(|&name| {
            let times = timing
                .times
                .get(name)
                .into_iter()
                .flat_map(|time| [Some(time.call), time.device]);
            times
                .flatten()
                .map(microseconds)
                .collect::<Vec<_>>()
                .join(" / ")
        }));
        cells.push(
            timing
                .ratio()
                .map(|ratio| format!("{ratio:.2}"))
                .unwrap_or_default(),
        );
        cells.extend(
            bandwidth
                .zip(timing.times[OURS].device)
                .map(|(bandwidth, seconds)| {
                    format!(
                        "{:.0}%",
                        100.0 * timing.necessary_bytes as f64 / seconds / bandwidth
                    )
                }),
        );
        cells
    };
    let mut header = [&["Case, in µs"], &names[..], &["Fastest peer / ours"]].concat();
    header.extend(bandwidth.map(|_| "Of copy bandwidth"));
    table(&header, timings.map(row))
}

pub fn families(record: &Record) -> Vec<Family<'_>> {
    let mut ratios: BTreeMap<&str, Vec<(f64, &str)>> = BTreeMap::new();
    for (step, timing) in record.timings() {
        if let Some(ratio) = timing.ratio() {
            ratios
                .entry(&step.family)
                .or_default()
                .push((ratio, &step.case));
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

pub fn summary(record: &Record) -> String {
    let row = |it: Family| {
        let [mean, worst] = [it.mean, it.worst].map(|ratio| format!("{ratio:.2}"));
        vec![
            it.name.to_owned(),
            it.cases.to_string(),
            mean,
            worst,
            it.worst_case.to_owned(),
        ]
    };
    let header = ["Family", "Cases", "Geometric mean", "Worst", "Worst case"];
    table(&header, families(record).into_iter().map(row))
}

/// Neighbours in a series whose times differ far more than their work.
pub fn cliffs(record: &Record) -> String {
    let in_series = record
        .timings()
        .filter(|(step, _)| step.case.starts_with("series"));
    let neighbours = in_series.clone().zip(in_series.skip(1));
    let rows = neighbours.filter_map(|((first, before), (second, after))| {
        let same = first.case.split(':').next() == second.case.split(':').next();
        let step = after.times[OURS].call / before.times[OURS].call;
        (same && step.max(step.recip()) > CLIFF).then(|| {
            vec![
                first.case.clone(),
                second.case.clone(),
                format!("{step:.2}"),
            ]
        })
    });
    table(&["From", "To", "Times as long"], rows)
}

fn sweeps(record: &Record) -> String {
    let rows = record.steps.iter().filter_map(|step| {
        let Outcome::Swept(times) = &step.outcome else {
            return None;
        };
        let mut gains: Vec<_> = times
            .iter()
            .map(|(name, seconds)| (times["default"] / seconds, name))
            .collect();
        gains.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = gains.iter().take(3).filter(|(gain, _)| *gain > GAIN);
        let best: Vec<_> = best
            .map(|(gain, name)| format!("{name}: {gain:.2}×"))
            .collect();
        Some(vec![
            step.case.clone(),
            microseconds(times["default"]),
            best.join(", "),
        ])
    });
    table(
        &["Case", "Default, µs on the device", "Faster settings"],
        rows,
    )
}

pub fn costs(record: &Record) -> String {
    let rows = record.steps.iter().filter_map(|step| {
        let &Outcome::Costed(Costs {
            launches,
            compilation,
            host,
        }) = &step.outcome
        else {
            return None;
        };
        let per_launch =
            host.map(|[call, elementwise]| format!("{:.2}", call / launches as f64 / elementwise));
        Some(vec![
            step.case.clone(),
            launches.to_string(),
            format!("{compilation:.2}"),
            per_launch.unwrap_or_default(),
        ])
    });
    table(
        &[
            "Case",
            "Launches",
            "Compilation, s",
            "Host time per launch / an elementwise op's",
        ],
        rows,
    )
}
