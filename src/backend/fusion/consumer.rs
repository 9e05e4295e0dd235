//! The selections in a stream, Burn's and ours: recognizing them, and running them on our kernels.

use std::fmt::Display;

use burn_cubecl::CubeBackend;
use burn_cubecl::fusion::CubeFusionHandle;
use burn_cubecl::tensor::CubeTensor;
use burn_fusion::stream::{Context, ScalarId};
use burn_ir::{
    BackendIr, CustomOpIr, NumericOperationIr, OperationIr, ScalarIr, TensorHandle, TensorIr,
};
use burn_tensor::{DType, IntDType};

use crate::backend::deferred::word;
use crate::gpu::{self, Produced, Reading, Scan};
use crate::op::{Op, ScanMask, rank};
use crate::spec::{Error, Outputs, Selection, TopKOptions};

pub(super) type Stream = Context<CubeFusionHandle>;

/// What a read of a refused selection's result will say.
pub(super) type Refusal = String;

#[derive(Clone, Copy)]
enum Kind<'a> {
    TopK { dim: usize },
    ArgMax { dim: usize },
    ArgMin { dim: usize },
    Ours { scalars: &'a [ScalarIr] },
    ScanMask,
}

/// A selection in a block. Its tensors are relative to the block, so their shapes are not real.
pub(super) struct Consumer<'a> {
    kind: Kind<'a>,
    pub input: &'a TensorIr,
    /// The values and the indices, or a scan and its count.
    outputs: [Option<&'a TensorIr>; 2],
}

impl<'a> Consumer<'a> {
    pub fn recognize(operation: &'a OperationIr) -> Option<Self> {
        use NumericOperationIr as Op;
        let operation = match operation {
            OperationIr::Custom(operation) => return Self::ours(operation),
            OperationIr::NumericFloat(_, operation) | OperationIr::NumericInt(_, operation) => {
                operation
            }
            _ => return None,
        };
        let (kind, input, outputs) = match operation {
            Op::TopK(op) => (
                Kind::TopK { dim: op.axis },
                &op.input,
                [Some(&op.out), None],
            ),
            Op::ArgTopK(op) => (
                Kind::TopK { dim: op.axis },
                &op.input,
                [None, Some(&op.out)],
            ),
            Op::ArgMax(op) => (
                Kind::ArgMax { dim: op.axis },
                &op.input,
                [None, Some(&op.out)],
            ),
            Op::ArgMin(op) => (
                Kind::ArgMin { dim: op.axis },
                &op.input,
                [None, Some(&op.out)],
            ),
            Op::TopKWithIndices(op) => (
                Kind::TopK { dim: op.dim },
                &op.tensor,
                [Some(&op.out), Some(&op.out_indices)],
            ),
            Op::MaxDimWithIndices(op) => (
                Kind::ArgMax { dim: op.dim },
                &op.tensor,
                [Some(&op.out), Some(&op.out_indices)],
            ),
            Op::MinDimWithIndices(op) => (
                Kind::ArgMin { dim: op.dim },
                &op.tensor,
                [Some(&op.out), Some(&op.out_indices)],
            ),
            _ => return None,
        };
        Some(Self {
            kind,
            input,
            outputs,
        })
    }

    fn ours(operation: &'a CustomOpIr) -> Option<Self> {
        let scalars = &operation.scalars[..];
        let outputs = [0, 1].map(|at| operation.outputs.get(at));
        let (kind, outputs) = match operation.id.as_str() {
            rank::BOTH | rank::VALUES => (Kind::Ours { scalars }, outputs),
            rank::INDICES => (Kind::Ours { scalars }, [None, outputs[0]]),
            id if ScanMask::IDS.contains(&id) => (Kind::ScanMask, outputs),
            _ => return None,
        };
        let input = &operation.inputs[0];
        Some(Self {
            kind,
            input,
            outputs,
        })
    }

    /// How it would read a produced input, and as which dtype. `None` if it would not read at all,
    /// or could not: WGSL has no way to the bits of an `f16`.
    pub fn reading(
        &self,
        client: &cubecl::client::Client,
        stream: &Stream,
    ) -> Result<Option<(Reading, DType)>, Refusal> {
        let input = &stream.tensors[&self.input.id];
        Ok(match self.selection(stream)? {
            _ if input.shape.num_elements() == 0 => None,
            Some(selection) if selection.k == 0 => None,
            Some(_) if input.dtype == DType::F16 && !gpu::can_store(client, DType::U16) => None,
            Some(selection) => Some((
                gpu::reading(client, &input.shape, input.dtype, selection),
                input.dtype,
            )),
            None => Some((
                Reading {
                    passes: 1,
                    lanes: 4,
                    forgiving: true,
                },
                DType::U32,
            )),
        })
    }

