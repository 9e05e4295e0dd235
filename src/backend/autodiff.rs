//! Gradients, by each op's backward rule. Checkpointing never replays an op: what a rule keeps is
//! smaller than the work.

use std::fmt;

use burn::backend::Backend;
use burn::backend::BackendTensor::{self, Bool, Float, Int};
use burn_autodiff::checkpoint::{base::Checkpointer, strategy::CheckpointStrategy};
use burn_autodiff::ops::{Backward, Ops, OpsKind, unary};
use burn_autodiff::{Autodiff, grads::Gradients};

use crate::op::{Op, Operands, Pullback, SelectOps, exactly, run};

impl<B: SelectOps, C: CheckpointStrategy> SelectOps for Autodiff<B, C> {
    fn run<O: Op<IN>, const IN: usize>(op: O, inputs: Operands<Self>) -> Operands<Self> {
        let mut node = None;
        let inputs = exactly::<_, IN>(inputs.0).map(|input| {
            with_floats::<Self, B>(input, |tensor| {
                let (tensor, parent) = tensor.into_parts();
                node.get_or_insert(parent);
                tensor
            })
        });
        let prepare = |node| Backward::<B, 1>::prepare::<C>(ByRule, [node]);
        let mut step = node.map(|node| prepare(node).compute_bound().stateful());
        let (results, mut pullback) = match step {
            Some(OpsKind::Tracked(_)) => op.differentiated::<B>(inputs),
            _ => (run::<B, _>(op, inputs), None),
        };
        let mut finish = |tensor| match step.take().expect("one Float result, of a Float input") {
            OpsKind::Tracked(step) => {
                step.finish(Rule(pullback.take().expect("it has a rule")), tensor)
            }
            OpsKind::UnTracked(step) => step.finish(tensor),
        };
        let results = results
            .into_iter()
            .map(|result| with_floats::<B, Self>(result, &mut finish));
        Operands(results.collect())
    }
}

/// Autodiff wraps only the Float tensors of its backend.
fn with_floats<From: Backend, To>(
    tensor: BackendTensor<From>,
    convert: impl FnOnce(From::FloatTensorPrimitive) -> To::FloatTensorPrimitive,
) -> BackendTensor<To>
where
    To: Backend<
            IntTensorPrimitive = From::IntTensorPrimitive,
            BoolTensorPrimitive = From::BoolTensorPrimitive,
        >,
{
    match tensor {
        Float(tensor) => Float(convert(tensor)),
        Int(tensor) => Int(tensor),
        other => Bool(other.bool()),
    }
}

#[derive(Debug)]
struct ByRule;

#[derive(Clone)]
struct Rule<B: Backend>(Pullback<B>);

impl<B: Backend> fmt::Debug for Rule<B> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Rule")
    }
}

impl<B: Backend> Backward<B, 1> for ByRule {
    type State = Rule<B>;

    fn backward(self, ops: Ops<Rule<B>, 1>, grads: &mut Gradients, _: &mut Checkpointer) {
        unary::<B, _>(ops.parents, ops.node, grads, |grad| ops.state.0(grad));
    }
}
