//! The backend extension trait: one method that runs any op, and a typed method for each op and kind.

// With no backend, the generated dispatch ignores its arguments.
#![cfg_attr(not(any(feature = "flex", feature = "cube")), allow(unused_variables))]

use burn::backend::BackendTensor::{Bool, Float, Int};
use burn::backend::tensor::{BoolTensor, FloatTensor, IntTensor};
use burn::backend::{Backend, backend_extension};
use burn_tensor::{BoolDType, IntDType, Shape};

use super::{
    BelowCount, CastIndices, Compact, Group, IndexMask, Locate, Op, Operands, Prefix, Rank,
    ScanMask, Spread, Take, Uncompact, exactly, run, run_one,
};
use crate::spec::{Compaction, Grouping, Locations, Outputs, Selection};

// The examples are on the trait because `backend_extension` copies the docs of each method to its
// impl for `Dispatch`, where they would be shown and tested a second time.
/// Selection as backend operations. Models call the methods of the [`prelude`](crate::prelude),
/// which check their arguments and also reach the backends that do not implement this trait.
///
/// # Examples
///
/// `floats`, `ints` and `bools` stand for `Tensor::from_data(..).into_dispatch()` on Flex, and
/// `read_floats`, `read_ints` and `read_bools` for the way back to a `Vec`. Methods that differ only
/// in their `float_`, `int_` or `bool_` prefix are called alike.
///
/// ## Values and indices
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let best = Selection::top_k(&Shape::new([3]), 2, TopKOptions::default())?;
/// let (values, indices) = Dispatch::float_top_k(floats([5.0, 9.0, 7.0]), best, IntDType::I32);
/// assert_eq!(read_floats(values), [9.0, 7.0]);
/// assert_eq!(read_ints(indices), [1, 2]);
/// # Ok::<(), Error>(())
/// ```
///
/// ## Values alone
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let best = Selection::top_k(&Shape::new([3]), 2, TopKOptions::default())?;
/// assert_eq!(read_ints(Dispatch::int_top_k_values(ints([5, 9, 7]), best)), [9, 7]);
/// # Ok::<(), Error>(())
/// ```
///
/// ## Indices alone
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let best = Selection::top_k(&Shape::new([3]), 2, TopKOptions::default())?;
/// let indices = Dispatch::int_top_k_indices(ints([5, 9, 7]), best, IntDType::I32);
/// assert_eq!(read_ints(indices), [1, 2]);
/// # Ok::<(), Error>(())
/// ```
///
/// ## Spreading values
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let spread = Dispatch::float_spread(floats([9.0, 7.0]), ints([2, 0]), 0, 4);
/// assert_eq!(read_floats(spread), [7.0, 0.0, 9.0, 0.0]);
/// ```
///
/// ## A mask of indices
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let mask = Dispatch::index_mask(ints([2, 0]), 0, 3, BoolDType::Native);
/// assert_eq!(read_bools(mask), [true, false, true]);
/// ```
///
/// ## Scanning and compacting
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let (scan, count) = Dispatch::scan_mask(bools([true, false, true]), IntDType::I32);
/// let kept = Dispatch::int_compact(ints([5, 6, 7]), scan, Compaction::Values { capacity: 3 });
/// assert_eq!(read_ints(kept), [5, 7, 0]);
/// assert_eq!(read_ints(count), [2]);
/// ```
///
/// ## Undoing a compaction
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let (scan, _) = Dispatch::scan_mask(bools([true, false, true]), IntDType::I32);
/// let (compaction, shape) = (Compaction::Values { capacity: 2 }, Shape::new([3]));
/// let restored = Dispatch::float_uncompact(floats([5.0, 7.0]), scan, compaction, shape);
/// assert_eq!(read_floats(restored), [5.0, 0.0, 7.0]);
/// ```
///
/// ## Locating
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let (scan, _) = Dispatch::scan_mask(bools([true, false, true]), IntDType::I32);
/// let locations = Locations::positions(Shape::new([3]), 3);
/// assert_eq!(read_ints(Dispatch::locate(scan, locations, IntDType::I32)), [0, 2, -1]);
/// ```
///
/// ## A mask of a count
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let valid = Dispatch::below_count(ints([2]), 3, BoolDType::Native);
/// assert_eq!(read_bools(valid), [true, true, false]);
/// ```
///
/// ## Grouping and taking
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let grouping = Grouping::values(&Shape::new([3]), UniqueOptions::default().indices())?;
/// let (firsts, _, _, count) = Dispatch::int_group(ints([7, 3, 7]), grouping);
/// let taken = Dispatch::float_take(floats([1.0, 2.0, 4.0]), firsts, count, grouping, 3);
/// assert_eq!(read_floats(taken), [2.0, 1.0, 0.0]); // At the first 3, then at the first 7.
/// # Ok::<(), Error>(())
/// ```
///
/// ## Casting indices
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let wide = Dispatch::cast_indices(ints([2, -1]), IntDType::I64);
/// assert_eq!(Tensor::<1, Int>::from_dispatch(wide).dtype(), DType::I64);
/// ```
///
/// ## Padding a list
///
/// ```
#[doc = include_str!("../doc_setup/dispatch.txt")]
/// let padded = Dispatch::prefix(ints([5, 6, 7]), ints([2]), 4, -1);
/// assert_eq!(read_ints(padded), [5, 6, -1, -1]);
/// ```
#[backend_extension(
    Flex: cfg(feature = "flex"),
    Cube: cfg(feature = "cube"),
    Remote: cfg(feature = "remote"),
    Autodiff: cfg(feature = "autodiff"),
)]
pub trait SelectOps: Backend {
    /// Runs any of this crate's ops. It is all that a backend implements.
    #[doc(hidden)]
    fn run<O: Op<IN>, const IN: usize>(
        op: O,
        #[extension_type] inputs: Operands<Self>,
    ) -> Operands<Self>;