    /// Runs it on its stored input, or on a `produced` one.
    pub fn run(&self, stream: &mut Stream, produced: Option<Produced>) -> Result<(), Refusal> {
        let [values, indices] = self
            .outputs
            .map(|output| output.map(|it| stream.tensors[&it.id].id));
        let index_dtype = self.index_dtype();
        let results = if let Some(selection) = self.selection(stream)? {
            let outputs = Outputs::new(values.is_some(), index_dtype);
            let selected = match produced {
                Some(produced) => gpu::top_k_of_produced(produced, selection, outputs),
                None => gpu::top_k(self.stored_input(stream), selection, outputs),
            };
            let selected = selected.map_err(|error| self.refusal(error))?;
            [selected.values, selected.indices]
        } else {
            let count_dtype = index_dtype.expect("a scan has a count");
            let scan = match produced {
                Some(produced) => Scan::of_produced(produced, count_dtype),
                None => Scan::of_mask(&self.stored_input(stream), count_dtype),
            };
            let scan = scan.map_err(|error| self.refusal(error))?;
            let count = scan.counts();
            [Some(scan.words), Some(count)]
        };
        for (id, tensor) in [values, indices].into_iter().zip(results) {
            if let Some((id, tensor)) = id.zip(tensor) {
                stream.handles.register_handle(id, tensor.into());
            }
        }
        Ok(())
    }

    fn stored_input(&self, stream: &mut Stream) -> CubeTensor {
        let input = &stream.tensors[&self.input.id];
        // Only the op itself knows whether it is the input's last reader.
        CubeBackend::float_tensor(TensorHandle {
            handle: stream.handles.get_handle(&input.id, &self.input.status),
            shape: input.shape.clone(),
        })
    }

    /// `None` for a scan.
    fn selection(&self, stream: &Stream) -> Result<Option<Selection>, Refusal> {
        let shape = &stream.tensors[&self.input.id].shape;
        let selection = match self.kind {
            Kind::ScanMask => return Ok(None),
            Kind::Ours { scalars } => {
                let real = |id: &ScalarIr| word(stream.scalars[&ScalarId { value: id.elem() }]);
                let selection = rank::selection(&Vec::from_iter(scalars.iter().map(real)));
                return Ok(Some(selection.expect("this crate wrote the settings")));
            }
            Kind::TopK { dim } => {
                let output = self.outputs[0]
                    .or(self.outputs[1])
                    .expect("it has an output");
                let k = stream.tensors[&output.id].shape[dim];
                Selection::top_k(shape, k, TopKOptions::default().dim(dim))
            }
            Kind::ArgMax { dim } => Selection::arg_max(shape, dim, false),
            Kind::ArgMin { dim } => Selection::arg_min(shape, dim, false),
        };
        let selection = selection.map_err(|error| self.refusal(error))?;
        if let Err(Error::IndexOverflow { len, dtype }) = selection.check(shape, self.index_dtype())
        {
            return Err(self.refusal(format_args!(
                "indices into a dim of {len} values do not fit {dtype:?}; an Int tensor's \
                 indices have its own dtype there, so widen that or call top_k, arg_max or arg_min"
            )));
        }
        Ok(Some(selection))
    }

    fn index_dtype(&self) -> Option<IntDType> {
        self.outputs[1].map(|indices| indices.dtype.into())
    }

    pub fn refusal(&self, reason: impl Display) -> Refusal {
        let name = match (self.kind, self.outputs[0]) {
            (Kind::TopK { .. }, _) => "Burn's topk",
            (Kind::ArgMax { .. }, None) => "Burn's argmax",
            (Kind::ArgMin { .. }, None) => "Burn's argmin",
            (Kind::ArgMax { .. }, Some(_)) => "Burn's max_dim_with_indices",
            (Kind::ArgMin { .. }, Some(_)) => "Burn's min_dim_with_indices",
            (Kind::Ours { .. }, _) => "top_k",
            (Kind::ScanMask, _) => "scan_mask",
        };
        format!("{name}: {reason}")
    }
}
