//! Running a claimed block: selections on our kernels, with their producers where that gains, and
//! the rest fused by the other fusers.

use burn_cubecl::CubeDevice;
use burn_cubecl::fusion::{CubeOptimization, FallbackOperation, FusedOperation, FusionCubeRuntime};
use burn_fusion::{FuserStatus, FusionRuntime, OperationFuser};
use burn_ir::{OperationIr, TensorIr};

use super::ancestry;
use super::consumer::{Consumer, Stream};
use super::producer::{Producer, is_elementwise};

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
        places: Vec<usize>,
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
            segment.plan(&fusers)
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
    fn plan(&self, fusers: &[Fuser]) -> Vec<Step> {
        let (mut steps, mut before) = (Vec::new(), Vec::new());
        for place in self.producers_last() {
            if self.consumer(place).is_some() {
                steps.extend(self.plan_selection(fusers, &std::mem::take(&mut before), place));
            } else {
                before.push(place);
            }
        }
        steps.extend(self.plan_stored(fusers, &before));
        steps
    }

    /// Every place, with the ops that only feed a selection put off until just before it.
    fn producers_last(&self) -> Vec<usize> {
        let (mut earlier, mut reversed): (Vec<_>, Vec<_>) =
            ((0..self.operations.len()).collect(), Vec::new());
        while let Some(place) = earlier.pop() {
            reversed.push(place);
            if let Some(consumer) = self.consumer(place) {
                let feeding = self.feeding(&earlier, consumer.input);
                earlier.retain(|it| !feeding.contains(it));
                reversed.extend(feeding.iter().rev());
            }
        }
        reversed.reverse();
        reversed
    }

    fn feeding(&self, before: &[usize], input: &TensorIr) -> Vec<usize> {
        let client = self.device.client();
        ancestry::feeding(&self.operations, before, input, |op| {
            is_elementwise(&client, op)
        })
    }

    /// The selection at `consumer`, and the ops `before` it back to the previous one.
    fn plan_selection(&self, fusers: &[Fuser], before: &[usize], consumer: usize) -> Vec<Step> {
        let (client, input) = (
            self.device.client(),
            self.consumer(consumer).expect("it was recognized").input,
        );
        let feeding = self.feeding(before, input);
        let mut stored = self.plan_stored(fusers, before);

        // Where they do not all fit one kernel, the earliest are stored after all.
        let fitting = (0..feeding.len())
            .map(|skipped| &feeding[skipped..])
            .find_map(|places| {
                let operations = places.iter().map(|&place| &self.operations[place]);
                Some((places, Producer::new(&client, operations, input)?))
            });
        if let Some((feeding, producer)) = fitting {
            let others: Vec<usize> = before
                .iter()
                .copied()
                .filter(|it| !feeding.contains(it))
                .collect();
            let mut steps = self.plan_stored(fusers, &others);
            // Taking the end off a softmax, say, must not break the rest into more kernels.
            if steps.len() <= stored.len() {
                steps.push(Step::Fed {
                    producer: Box::new(producer),
                    storing: self.plan_stored(fusers, feeding),
                    consumer,
                });
                return steps;
            }
        }
        stored.push(Step::Alone(consumer));
        stored
    }

    fn plan_stored(&self, fusers: &[Fuser], mut places: &[usize]) -> Vec<Step> {
        let mut steps = Vec::new();
        while let Some(&first) = places.first() {
            let fused = fuse_prefix(fusers, places.iter().map(|&place| &self.operations[place]));
            let own;
            (own, places) =
                places.split_at(fused.as_ref().map_or(1, CubeOptimization::num_ops_fused));
            steps.push(
                fused.map_or(Step::Alone(first), |optimization| Step::Fused {
                    places: own.to_vec(),
                    optimization,
                }),
            );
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
                    places,
                    optimization,
                } => optimization.run(stream, &|at| fallback(places[at])),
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
fn fuse_prefix<'a>(
    fusers: &[Fuser],
    operations: impl Iterator<Item = &'a OperationIr>,
) -> Option<CubeOptimization> {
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
