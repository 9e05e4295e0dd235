use burn_tensor::kind::Basic;
use burn_tensor::{AsIndex, Tensor};

use super::forms::{Counted, Pending};
use super::grouped::{Deduplicating, every_output, group};
use super::{Padded, Unique, UniqueParts};
use crate::spec::{Grouping, UniqueOptions};

/// The distinct values or slices of Float, Int and Bool tensors, on their own device.
///
/// `-0.0` equals `0.0`, and NaNs equal each other and come last. A result has the bits of its first
/// occurrence in row-major order, which is also where its gradient goes.
///
/// Each method reads back one count. Its `_async` form awaits that read, and its `_padded` form
/// takes a capacity and reads nothing.
///
/// # Panics
///
/// At the call, for each reason listed in [`Error`](crate::Error).
pub trait TensorUnique<const D: usize, K: Basic>: Into<Tensor<D, K>> {
    /// The distinct values, ascending.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// assert_eq!(ids.unique().to_data().as_slice::<i32>().unwrap(), [2, 5, 7]);
    /// ```
    #[track_caller]
    fn unique(self) -> Tensor<1, K> {
        alone("unique", self.into()).exact().firsts()
    }

    /// [`unique`](Self::unique) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// # burn::tensor::read_sync(async {
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// assert_eq!(ids.unique_async().await.to_data().as_slice::<i32>().unwrap(), [2, 5, 7]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_async(self) -> impl Future<Output = Tensor<1, K>> {
        alone("unique_async", self.into()).later(Counted::firsts)
    }

    /// [`unique`](Self::unique) into `capacity` places.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let lowest = ids.unique_padded(2);
    /// assert_eq!(lowest.values.to_data().as_slice::<i32>().unwrap(), [2, 5]);
    /// assert_eq!(lowest.count.into_scalar::<i32>(), 3);
    /// ```
    #[track_caller]
    fn unique_padded(self, capacity: usize) -> Padded<1, K> {
        alone("unique_padded", self.into())
            .padded(capacity)
            .pad(Counted::firsts)
    }

    /// The distinct values, ascending, with their first positions, the inverse and their counts.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let unique = ids.unique_all();
    /// assert_eq!(unique.indices.to_data().as_slice::<i32>().unwrap(), [1, 3, 0]);
    /// assert_eq!(unique.inverse.to_data().as_slice::<i32>().unwrap(), [2, 0, 2, 1]);
    /// assert_eq!(unique.counts.to_data().as_slice::<i32>().unwrap(), [1, 1, 2]);
    /// ```
    #[track_caller]
    fn unique_all(self) -> Unique<D, K> {
        Unique::of(&values("unique_all", self.into(), every_output()).exact())
    }

    /// [`unique_all`](Self::unique_all) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// # burn::tensor::read_sync(async {
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let unique = ids.unique_all_async().await;
    /// assert_eq!(unique.counts.to_data().as_slice::<i32>().unwrap(), [1, 1, 2]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_all_async(self) -> impl Future<Output = Unique<D, K>> {
        values("unique_all_async", self.into(), every_output()).later(Unique::of)
    }

    /// [`unique_all`](Self::unique_all) into `capacity` places.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let unique = ids.unique_all_padded(4);
    /// assert_eq!(unique.indices.to_data().as_slice::<i32>().unwrap(), [1, 3, 0, -1]);
    /// ```
    #[track_caller]
    fn unique_all_padded(self, capacity: usize) -> Unique<D, K> {
        Unique::of(&values("unique_all_padded", self.into(), every_output()).padded(capacity))
    }

    /// The distinct values, with only the outputs that `options` asks for, in its order.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let unique = ids.unique_with(UniqueOptions::default().first_occurrence().counts());
    /// assert_eq!(unique.values.to_data().as_slice::<i32>().unwrap(), [7, 2, 5]);
    /// assert_eq!(unique.counts.unwrap().to_data().as_slice::<i32>().unwrap(), [2, 1, 1]);
    /// ```
    #[track_caller]
    fn unique_with(self, options: UniqueOptions) -> UniqueParts<1, D, K> {
        values("unique_with", self.into(), options).exact().parts()
    }

    /// [`unique_with`](Self::unique_with) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// # burn::tensor::read_sync(async {
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let options = UniqueOptions::default().counts();
    /// let counts = ids.unique_with_async(options).await.counts.unwrap();
    /// assert_eq!(counts.to_data().as_slice::<i32>().unwrap(), [1, 1, 2]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_with_async(
        self,
        options: UniqueOptions,
    ) -> impl Future<Output = UniqueParts<1, D, K>> {
        values("unique_with_async", self.into(), options).later(Counted::parts)
    }

    /// [`unique_with`](Self::unique_with) into `capacity` places.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let options = UniqueOptions::default().counts();
    /// let counts = ids.unique_with_padded(options, 4).counts.unwrap();
    /// assert_eq!(counts.to_data().as_slice::<i32>().unwrap(), [1, 1, 2, 0]);
    /// ```
    #[track_caller]
    fn unique_with_padded(self, options: UniqueOptions, capacity: usize) -> UniqueParts<1, D, K> {
        values("unique_with_padded", self.into(), options)
            .padded(capacity)
            .parts()
    }

    /// [`unique_with`](Self::unique_with) for whole slices along `dim`. They compare value by value
    /// in row-major order, and the inverse has an entry for each.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let voxels = Tensor::<2, Int>::from_data([[4, 1], [0, 9], [4, 1]], &Device::flex());
    /// let unique = voxels.unique_slices(0, UniqueOptions::default().inverse());
    /// assert_eq!(unique.values.to_data().as_slice::<i32>().unwrap(), [0, 9, 4, 1]);
    /// assert_eq!(unique.inverse.unwrap().to_data().as_slice::<i32>().unwrap(), [1, 0, 1]);
    /// ```
    #[track_caller]
    fn unique_slices(self, dim: impl AsIndex, options: UniqueOptions) -> UniqueParts<D, 1, K> {
        slices("unique_slices", self.into(), dim, options)
            .exact()
            .parts()
    }

    /// [`unique_slices`](Self::unique_slices) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// # burn::tensor::read_sync(async {
    /// let voxels = Tensor::<2, Int>::from_data([[4, 1], [4, 1]], &Device::flex());
    /// let unique = voxels.unique_slices_async(0, UniqueOptions::default()).await;
    /// assert_eq!(unique.values.to_data().as_slice::<i32>().unwrap(), [4, 1]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_slices_async(
        self,
        dim: impl AsIndex,
        options: UniqueOptions,
    ) -> impl Future<Output = UniqueParts<D, 1, K>> {
        slices("unique_slices_async", self.into(), dim, options).later(Counted::parts)
    }

    /// [`unique_slices`](Self::unique_slices) into `capacity` slices.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let voxels = Tensor::<2, Int>::from_data([[4, 1], [4, 1]], &Device::flex());
    /// let unique = voxels.unique_slices_padded(0, UniqueOptions::default(), 2);
    /// assert_eq!(unique.values.to_data().as_slice::<i32>().unwrap(), [4, 1, 0, 0]);
    /// ```
    #[track_caller]
    fn unique_slices_padded(
        self,
        dim: impl AsIndex,
        options: UniqueOptions,
        capacity: usize,
    ) -> UniqueParts<D, 1, K> {
        slices("unique_slices_padded", self.into(), dim, options)
            .padded(capacity)
            .parts()
    }
}

