use burn::backend::TensorMetadata;
use burn_cubecl::kernel::untile;
use burn_cubecl::tensor::CubeTensor;

use crate::gpu::kernel::compact::FlatLaunch;
use crate::gpu::launch::strided;
use crate::spec::Rows;

/// A tensor to be read in row-major order.
pub(in crate::gpu) struct FlatInput {
    pub tensor: CubeTensor,
    runs: Rows,
}

impl FlatInput {
    pub fn new(tensor: CubeTensor) -> Self {
        let mut tensor = untile(tensor);
        let strides = tensor.meta.strides().iter().map(|&stride| stride as isize);
        let mut runs = Rows::runs(&tensor.shape(), strides, 0);
        if tensor.meta.num_elements() == 0 {
            // An empty buffer cannot be bound. This one is never read.
            tensor.handle = tensor.client.empty(16);
            runs = Rows::dense(&[0], 0);
        }
        Self { tensor, runs }
    }

    pub fn len(&self) -> usize {
        self.runs.len * self.runs.count()
    }

    /// The most items that a kernel counts to in this tensor.
    pub fn extent(&self) -> usize {
        let stored = self.tensor.handle.size() as usize / self.tensor.dtype.size().min(4);
        stored.max(self.len())
    }

    pub fn is_dense(&self) -> bool {
        self.runs.step == 1 && self.runs.count() == 1
    }

    pub fn argument(&self, in_vectors: bool) -> FlatLaunch {
        let handle = &self.tensor.handle;
        let vectorized = in_vectors && self.runs.step == 1 && handle.size_in_used() >= 16;
        FlatLaunch::new(
            strided(handle, self.tensor.dtype, &self.runs, vectorized),
            self.runs.len,
            self.len(),
            self.is_dense(),
            vectorized,
        )
    }
}
