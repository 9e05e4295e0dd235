//! Checks the public methods against the oracle, then times them beside their peers.

#[path = "../../examples/support/device.rs"]
mod device;
#[path = "../../tests/support/mod.rs"]
mod support;

mod answers;
mod calls;
mod case;
mod clock;
mod page;
mod peers;
mod record;
mod tables;
mod tasks;
mod workloads;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

use case::Case;
use clock::Clock;
use device::DeviceName;
use peers::Peers;
use record::{Outcome, Record, Step};
use tasks::time::Burn;
use workloads::Workloads;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Task {
    /// Times each way in, and the peers.
    Time,
    /// Times fused producers against stored ones.
    Fused,
    /// Times `burn_select::cube` with other thresholds between its plans.
    #[cfg(feature = "cube")]
    Sweep,
    /// Counts launches, and times compilation and the host. Each case gets a process.
    #[cfg(feature = "cube")]
    Costs,
    /// Prints the tables of `--record`.
    Show,
    /// Rewrites the docs' figures from `benches/records`.
    Page,
}

/// Times every family of ops, and prints Markdown tables.
#[derive(Parser)]
#[command(args_override_self = true)]
struct Arguments {
    /// Runs only the cases whose name contains one of these.
    filters: Vec<String>,
    #[arg(long, default_value = "time")]
    task: Task,
    #[arg(long, default_value = "standard")]
    cases: Workloads,
    /// For the random cases.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, default_value = "flex")]
    device: DeviceName,
    /// A Python with torch and numpy, to time them too: on CUDA if that is the device, else on the CPU.
    #[arg(long)]
    python: Option<PathBuf>,
    /// The library built from `cub.cu`, to time CUB too.
    #[arg(long, requires = "python")]
    cub: Option<PathBuf>,
    /// Calls `install()`, and times Burn's spelling on our kernels in place of Burn's own.
    #[arg(long)]
    install: bool,
    /// Leaves Burn's spelling out.
    #[arg(long)]
    no_burn: bool,
    /// A threshold to sweep, as NAME=VALUE [default: two values of each].
    #[cfg(feature = "cube")]
    #[arg(long)]
    set: Vec<tasks::sweep::Setting>,
    /// Skips inputs with more values than this.
    #[arg(long, default_value_t = usize::MAX, hide_default_value = true)]
    max_values: usize,
    /// Seconds to spend on each contender in each case.
    #[arg(long, default_value_t = 0.2)]
    budget: f64,
    /// Stores the results as JSON, after every case.
    #[arg(long, value_name = "FILE", required_if_eq("task", "show"))]
    record: Option<PathBuf>,
    /// Goes on after the last case in `--record`, even if that one failed.
    #[arg(long, requires = "record")]
    resume: bool,
    /// Runs the case of this number alone, and prints its outcome as JSON.
    #[arg(long, hide = true)]
    alone: Option<usize>,
    /// Passed by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    match (arguments.task, &arguments.record) {
        (Task::Page, _) => return page::write(),
        (Task::Show, Some(path)) => {
            print!("{}", tables::all(&Record::read(path)?));
            return Ok(());
        }
        _ => {}
    }
    if arguments.install || arguments.task == Task::Fused {
        burn_select::install()?;
    }
    let (device, filters) = (arguments.device.open(), &arguments.filters);
    let mut cases = arguments.cases.cases(arguments.seed);
    cases.retain(|case| {
        filters.is_empty() || filters.iter().any(|it| case.to_string().contains(it))
    });
    #[cfg(feature = "cube")]
    if let Some(number) = arguments.alone {
        let outcome = tasks::costs::run(&cases[number], &device, arguments.budget)?;
        return Ok(serde_json::to_writer(std::io::stdout(), &outcome)?);
    }

    let clock = Clock::new(device, arguments.budget);
    if arguments.task == Task::Fused {
        return tasks::fused::compare(&clock, arguments.max_values);
    }
    print!("{}", tables::all(&run(&arguments, &cases, &clock)?));
    Ok(())
}

fn run(arguments: &Arguments, cases: &[Case], clock: &Clock) -> Result<Record> {
    let device = format!("{:?}", arguments.device);
    let start_peers = |python| Peers::start(python, device == "Cuda", arguments.cub.as_deref());
    let mut peers = arguments.python.as_deref().map(start_peers).transpose()?;
    let mut record = match &arguments.record {
        Some(path) if arguments.resume && path.exists() => Record::read(path)?,
        _ => {
            let mut setting = vec![device.clone()];
            #[cfg(feature = "cube")]
            setting.extend(clock.device.identity().map(|identity| identity.name));
            if !clock.on_gpu() {
                setting.push(format!("threads: {}", rayon::current_num_threads()));
            }
            setting.extend(peers.as_ref().map(|peers| peers.versions.clone()));
            Record {
                setting: setting.join(", "),
                bandwidth: clock.bandwidth().filter(|_| arguments.task == Task::Time),
                steps: Vec::new(),
            }
        }
    };
    let save = |record: &Record| {
        arguments
            .record
            .as_ref()
            .map_or(Ok(()), |path| record.write(path))
    };
    let burn = match (arguments.no_burn, arguments.install) {
        (true, _) => Burn::LeftOut,
        (false, true) => Burn::Installed,
        (false, false) => Burn::Peer,
    };

    for (number, case) in cases.iter().enumerate().skip(record.steps.len()) {
        eprintln!("[{}/{}] {case}", number + 1, cases.len());
        record.steps.push(Step {
            case: case.to_string(),
            family: case.family().to_owned(),
            outcome: Outcome::Failed,
        });
        save(&record)?;
        let runnable =
            case.values() <= arguments.max_values && clock.device.supports_dtype(case.dtype);
        record.steps[number].outcome = match arguments.task {
            _ if !runnable => Outcome::Skipped,
            #[cfg(feature = "cube")]
            Task::Sweep => tasks::sweep::run(case, clock, &arguments.set)?,
            #[cfg(feature = "cube")]
            Task::Costs => tasks::costs::in_own_process(number)?,
            _ => tasks::time::run(case, clock, burn, peers.as_mut())?,
        };
        save(&record)?;
    }
    Ok(record)
}
