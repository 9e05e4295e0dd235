use burn_tensor::kind::Ordered;
use burn_tensor::{AsIndex, Tensor};

use super::call::Call;
use super::{Unique, UniqueParts};
use crate::{Grouping, Padded, UniqueOptions};

/// The distinct values or slices of Float and Int tensors, on their own device.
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
pub trait TensorUnique<const D: usize, K: Ordered>: Sized {
    /// The distinct values, ascending.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// assert_eq!(ids.unique().to_data().as_slice::<i32>().unwrap(), [2, 5, 7]);
    /// ```
    #[track_caller]
    fn unique(self) -> Tensor<1, K>;

    /// [`unique`](Self::unique) without blocking.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// # burn::tensor::read_sync(async {
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// assert_eq!(ids.unique_async().await.to_data().as_slice::<i32>().unwrap(), [2, 5, 7]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_async(self) -> impl Future<Output = Tensor<1, K>>;

    /// [`unique`](Self::unique) into `capacity` places.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let lowest = ids.unique_padded(2);
    /// assert_eq!(lowest.values.to_data().as_slice::<i32>().unwrap(), [2, 5]);
    /// assert_eq!(lowest.count.into_scalar::<i32>(), 3);
    /// ```
    #[track_caller]
    fn unique_padded(self, capacity: usize) -> Padded<1, K>;

    /// The distinct values, ascending, with their first positions, the inverse and their counts.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let unique = ids.unique_all();
    /// assert_eq!(unique.indices.to_data().as_slice::<i32>().unwrap(), [1, 3, 0]);
    /// assert_eq!(unique.inverse.to_data().as_slice::<i32>().unwrap(), [2, 0, 2, 1]);
    /// assert_eq!(unique.counts.to_data().as_slice::<i32>().unwrap(), [1, 1, 2]);
    /// ```
    #[track_caller]
    fn unique_all(self) -> Unique<D, K>;

    /// [`unique_all`](Self::unique_all) without blocking.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// # burn::tensor::read_sync(async {
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let unique = ids.unique_all_async().await;
    /// assert_eq!(unique.counts.to_data().as_slice::<i32>().unwrap(), [1, 1, 2]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_all_async(self) -> impl Future<Output = Unique<D, K>>;

    /// [`unique_all`](Self::unique_all) into `capacity` places.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let unique = ids.unique_all_padded(4);
    /// assert_eq!(unique.indices.to_data().as_slice::<i32>().unwrap(), [1, 3, 0, -1]);
    /// ```
    #[track_caller]
    fn unique_all_padded(self, capacity: usize) -> Unique<D, K>;

    /// The distinct values, with only the outputs that `options` asks for, in its order.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let unique = ids.unique_with(UniqueOptions::default().first_occurrence().counts());
    /// assert_eq!(unique.values.to_data().as_slice::<i32>().unwrap(), [7, 2, 5]);
    /// assert_eq!(unique.counts.unwrap().to_data().as_slice::<i32>().unwrap(), [2, 1, 1]);
    /// ```
    #[track_caller]
    fn unique_with(self, options: UniqueOptions) -> UniqueParts<1, D, K>;

    /// [`unique_with`](Self::unique_with) without blocking.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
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
    ) -> impl Future<Output = UniqueParts<1, D, K>>;

    /// [`unique_with`](Self::unique_with) into `capacity` places.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7, 5], &Device::flex());
    /// let options = UniqueOptions::default().counts();
    /// let counts = ids.unique_with_padded(options, 4).counts.unwrap();
    /// assert_eq!(counts.to_data().as_slice::<i32>().unwrap(), [1, 1, 2, 0]);
    /// ```
    #[track_caller]
    fn unique_with_padded(self, options: UniqueOptions, capacity: usize) -> UniqueParts<1, D, K>;

    /// [`unique_with`](Self::unique_with) for whole slices along `dim`. They compare value by value
    /// in row-major order, and the inverse has an entry for each.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let voxels = Tensor::<2, Int>::from_data([[4, 1], [0, 9], [4, 1]], &Device::flex());
    /// let unique = voxels.unique_slices(0, UniqueOptions::default().inverse());
    /// assert_eq!(unique.values.to_data().as_slice::<i32>().unwrap(), [0, 9, 4, 1]);
    /// assert_eq!(unique.inverse.unwrap().to_data().as_slice::<i32>().unwrap(), [1, 0, 1]);
    /// ```
    #[track_caller]
    fn unique_slices(self, dim: impl AsIndex, options: UniqueOptions) -> UniqueParts<D, 1, K>;

    /// [`unique_slices`](Self::unique_slices) without blocking.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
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
    ) -> impl Future<Output = UniqueParts<D, 1, K>>;

    /// [`unique_slices`](Self::unique_slices) into `capacity` slices.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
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
    ) -> UniqueParts<D, 1, K>;
}

