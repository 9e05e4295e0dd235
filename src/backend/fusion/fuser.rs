//! The fuser that claims everything in a search that has met a selection.
//!
//! Burn shows each of a block's operations to every fuser, open or closed. Ours is always closed and
//! only watches, so it never holds a search open, and a graph with no selection fuses as before.
//!
//! Once there is a selection it takes every block, whole. Taking less is not enough: Burn's reduce
//! fuser would claim an `argmax`, a block's unclaimed tail runs unfused at a sync, and leftovers of
//! other blocks on both sides of a selection make Burn run the entire segment unfused.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use burn_cubecl::CubeDevice;
use burn_cubecl::fusion::{CubeFuser, CubeOptimization, OptimizationProvider};
use burn_fusion::{FuserProperties, FuserStatus, OperationFuser};
use burn_ir::OperationIr;

use super::block::SelectionBlock;
use super::consumer::Consumer;

static REGISTERED: OnceLock<bool> = OnceLock::new();

pub(crate) fn is_registered() -> bool {
    REGISTERED.get() == Some(&true)
}

/// Registers the fuser once, and tells whether that was in time.
pub(crate) fn register() -> bool {
    *REGISTERED.get_or_init(|| burn_cubecl::fusion::register(Provider).is_ok())
}

struct Provider;

impl OptimizationProvider for Provider {
    type Operation = SelectionBlock;

    fn fuser(&self, device: &CubeDevice) -> CubeFuser {
        CubeFuser::new(SelectionFuser {
            device: device.clone(),
            operations: Vec::new(),
            met_selection: Arc::default(),
        })
    }
}

#[derive(Clone)]
struct SelectionFuser {
    device: CubeDevice,
    operations: Vec<OperationIr>,
    /// Shared by the clones that watch the blocks of one search.
    met_selection: Arc<AtomicBool>,
}

impl OperationFuser<CubeOptimization> for SelectionFuser {
    fn fuse(&mut self, operation: &OperationIr) {
        if Consumer::recognize(operation).is_some() {
            self.met_selection.store(true, Relaxed);
        }
        self.operations.push(operation.clone());
    }

    fn finish(&mut self) -> CubeOptimization {
        CubeOptimization::new(SelectionBlock::new(&self.device, self.operations.clone()))
    }

    fn reset(&mut self) {
        self.operations.clear();
        self.met_selection.store(false, Relaxed);
    }

    fn status(&self) -> FuserStatus {
        FuserStatus::Closed
    }

    fn properties(&self) -> FuserProperties {
        let ready = self.met_selection.load(Relaxed);
        FuserProperties {
            score: if ready { u64::MAX } else { 0 },
            ready,
        }
    }

    fn len(&self) -> usize {
        self.operations.len()
    }

    fn clone_dyn(&self) -> Box<dyn OperationFuser<CubeOptimization>> {
        Box::new(self.clone())
    }
}
