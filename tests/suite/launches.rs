//! Which kernels run, and how many. The observer is process-wide, so each test has its own process.

use std::any::Any;
use std::sync::{Arc, Mutex};

use burn::prelude::*;
use burn::tensor::DType;
use burn_select::prelude::*;
use cubecl::logging::{LaunchObservation, LaunchObserver};
use fastrand::Rng;

use crate::devices::{self, in_own_process};
use crate::plans::{Plan, check_case, cube_device};
use crate::support::masks::{Density, flags, mask};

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
                Plan::RankInUnit => ("rank_in_unit", 1),
                Plan::RankInCube => ("rank_in_cube", 1),
                Plan::RankAcrossCubes => ("rank_across_cubes", 1),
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

#[test]
fn compaction_takes_three_launches_and_little_memory() {
    in_own_process(|| {
        let (device, shape) = (devices::cube(), [1000, 1001]);
        let tensor = Tensor::<2>::ones(shape, &device);
        let whole = mask::<2>(
            &flags(&mut Rng::with_seed(31), Density::Random(1), 1_001_000),
            &shape,
            &device,
        );
        let along = mask::<1>(&[true; 1000], &[1000], &device);
        let row = mask::<2>(&[true; 1001], &[1, 1001], &device);
        let three = |work: &dyn Fn() -> Box<dyn Any>| {
            let (_result, kernels) = observe(&device, work);
            assert!(
                kernels.len() == 3 && kernels.iter().all(|it| it.contains("burn_select")),
                "{kernels:#?}"
            );
        };
        three(&|| Box::new(tensor.clone().masked_select(whole.clone())));
        three(&|| Box::new(tensor.clone().masked_select(row.clone())));
        three(&|| {
            Box::new(
                tensor
                    .clone()
                    .masked_select_padded(whole.clone(), 2_000_000),
            )
        });
        three(&|| {
            Box::new(
                tensor
                    .clone()
                    .transpose()
                    .partition_by(whole.clone().transpose()),
            )
        });
        three(&|| Box::new(tensor.clone().compress(along.clone(), 0)));
        three(&|| Box::new(whole.clone().true_indices()));
        three(&|| Box::new(whole.clone().arg_where_padded(50)));

        let padded = tensor.clone().masked_select_padded(whole.clone(), 1 << 20);
        let (_mask, kernels) = observe(&device, || padded.valid_mask());
        assert!(
            matches!(kernels[..], [kernel] if kernel.contains("mark_below")),
            "{kernels:#?}"
        );

        let selected = tensor.masked_select(whole);
        let (count, buffer) = (
            selected.dims()[0],
            burn_select::cube::from_tensor(selected).unwrap(),
        );
        assert_eq!(
            buffer.handle.size_in_used(),
            4 * count as u64,
            "a sparse result holds only its own size"
        );
    });
}

#[test]
fn ranks_and_uniques_keep_to_their_launch_counts() {
    in_own_process(|| {
        let device = devices::cube();
        let count = |expected: usize, work: &dyn Fn() -> Box<dyn Any>| {
            let (_result, kernels) = observe(&device, work);
            assert!(
                kernels.len() == expected && kernels.iter().all(|it| it.contains("burn_select")),
                "{kernels:#?}"
            );
        };
        for (shape, expected) in [([9000, 9], 1), ([64, 4096], 1), ([1, 500_000], 6)] {
            let tensor = Tensor::<2>::ones(shape, &device);
            count(expected, &|| Box::new(tensor.clone().lower_median(1)));
            count(expected, &|| Box::new(tensor.clone().partition(3, 1)));
        }

        let few = Tensor::<1, Int>::ones([1000], &device);
        count(2, &|| Box::new(few.clone().unique()));
        let ids = Tensor::<2, Int>::ones([2000, 3], &device);
        let options = UniqueOptions::default();
        count(17, &|| Box::new(ids.clone().unique()));
        count(18, &|| Box::new(ids.clone().unique_with(options.inverse())));
        count(22, &|| Box::new(ids.clone().unique_all_padded(9)));
        count(20, &|| Box::new(ids.clone().unique_slices(0, options)));
        count(3, &|| Box::new(ids.clone().unique_consecutive()));
        count(6, &|| {
            Box::new(ids.clone().unique_consecutive_slices(0, options))
        });
    });
}
