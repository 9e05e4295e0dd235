//! The structs that methods return.

use burn_tensor::kind::Basic;
use burn_tensor::{Bool, ElementConversion, Float, Int, Tensor};

use super::call::Call;
use crate::op::BelowCount;

/// A result of fixed size, made without waiting for the device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Padded<const D: usize, K: Basic = Float> {
    /// What was kept, as far as it fits. After that come zeros, or -1 where these are indices.
    pub values: Tensor<D, K>,
    /// One element: how many there were to keep, even if that is more than the capacity.
    pub count: Tensor<1, Int>,
    pub(super) room: Room,
}

/// All of a tensor's values, with the kept ones first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Partitioned<K: Basic = Float> {
    /// The kept values, then the rest, both in row-major order.
    pub values: Tensor<1, K>,
    /// One element: how many were kept.
    pub count: Tensor<1, Int>,
}

/// The distinct values of a tensor of rank `D`, with all that is known of them.
///
/// After the last value, a padded form has zeros in `values` and `counts`, and -1 in `indices`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unique<const D: usize, K: Basic = Float> {
    /// Ascending, each with the bits of its first occurrence.
    pub values: Tensor<1, K>,
    /// The row-major position of each value's first occurrence.
    pub indices: Tensor<1, Int>,
    /// In the input's shape: the rank of the value that each input equals, even past a capacity.
    pub inverse: Tensor<D, Int>,
    /// How often each value occurs.
    pub counts: Tensor<1, Int>,
    /// One element: how many distinct values there are, even if that is more than a capacity.
    pub count: Tensor<1, Int>,
    pub(super) room: Room,
}

/// The distinct values or slices of a tensor, with the outputs that were asked for.
///
/// The fields are those of [`Unique`]. `V` is the rank of `values` and `I` that of `inverse`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UniqueParts<const V: usize, const I: usize, K: Basic = Float> {
    /// The distinct values or slices.
    pub values: Tensor<V, K>,
    /// Where each first occurs.
    pub indices: Option<Tensor<1, Int>>,
    /// For each value or slice of the input, which result it equals.
    pub inverse: Option<Tensor<I, Int>>,
    /// How often each occurs.
    pub counts: Option<Tensor<1, Int>>,
    /// One element: how many there are, even if that is more than a capacity.
    pub count: Tensor<1, Int>,
    pub(super) room: Room,
}

/// The runs of equal neighbours in a tensor of rank `D`.
///
/// After the last run, a padded form has zeros in `values` and `lengths`, and -1 in `offsets`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Runs<const D: usize, K: Basic = Float> {
    /// The first value of each run.
    pub values: Tensor<1, K>,
    /// The row-major position where each run starts.
    pub offsets: Tensor<1, Int>,
    /// How many values each run has.
    pub lengths: Tensor<1, Int>,
    /// In the input's shape: the number of each value's run, even past a capacity.
    pub inverse: Tensor<D, Int>,
    /// One element: how many runs there are, even if that is more than a capacity.
    pub count: Tensor<1, Int>,
    pub(super) room: Room,
}

/// The places of a result's `values`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room {
    pub dim: usize,
    pub capacity: usize,
}

impl Room {
    #[track_caller]
    fn valid_mask(self, count: &Tensor<1, Int>) -> Tensor<1, Bool> {
        let call = Call::new("valid_mask", count.device());
        let (len, dtype) = (self.capacity, call.device.settings().bool_dtype);
        call.tensor(BelowCount { len, dtype }, [count.clone().into_dispatch()])
    }

    #[track_caller]
    fn fill<const D: usize, K: Basic>(
        self,
        values: &Tensor<D, K>,
        count: &Tensor<1, Int>,
        padding: impl ElementConversion,
    ) -> Tensor<D, K> {
        let (shape, mut along_dim) = (values.dims(), [1; D]);
        if shape.contains(&0) {
            return values.clone();
        }
        along_dim[self.dim] = self.capacity;
        let unused = self.valid_mask(count).bool_not().reshape(along_dim);
        values.clone().mask_fill(unused.expand(shape), padding)
    }
}

/// The methods of a result that may be padded. `$example` makes one of three places from `ids`.
macro_rules! padding_methods {
    ($rank:tt, $example:literal) => {
        /// For each place of `values` along the counted dim, whether it is a result and not padding.
        ///
        /// ```
        #[doc = include_str!("../doc_setup/tensor.txt")]
        /// let ids = Tensor::<1, Int>::from_data([2, 2, 7], &Device::flex());
        #[doc = concat!("let valid = ", $example, ".valid_mask();")]
        /// assert_eq!(valid.int().to_data().as_slice::<i32>().unwrap(), [1, 1, 0]);
        /// ```
        #[track_caller]
        pub fn valid_mask(&self) -> Tensor<1, Bool> {
            self.room.valid_mask(&self.count)
        }

        /// `values`, with `value` as its padding. Nothing is read back, and gradients pass.
        ///
        /// ```
        #[doc = include_str!("../doc_setup/tensor.txt")]
        /// let ids = Tensor::<1, Int>::from_data([2, 2, 7], &Device::flex());
        #[doc = concat!("let filled = ", $example, ".fill(99);")]
        /// assert_eq!(filled.to_data().as_slice::<i32>().unwrap(), [2, 7, 99]);
        /// ```
        #[track_caller]
        pub fn fill(&self, value: impl ElementConversion) -> Tensor<$rank, K> {
            self.room.fill(&self.values, &self.count, value)
        }
    };
}

impl<const D: usize, K: Basic> Padded<D, K> {
    padding_methods!(D, "ids.unique_padded(3)");
}

impl<const D: usize, K: Basic> Unique<D, K> {
    padding_methods!(1, "ids.unique_all_padded(3)");
}

impl<const V: usize, const I: usize, K: Basic> UniqueParts<V, I, K> {
    padding_methods!(V, "ids.unique_with_padded(UniqueOptions::default(), 3)");
}

impl<const D: usize, K: Basic> Runs<D, K> {
    padding_methods!(1, "ids.unique_consecutive_all_padded(3)");
}
