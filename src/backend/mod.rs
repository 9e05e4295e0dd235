//! Thin adapters from [`SelectOps`](crate::SelectOps) to each engine.

#[cfg(feature = "autodiff")]
mod autodiff;
#[cfg(feature = "cube")]
pub(crate) mod bridge;
#[cfg(feature = "cube")]
mod cube;
// Burn may wrap these devices in `Fusion` whether or not our own `fusion` feature is on.
#[cfg(any(feature = "cube", feature = "remote"))]
pub(crate) mod deferred;
#[cfg(feature = "flex")]
pub(crate) mod flex;
#[cfg(all(feature = "cube", feature = "fusion"))]
pub(crate) mod fusion;

/// The six top-k methods, for a backend whose float and int tensors are one type.
/// `$select(tensor, selection, with_values, index_dtype)` gives the outputs asked for.
#[cfg(any(feature = "flex", feature = "cube", feature = "remote"))]
macro_rules! top_k_methods {
    ($tensor:ty, $select:expr) => {
        top_k_methods!(
            $tensor,
            $select,
            float_top_k,
            float_top_k_values,
            float_top_k_indices
        );
        top_k_methods!(
            $tensor,
            $select,
            int_top_k,
            int_top_k_values,
            int_top_k_indices
        );
    };
    ($tensor:ty, $select:expr, $both:ident, $values:ident, $indices:ident) => {
        fn $both(tensor: $tensor, selection: Selection, dtype: IntDType) -> ($tensor, $tensor) {
            let (values, indices): (Option<_>, Option<_>) =
                $select(tensor, selection, true, Some(dtype));
            values.zip(indices).expect("both were asked for")
        }

        fn $values(tensor: $tensor, selection: Selection) -> $tensor {
            let (values, _): (Option<_>, Option<_>) = $select(tensor, selection, true, None);
            values.expect("values were asked for")
        }

        fn $indices(tensor: $tensor, selection: Selection, dtype: IntDType) -> $tensor {
            let (_, indices): (Option<_>, Option<_>) =
                $select(tensor, selection, false, Some(dtype));
            indices.expect("indices were asked for")
        }
    };
}

/// The three compaction methods, likewise.
#[cfg(any(feature = "flex", feature = "cube", feature = "remote"))]
macro_rules! compact_methods {
    ($tensor:ty, $compact:expr) => {
        compact_methods!($tensor, $compact, float_compact, int_compact, bool_compact);
    };
    ($tensor:ty, $compact:expr, $($method:ident),+) => {$(
        fn $method(tensor: $tensor, scan: $tensor, compaction: Compaction) -> $tensor {
            $compact(tensor, scan, compaction)
        }
    )+};
}

/// The two `group` and three `take` methods, likewise.
#[cfg(any(feature = "flex", feature = "cube", feature = "remote"))]
macro_rules! unique_methods {
    ($tensor:ty, $group:expr, $take:expr) => {
        unique_methods!(
            $tensor,
            $group => float_group, int_group;
            $take => float_take, int_take, bool_take
        );
    };
    ($tensor:ty, $group:expr => $($groups:ident),+; $take:expr => $($takes:ident),+) => {
        $(fn $groups(tensor: $tensor, grouping: Grouping) -> ($tensor, $tensor, $tensor, $tensor) {
            $group(tensor, grouping)
        })+
        $(fn $takes(
            tensor: $tensor,
            firsts: $tensor,
            count: $tensor,
            grouping: Grouping,
            capacity: usize,
        ) -> $tensor {
            $take(tensor, firsts, count, grouping, capacity)
        })+
    };
}

#[cfg(any(feature = "flex", feature = "cube", feature = "remote"))]
pub(crate) use {compact_methods, top_k_methods, unique_methods};