    /// The selected values and their indices.
    ///
    /// See [the example](SelectOps#values-and-indices).
    fn float_top_k(
        tensor: FloatTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> (FloatTensor<Self>, IntTensor<Self>) {
        let outputs = Outputs::Both(dtype);
        let [values, indices] =
            exactly(run::<Self, _>(Rank { selection, outputs }, [Float(tensor)]));
        (values.float(), indices.int())
    }

    /// The selected values.
    ///
    /// See [the example](SelectOps#values-alone).
    fn float_top_k_values(tensor: FloatTensor<Self>, selection: Selection) -> FloatTensor<Self> {
        let outputs = Outputs::Values;
        run_one::<Self, _>(Rank { selection, outputs }, [Float(tensor)]).float()
    }

    /// The indices of the selected values.
    ///
    /// See [the example](SelectOps#indices-alone).
    fn float_top_k_indices(
        tensor: FloatTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> IntTensor<Self> {
        let outputs = Outputs::Indices(dtype);
        run_one::<Self, _>(Rank { selection, outputs }, [Float(tensor)]).int()
    }

    /// The selected values and their indices.
    ///
    /// See [the example](SelectOps#values-and-indices).
    fn int_top_k(
        tensor: IntTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> (IntTensor<Self>, IntTensor<Self>) {
        let outputs = Outputs::Both(dtype);
        let [values, indices] = exactly(run::<Self, _>(Rank { selection, outputs }, [Int(tensor)]));
        (values.int(), indices.int())
    }

    /// The selected values.
    ///
    /// See [the example](SelectOps#values-alone).
    fn int_top_k_values(tensor: IntTensor<Self>, selection: Selection) -> IntTensor<Self> {
        let outputs = Outputs::Values;
        run_one::<Self, _>(Rank { selection, outputs }, [Int(tensor)]).int()
    }

    /// The indices of the selected values.
    ///
    /// See [the example](SelectOps#indices-alone).
    fn int_top_k_indices(
        tensor: IntTensor<Self>,
        selection: Selection,
        dtype: IntDType,
    ) -> IntTensor<Self> {
        let outputs = Outputs::Indices(dtype);
        run_one::<Self, _>(Rank { selection, outputs }, [Int(tensor)]).int()
    }

    /// Zeros with `len` places along `dim`, and `values` at `indices`: the backward pass of a
    /// selection. The indices of a row must be distinct and below `len`, or -1 to skip a value.
    ///
    /// See [the example](SelectOps#spreading-values).
    fn float_spread(
        values: FloatTensor<Self>,
        indices: IntTensor<Self>,
        dim: usize,
        len: usize,
    ) -> FloatTensor<Self> {
        run_one::<Self, _>(Spread::new(dim, len), [Float(values), Int(indices)]).float()
    }

    /// A mask with `len` places along `dim` that is true at `indices`, which must be below `len`.
    ///
    /// See [the example](SelectOps#a-mask-of-indices).
    fn index_mask(
        indices: IntTensor<Self>,
        dim: usize,
        len: usize,
        dtype: BoolDType,
    ) -> BoolTensor<Self> {
        run_one::<Self, _>(IndexMask(Spread::new(dim, len), dtype), [Int(indices)]).bool()
    }

    /// The first pass of a compaction: an opaque scan of `mask` for the methods below, and its count.
    ///
    /// See [the example](SelectOps#scanning-and-compacting).
    fn scan_mask(mask: BoolTensor<Self>, dtype: IntDType) -> (IntTensor<Self>, IntTensor<Self>) {
        let [scan, count] = exactly(run::<Self, _>(ScanMask(dtype), [Bool(mask)]));
        (scan.int(), count.int())
    }

    /// The values that the `scan` keeps.
    ///
    /// See [the example](SelectOps#scanning-and-compacting).
    fn float_compact(
        tensor: FloatTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
    ) -> FloatTensor<Self> {
        run_one::<Self, _>(Compact(compaction), [Float(tensor), Int(scan)]).float()
    }

    /// The values that the `scan` keeps.
    ///
    /// See [the example](SelectOps#scanning-and-compacting).
    fn int_compact(
        tensor: IntTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
    ) -> IntTensor<Self> {
        run_one::<Self, _>(Compact(compaction), [Int(tensor), Int(scan)]).int()
    }

    /// The values that the `scan` keeps.
    ///
    /// See [the example](SelectOps#scanning-and-compacting).
    fn bool_compact(
        tensor: BoolTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
    ) -> BoolTensor<Self> {
        run_one::<Self, _>(Compact(compaction), [Bool(tensor), Int(scan)]).bool()
    }

    /// The backward pass of a compaction of a tensor of `shape`.
    ///
    /// See [the example](SelectOps#undoing-a-compaction).
    fn float_uncompact(
        compacted: FloatTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
        shape: Shape,
    ) -> FloatTensor<Self> {
        run_one::<Self, _>(Uncompact(compaction, shape), [Float(compacted), Int(scan)]).float()
    }

    /// Where the scanned mask is true.
    ///
    /// See [the example](SelectOps#locating).
    fn locate(scan: IntTensor<Self>, locations: Locations, dtype: IntDType) -> IntTensor<Self> {
        run_one::<Self, _>(Locate(locations, dtype), [Int(scan)]).int()
    }

    /// Whether each of `0..len` is below the one element of `count`.
    ///
    /// See [the example](SelectOps#a-mask-of-a-count).
    fn below_count(count: IntTensor<Self>, len: usize, dtype: BoolDType) -> BoolTensor<Self> {
        run_one::<Self, _>(BelowCount { len, dtype }, [Int(count)]).bool()
    }

    /// The first pass of a unique: `(firsts, inverse, counts, count)`, all `I32`.
    ///
    /// `firsts` and `counts` begin with an entry for each group, and may run on. What `grouping`
    /// does not ask for is empty, except `firsts`, which is then good only for the `take` methods.
    ///
    /// See [the example](SelectOps#grouping-and-taking).
    fn float_group(
        tensor: FloatTensor<Self>,
        grouping: Grouping,
    ) -> (
        IntTensor<Self>,
        IntTensor<Self>,
        IntTensor<Self>,
        IntTensor<Self>,
    ) {
        let lists = run::<Self, _>(Group(grouping), [Float(tensor)]);
        exactly(lists).map(|list| list.int()).into()
    }

    /// The first pass of a unique, as for floats.
    ///
    /// See [the example](SelectOps#grouping-and-taking).
    fn int_group(
        tensor: IntTensor<Self>,
        grouping: Grouping,
    ) -> (
        IntTensor<Self>,
        IntTensor<Self>,
        IntTensor<Self>,
        IntTensor<Self>,
    ) {
        let lists = run::<Self, _>(Group(grouping), [Int(tensor)]);
        exactly(lists).map(|list| list.int()).into()
    }

    /// The first item of each of the first `capacity` groups, then zeros. For a gradient, or for a
    /// tensor other than the grouped one, `grouping` must have asked for indices.
    ///
    /// See [the example](SelectOps#grouping-and-taking).
    fn float_take(
        tensor: FloatTensor<Self>,
        firsts: IntTensor<Self>,
        count: IntTensor<Self>,
        grouping: Grouping,
        capacity: usize,
    ) -> FloatTensor<Self> {
        let inputs = [Float(tensor), Int(firsts), Int(count)];
        run_one::<Self, _>(Take { grouping, capacity }, inputs).float()
    }

    /// The first item of each of the first `capacity` groups, as for floats.
    ///
    /// See [the example](SelectOps#grouping-and-taking).
    fn int_take(
        tensor: IntTensor<Self>,
        firsts: IntTensor<Self>,
        count: IntTensor<Self>,
        grouping: Grouping,
        capacity: usize,
    ) -> IntTensor<Self> {
        let inputs = [Int(tensor), Int(firsts), Int(count)];
        run_one::<Self, _>(Take { grouping, capacity }, inputs).int()
    }

    /// The first item of each of the first `capacity` groups, as for floats.
    ///
    /// See [the example](SelectOps#grouping-and-taking).
    fn bool_take(
        tensor: BoolTensor<Self>,
        firsts: IntTensor<Self>,
        count: IntTensor<Self>,
        grouping: Grouping,
        capacity: usize,
    ) -> BoolTensor<Self> {
        let inputs = [Bool(tensor), Int(firsts), Int(count)];
        run_one::<Self, _>(Take { grouping, capacity }, inputs).bool()
    }

    /// Burn's `int_cast`, which a fused remote device cannot send in Burn 0.22.1.
    ///
    /// See [the example](SelectOps#casting-indices).
    fn cast_indices(indices: IntTensor<Self>, dtype: IntDType) -> IntTensor<Self> {
        run_one::<Self, _>(CastIndices::of_any(dtype), [Int(indices)]).int()
    }

    /// The first `count` entries of an `I32` list, cut or padded to `capacity`.
    ///
    /// See [the example](SelectOps#padding-a-list).
    fn prefix(
        list: IntTensor<Self>,
        count: IntTensor<Self>,
        capacity: usize,
        padding: i32,
    ) -> IntTensor<Self> {
        run_one::<Self, _>(Prefix { capacity, padding }, [Int(list), Int(count)]).int()
    }
}
