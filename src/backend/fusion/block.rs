//! Running a claimed block: selections on our kernels, with their producers where that gains, and
//! the rest fused by the other fusers.

use std::ops::Range;

use burn_cubecl::CubeDevice;
use burn_cubecl::fusion::{CubeOptimization, FallbackOperation, FusedOperation, FusionCubeRuntime};
use burn_fusion::{FuserStatus, FusionRuntime, OperationFuser};
use burn_ir::OperationIr;

use super::consumer::{Consumer, Stream};
use super::producer::Producer;

type Fuser = Box<dyn OperationFuser<CubeOptimization>>;
type Fallback<'a> = &'a dyn Fn(usize) -> Box<dyn FallbackOperation>;

pub(super) struct SelectionBlock {
    segment: Segment,
    /// Made on the first run: Burn's registry of fusers is locked while a block is restored.
    steps: Option<Vec<Step>>,
}

struct Segment {
    device: CubeDevice,
    operations: Vec<OperationIr>,
}

/// How to run some operations, which are known by their places in the block.
enum Step {
    Alone(usize),
    Fused {
        first: usize,
        optimization: CubeOptimization,
    },
    /// Whether the producer is fused or stored depends on the real shapes.
    Fed {
        producer: Box<Producer>,
        storing: Vec<Step>,
        consumer: usize,
    },
}

impl SelectionBlock {
    pub fn new(device: &CubeDevice, operations: Vec<OperationIr>) -> Self {
        let device = device.clone();
        Self {
            segment: Segment { device, operations },
            steps: None,
        }
    }
}

impl FusedOperation for SelectionBlock {
    const NAME: &'static str = "burn-select";
    type State = Vec<OperationIr>;

    fn num_ops_fused(&self) -> usize {
        self.segment.operations.len()
    }

    fn run(&mut self, stream: &mut Stream, fallback: Fallback) {
        let segment = &self.segment;
        let steps = self.steps.get_or_insert_with(|| {
            let fusers = FusionCubeRuntime::fusers(segment.device.clone());
            segment.plan(&fusers, 0..segment.operations.len())
        });
        segment.run(steps, stream, fallback);
    }

    fn to_state(&self) -> Self::State {
        self.segment.operations.clone()
    }

    fn from_state(device: &CubeDevice, operations: Self::State) -> Self {
        Self::new(device, operations)
    }
}

impl Segment {
    fn plan(&self, fusers: &[Fuser], mut places: Range<usize>) -> Vec<Step> {
        let (client, mut steps) = (self.device.client(), Vec::new());
        while !places.is_empty() {
            let first = places.start;
            let next = places.clone().find_map(|at| Some((at, self.consumer(at)?)));
            let before = first..next.as_ref().map_or(places.end, |(at, _)| *at);
            let operations = &self.operations[before.clone()];

            if let Some(producer) =
                next.and_then(|(_, next)| Producer::new(&client, operations, next.input))
            {
                places.start = before.end + 1;
                steps.push(Step::Fed {
                    producer: Box::new(producer),
                    consumer: before.end,
                    storing: self.plan(fusers, before),
                });
            } else if let Some(optimization) = fuse_prefix(fusers, operations) {
                places.start += optimization.num_ops_fused();
                steps.push(Step::Fused {
                    first,
                    optimization,
                });
            } else {
                places.start += 1;
                steps.push(Step::Alone(first));
            }
        }
        steps
    }

    fn run(&self, steps: &mut [Step], stream: &mut Stream, fallback: Fallback) {
        for step in steps {
            match step {
                Step::Alone(at) => match self.consumer(*at) {
                    Some(consumer) => consumer.run(stream, None),
                    None => fallback(*at).run(stream),
                },
                Step::Fused {
                    first,
                    optimization,
                } => optimization.run(stream, &|at| fallback(*first + at)),
                Step::Fed {
                    producer,
                    storing,
                    consumer,
                } => {
                    let consumer = self.consumer(*consumer).expect("it was recognized");
                    let produced = producer.feed(&consumer, &self.device, stream);
                    if produced.is_none() {
                        self.run(storing, stream, fallback);
                    }
                    consumer.run(stream, produced);
                }
            }
        }
    }

    fn consumer(&self, at: usize) -> Option<Consumer<'_>> {
        Consumer::recognize(&self.operations[at])
    }
}

/// The best fusion of the first `operations`, by Burn's own rule: the highest score above zero, and
/// the earliest fuser among equals.
fn fuse_prefix(fusers: &[Fuser], operations: &[OperationIr]) -> Option<CubeOptimization> {
    let mut fusers: Vec<Fuser> = fusers.iter().map(|fuser| fuser.clone_dyn()).collect();
    for operation in operations {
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