pub(super) fn every_output() -> UniqueOptions {
    UniqueOptions::default().indices().inverse().counts()
}

impl<const D: usize, K: Ordered> TensorUnique<D, K> for Tensor<D, K> {
    fn unique(self) -> Tensor<1, K> {
        let call = Call::new("unique", self, UniqueOptions::default(), Grouping::values);
        call.exact().values()
    }

    fn unique_async(self) -> impl Future<Output = Tensor<1, K>> {
        let call = Call::new(
            "unique_async",
            self,
            UniqueOptions::default(),
            Grouping::values,
        );
        async move { call.exact_async().await.values() }
    }

    fn unique_padded(self, capacity: usize) -> Padded<1, K> {
        let call = Call::new(
            "unique_padded",
            self,
            UniqueOptions::default(),
            Grouping::values,
        );
        let grouped = call.padded(capacity);
        grouped.pad(grouped.values())
    }

    fn unique_all(self) -> Unique<D, K> {
        let call = Call::new("unique_all", self, every_output(), Grouping::values).counted();
        Unique::from_parts(call.exact().parts())
    }

    fn unique_all_async(self) -> impl Future<Output = Unique<D, K>> {
        let call = Call::new("unique_all_async", self, every_output(), Grouping::values).counted();
        async move { Unique::from_parts(call.exact_async().await.parts()) }
    }

    fn unique_all_padded(self, capacity: usize) -> Unique<D, K> {
        let call = Call::new("unique_all_padded", self, every_output(), Grouping::values);
        Unique::from_parts(call.padded(capacity).parts())
    }

    fn unique_with(self, options: UniqueOptions) -> UniqueParts<1, D, K> {
        let call = Call::new("unique_with", self, options, Grouping::values).counted();
        call.exact().parts()
    }

    fn unique_with_async(
        self,
        options: UniqueOptions,
    ) -> impl Future<Output = UniqueParts<1, D, K>> {
        let call = Call::new("unique_with_async", self, options, Grouping::values).counted();
        async move { call.exact_async().await.parts() }
    }

    fn unique_with_padded(self, options: UniqueOptions, capacity: usize) -> UniqueParts<1, D, K> {
        let call = Call::new("unique_with_padded", self, options, Grouping::values);
        call.padded(capacity).parts()
    }

    fn unique_slices(self, dim: impl AsIndex, options: UniqueOptions) -> UniqueParts<D, 1, K> {
        slices("unique_slices", self, dim, options).exact().parts()
    }

    fn unique_slices_async(
        self,
        dim: impl AsIndex,
        options: UniqueOptions,
    ) -> impl Future<Output = UniqueParts<D, 1, K>> {
        let call = slices("unique_slices_async", self, dim, options);
        async move { call.exact_async().await.parts() }
    }

    fn unique_slices_padded(
        self,
        dim: impl AsIndex,
        options: UniqueOptions,
        capacity: usize,
    ) -> UniqueParts<D, 1, K> {
        slices("unique_slices_padded", self, dim, options)
            .padded(capacity)
            .parts()
    }
}

#[track_caller]
fn slices<const D: usize, K: Ordered>(
    name: &'static str,
    tensor: Tensor<D, K>,
    dim: impl AsIndex,
    options: UniqueOptions,
) -> Call<D, K> {
    let describe = |shape: &_, options| Grouping::slices(shape, dim, options);
    Call::new(name, tensor, options, describe).counted()
}
