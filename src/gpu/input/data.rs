//! Where a kernel's input comes from: a buffer, or elementwise ops that are evaluated as it reads.

use std::rc::Rc;

use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::CubeDevice;
use burn_cubecl_fusion::engine::codegen::ir::{FuseArg, FuseBlockConfig, GlobalArgsLaunch};
use burn_cubecl_fusion::engine::codegen::tensor::GlobalTensorArg;
use burn_tensor::{DType, Shape};
use cubecl::prelude::*;
use cubecl::server::Handle;

use super::producer::ProducerLaunch;
use super::strided::{BufferLaunch, StridedLaunch};
use crate::gpu::device::launch::buffer;
use crate::spec::Rows;

/// A row-major tensor, as a block of Burn's fuse-on-read engine that writes nothing.
pub(crate) struct Produced {
    pub device: CubeDevice,
    pub shape: Shape,
    pub dtype: DType,
    pub inputs: GlobalArgsLaunch,
    pub config: FuseBlockConfig,
    pub result: FuseArg,
}

#[derive(Clone)]
pub(crate) enum Data {
    Stored(Handle),
    Produced(Rc<Produced>),
}

impl Data {
    /// Whether there is enough to read as vectors.
    pub fn has_vector(&self) -> bool {
        match self {
            Self::Stored(handle) => handle.size_in_used() >= 16,
            Self::Produced(_) => true,
        }
    }

    /// The most words or values that a kernel counts to in the buffers.
    pub fn extent(&self, dtype: DType) -> usize {
        match self {
            Self::Stored(handle) => handle.size() as usize / dtype.size().min(4),
            Self::Produced(produced) => match produced.inputs.required_address_type() {
                AddressType::U32 => 0,
                AddressType::U64 => usize::MAX,
            },
        }
    }

    pub fn strided(&self, dtype: DType, rows: &Rows, in_vectors: bool) -> StridedLaunch {
        let (stored, produced) = match self {
            Self::Stored(handle) => {
                // Allocations are padded to whole words, so a last partial word can be read.
                let last_word = (handle.size_in_used() as usize - 1) / 4;
                let vectors = in_vectors.then(|| buffer(handle, 16)).into();
                (
                    Some(BufferLaunch::new(
                        buffer(handle, 4),
                        last_word,
                        vectors,
                        (dtype == DType::F16).then(|| buffer(handle, 2)).into(),
                    )),
                    None,
                )
            }
            Self::Produced(produced) => (None, Some(produced.argument())),
        };
        StridedLaunch::new(
            stored.into(),
            produced.into(),
            rows.batch.iter().map(|axis| axis.size).collect(),
            rows.batch.iter().map(|axis| axis.stride as usize).collect(),
            rows.step as usize,
            8 * dtype.size() as u32,
        )
    }
}

impl Produced {
    /// A launch consumes its arguments, and these serve several.
    fn argument(&self) -> ProducerLaunch {
        let copy = |input: &GlobalTensorArg| {
            let TensorArg::Handle { handle } = &input.tensor else {
                unreachable!("only an output can be an alias")
            };
            let tensor = handle.clone().into_tensor_arg();
            GlobalTensorArg::new(tensor, input.ty, input.broadcasted, input.address_type)
        };
        let inputs = GlobalArgsLaunch::new(
            self.inputs.tensors.values.iter().map(copy).collect(),
            self.inputs.scalars.values.iter().cloned().collect(),
            self.inputs.reshapes.values.iter().copied().collect(),
            self.inputs.runtime_layouts.values.iter().copied().collect(),
            (),
        );
        ProducerLaunch::new(
            inputs,
            self.shape.num_elements() / self.config.width - 1,
            self.config.clone(),
            self.result.clone(),
            dtype_to_storage_type(self.dtype),
        )
    }
}
