//! Which kernels run, and how many. The observer is process-wide, so each test has its own process.

use std::sync::{Arc, Mutex};

use burn::prelude::*;
use burn::tensor::DType;
use burn_select::prelude::*;
use cubecl::logging::{LaunchObservation, LaunchObserver};
use fastrand::Rng;

use crate::devices::{self, in_own_process};
use crate::plans::{Plan, check_case, cube_device};

#[derive(Default)]
struct Recorder(Mutex<Vec<&'static str>>);

impl LaunchObserver for Recorder {
    fn launched(&self, kernel: &'static str) {
        self.0.lock().unwrap().push(kernel);
    }
}

/// What `work` gives, and the kernels that it launches.
pub fn observe<T>(device: &Device, work: impl FnOnce() -> T) -> (T, Vec<&'static str>) {
    device.sync().unwrap();
    let recorder = Arc::new(Recorder::default());
    let observation = LaunchObservation::new(recorder.clone());
    let result = work();
    device.sync().unwrap();
    drop(observation);
    (result, recorder.0.lock().unwrap().clone())
}

#[test]
fn each_regime_keeps_to_its_launch_budget() {
    in_own_process(|| {
        let device = devices::cube();
        for (shape, dim, k, budget) in [
            ([4096, 8], 1, 2, 1),
            ([16, 256], 1, 8, 1),
            ([256, 16], 0, 8, 1),
            ([100, 500], 1, 256, 1),
            ([1, 8400], 1, 300, 1),
            ([1, 262_144], 1, 1, 2),
            ([64, 50_257], 1, 50, 3),
            ([50_257, 64], 0, 50, 3),
            ([16, 262_144], 1, 256, 3),
            ([2, 131_072], 1, 2048, 6),
            ([1, 8_000_000], 1, 2048, 6),
        ] {
            let tensor = Tensor::<2>::ones(shape, &device);
            let options = TopKOptions::default().dim(dim);
            let (_results, kernels) = observe(&device, || tensor.clone().top_k_with(k, options));
            assert!(
                (1..=budget).contains(&kernels.len()),
                "{shape:?}, k = {k}: {kernels:#?}"
            );
            assert!(
                kernels.iter().all(|kernel| kernel.contains("burn_select")),
                "{kernels:#?}"
            );
        }
    });
}

#[test]
fn forcing_a_plan_runs_its_kernels() {
    in_own_process(|| {
        let (device, rng) = (devices::cube(), &mut Rng::with_seed(30));
        for plan in Plan::ALL {
            let tuning = plan.tuning(&cube_device().client());
            let (kernel, count) = match plan {
                Plan::Extreme | Plan::Lists => ("select_by_lists", 1),
                Plan::SplitExtreme | Plan::SplitLists => ("select_by_lists", 2),
                Plan::Window | Plan::TightWindow => ("select_by_window", 1),
                Plan::Groups => ("group_maxima", 1),
                Plan::NestedGroups => ("group_maxima", 2),
                Plan::Radix => ("copy_selected", 1),
                Plan::GroupsThenRadix => ("copy_selected", 2),
            };
            for &dim in plan.dims() {
                let ((), kernels) =
                    observe(&device, || check_case(rng, plan, DType::F32, dim, &tuning));
                let launched = kernels.iter().filter(|name| name.contains(kernel)).count();
                assert_eq!(launched, count, "{plan:?} along {dim}: {kernels:#?}");
            }
        }
    });
}
