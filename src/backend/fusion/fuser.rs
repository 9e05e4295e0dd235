//! The fuser that claims everything in a search that has met a selection.
//!
//! Burn shows each of a block's operations to every fuser, open or closed. Until there is a selection
//! ours is closed and only watches, so a graph with no selection fuses as before.
//!
//! Once there is one it takes every block, whole. Taking less is not enough: Burn's reduce fuser
//! would claim an `argmax`, a block's unclaimed tail runs unfused at a sync, and leftovers of other
//! blocks on both sides of a selection make Burn run the entire segment unfused.
//!
//! From then on it also lets blocks merge, which Burn allows only if a fuser is open afterwards.
//! Otherwise a view in mid-expression, as in `x / t + bias.unsqueeze()`, would split the producer.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use burn_cubecl::CubeDevice;
use burn_cubecl::fusion::{CubeFuser, CubeOptimization, OptimizationProvider};
use burn_cubecl_fusion::engine::fuser::TraceOperationFuser;
use burn_fusion::{FuserProperties, FuserStatus, OperationFuser};
use burn_ir::OperationIr;

use super::block::SelectionBlock;
use super::consumer::Consumer;
use super::producer::elementwise_fuser;

/// Merging lifts Burn's own limits on a search, which holds back every op in it. So it stops here.
const LONGEST_SEARCH: u64 = 128;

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
            search: Arc::default(),
            since_merge: None,
        })
    }
}

#[derive(Clone)]
struct SelectionFuser {
    device: CubeDevice,
    operations: Vec<OperationIr>,
    search: Arc<Search>,
    /// A merged block stays open for as long as a new block would have: while its ops are elementwise.
    since_merge: Option<TraceOperationFuser>,
}

/// Shared by the clones that watch the blocks of one search.
#[derive(Default)]
struct Search {
    met_selection: AtomicBool,
    /// One past the highest output id. Ids rise along a stream, so a lower one is a merge's replay.
    next_id: AtomicU64,
    /// How many new ops it has seen.
    len: AtomicU64,
}

impl OperationFuser<CubeOptimization> for SelectionFuser {
    fn fuse(&mut self, operation: &OperationIr) {
        if Consumer::recognize(operation).is_some() {
            self.search.met_selection.store(true, Relaxed);
        }
        if let Some(id) = operation.outputs().map(|output| output.id.value()).max() {
            let replayed = id < self.search.next_id.fetch_max(id + 1, Relaxed);
            self.search.len.fetch_add((!replayed).into(), Relaxed);
            if replayed && self.search.met_selection.load(Relaxed) {
                self.since_merge = Some(elementwise_fuser(&self.device.client()));
            } else if let Some(fuser) = &mut self.since_merge {
                fuser.fuse(operation);
            }
        }
        self.operations.push(operation.clone());
    }

    fn finish(&mut self) -> CubeOptimization {
        CubeOptimization::new(SelectionBlock::new(&self.device, self.operations.clone()))
    }

    fn reset(&mut self) {
        self.operations.clear();
        self.since_merge = None;
        self.search.met_selection.store(false, Relaxed);
        self.search.next_id.store(0, Relaxed);
        self.search.len.store(0, Relaxed);
    }

    fn status(&self) -> FuserStatus {
        match &self.since_merge {
            Some(fuser) if self.search.len.load(Relaxed) < LONGEST_SEARCH => fuser.status(),
            _ => FuserStatus::Closed,
        }
    }

    fn properties(&self) -> FuserProperties {
        let ready = self.search.met_selection.load(Relaxed);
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
