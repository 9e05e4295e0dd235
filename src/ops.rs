//! The backend extension trait.

use burn::backend::tensor::{BoolTensor, FloatTensor, IntTensor};
use burn::backend::{Backend, backend_extension};
use burn_tensor::{BoolDType, IntDType, Shape};

use crate::{Compaction, Grouping, Locations, Selection};

/// Selection as backend operations. Models call the methods of the [`prelude`](crate::prelude),
/// which check their arguments and also reach the backends that do not implement this trait.
#[backend_extension(
    Flex: cfg(feature = "flex"),
    Cube: cfg(feature = "cube"),
    Remote: cfg(feature = "remote"),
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
    /// selection. The indices of a row must be distinct and below `len`, or -1 to skip a value.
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

    /// The first pass of a compaction: an opaque scan of `mask` for the methods below, and its count.
    #[allow(unused_variables)]
    fn scan_mask(mask: BoolTensor<Self>, dtype: IntDType) -> (IntTensor<Self>, IntTensor<Self>);

    /// The values that the `scan` keeps.
    #[allow(unused_variables)]
    fn float_compact(
        tensor: FloatTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
    ) -> FloatTensor<Self>;

    /// The values that the `scan` keeps.
    #[allow(unused_variables)]
    fn int_compact(
        tensor: IntTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
    ) -> IntTensor<Self>;

    /// The values that the `scan` keeps.
    #[allow(unused_variables)]
    fn bool_compact(
        tensor: BoolTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
    ) -> BoolTensor<Self>;

    /// The backward pass of a compaction of a tensor of `shape`.
    #[allow(unused_variables)]
    fn float_uncompact(
        compacted: FloatTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
        shape: Shape,
    ) -> FloatTensor<Self>;

    /// Where the scanned mask is true.
    #[allow(unused_variables)]
    fn locate(scan: IntTensor<Self>, locations: Locations, dtype: IntDType) -> IntTensor<Self>;

    /// Whether each of `0..len` is below the one element of `count`.
    #[allow(unused_variables)]
    fn below_count(count: IntTensor<Self>, len: usize, dtype: BoolDType) -> BoolTensor<Self>;

    /// The first pass of a unique: `(firsts, inverse, counts, count)`, all `I32`.
    ///
    /// `firsts` and `counts` begin with an entry for each group, and may run on. What `grouping`
    /// does not ask for is empty, except `firsts`, which is then good only for the `take` methods.
    #[allow(unused_variables)]
    fn float_group(
        tensor: FloatTensor<Self>,
        grouping: Grouping,
    ) -> (
        IntTensor<Self>,
        IntTensor<Self>,
        IntTensor<Self>,
        IntTensor<Self>,
    );

    /// The first pass of a unique, as for floats.
    #[allow(unused_variables)]
    fn int_group(
        tensor: IntTensor<Self>,
        grouping: Grouping,
    ) -> (
        IntTensor<Self>,
        IntTensor<Self>,
        IntTensor<Self>,
        IntTensor<Self>,
    );

    /// The first item of each of the first `capacity` groups, then zeros. For a gradient, or for a
    /// tensor other than the grouped one, `grouping` must have asked for indices.
    #[allow(unused_variables)]
    fn float_take(
        tensor: FloatTensor<Self>,
        firsts: IntTensor<Self>,
        count: IntTensor<Self>,
        grouping: Grouping,
        capacity: usize,
    ) -> FloatTensor<Self>;

    /// The first item of each of the first `capacity` groups, as for floats.
    #[allow(unused_variables)]
    fn int_take(
        tensor: IntTensor<Self>,
        firsts: IntTensor<Self>,
        count: IntTensor<Self>,
        grouping: Grouping,
        capacity: usize,
    ) -> IntTensor<Self>;

    /// The first item of each of the first `capacity` groups, as for floats.
    #[allow(unused_variables)]
    fn bool_take(
        tensor: BoolTensor<Self>,
        firsts: IntTensor<Self>,
        count: IntTensor<Self>,
        grouping: Grouping,
        capacity: usize,
    ) -> BoolTensor<Self>;

    /// Burn's `int_cast`, which a fused remote device cannot send in Burn 0.22.1.
    #[allow(unused_variables)]
    fn cast_indices(indices: IntTensor<Self>, dtype: IntDType) -> IntTensor<Self>;

    /// The first `count` entries of an `I32` list, cut or padded to `capacity`.
    #[allow(unused_variables)]
    fn prefix(
        list: IntTensor<Self>,
        count: IntTensor<Self>,
        capacity: usize,
        padding: i32,
    ) -> IntTensor<Self>;
}
