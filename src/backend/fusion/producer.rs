//! The elementwise ops that feed a selection, as a trace for Burn's fuse-on-read engine.
//!
//! Only ops whose results nothing else will read are taken. So evaluating them writes nothing, and a
//! kernel may do it anywhere, as often as it likes. None is a gather and the vector widths are
//! chosen here, so it meets none of Burn's [`faults`](super::faults).

use std::cell::Cell;
use std::collections::BTreeMap;
use std::convert::Infallible;

use burn_cubecl::CubeDevice;
use burn_cubecl_fusion::engine::codegen::ir::{
    FuseArg, FuseBlockConfig, FuseOp, GlobalArgsLaunch, RefLayout, VirtualLayout,
};
use burn_cubecl_fusion::engine::fuser::TraceOperationFuser;
use burn_cubecl_fusion::engine::launch::FuseTraceLauncher;
use burn_cubecl_fusion::engine::launch::runner::{
    TraceRunner, Vectorization, VectorizationAxis, VectorizationHandle,
};
use burn_cubecl_fusion::engine::launch::vectorization::Vect;
use burn_cubecl_fusion::engine::settings::{FuseSettings, RefLayoutSetting, VectorizationSetting};
use burn_cubecl_fusion::engine::trace::{FuseResources, FuseTrace};
use burn_cubecl_fusion::optim::elemwise::ElemwiseOptimization;
use burn_fusion::{FuserStatus, OperationFuser};
use burn_ir::{OperationIr, TensorId, TensorIr};
use burn_tensor::Shape;
use cubecl::client::Client;

use super::consumer::{Consumer, Refusal, Stream};
use crate::gpu::{self, Produced};
use crate::spec::count_values;

/// The most buffers that a selection's kernel binds, less the output that Burn's estimate allows for.
const RESERVED_BINDINGS: u32 = 4;

/// Up to this many passes, fusing always gains: a second pass reads from the cache.
const FEW_PASSES: usize = 2;

pub(super) struct Producer {
    trace: FuseTrace,
    /// Whether every evaluation gives the same bits, whatever liberties a compiler takes.
    repeatable: bool,
}

impl Producer {
    /// `operations` as the producer of `result`, if they are elementwise and leave nothing behind.
    pub fn new<'a>(
        client: &Client,
        operations: impl Iterator<Item = &'a OperationIr>,
        result: &TensorIr,
    ) -> Option<Self> {
        let (mut fuser, mut produced) = (elementwise_fuser(client), false);
        for operation in operations {
            produced |= operation.outputs().any(|output| output.id == result.id);
            fuser.fuse(operation);
        }
        if !produced || fuser.status() == FuserStatus::Closed {
            return None;
        }
        // Handing the result to a next block is how the engine tells which local holds it.
        fuser.next_block([result], settings(), false);
        let mut trace = fuser.finish();
        trace.blocks.truncate(1);

        let (block, resources) = (&trace.blocks[0], &trace.resources);
        let repeatable = block.ops.iter().map(roundings).sum::<usize>() <= 1;
        (is_plain(resources) && resources.outputs.is_empty() && block.shape_ref == result.shape)
            .then_some(Self { trace, repeatable })
    }

    /// The input of `consumer`, with this one's own inputs taken from the stream. `None`, with the
    /// stream untouched, where it should be stored.
    pub fn feed(
        &self,
        consumer: &Consumer,
        device: &CubeDevice,
        stream: &mut Stream,
    ) -> Result<Option<Produced>, Refusal> {
        let client = device.client();
        let input = &stream.tensors[&consumer.input.id];
        let (shape, size) = (input.shape.clone(), input.dtype.size());
        let storable = gpu::check_buffer(&client, count_values(&shape), size);
        let fused = consumer.reading(&client, stream)?.filter(|(reading, _)| {
            let stored = count_values(&shape).saturating_mul(size);
            (reading.forgiving || self.repeatable)
                && (storable.is_err() || self.gains(reading.passes, stored, stream))
        });
        let Some((reading, dtype)) = fused else {
            return (storable.map(|()| None)).map_err(|error| consumer.refusal(error));
        };

        let capture = Capture {
            width: reading
                .lanes
                .min(1 << shape[shape.num_dims() - 1].trailing_zeros()),
            captured: Cell::default(),
        };
        let launched =
            FuseTraceLauncher::new(&self.trace, &capture).launch(&client, device, stream);
        launched.expect("a block with a shape has a layout");
        let (mut inputs, mut config) = capture.captured.take().expect("the hand-over is a write");
        let Some(FuseOp::Assign(hand_over)) = config.ops.pop() else {
            unreachable!("the hand-over is the only write, and writes come last")
        };
        config.ref_layout = row_major(&shape, &mut inputs);
        Ok(Some(Produced {
            device: device.clone(),
            shape,
            dtype,
            inputs,
            config,
            result: hand_over.input,
        }))
    }

    /// Whether reading its inputs in every pass moves no more than storing these `bytes` would.
    fn gains(&self, passes: usize, bytes: usize, stream: &Stream) -> bool {
        let inputs = self.trace.resources.inputs.iter();
        let read: usize = inputs
            .filter_map(|input| Some(&stream.tensors[&input.as_normal_tensor()?.0.id]))
            .map(|input| input.shape.num_elements() * input.dtype.size())
            .sum();
        passes <= FEW_PASSES || passes * read <= read + (passes + 1) * bytes
    }
}

