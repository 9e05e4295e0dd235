use burn::backend::TensorMetadata;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::DType;

use super::data::Data;
use super::flat::FlatLaunch;
use crate::gpu::device::launch::check_addressable;
use crate::gpu::device::operand;
use crate::spec::{Error, Rows};

/// A tensor to be read in row-major order.
pub(crate) struct FlatInput {
    pub tensor: CubeTensor,
    runs: Rows,
}

impl FlatInput {
    pub fn new(tensor: CubeTensor) -> Result<Self, Error> {
        let mut tensor = operand::strided(tensor)?;
        check_addressable(&tensor.client, tensor.meta.num_elements())?;
        let strides = tensor.meta.strides().iter().map(|&stride| stride as isize);
        let mut runs = Rows::longest(&tensor.shape(), strides, 0);
        if tensor.meta.num_elements() == 0 {
            // An empty buffer cannot be bound. This one is never read.
            tensor.handle = tensor.client.empty(16);
            runs = Rows::dense(&[0], 0);
        }
        Ok(Self { tensor, runs })
    }

    pub fn len(&self) -> usize {
        self.runs.len * self.runs.count()
    }

    /// The most items that a kernel counts to in this tensor.
    pub fn extent(&self) -> usize {
        self.data().extent(self.tensor.dtype).max(self.len())
    }

    pub fn is_dense(&self) -> bool {
        is_dense(&self.runs)
    }

    pub fn argument(&self, in_vectors: bool) -> FlatLaunch {
        flat(&self.data(), self.tensor.dtype, &self.runs, in_vectors)
    }

    fn data(&self) -> Data {
        Data::Stored(self.tensor.handle.clone())
    }
}

pub(crate) fn flat(data: &Data, dtype: DType, runs: &Rows, in_vectors: bool) -> FlatLaunch {
    let vectorized = in_vectors && runs.step == 1 && data.has_vector();
    FlatLaunch::new(
        data.strided(dtype, runs, vectorized),
        runs.len,
        runs.len * runs.count(),
        is_dense(runs),
        vectorized,
    )
}

fn is_dense(runs: &Rows) -> bool {
    runs.step == 1 && runs.count() == 1
}
