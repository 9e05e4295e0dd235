//! How to run a claim: selections on our kernels, with their producers where those fit, and the
//! rest on Burn's.
//!
//! Ops share a kernel only if Burn would have put them in one, or if they all feed a selection.

use burn_cubecl::CubeDevice;
use burn_cubecl::fusion::CubeOptimization;
use burn_ir::{OperationIr, TensorIr};
use cubecl::client::Client;

use super::ancestry;
use super::burns::Fusers;
use super::claim::Task;
use super::consumer::Consumer;
use super::producer::{Producer, is_elementwise};

/// How to run some tasks, which are known by their numbers in the claim.
pub(super) enum Step {
    Alone(usize),
    Fused {
        tasks: Vec<usize>,
        kernel: CubeOptimization,
    },
    /// Whether the producer is fused or stored depends on the real shapes.
    Fed {
        producer: Box<Producer>,
        tasks: Vec<usize>,
        storing: Vec<Step>,
        consumer: usize,
    },
}

pub(super) fn steps(tasks: &[Task], device: &CubeDevice) -> Vec<Step> {
    let planner = Planner {
        tasks,
        operations: tasks.iter().map(|task| task.operation.clone()).collect(),
        client: device.client(),
        fusers: Fusers::new(device),
    };
    let (mut steps, mut before) = (Vec::new(), Vec::new());
    for number in planner.producers_last() {
        match planner.selected(number) {
            Some(input) => {
                steps.extend(planner.selection(&std::mem::take(&mut before), number, input))
            }
            None => before.push(number),
        }
    }
    steps.extend(planner.stored(&before));
    steps
}

struct Planner<'a> {
    tasks: &'a [Task],
    operations: Vec<OperationIr>,
    client: Client,
    fusers: Fusers,
}

impl Planner<'_> {
    /// Every task, with those that only feed a selection put off until just before it.
    fn producers_last(&self) -> Vec<usize> {
        let (mut earlier, mut reversed) = (Vec::from_iter(0..self.tasks.len()), Vec::new());
        while let Some(number) = earlier.pop() {
            reversed.push(number);
            if let Some(input) = self.selected(number) {
                let feeding = self.feeding(&earlier, input);
                earlier.retain(|it| !feeding.contains(it));
                reversed.extend(feeding.iter().rev());
            }
        }
        reversed.reverse();
        reversed
    }

    fn feeding(&self, before: &[usize], input: &TensorIr) -> Vec<usize> {
        ancestry::feeding(&self.operations, before, input, |number| {
            is_elementwise(&self.client, &self.operations[number])
        })
    }

    /// The selection `consumer`, and the tasks `before` it back to the previous one.
    fn selection(&self, before: &[usize], consumer: usize, input: &TensorIr) -> Vec<Step> {
        let feeding = self.feeding(before, input);
        let mut stored = self.stored(before);

        // Where they do not all fit one kernel, the earliest are stored after all.
        let fitting = (0..feeding.len())
            .map(|skipped| &feeding[skipped..])
            .find_map(|tasks| Some((tasks, Producer::new(&self.client, self.of(tasks), input)?)));
        if let Some((tasks, producer)) = fitting {
            let mut others = before.to_vec();
            others.retain(|it| !tasks.contains(it));
            let mut steps = self.stored(&others);
            // Taking the end off a softmax, say, must not break the rest into more kernels.
            if steps.len() <= stored.len() {
                steps.push(Step::Fed {
                    producer: Box::new(producer),
                    tasks: tasks.to_vec(),
                    storing: self.stored(tasks),
                    consumer,
                });
                return steps;
            }
        }
        stored.push(Step::Alone(consumer));
        stored
    }

    fn stored(&self, mut tasks: &[usize]) -> Vec<Step> {
        let mut steps = Vec::new();
        while let Some(&first) = tasks.first() {
            let run_of = |alike: fn(&Task) -> bool| {
                let run = tasks.iter().map(|&number| &self.tasks[number]);
                run.take_while(|task| alike(task) || task.is_drop()).count()
            };
            let together = run_of(|task| task.in_burns_kernel).max(run_of(|task| task.feeds));
            let fused = self.fusers.prefix(self.of(&tasks[..together])).fused;
            let len = fused.as_ref().map_or(1, CubeOptimization::num_ops_fused);
            let own = tasks.split_off(..len).expect("no more were offered");
            steps.push(fused.map_or(Step::Alone(first), |kernel| Step::Fused {
                tasks: own.to_vec(),
                kernel,
            }));
        }
        steps
    }

    fn of(&self, tasks: &[usize]) -> impl Iterator<Item = &OperationIr> {
        tasks.iter().map(|&number| &self.operations[number])
    }

    /// The input of a task that is a selection.
    fn selected(&self, number: usize) -> Option<&TensorIr> {
        Some(Consumer::recognize(&self.operations[number])?.input)
    }
}
