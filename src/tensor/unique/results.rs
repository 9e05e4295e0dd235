use burn_tensor::kind::Basic;
use burn_tensor::{Bool, Float, Int, Tensor};

use crate::tensor::masked::valid_mask;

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
    pub(super) capacity: usize,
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
}

impl<const D: usize, K: Basic> Unique<D, K> {
    /// For each place of `values`, whether it holds a value rather than padding.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let ids = Tensor::<1, Int>::from_data([7, 7, 2], &Device::flex());
    /// let padded = ids.unique_all_padded(4);
    /// assert_eq!(padded.valid_mask().int().to_data().as_slice::<i32>().unwrap(), [1, 1, 0, 0]);
    /// ```
    pub fn valid_mask(&self) -> Tensor<1, Bool> {
        valid_mask(&self.count, self.values.dims()[0])
    }

    pub(super) fn from_parts(parts: UniqueParts<1, D, K>) -> Self {
        const ASKED: &str = "every output was asked for";
        Self {
            values: parts.values,
            indices: parts.indices.expect(ASKED),
            inverse: parts.inverse.expect(ASKED),
            counts: parts.counts.expect(ASKED),
            count: parts.count,
        }
    }
}

impl<const V: usize, const I: usize, K: Basic> UniqueParts<V, I, K> {
    /// For each value or slice of `values`, whether it is a result rather than padding.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let ids = Tensor::<1, Int>::from_data([7, 7, 2], &Device::flex());
    /// let padded = ids.unique_with_padded(UniqueOptions::default(), 4);
    /// assert_eq!(padded.valid_mask().int().to_data().as_slice::<i32>().unwrap(), [1, 1, 0, 0]);
    /// ```
    pub fn valid_mask(&self) -> Tensor<1, Bool> {
        valid_mask(&self.count, self.capacity)
    }
}

impl<const D: usize, K: Basic> Runs<D, K> {
    /// For each place of `values`, whether it holds a run rather than padding.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let ids = Tensor::<1, Int>::from_data([7, 7, 2], &Device::flex());
    /// let padded = ids.unique_consecutive_all_padded(4);
    /// assert_eq!(padded.valid_mask().int().to_data().as_slice::<i32>().unwrap(), [1, 1, 0, 0]);
    /// ```
    pub fn valid_mask(&self) -> Tensor<1, Bool> {
        valid_mask(&self.count, self.values.dims()[0])
    }

    pub(super) fn from_parts(parts: UniqueParts<1, D, K>) -> Self {
        let all = Unique::from_parts(parts);
        Self {
            values: all.values,
            offsets: all.indices,
            lengths: all.counts,
            inverse: all.inverse,
            count: all.count,
        }
    }
}
