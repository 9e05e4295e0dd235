//! Serialized plans: one of version 1, as a release stored it, and today's.

use burn_cubecl::CubeBackend;
use burn_cubecl::fusion::{CubeOptimization, CubeOptimizationState, FusionCubeRuntime};
use burn_fusion::Optimization;
use burn_fusion::stream::{Context, ScalarId};
use burn_ir::{HandleContainer, ScalarIr, TensorId, TensorIr, TensorStatus};
use burn_select::cube;

use super::{counting, installed};
use crate::plans::{cube_device, download};

/// The plan for `x.abs().top_k_indices(2)`, and what it ran with.
#[derive(serde::Deserialize)]
struct Sample {
    plan: CubeOptimizationState,
    tensors: Vec<(TensorId, TensorIr)>,
    scalars: Vec<(u64, ScalarIr)>,
    shapes: Vec<(usize, usize)>,
}

#[test]
fn a_version_1_plan_runs_and_so_does_what_it_is_saved_as() {
    installed(|device| {
        let mut sample: Sample =
            serde_json::from_str(include_str!("../../samples/384bf95/plan.json")).unwrap();
        sample.tensors.sort_by_key(|&(id, _)| id);
        let [input, _, indices] = [0, 1, 2].map(|at| TensorIr {
            status: TensorStatus::ReadWrite,
            ..sample.tensors[at].1.clone()
        });
        for _ in 0..2 {
            let mut plan: CubeOptimization =
                Optimization::<FusionCubeRuntime>::from_state(&cube_device(), sample.plan);
            assert_eq!(plan.num_ops_fused(), 2);
            let scalars = sample.scalars.iter();
            let mut context = Context {
                tensors: sample.tensors.iter().cloned().collect(),
                handles: HandleContainer::new(),
                scalars: scalars
                    .map(|&(value, it)| (ScalarId { value }, it))
                    .collect(),
                shapes_relative2global: sample.shapes.iter().copied().collect(),
                ranges: Vec::new(),
            };
            let x = cube::from_tensor(counting(-4, [2, 4], device)).unwrap();
            context.handles.register_handle(input.id, x.into());
            plan.run(&mut context, &|_| unreachable!("both are in our kernel"));
            let indices = context.handles.get_int_tensor::<CubeBackend>(&indices);
            assert_eq!(download(indices).bits, [0, 1, 3, 2]);
            sample.plan = plan.to_state();
        }
    });
}
