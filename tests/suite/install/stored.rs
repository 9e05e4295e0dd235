//! Serialized plans: those of version 1, which were a list of operations, and today's.

use burn::tensor::DType;
use burn_cubecl::fusion::{CubeOptimization, CubeOptimizationState, FusionCubeRuntime};
use burn_fusion::Optimization;
use burn_fusion::stream::Context;
use burn_ir::{
    HandleContainer, NumericOperationIr, OperationIr, ReduceDimOpIr, TensorId, TensorIr,
    TensorStatus, UnaryOpIr,
};
use burn_select::cube;

use super::{counting, installed};
use crate::plans::{cube_device, download};

fn tensor(id: u64, shape: [usize; 2], status: TensorStatus, dtype: DType) -> TensorIr {
    let (id, shape) = (TensorId::new(id), shape.into());
    TensorIr {
        id,
        shape,
        status,
        dtype,
    }
}

/// `x.abs().argmax(1)`, where `x` has these dims and the result has `one` column.
fn tensors([rows, len]: [usize; 2], one: usize) -> [TensorIr; 3] {
    [
        tensor(0, [rows, len], TensorStatus::ReadWrite, DType::F32),
        tensor(1, [rows, len], TensorStatus::NotInit, DType::F32),
        tensor(2, [rows, one], TensorStatus::NotInit, DType::I32),
    ]
}

#[test]
fn a_version_1_plan_runs_and_so_does_what_it_is_saved_as() {
    installed(|device| {
        let [input, out, indices] = tensors([1, 2], 0);
        let argmax = ReduceDimOpIr {
            input: TensorIr {
                status: TensorStatus::ReadWrite,
                ..out.clone()
            },
            out: indices,
            axis: 1,
            accumulator_len: 1,
        };
        let operations = [
            NumericOperationIr::Abs(UnaryOpIr { input, out }),
            NumericOperationIr::ArgMax(argmax),
        ]
        .map(|operation| OperationIr::NumericFloat(DType::F32, operation));

        let mut state = CubeOptimizationState::new("burn-select", &operations.to_vec());
        for _ in 0..2 {
            let mut plan: CubeOptimization =
                Optimization::<FusionCubeRuntime>::from_state(&cube_device(), state);
            assert_eq!(plan.num_ops_fused(), 2);
            let mut context = Context {
                tensors: tensors([2, 4], 1).map(|it| (it.id, it)).into(),
                handles: HandleContainer::new(),
                scalars: Default::default(),
                shapes_relative2global: [(0, 1), (1, 2), (2, 4)].into(),
                ranges: Vec::new(),
            };
            let x = cube::from_tensor(counting(-4, [2, 4], device)).unwrap();
            context.handles.register_handle(TensorId::new(0), x.into());
            plan.run(&mut context, &|_| unreachable!("both are in our kernel"));
            let indices = (context.handles).get_int_tensor::<burn_cubecl::CubeBackend>(&tensor(
                2,
                [2, 1],
                TensorStatus::ReadWrite,
                DType::I32,
            ));
            assert_eq!(download(indices).bits, [0, 3]);
            state = plan.to_state();
        }
    });
}