/// Runs one elementwise `operation` that Burn gave us no kernel for: a value at a time, into a new
/// buffer.
pub(super) fn store(operation: &OperationIr, device: &CubeDevice, stream: &mut Stream) {
    let client = device.client();
    let settings = FuseSettings {
        vectorization: VectorizationSetting::Deactivated,
        ..settings()
    };
    let mut fuser = TraceOperationFuser::new(gpu::max_bindings(&client), settings);
    fuser.fuse(operation);
    ElemwiseOptimization::new(fuser.finish(), client, device.clone(), 1).execute(stream);
}

fn elementwise_fuser(client: &Client) -> TraceOperationFuser {
    let bindings = gpu::max_bindings(client);
    TraceOperationFuser::new(bindings.saturating_sub(RESERVED_BINDINGS), settings())
}

/// Whether `operation` could be part of a producer.
pub(super) fn is_elementwise(client: &Client, operation: &OperationIr) -> bool {
    let mut fuser = elementwise_fuser(client);
    fuser.fuse(operation);
    fuser.len() == 1 && is_plain(&fuser.finish().resources)
}

/// Whether each input is read at the position of the result, and as it is stored.
fn is_plain(resources: &FuseResources) -> bool {
    let mut inputs = resources.inputs.iter();
    resources.views.is_empty()
        && resources.indexed.is_empty()
        && inputs.all(|input| input.as_normal_tensor().is_some())
}

fn settings() -> FuseSettings {
    FuseSettings {
        inplace: false,
        ref_layout: RefLayoutSetting::OnlyContiguous,
        ..FuseSettings::default()
    }
}

/// One rounding is the same everywhere. A compiler may merge or reorder two, and differently in each
/// place, as it may choose how to divide or to approximate a function.
fn roundings(operation: &FuseOp) -> usize {
    use FuseOp::*;
    let is_float = |out: &FuseArg| out.precision().into_elem().is_float();
    match operation {
        Add(args) | Sub(args) | Mul(args) => is_float(&args.out).into(),
        Assign(args) => {
            (is_float(&args.out) && args.input.precision() != args.out.precision()).into()
        }
        Abs(_) | Clamp { .. } | ConditionalAssign { .. } => 0,
        Equal(_) | Lower(_) | LowerEqual(_) | Greater(_) | GreaterEqual(_) => 0,
        BitwiseAnd(_) | BitwiseOr(_) | BitwiseXor(_) | BitwiseNot(_) => 0,
        BitwiseLeftShift(_) | BitwiseRightShift(_) => 0,
        _ => 2,
    }
}

/// Makes positions count through `shape`, whichever input the engine chose to follow.
fn row_major(shape: &Shape, inputs: &mut GlobalArgsLaunch) -> RefLayout {
    let strides = (1..=shape.num_dims()).map(|axis| shape[axis..].iter().product());
    inputs.runtime_layouts = shape.iter().copied().chain(strides).collect();
    RefLayout::Virtual(VirtualLayout::Runtime { pos: 0 })
}

/// Keeps the arguments that the engine prepares, since a selection makes several launches of them.
struct Capture {
    /// The most values to evaluate together. It divides the last dim.
    width: usize,
    captured: Cell<Option<(GlobalArgsLaunch, FuseBlockConfig)>>,
}

impl TraceRunner for Capture {
    type Error = Infallible;

    fn run<'a>(
        &'a self,
        _: &'a Client,
        inputs: GlobalArgsLaunch,
        _: GlobalArgsLaunch,
        configs: &'a [FuseBlockConfig],
    ) -> Result<(), Infallible> {
        self.captured.set(Some((inputs, configs[0].clone())));
        Ok(())
    }
}

impl Vectorization for Capture {
    /// An input is read at the full width or value by value: the engine misreads any width between.
    fn vectorization<'a>(
        &self,
        _: &Stream,
        chosen: &mut BTreeMap<TensorId, Vect>,
        inputs: impl Iterator<Item = VectorizationHandle<'a>>,
        _: impl Iterator<Item = &'a TensorIr>,
        _: impl Iterator<Item = (&'a TensorIr, &'a TensorIr, bool)>,
        _: impl Iterator<Item = (&'a TensorIr, &'a TensorIr, bool, &'a (usize, usize))>,
        supported: &[usize],
        _: usize,
        _: VectorizationAxis,
    ) {
        let width = supported
            .iter()
            .copied()
            .filter(|&size| size <= self.width)
            .max()
            .unwrap_or(1);
        for input in inputs {
            let VectorizationHandle::NormalInput(handle, tensor) = input else {
                unreachable!("a producer has no quantized input")
            };
            let mut axes = tensor.shape.iter().zip(handle.strides.iter()).rev();
            let vect = match axes.next() {
                Some((1, _)) => Vect::Broadcasted,
                Some((_, 1)) if axes.all(|(&size, stride)| size == 1 || stride % width == 0) => {
                    Vect::Aligned(width)
                }
                _ => Vect::Aligned(1),
            };
            chosen.insert(tensor.id, vect);
        }
    }
}
