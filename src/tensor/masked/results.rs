use burn::backend::Dispatch;
use burn_tensor::kind::Basic;
use burn_tensor::{Bool, Float, Int, Tensor};

use super::fallback;
use crate::SelectOps;
use crate::spec::accept;
use crate::tensor::route::{Route, check_buffer, outside_autodiff};

/// A result of fixed size, made without waiting for the device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Padded<const D: usize, K: Basic = Float> {
    /// What was kept, as far as it fits. After that come zeros, or -1 where these are indices.
    pub values: Tensor<D, K>,
    /// One element: how many there were to keep, even if that is more than the capacity.
    pub count: Tensor<1, Int>,
    pub(in crate::tensor) capacity: usize,
}

impl<const D: usize, K: Basic> Padded<D, K> {
    /// For each of the `capacity` places, whether it holds something kept rather than padding.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let ids = Tensor::<1, Int>::from_data([1, 8, 3, 9], &Device::flex());
    /// let large = ids.clone().masked_select_padded(ids.greater_elem(5), 3);
    /// assert_eq!(large.valid_mask().int().to_data().as_slice::<i32>().unwrap(), [1, 1, 0]);
    /// ```
    pub fn valid_mask(&self) -> Tensor<1, Bool> {
        valid_mask(&self.count, self.capacity)
    }
}

/// Whether each of `0..len` is below `count`.
#[track_caller]
pub(in crate::tensor) fn valid_mask(count: &Tensor<1, Int>, len: usize) -> Tensor<1, Bool> {
    let device = count.device();
    let dtype = device.settings().bool_dtype;
    accept("valid_mask", check_buffer(&device, &[len], dtype.into()));
    match Route::of(&device) {
        Route::Fallback => fallback::below(count.clone(), len),
        _ => outside_autodiff(count.clone(), |count| {
            Dispatch::below_count(count, len, dtype)
        }),
    }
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
