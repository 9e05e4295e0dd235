//! Running a claim. To Burn it is one unit, which fails as a whole, so each failure is settled here.

use std::panic::{AssertUnwindSafe, catch_unwind};

use burn_cubecl::CubeDevice;
use burn_cubecl::fusion::{FallbackOperation, FusedOperation};
use burn_fusion::ExecutionError;
use burn_ir::{OperationIr, TensorError};

use super::claim::{Claim, Stored, Task};
use super::consumer::{Consumer, Refusal, Stream};
use super::plan::{self, Step};
use super::{faults, producer};

type Fallback<'a> = &'a dyn Fn(usize) -> Box<dyn FallbackOperation>;

pub(super) struct SelectionBlock {
    device: CubeDevice,
    claim: Claim,
    /// Made on the first run: Burn's registry of fusers is locked while a block is restored.
    steps: Option<Vec<Step>>,
}

impl SelectionBlock {
    pub fn new(device: &CubeDevice, claim: Claim) -> Self {
        Self {
            device: device.clone(),
            claim,
            steps: None,
        }
    }
}

impl FusedOperation for SelectionBlock {
    const NAME: &'static str = "burn-select";
    type State = Stored;

    fn num_ops_fused(&self) -> usize {
        self.claim.len
    }

    fn run(&mut self, stream: &mut Stream, fallback: Fallback) {
        let (tasks, device) = (&self.claim.tasks, &self.device);
        let steps = self.steps.get_or_insert_with(|| plan::steps(tasks, device));
        let run = Run {
            tasks,
            device,
            fallback,
        };
        run.steps(steps, stream);
    }

    fn to_state(&self) -> Stored {
        Stored::Version2(self.claim.clone())
    }

    fn from_state(device: &CubeDevice, state: Stored) -> Self {
        Self::new(device, state.into())
    }
}

struct Run<'a> {
    tasks: &'a [Task],
    device: &'a CubeDevice,
    fallback: Fallback<'a>,
}

impl Run<'_> {
    fn steps(&self, steps: &mut [Step], stream: &mut Stream) {
        for step in steps {
            match step {
                Step::Alone(number) => self.alone(*number, stream),
                Step::Fused { tasks, .. }
                    if self.failed_input(tasks, stream).is_some()
                        || faults::could_meet(self.operations(tasks), stream) =>
                {
                    tasks.iter().for_each(|&number| self.alone(number, stream));
                }
                Step::Fused { tasks, kernel } => self.attempt(tasks, stream, |stream| {
                    let place = |at: usize| self.tasks[tasks[at]].place;
                    kernel.run(stream, &|at| {
                        (self.fallback)(place(at).expect("it is not elementwise"))
                    });
                    Ok(())
                }),
                Step::Fed {
                    producer,
                    tasks,
                    storing,
                    consumer: number,
                } => {
                    if let Some(error) = self.failed_input(tasks, stream) {
                        self.spoil(&[*number], &error, stream);
                        continue;
                    }
                    self.attempt(&[*number], stream, |stream| {
                        let consumer = Consumer::recognize(&self.tasks[*number].operation);
                        let consumer = consumer.expect("it was recognized");
                        match producer.feed(&consumer, self.device, stream)? {
                            Some(produced) => return consumer.run(stream, Some(produced)),
                            None => self.steps(storing, stream),
                        }
                        self.alone(*number, stream);
                        Ok(())
                    });
                }
            }
        }
    }

    fn alone(&self, number: usize, stream: &mut Stream) {
        // Burn's own check of the inputs would spoil the whole block.
        if let Some(error) = self.failed_input(&[number], stream) {
            return self.spoil(&[number], &error, stream);
        }
        let task = &self.tasks[number];
        self.attempt(&[number], stream, |stream| {
            match (Consumer::recognize(&task.operation), task.place) {
                (Some(consumer), _) => consumer.run(stream, None)?,
                (None, Some(place)) => (self.fallback)(place).run(stream),
                (None, None) if task.is_drop() => {}
                (None, None) => producer::store(&task.operation, self.device, stream),
            }
            faults::straighten_results(&task.operation, stream);
            Ok(())
        });
    }

    /// If `work` fails, the results of `tasks` hold its error.
    fn attempt(
        &self,
        tasks: &[usize],
        stream: &mut Stream,
        work: impl FnOnce(&mut Stream) -> Result<(), Refusal>,
    ) {
        let reason = match catch_unwind(AssertUnwindSafe(|| work(stream))) {
            Ok(Ok(())) => return,
            Ok(Err(refusal)) => refusal,
            Err(panic) => match panic.downcast::<String>() {
                Ok(message) => *message,
                Err(panic) => (*panic.downcast_ref().unwrap_or(&"it panicked")).to_owned(),
            },
        };
        let error = TensorError::new(ExecutionError::generic(reason));
        self.spoil(tasks, &error, stream);
    }

    fn failed_input(&self, tasks: &[usize], stream: &Stream) -> Option<TensorError> {
        if !stream.handles.has_errors() {
            return None;
        }
        (self.operations(tasks))
            // A drop is what releases an error.
            .filter(|operation| !matches!(operation, OperationIr::Drop(_)))
            .flat_map(OperationIr::inputs)
            .find_map(|input| stream.handles.error(&stream.tensors[&input.id].id))
            .map(TensorError::propagated)
    }

    fn spoil(&self, tasks: &[usize], error: &TensorError, stream: &mut Stream) {
        for output in self.operations(tasks).flat_map(OperationIr::outputs) {
            let id = stream.tensors[&output.id].id;
            stream.handles.set_error(id, error.clone());
        }
    }

    fn operations(&self, tasks: &[usize]) -> impl Iterator<Item = &OperationIr> {
        tasks.iter().map(|&number| &self.tasks[number].operation)
    }
}
