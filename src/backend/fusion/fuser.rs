//! The fuser that Burn's registry knows. Burn clones it for each block of a search.
//!
//! It is always closed, and Burn shows it every operation regardless. So it never keeps a search
//! going or lets two blocks merge: Burn makes the blocks that it would make without it.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use burn_cubecl::CubeDevice;
use burn_cubecl::fusion::{CubeFuser, CubeOptimization, OptimizationProvider};
use burn_fusion::{FuserProperties, FuserStatus, OperationFuser};
use burn_ir::OperationIr;

use super::block::SelectionBlock;
use super::search::Search;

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
            search: Arc::default(),
            block: Vec::new(),
            is_clone: false,
        })
    }
}

#[derive(Clone)]
struct SelectionFuser {
    device: CubeDevice,
    search: Arc<Mutex<Search>>,
    /// The positions in the search of this block's operations.
    block: Vec<usize>,
    /// Burn resets the original to begin a search, and a clone to search that one's leftovers.
    is_clone: bool,
}

impl SelectionFuser {
    fn search(&self) -> MutexGuard<'_, Search> {
        self.search.lock().expect("a panic here ends the stream")
    }
}

impl OperationFuser<CubeOptimization> for SelectionFuser {
    fn fuse(&mut self, operation: &OperationIr) {
        let position = self.search().note(operation, self.block.first().copied());
        self.block.push(position);
    }

    fn finish(&mut self) -> CubeOptimization {
        let claim = self.search().claim(&self.block, &self.device);
        CubeOptimization::new(SelectionBlock::new(&self.device, claim.expect("it scored")))
    }

    fn reset(&mut self) {
        let search = match self.is_clone {
            true => self.search().of_leftovers(),
            false => Search::default(),
        };
        (self.search, self.block) = (Arc::new(Mutex::new(search)), Vec::new());
    }

    fn status(&self) -> FuserStatus {
        FuserStatus::Closed
    }

    fn properties(&self) -> FuserProperties {
        let mut search = self.search();
        // The same for every block, because Burn accepts a merge that makes a fuser ready.
        let ready = search.may_claim();
        let claims = ready && search.claim(&self.block, &self.device).is_some();
        FuserProperties {
            score: if claims { u64::MAX } else { 0 },
            ready,
        }
    }

    fn len(&self) -> usize {
        self.block.len()
    }

    fn clone_dyn(&self) -> Box<dyn OperationFuser<CubeOptimization>> {
        Box::new(Self {
            is_clone: true,
            ..self.clone()
        })
    }
}
