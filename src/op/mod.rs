//! The backend ops, a file for each. An [`Op`] says all that is particular to one, and each backend
//! is written once over that.

mod below_count;
mod cast_indices;
mod compact;
mod compose;
mod extension;
mod group;
mod host;
mod locate;
mod operands;
mod prefix;
mod prelude;
pub(crate) mod rank;
mod scan_mask;
mod spread;
mod take;
// A build with only local backends sends nothing.
#[cfg_attr(not(any(feature = "cube", feature = "remote")), allow(dead_code))]
pub(crate) mod wire;

use std::fmt::Debug;
use std::sync::Arc;

use burn::backend::tensor::FloatTensor;
use burn::backend::{BackendTensor, DispatchTensor};
#[cfg(feature = "cube")]
use burn_cubecl::tensor::CubeTensor;
use burn_flex::FlexTensor;

pub(crate) use self::below_count::BelowCount;
pub(crate) use self::cast_indices::CastIndices;
pub(crate) use self::compact::{Compact, Uncompact};
pub use self::extension::SelectOps;
pub(crate) use self::group::Group;
pub(crate) use self::host::aligned;
pub(crate) use self::locate::Locate;
pub(crate) use self::operands::{Many, Meta, Operands, exactly, many, of_kind, primitive};
pub(crate) use self::prefix::Prefix;
pub(crate) use self::rank::Rank;
pub(crate) use self::scan_mask::ScanMask;
pub(crate) use self::spread::{IndexMask, Spread};
pub(crate) use self::take::Take;
use self::wire::{Visitor, Wire};
#[cfg(feature = "flex")]
pub(crate) use self::{host::read_count, scan_mask::HostScan};
use crate::spec::Error;

/// Shows `visitor` every kind of op, which is how one that arrives by its id is found.
#[cfg_attr(not(any(feature = "cube", feature = "remote")), allow(dead_code))]
pub(crate) fn visit_all(visitor: &mut impl Visitor) {
    visitor.visit::<BelowCount, _>();
    visitor.visit::<CastIndices, _>();
    visitor.visit::<Compact, _>();
    visitor.visit::<Group, _>();
    visitor.visit::<IndexMask, _>();
    visitor.visit::<Locate, _>();
    visitor.visit::<Prefix, _>();
    visitor.visit::<Rank, _>();
    visitor.visit::<ScanMask, _>();
    visitor.visit::<Spread, _>();
    visitor.visit::<Take, _>();
    visitor.visit::<Uncompact, _>();
}

/// The settings of an op that takes `IN` tensors, of any kind.
pub trait Op<const IN: usize>: Clone + Debug + Send + Sync + 'static {
    /// Its names on the wire. Servers and stored plans depend on them, and on the words.
    const IDS: &'static [&'static str];

    /// Which of those names these settings go by.
    fn id(&self) -> &'static str {
        Self::IDS[0]
    }

    /// The settings that cannot be read off the outputs.
    fn to_words(&self) -> Vec<usize> {
        Vec::new()
    }

    /// `None` for settings that no constructor makes, since the engines count on that.
    fn from_wire(wire: Wire) -> Option<Self>;

    /// Checks the inputs and describes the results. Every backend calls this before it runs the op.
    fn outputs(&self, inputs: &[Meta; IN]) -> Result<Many<Meta>, Error>;

    /// Its largest working buffers on a GPU, so that a call can be refused before any launch.
    fn scratch(&self, _inputs: &[Meta; IN]) -> Many<Meta> {
        Many::new()
    }

    /// With SIMD and threads. A list whose length depends on the data may be shorter than described.
    fn on_cpu(&self, inputs: [FlexTensor; IN]) -> Result<Many<FlexTensor>, Error>;

    /// In CubeCL kernels.
    #[cfg(feature = "cube")]
    fn on_gpu(&self, inputs: [CubeTensor; IN]) -> Result<Many<CubeTensor>, Error>;

    /// From Burn's own ops and our simpler ones, for the fallback, which without this runs the op on
    /// the host. An op with Float results needs it, or they would have no gradient there.
    fn composed(&self, _: &[DispatchTensor; IN], _: &impl Runner) -> Composed {
        None
    }

    /// The backward rule: runs the op on `B`, and tells how the gradient of its Float result goes
    /// back to its first input.
    fn differentiated<B: SelectOps>(self, inputs: [BackendTensor<B>; IN]) -> Differentiated<B> {
        (run::<B, _>(self, inputs), None)
    }
}

pub type Composed = Option<Many<DispatchTensor>>;

pub type Differentiated<B> = (Many<BackendTensor<B>>, Option<Pullback<B>>);

/// From the gradient of a result to that of an input.
pub type Pullback<B> = Arc<dyn Fn(FloatTensor<B>) -> FloatTensor<B> + Send + Sync>;

/// The backward rule that is another op, of the gradient and a `saved` tensor.
fn pullback<B: SelectOps>(op: impl Op<2>, saved: BackendTensor<B>) -> Option<Pullback<B>> {
    let inputs = move |grad| [BackendTensor::Float(grad), saved.clone()];
    Some(Arc::new(move |grad| {
        run_one::<B, _>(op.clone(), inputs(grad)).float()
    }))
}

/// What runs an op on some device, by an engine or by the fallback.
pub trait Runner {
    /// The op's results.
    fn run<const IN: usize>(
        &self,
        op: impl Op<IN>,
        inputs: [DispatchTensor; IN],
    ) -> Many<DispatchTensor>;
}

/// [`SelectOps::run`], with the inputs counted at compile time.
pub(crate) fn run<B: SelectOps, const IN: usize>(
    op: impl Op<IN>,
    inputs: [BackendTensor<B>; IN],
) -> Many<BackendTensor<B>> {
    B::run(op, Operands(many(inputs))).0
}

/// The result of an op that has one.
fn run_one<B: SelectOps, const IN: usize>(
    op: impl Op<IN>,
    inputs: [BackendTensor<B>; IN],
) -> BackendTensor<B> {
    let [output] = exactly(run(op, inputs));
    output
}