impl<const D: usize, K: Basic> TensorUnique<D, K> for Tensor<D, K> {}

#[track_caller]
fn alone<const D: usize>(
    name: &'static str,
    tensor: Tensor<D, impl Basic>,
) -> Pending<Deduplicating, 4> {
    group(name, tensor, UniqueOptions::default(), Grouping::values)
}

#[track_caller]
fn values<const D: usize>(
    name: &'static str,
    tensor: Tensor<D, impl Basic>,
    options: UniqueOptions,
) -> Pending<Deduplicating, 4> {
    group(name, tensor, options, Grouping::values).with_count()
}

#[track_caller]
fn slices<const D: usize>(
    name: &'static str,
    tensor: Tensor<D, impl Basic>,
    dim: impl AsIndex,
    options: UniqueOptions,
) -> Pending<Deduplicating, 4> {
    let describe = |shape: &_, options| Grouping::slices(shape, dim, options);
    group(name, tensor, options, describe).with_count()
}

impl<const D: usize, K: Basic> Unique<D, K> {
    #[track_caller]
    pub(super) fn of(counted: &Counted<Deduplicating, 4>) -> Self {
        const ASKED: &str = "every output was asked for";
        let parts = counted.parts();
        Self {
            values: parts.values,
            indices: parts.indices.expect(ASKED),
            inverse: parts.inverse.expect(ASKED),
            counts: parts.counts.expect(ASKED),
            count: parts.count,
            room: parts.room,
        }
    }
}
