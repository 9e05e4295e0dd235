//! Checks the public methods against the oracle, then times them beside their peers.

#[path = "../../examples/support/device.rs"]
mod device;
#[path = "../../tests/support/mod.rs"]
mod support;

mod cases;
mod contest;
mod fused;
mod page;
mod peers;
mod record;

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Parser;
use fastrand::Rng;

use cases::Work;
use contest::Contest;
use device::DeviceName;
use peers::Peers;
use record::{Record, Timing};

/// Burn's GPU kernel is unrolled by k, and past this takes minutes to compile.
const BURN_GPU_MAX_K: usize = 64;

/// Times every family of ops, and prints a Markdown table.
#[derive(Parser)]
struct Arguments {
    /// Runs only the cases whose name contains one of these.
    filters: Vec<String>,
    #[arg(long, default_value = "flex")]
    device: DeviceName,
    /// A Python with torch and numpy, to time them on the CPU too.
    #[arg(long)]
    python: Option<PathBuf>,
    /// Draws random cases from this seed in place of the standard ones.
    #[arg(long, value_name = "SEED")]
    random: Option<u64>,
    /// Calls `install()`, so that the Burn column times Burn's spelling on our kernels, and adds a
    /// table of fused producers.
    #[arg(long)]
    install: bool,
    /// Leaves Burn out above this k [default: 64 on a CubeCL device, else no limit].
    #[arg(long)]
    burn_max_k: Option<usize>,
    /// Skips inputs with more values than this.
    #[arg(long, default_value_t = usize::MAX, hide_default_value = true)]
    max_values: usize,
    /// Seconds to spend on each contender in each case.
    #[arg(long, default_value_t = 0.2)]
    budget: f64,
    /// Stores the timings as JSON, after every case.
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Times nothing, and rewrites the docs' figures from `benches/records`.
    #[arg(long)]
    page: bool,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    if arguments.page {
        return page::write();
    }
    if arguments.install {
        burn_select::install()?;
    }
    let device = arguments.device.open();
    let burn_stalls = arguments.device != DeviceName::Flex && !arguments.install;
    let default_max_k = if burn_stalls {
        BURN_GPU_MAX_K
    } else {
        usize::MAX
    };
    let mut peers = arguments.python.as_deref().map(Peers::start).transpose()?;

    let mut setting = format!(
        "{:?}, {} threads",
        arguments.device,
        rayon::current_num_threads()
    );
    #[cfg(feature = "cube")]
    if let Some(identity) = device.identity() {
        setting += &format!(", {}", identity.name);
    }
    if let Some(peers) = &peers {
        setting += &format!(", {}", peers.versions);
    }
    println!("{setting}\n\n{}", Timing::HEADER);
    let mut record = Record {
        setting,
        timings: Vec::new(),
    };

    let filters = &arguments.filters;
    let named = |name: &str| filters.is_empty() || filters.iter().any(|it| name.contains(it));
    let contest = |patience: f64| Contest {
        device: &device,
        budget: arguments.budget * patience,
        burn_max_k: arguments.burn_max_k.unwrap_or(default_max_k),
    };
    for case in arguments.random.map_or_else(cases::standard, cases::random) {
        let name = case.to_string();
        if !named(&name) {
            continue;
        }
        let too_large = case.shape.iter().product::<usize>() > arguments.max_values;
        if too_large || !device.supports_dtype(case.dtype) {
            println!("| {name} | skipped | | | | |");
            continue;
        }
        let rng = &mut Rng::with_seed(0);
        let input = support::inputs::generate(rng, case.pattern, case.dtype, &case.shape);
        let flags = match case.work {
            Work::Mask(_, density) => support::masks::flags(rng, density, case.shape[1]),
            _ => Vec::new(),
        };
        let contest = contest(case.patience());
        let times = contest.run(&case, &input, &flags);
        let mut others = match &mut peers {
            Some(peers) => peers.time(&case, &input, &flags, contest.budget)?,
            None => BTreeMap::new(),
        };
        others.extend(times.burn.map(|seconds| ("Burn".to_owned(), seconds)));
        let timing = Timing {
            case: name,
            family: case.family().to_owned(),
            ours: times.ours,
            peers: others,
        };
        println!("{timing}");
        record.timings.push(timing);
        if let Some(path) = &arguments.record {
            std::fs::write(path, serde_json::to_string(&record)? + "\n")?;
        }
    }

    print!("\n{}", record.summary());
    if burn_select::path(&device).hook == burn_select::Hook::Installed {
        fused::compare(&contest(1.0), |name, values| {
            named(name) && values <= arguments.max_values
        });
    }
    Ok(())
}
