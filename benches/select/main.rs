//! Checks the public methods against the oracle, then times them beside their peers.

#[path = "../../examples/support/device.rs"]
mod device;
#[path = "../../tests/support/mod.rs"]
mod support;

mod cases;
mod contest;
mod fused;
mod peers;

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Parser;
use fastrand::Rng;

use cases::Work;
use contest::Contest;
use device::DeviceName;
use peers::Peers;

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
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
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

    println!(
        "{:?}, {} threads",
        arguments.device,
        rayon::current_num_threads()
    );
    #[cfg(feature = "cube")]
    if let Some(identity) = device.identity() {
        println!("{}", identity.name);
    }
    if let Some(peers) = &peers {
        println!("{}", peers.versions);
    }
    println!("\n| Case | Ours, µs | Burn | PyTorch | NumPy | Fastest peer / ours |");
    println!("|---|--:|--:|--:|--:|--:|");

    let filters = &arguments.filters;
    let named = |name: &str| filters.is_empty() || filters.iter().any(|it| name.contains(it));
    let contest = |patience: f64| Contest {
        device: &device,
        budget: arguments.budget * patience,
        burn_max_k: arguments.burn_max_k.unwrap_or(default_max_k),
    };
    let mut ratios: BTreeMap<&str, Vec<(f64, String)>> = BTreeMap::new();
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
        let python = match &mut peers {
            Some(peers) => peers.time(&case, &input, &flags, contest.budget)?,
            None => BTreeMap::new(),
        };

        let others = [
            times.burn,
            python.get("PyTorch").copied(),
            python.get("NumPy").copied(),
        ];
        let ratio = others
            .into_iter()
            .flatten()
            .reduce(f64::min)
            .map(|best| best / times.ours);
        let [burn, torch, numpy] = others.map(microseconds);
        let (ours, shown) = (
            microseconds(Some(times.ours)),
            ratio.map(|it| format!("{it:.2}")),
        );
        println!(
            "| {name} | {ours} | {burn} | {torch} | {numpy} | {} |",
            shown.unwrap_or_default()
        );
        if let Some(ratio) = ratio {
            ratios.entry(case.family()).or_default().push((ratio, name));
        }
    }

    println!("\n| Family | Cases | Geometric mean | Worst | Worst case |\n|---|--:|--:|--:|---|");
    for (family, mut ratios) in ratios {
        ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        let logs: f64 = ratios.iter().map(|(ratio, _)| ratio.ln()).sum();
        let (cases, (worst, name)) = (ratios.len(), &ratios[0]);
        let mean = (logs / cases as f64).exp();
        println!("| {family} | {cases} | {mean:.2} | {worst:.2} | {name} |");
    }
    if burn_select::path(&device).hook == burn_select::Hook::Installed {
        fused::compare(&contest(1.0), |name, values| {
            named(name) && values <= arguments.max_values
        });
    }
    Ok(())
}

fn microseconds(seconds: Option<f64>) -> String {
    match seconds.map(|seconds| seconds * 1e6) {
        Some(time) if time < 100.0 => format!("{time:.2}"),
        Some(time) => format!("{time:.0}"),
        None => String::new(),
    }
}
