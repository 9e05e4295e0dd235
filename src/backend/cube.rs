use burn::backend::TensorMetadata;
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{BoolDType, IntDType};

use super::top_k_methods;
use crate::gpu::{self, Outputs};
use crate::{SelectOps, Selection};

impl SelectOps for CubeBackend {
    top_k_methods!(CubeTensor, select);

    fn float_spread(values: CubeTensor, indices: CubeTensor, dim: usize, len: usize) -> CubeTensor {
        assert_eq!(values.shape(), indices.shape(), "one index per value");
        let dtype = values.dtype;
        gpu::spread(Some(values), indices, dim, len, dtype)
            .unwrap_or_else(|error| panic!("the backward pass of top_k: {error}"))
    }

    fn index_mask(indices: CubeTensor, dim: usize, len: usize, dtype: BoolDType) -> CubeTensor {
        gpu::spread(None, indices, dim, len, dtype.into())
            .unwrap_or_else(|error| panic!("top_k_mask: {error}"))
    }
}

pub(super) fn select(
    tensor: CubeTensor,
    selection: Selection,
    with_values: bool,
    index_dtype: Option<IntDType>,
) -> (Option<CubeTensor>, Option<CubeTensor>) {
    let outputs = match (with_values, index_dtype) {
        (true, Some(dtype)) => Outputs::Both(dtype),
        (false, Some(dtype)) => Outputs::Indices(dtype),
        (_, None) => Outputs::Values,
    };
    let selected =
        gpu::top_k(tensor, selection, outputs).unwrap_or_else(|error| panic!("top_k: {error}"));
    (selected.values, selected.indices)
}
