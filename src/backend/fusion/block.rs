//! Running a claimed block: selections on our kernels, and the rest fused by the other fusers.

use burn_cubecl::CubeDevice;
use burn_cubecl::fusion::{
    CubeFusionHandle, CubeOptimization, FallbackOperation, FusedOperation, FusionCubeRuntime,
};
use burn_fusion::stream::Context;
use burn_fusion::{FuserStatus, FusionRuntime, OperationFuser};
use burn_ir::OperationIr;

use super::builtin::BuiltinSelection;

type Fuser = Box<dyn OperationFuser<CubeOptimization>>;

pub(super) struct SelectionBlock {
    device: CubeDevice,
    operations: Vec<OperationIr>,
    /// Made on the first run: Burn's registry of fusers is locked while a block is restored.
    steps: Option<Vec<Step>>,
}

/// How to run the operations from `first` on.
struct Step {
    first: usize,
    /// With none, the step is that one operation.
    fused: Option<CubeOptimization>,
}

impl SelectionBlock {
    pub fn new(device: &CubeDevice, operations: Vec<OperationIr>) -> Self {
        Self {
            device: device.clone(),
            operations,
            steps: None,
        }
    }
}

impl FusedOperation for SelectionBlock {
    const NAME: &'static str = "burn-select";
    type State = Vec<OperationIr>;

    fn num_ops_fused(&self) -> usize {
        self.operations.len()
    }

    fn run(
        &mut self,
        context: &mut Context<CubeFusionHandle>,
        fallback: &dyn Fn(usize) -> Box<dyn FallbackOperation>,
    ) {
        let steps = (self.steps).get_or_insert_with(|| plan_steps(&self.device, &self.operations));
        for Step { first, fused } in steps {
            if let Some(fused) = fused {
                fused.run(context, &|index| fallback(*first + index));
            } else if let Some(selection) = BuiltinSelection::recognize(&self.operations[*first]) {
                selection.run(context);
            } else {
                fallback(*first).run(context);
            }
        }
    }

    fn to_state(&self) -> Self::State {
        self.operations.clone()
    }

    fn from_state(device: &CubeDevice, operations: Self::State) -> Self {
        Self::new(device, operations)
    }
}

fn plan_steps(device: &CubeDevice, operations: &[OperationIr]) -> Vec<Step> {
    let fusers = FusionCubeRuntime::fusers(device.clone());
    let mut steps = Vec::new();
    let mut first = 0;
    while first < operations.len() {
        let fused = fuse_prefix(&fusers, &operations[first..]);
        let len = fused.as_ref().map_or(1, CubeOptimization::num_ops_fused);
        steps.push(Step { first, fused });
        first += len;
    }
    steps
}

/// The best fusion of the operations before the next selection, by Burn's own rule: the highest
/// score above zero, and the earliest fuser among equals.
fn fuse_prefix(fusers: &[Fuser], operations: &[OperationIr]) -> Option<CubeOptimization> {
    let mut fusers: Vec<Fuser> = fusers.iter().map(|fuser| fuser.clone_dyn()).collect();
    for operation in operations {
        if BuiltinSelection::recognize(operation).is_some() {
            break;
        }
        fusers.iter_mut().for_each(|fuser| fuser.fuse(operation));
        if fusers
            .iter()
            .all(|fuser| fuser.status() == FuserStatus::Closed)
        {
            break;
        }
    }
    let worthwhile = |fuser: &&mut Fuser| fuser.properties().ready && fuser.properties().score > 0;
    let best = (fusers.iter_mut().rev().filter(worthwhile))
        .max_by_key(|fuser| fuser.properties().score)?;
    Some(best.finish()).filter(|fused| fused.num_ops_fused() > 0)
}
