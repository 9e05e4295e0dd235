//! The shapes and dtypes of every op's results, and the names that the macro needs in scope.

pub(super) use burn::backend::TensorMetadata;
pub(super) use burn_tensor::{BoolDType, DType, IntDType, Shape};

pub(super) use super::op::{self, Settings};
pub(super) use crate::backend::{compact_methods, top_k_methods, unique_methods};
use crate::spec::{ScanLayout, accept};
pub(super) use crate::{Compaction, Grouping, Locations, SelectOps, Selection};

/// All of [`SelectOps`], by `$defer(id, scalars, inputs, outputs)`.
macro_rules! deferred_methods {
    ($tensor:ty, $defer:expr) => {
        top_k_methods!(
            $tensor,
            |tensor: $tensor, selection: Selection, with_values, index_dtype: Option<IntDType>| {
                let (shape, scalars) = (
                    selection.output_shape(&tensor.shape()),
                    selection.to_scalars(),
                );
                let values = (shape.clone(), tensor.dtype());
                match (with_values, index_dtype.map(|dtype| (shape, dtype.into()))) {
                    (true, Some(indices)) => {
                        $defer(op::SELECT, scalars, [tensor], [values, indices])
                            .map(Some)
                            .into()
                    }
                    (false, Some(indices)) => (
                        None,
                        Some(only($defer(
                            op::SELECT_INDICES,
                            scalars,
                            [tensor],
                            [indices],
                        ))),
                    ),
                    (_, None) => (
                        Some(only($defer(op::SELECT_VALUES, scalars, [tensor], [values]))),
                        None,
                    ),
                }
            }
        );

        compact_methods!($tensor, |tensor: $tensor, scan, compaction: Compaction| {
            let output = (compaction.output_shape(&tensor.shape()), tensor.dtype());
            only($defer(
                op::COMPACT,
                compaction.to_scalars(),
                [tensor, scan],
                [output],
            ))
        });

        unique_methods!(
            $tensor,
            |tensor: $tensor, grouping: Grouping| {
                let outputs = group_outputs(&tensor.shape(), grouping);
                $defer(op::GROUP, grouping.to_scalars(), [tensor], outputs).into()
            },
            |tensor: $tensor, firsts, count, grouping: Grouping, capacity| {
                let output = (
                    grouping.compaction(capacity).output_shape(&tensor.shape()),
                    tensor.dtype(),
                );
                only($defer(
                    op::TAKE,
                    grouping.to_scalars(),
                    [tensor, firsts, count],
                    [output],
                ))
            }
        );

        fn float_spread(values: $tensor, indices: $tensor, dim: usize, len: usize) -> $tensor {
            let output = (with_len(values.shape(), dim, len), values.dtype());
            only($defer(
                op::SPREAD,
                [dim].to_scalars(),
                [values, indices],
                [output],
            ))
        }

        fn index_mask(indices: $tensor, dim: usize, len: usize, dtype: BoolDType) -> $tensor {
            let output = (with_len(indices.shape(), dim, len), dtype.into());
            only($defer(
                op::INDEX_MASK,
                [dim].to_scalars(),
                [indices],
                [output],
            ))
        }

        fn scan_mask(mask: $tensor, dtype: IntDType) -> ($tensor, $tensor) {
            let scan = (scan_shape(mask.shape().num_elements()), DType::U32);
            $defer(
                op::SCAN_MASK,
                Vec::new(),
                [mask],
                [scan, (Shape::new([1]), dtype.into())],
            )
            .into()
        }

        fn float_uncompact(
            compacted: $tensor,
            scan: $tensor,
            compaction: Compaction,
            shape: Shape,
        ) -> $tensor {
            let output = (shape, compacted.dtype());
            only($defer(
                op::UNCOMPACT,
                compaction.to_scalars(),
                [compacted, scan],
                [output],
            ))
        }

        fn locate(scan: $tensor, locations: Locations, dtype: IntDType) -> $tensor {
            let output = (locations.output_shape(), dtype.into());
            only($defer(op::LOCATE, locations.to_scalars(), [scan], [output]))
        }

        fn below_count(count: $tensor, len: usize, dtype: BoolDType) -> $tensor {
            let output = (Shape::new([len]), dtype.into());
            only($defer(op::BELOW_COUNT, Vec::new(), [count], [output]))
        }

        fn cast_indices(indices: $tensor, dtype: IntDType) -> $tensor {
            let output = (indices.shape(), dtype.into());
            only($defer(op::CAST_INDICES, Vec::new(), [indices], [output]))
        }

        fn prefix(list: $tensor, count: $tensor, capacity: usize, padding: i32) -> $tensor {
            let (scalars, output) = (
                [padding as u32 as usize].to_scalars(),
                (Shape::new([capacity]), DType::I32),
            );
            only($defer(op::PREFIX, scalars, [list, count], [output]))
        }
    };
}
pub(super) use deferred_methods;

pub(super) fn only<T>([output]: [T; 1]) -> T {
    output
}

pub(super) fn with_len(mut shape: Shape, dim: usize, len: usize) -> Shape {
    shape[dim] = len;
    shape
}

pub(super) fn scan_shape(places: usize) -> Shape {
    Shape::new([accept("scan_mask", ScanLayout::new(places)).words()])
}

/// The lists have room for every item.
pub(super) fn group_outputs(shape: &Shape, grouping: Grouping) -> [(Shape, DType); 4] {
    let items = grouping.items(shape);
    let firsts = match grouping.is_compaction() {
        true => scan_shape(items),
        false => Shape::new([items]),
    };
    let counts = Shape::new([if grouping.counts { items } else { 0 }]);
    [
        firsts,
        grouping.inverse_shape(shape),
        counts,
        Shape::new([1]),
    ]
    .map(|shape| (shape, DType::I32))
}
