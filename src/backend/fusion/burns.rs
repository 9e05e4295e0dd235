//! What the other registered fusers make of a list of operations.

use burn_cubecl::CubeDevice;
use burn_cubecl::fusion::{CubeOptimization, FusionCubeRuntime};
use burn_cubecl_fusion::optim::elemwise;
use burn_fusion::{FuserStatus, FusionRuntime, OperationFuser};
use burn_ir::OperationIr;

type Fuser = Box<dyn OperationFuser<CubeOptimization>>;

pub(super) struct Fusers(Vec<Fuser>);

/// How Burn would begin a block.
pub(super) struct Prefix {
    pub fused: Option<CubeOptimization>,
    /// How many operations that takes. If none fuse, they run up to the one that closed the last fuser.
    pub settled: usize,
}

impl Prefix {
    pub fn is_elementwise(&self) -> bool {
        (self.fused.as_ref()).is_some_and(|kernel| kernel.name() == elemwise::NAME)
    }
}

impl Fusers {
    /// It locks Burn's registry.
    pub fn new(device: &CubeDevice) -> Self {
        let mut fusers = FusionCubeRuntime::fusers(device.clone());
        // Ours is the one that starts closed.
        fusers.retain(|fuser| fuser.status() == FuserStatus::Open);
        Self(fusers)
    }

    /// By Burn's own rule: the highest score above zero, and the earliest fuser among equals.
    pub fn prefix<'a>(&self, operations: impl Iterator<Item = &'a OperationIr>) -> Prefix {
        let mut fusers: Vec<Fuser> = self.0.iter().map(|fuser| fuser.clone_dyn()).collect();
        let mut seen = 0;
        for operation in operations {
            seen += 1;
            fusers.iter_mut().for_each(|fuser| fuser.fuse(operation));
            if fusers.iter().all(|it| it.status() == FuserStatus::Closed) {
                break;
            }
        }
        let scored = (fusers.iter_mut().rev()).map(|fuser| (fuser.properties(), fuser));
        let best = scored
            .filter(|(properties, _)| properties.ready && properties.score > 0)
            .max_by_key(|(properties, _)| properties.score);
        let fused = (best.map(|(_, fuser)| fuser.finish())).filter(|it| it.num_ops_fused() > 0);
        Prefix {
            settled: fused.as_ref().map_or(seen, CubeOptimization::num_ops_fused),
            fused,
        }
    }
}
