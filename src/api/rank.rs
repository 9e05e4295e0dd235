use burn_tensor::kind::Ordered;
use burn_tensor::{AsIndex, Int, Tensor};

use super::ranked::Ranking;
use crate::spec::Selection;

/// Selection by rank for Float and Int tensors, in linear time.
///
/// Ranks count from 0 in the stable ascending order: NaN is last, `-0.0` ties with `0.0`, and the
/// lower index comes first in a tie. Each method returns values and their indices, and gradients
/// reach the positions whose values are returned.
///
/// # Panics
///
/// At the call, before any work is queued, for each reason listed in [`Error`](crate::Error).
pub trait TensorRank<const D: usize>: Sized {
    /// The value of rank `nth` along `dim`, which is kept with size 1. PyTorch's `kthvalue` counts
    /// from 1.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let losses = Tensor::<1>::from_data([7.0, 2.0, 9.0, 4.0], &Device::flex());
    /// let (value, index) = losses.nth_value(2, 0);
    /// assert_eq!((value.into_scalar::<f32>(), index.into_scalar::<i32>()), (7.0, 0));
    /// ```
    #[track_caller]
    fn nth_value(self, nth: usize, dim: impl AsIndex) -> (Self, Tensor<D, Int>);

    /// The middle value along `dim`, or the lower of the middle two.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let losses = Tensor::<1>::from_data([7.0, 2.0, 9.0, 4.0], &Device::flex());
    /// assert_eq!(losses.lower_median(0).0.into_scalar::<f32>(), 4.0);
    /// ```
    #[track_caller]
    fn lower_median(self, dim: impl AsIndex) -> (Self, Tensor<D, Int>);

    /// In the input's shape: what ranks below `nth` in input order, then the value of that rank,
    /// then the rest in input order.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let losses = Tensor::<1>::from_data([9.0, 7.0, 4.0, 8.0, 2.0], &Device::flex());
    /// let (values, indices) = losses.partition(2, 0);
    /// assert_eq!(values.to_data().as_slice::<f32>().unwrap(), [4.0, 2.0, 7.0, 9.0, 8.0]);
    /// assert_eq!(indices.to_data().as_slice::<i32>().unwrap(), [2, 4, 1, 0, 3]);
    /// ```
    #[track_caller]
    fn partition(self, nth: usize, dim: impl AsIndex) -> (Self, Tensor<D, Int>);
}

impl<const D: usize, K: Ordered> TensorRank<D> for Tensor<D, K> {
    fn nth_value(self, nth: usize, dim: impl AsIndex) -> (Self, Tensor<D, Int>) {
        let describe = |shape: &_| Selection::nth_value(shape, nth, dim);
        Ranking::new("nth_value", self, describe).both()
    }

    fn lower_median(self, dim: impl AsIndex) -> (Self, Tensor<D, Int>) {
        let describe = |shape: &_| Selection::lower_median(shape, dim);
        Ranking::new("lower_median", self, describe).both()
    }

    fn partition(self, nth: usize, dim: impl AsIndex) -> (Self, Tensor<D, Int>) {
        let describe = |shape: &_| Selection::partition(shape, nth, dim);
        Ranking::new("partition", self, describe).both()
    }
}
