//! The backend extension trait.

use burn::backend::tensor::{BoolTensor, FloatTensor, IntTensor};
use burn::backend::{Backend, backend_extension};
use burn_tensor::{BoolDType, IntDType};

use crate::Selection;

/// Selection as backend operations. Models call the methods of [`TensorTopK`](crate::TensorTopK),
/// which check their arguments and also reach the backends that do not implement this trait.
#[backend_extension(
    Flex: cfg(feature = "flex"),
    Cube: cfg(feature = "cube"),
    Autodiff: cfg(feature = "autodiff"),
)]
pub trait SelectOps: Backend {
    /// The selected values and their indices.
    #[allow(unused_variables)]
    fn float_top_k(
        tensor: FloatTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> (FloatTensor<Self>, IntTensor<Self>);

    /// The selected values.
    #[allow(unused_variables)]
    fn float_top_k_values(tensor: FloatTensor<Self>, selection: Selection) -> FloatTensor<Self>;

    /// The indices of the selected values.
    #[allow(unused_variables)]
    fn float_top_k_indices(
        tensor: FloatTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> IntTensor<Self>;

    /// The selected values and their indices.
    #[allow(unused_variables)]
    fn int_top_k(
        tensor: IntTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> (IntTensor<Self>, IntTensor<Self>);

    /// The selected values.
    #[allow(unused_variables)]
    fn int_top_k_values(tensor: IntTensor<Self>, selection: Selection) -> IntTensor<Self>;

    /// The indices of the selected values.
    #[allow(unused_variables)]
    fn int_top_k_indices(
        tensor: IntTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> IntTensor<Self>;

    /// Zeros with `len` places along `dim`, and `values` at `indices`: the backward pass of a
    /// selection. The indices of a row must be distinct and below `len`.
    #[allow(unused_variables)]
    fn float_spread(
        values: FloatTensor<Self>,
        indices: IntTensor<Self>,
        dim: usize,
        len: usize,
    ) -> FloatTensor<Self>;

    /// A mask with `len` places along `dim` that is true at `indices`, which must be below `len`.
    #[allow(unused_variables)]
    fn index_mask(
        indices: IntTensor<Self>,
        dim: usize,
        len: usize,
        dtype: BoolDType,
    ) -> BoolTensor<Self>;
}
