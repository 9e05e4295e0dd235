//! The fuser that claims every block of operations holding one of Burn's selections.
//!
//! Burn shows each of a block's operations to every fuser, open or closed. Ours is always closed and
//! only watches, so it never holds a search open, and a graph with no selection fuses as before.
//!
//! With a selection it takes the whole block. Taking less is not enough: Burn runs a block's
//! unclaimed tail unfused at a sync, and its reduce fuser would claim an `argmax`.

use std::sync::OnceLock;

use burn_cubecl::CubeDevice;
use burn_cubecl::fusion::{CubeFuser, CubeOptimization, OptimizationProvider};
use burn_fusion::{FuserProperties, FuserStatus, OperationFuser};
use burn_ir::OperationIr;

use super::block::SelectionBlock;
use super::builtin::BuiltinSelection;

/// Registers the fuser once, and tells whether that was in time.
pub(crate) fn register() -> bool {
    static REGISTERED: OnceLock<bool> = OnceLock::new();
    *REGISTERED.get_or_init(|| burn_cubecl::fusion::register(Provider).is_ok())
}

struct Provider;

impl OptimizationProvider for Provider {
    type Operation = SelectionBlock;

    fn fuser(&self, device: &CubeDevice) -> CubeFuser {
        CubeFuser::new(SelectionFuser {
            device: device.clone(),
            operations: Vec::new(),
            has_selection: false,
        })
    }
}

#[derive(Clone)]
struct SelectionFuser {
    device: CubeDevice,
    operations: Vec<OperationIr>,
    has_selection: bool,
}

impl OperationFuser<CubeOptimization> for SelectionFuser {
    fn fuse(&mut self, operation: &OperationIr) {
        self.has_selection |= BuiltinSelection::recognize(operation).is_some();
        self.operations.push(operation.clone());
    }

    fn finish(&mut self) -> CubeOptimization {
        CubeOptimization::new(SelectionBlock::new(&self.device, self.operations.clone()))
    }

    fn reset(&mut self) {
        self.operations.clear();
        self.has_selection = false;
    }

    fn status(&self) -> FuserStatus {
        FuserStatus::Closed
    }

    fn properties(&self) -> FuserProperties {
        FuserProperties {
            score: if self.has_selection { u64::MAX } else { 0 },
            ready: self.has_selection,
        }
    }

    fn len(&self) -> usize {
        self.operations.len()
    }

    fn clone_dyn(&self) -> Box<dyn OperationFuser<CubeOptimization>> {
        Box::new(self.clone())
    }
}
