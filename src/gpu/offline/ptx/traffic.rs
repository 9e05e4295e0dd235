//! Launches, bytes and scratch for each workload, counted from the buffers that its launches bind.

use std::fmt::Write;

use burn_cubecl::tensor::CubeTensor;
use burn_tensor::DType::{self, F32, I32, I64, U8};
use burn_tensor::IntDType;
use cubecl::prelude::KernelId;

use crate::gpu::offline::launches::tensor;
use crate::gpu::offline::log;
use crate::gpu::{Outputs, Rest, Scan, Tuning, group, top_k_tuned};
use crate::{Grouping, Selection, TopKOptions, UniqueOptions};

pub(super) struct Workload {
    pub name: String,
    pub launched: Vec<KernelId>,
    /// Whether each kernel that reads its input can do so in vectors.
    pub streams: bool,
    /// Bytes moved over those of the inputs and results.
    traffic: f64,
    /// Everything allocated but the results, over the inputs.
    scratch: f64,
    most_traffic: f64,
    most_scratch: f64,
}

impl Workload {
    fn of(name: String, inputs: &[&CubeTensor], work: impl FnOnce() -> Vec<CubeTensor>) -> Self {
        let bytes = |tensor: &CubeTensor| tensor.meta.num_elements() * tensor.dtype.size();
        let read: usize = inputs.iter().copied().map(bytes).sum();
        {
            let mut log = log();
            (log.launched, log.moved, log.allocated) = Default::default();
        }
        let written: usize = work().iter().map(bytes).sum();
        let log = log();
        Self {
            name,
            launched: log.launched.clone(),
            streams: true,
            traffic: log.moved as f64 / (read + written) as f64,
            scratch: (log.allocated - written) as f64 / read as f64,
            most_traffic: f64::INFINITY,
            most_scratch: f64::INFINITY,
        }
    }

    pub fn check(&self) {
        assert!(
            (1.0..=self.most_traffic).contains(&self.traffic),
            "{}: {} of the necessary bytes",
            self.name,
            self.traffic
        );
        assert!(
            self.scratch <= self.most_scratch,
            "{}: scratch of {}",
            self.name,
            self.scratch
        );
    }
}

fn ranking(name: String, shape: &[usize], selection: Selection) -> Workload {
    let input = tensor(shape, F32);
    Workload::of(format!("{shape:?} {name}"), &[&input], || {
        let (outputs, tuning) = (Outputs::Both(IntDType::I32), Tuning::new(&input.client));
        let selected = top_k_tuned(input.clone(), selection, outputs, &tuning).unwrap();
        selected
            .values
            .into_iter()
            .chain(selected.indices)
            .collect()
    })
}

fn top_k(shape: &[usize], k: usize) -> Workload {
    let selection = Selection::top_k(&shape.to_vec().into(), k, TopKOptions::default().dim(1));
    let mut workload = ranking(format!("k={k}"), shape, selection.unwrap());
    if shape[1] >= 64 * k && k <= 2048 {
        workload.most_scratch = 0.25;
    }
    // More would rule out 80% of a card's bandwidth, or 90% for an extreme.
    workload.most_traffic = match k {
        1 => 1.0 / 0.9,
        2..=256 => 1.0 / 0.8,
        _ => f64::INFINITY,
    };
    workload
}

fn compaction(
    name: &str,
    shape: &[usize],
    work: impl FnOnce(Scan, &CubeTensor) -> CubeTensor,
) -> Workload {
    let (values, mask) = (tensor(shape, F32), tensor(&shape[..1], U8));
    let work = || vec![work(Scan::of_flags(&mask).unwrap(), &values)];
    Workload {
        most_traffic: 1.0 / 0.85,
        ..Workload::of(format!("{shape:?} {name}"), &[&values, &mask], work)
    }
}

/// As if every value were distinct, which is the most that it can move.
fn unique(len: usize, dtype: DType) -> Workload {
    let input = tensor(&[len], dtype);
    let grouping = Grouping::values(&[len].into(), UniqueOptions::default().inverse()).unwrap();
    let work = || {
        let groups = group(&input, grouping).unwrap();
        vec![groups.firsts, groups.inverse]
    };
    let name = format!("[{len}] {} grouped, all distinct", dtype.name());
    Workload {
        streams: false,
        ..Workload::of(name, &[&input], work)
    }
}

/// No input is larger than a software device binds.
pub(super) fn measure() -> Vec<Workload> {
    const LONG: usize = 16_000_000;
    let mut workloads = vec![
        top_k(&[32_768, 8], 2),
        top_k(&[32_768, 256], 8),
        top_k(&[1, 50_257], 50),
        top_k(&[64, 128_256], 50),
        top_k(&[64, 262_144], 256),
        top_k(&[256, 8192], 512),
        top_k(&[64, 131_072], 2048),
        top_k(&[1024, 24_576], 32),
        top_k(&[1024, 24_576], 128),
        top_k(&[20_000, 500], 10),
        top_k(&[10, 1_000_000], 256),
        top_k(&[32, 8400], 300),
        top_k(&[1, 25_000_000], 25_000),
        top_k(&[1, 25_000_000], 250_000),
        top_k(&[1, 128_256], 1),
        top_k(&[64, 262_144], 1),
        top_k(&[4, 21, 262_144], 1),
    ];
    for shape in [[4096, 4096], [1, LONG]] {
        let (described, nth) = (&shape.into(), shape[1] / 2);
        workloads.push(ranking(
            "median".into(),
            &shape,
            Selection::nth_value(described, nth, 1).unwrap(),
        ));
        workloads.push(ranking(
            "partition".into(),
            &shape,
            Selection::partition(described, nth, 1).unwrap(),
        ));
    }
    workloads.extend([
        compaction("masked select, half kept", &[LONG], |scan, x| {
            scan.select(x, LONG / 2).unwrap()
        }),
        compaction("partition by mask", &[LONG], |scan, x| {
            scan.partition(x, Rest::InOrder).unwrap()
        }),
        compaction("compress, all kept", &[100_000, 256], |scan, x| {
            scan.select_slices(x, 0, 100_000).unwrap()
        }),
        unique(4000, I32),
        unique(1_000_000, I32),
        unique(1_000_000, I64),
    ]);
    workloads
}

pub(super) fn table(workloads: &[Workload]) -> String {
    let mut table = "| Workload | Launches | Bytes moved / necessary | Allocated scratch / input |\n|---|--:|--:|--:|\n".to_owned();
    for it in workloads {
        writeln!(
            table,
            "| {} | {} | {:.2} | {:.3} |",
            it.name,
            it.launched.len(),
            it.traffic,
            it.scratch
        )
        .unwrap();
    }
    table
}
