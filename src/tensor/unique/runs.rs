use burn_tensor::Tensor;
use burn_tensor::kind::{Basic, Ordered};

use super::Runs;
use super::call::Call;
use super::distinct::every_output;
use crate::spec::accept;
use crate::tensor::route::{check_same_device, dequantized};
use crate::{Error, Grouping, Padded, UniqueOptions};

/// Runs of equal neighbours in Float and Int tensors, in row-major order.
///
/// Equality, gradients, panics and the `_async` and `_padded` forms are as in
/// [`TensorUnique`](crate::TensorUnique).
pub trait TensorRuns<const D: usize, K: Ordered>: Sized {
    /// The first value of each run.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1, 4], &Device::flex());
    /// assert_eq!(labels.unique_consecutive().to_data().as_slice::<i32>().unwrap(), [4, 1, 4]);
    /// ```
    #[track_caller]
    fn unique_consecutive(self) -> Tensor<1, K>;

    /// [`unique_consecutive`](Self::unique_consecutive) without blocking.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// # burn::tensor::read_sync(async {
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1], &Device::flex());
    /// let heads = labels.unique_consecutive_async().await;
    /// assert_eq!(heads.to_data().as_slice::<i32>().unwrap(), [4, 1]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_consecutive_async(self) -> impl Future<Output = Tensor<1, K>>;

    /// [`unique_consecutive`](Self::unique_consecutive) into `capacity` places.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1], &Device::flex());
    /// let heads = labels.unique_consecutive_padded(3).values;
    /// assert_eq!(heads.to_data().as_slice::<i32>().unwrap(), [4, 1, 0]);
    /// ```
    #[track_caller]
    fn unique_consecutive_padded(self, capacity: usize) -> Padded<1, K>;

    /// The first value of each run, with the runs' offsets and lengths and the inverse.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1, 4], &Device::flex());
    /// let runs = labels.unique_consecutive_all();
    /// assert_eq!(runs.offsets.to_data().as_slice::<i32>().unwrap(), [0, 2, 3]);
    /// assert_eq!(runs.lengths.to_data().as_slice::<i32>().unwrap(), [2, 1, 1]);
    /// ```
    #[track_caller]
    fn unique_consecutive_all(self) -> Runs<D, K>;

    /// [`unique_consecutive_all`](Self::unique_consecutive_all) without blocking.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// # burn::tensor::read_sync(async {
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1], &Device::flex());
    /// let runs = labels.unique_consecutive_all_async().await;
    /// assert_eq!(runs.lengths.to_data().as_slice::<i32>().unwrap(), [2, 1]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_consecutive_all_async(self) -> impl Future<Output = Runs<D, K>>;

    /// [`unique_consecutive_all`](Self::unique_consecutive_all) into `capacity` places.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1], &Device::flex());
    /// let runs = labels.unique_consecutive_all_padded(3);
    /// assert_eq!(runs.offsets.to_data().as_slice::<i32>().unwrap(), [0, 2, -1]);
    /// ```
    #[track_caller]
    fn unique_consecutive_all_padded(self, capacity: usize) -> Runs<D, K>;

    /// The first key of each run, and the value at its place in `values`, which has the same shape.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1, 4], &Device::flex());
    /// let scores = Tensor::<1>::from_data([0.9, 0.8, 0.7, 0.6], &Device::flex());
    /// let (_, best) = labels.unique_consecutive_by_key(scores);
    /// assert_eq!(best.to_data().as_slice::<f32>().unwrap(), [0.9, 0.7, 0.6]);
    /// ```
    #[track_caller]
    fn unique_consecutive_by_key<V: Basic>(
        self,
        values: Tensor<D, V>,
    ) -> (Tensor<1, K>, Tensor<1, V>);

    /// [`unique_consecutive_by_key`](Self::unique_consecutive_by_key) without blocking.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// # burn::tensor::read_sync(async {
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1], &Device::flex());
    /// let scores = Tensor::<1>::from_data([0.9, 0.8, 0.7], &Device::flex());
    /// let (_, best) = labels.unique_consecutive_by_key_async(scores).await;
    /// assert_eq!(best.to_data().as_slice::<f32>().unwrap(), [0.9, 0.7]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_consecutive_by_key_async<V: Basic>(
        self,
        values: Tensor<D, V>,
    ) -> impl Future<Output = (Tensor<1, K>, Tensor<1, V>)>;

    /// [`unique_consecutive_by_key`](Self::unique_consecutive_by_key) into `capacity` places.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1], &Device::flex());
    /// let scores = Tensor::<1>::from_data([0.9, 0.8, 0.7], &Device::flex());
    /// let (_, best) = labels.unique_consecutive_by_key_padded(scores, 3);
    /// assert_eq!(best.values.to_data().as_slice::<f32>().unwrap(), [0.9, 0.7, 0.0]);
    /// ```
    #[track_caller]
    fn unique_consecutive_by_key_padded<V: Basic>(
        self,
        values: Tensor<D, V>,
        capacity: usize,
    ) -> (Padded<1, K>, Padded<1, V>);
}

impl<const D: usize, K: Ordered> TensorRuns<D, K> for Tensor<D, K> {
    fn unique_consecutive(self) -> Tensor<1, K> {
        heads("unique_consecutive", self).exact().values()
    }

    fn unique_consecutive_async(self) -> impl Future<Output = Tensor<1, K>> {
        let call = heads("unique_consecutive_async", self);
        async move { call.exact_async().await.values() }
    }

    fn unique_consecutive_padded(self, capacity: usize) -> Padded<1, K> {
        let grouped = heads("unique_consecutive_padded", self).padded(capacity);
        grouped.pad(grouped.values())
    }

    fn unique_consecutive_all(self) -> Runs<D, K> {
        Runs::from_parts(whole("unique_consecutive_all", self).exact().parts())
    }

    fn unique_consecutive_all_async(self) -> impl Future<Output = Runs<D, K>> {
        let call = whole("unique_consecutive_all_async", self);
        async move { Runs::from_parts(call.exact_async().await.parts()) }
    }

    fn unique_consecutive_all_padded(self, capacity: usize) -> Runs<D, K> {
        Runs::from_parts(
            whole("unique_consecutive_all_padded", self)
                .padded(capacity)
                .parts(),
        )
    }

    fn unique_consecutive_by_key<V: Basic>(
        self,
        values: Tensor<D, V>,
    ) -> (Tensor<1, K>, Tensor<1, V>) {
        let (call, values) = keyed("unique_consecutive_by_key", self, values);
        let grouped = call.exact();
        (grouped.values(), grouped.take(values))
    }

    fn unique_consecutive_by_key_async<V: Basic>(
        self,
        values: Tensor<D, V>,
    ) -> impl Future<Output = (Tensor<1, K>, Tensor<1, V>)> {
        let (call, values) = keyed("unique_consecutive_by_key_async", self, values);
        async move {
            let grouped = call.exact_async().await;
            (grouped.values(), grouped.take(values))
        }
    }

    fn unique_consecutive_by_key_padded<V: Basic>(
        self,
        values: Tensor<D, V>,
        capacity: usize,
    ) -> (Padded<1, K>, Padded<1, V>) {
        let (call, values) = keyed("unique_consecutive_by_key_padded", self, values);
        call.check_capacity(capacity, values.dtype());
        let grouped = call.padded(capacity);
        (
            grouped.pad(grouped.values()),
            grouped.pad(grouped.take(values)),
        )
    }
}

#[track_caller]
fn heads<const D: usize, K: Ordered>(name: &'static str, tensor: Tensor<D, K>) -> Call<D, K> {
    Call::new(name, tensor, UniqueOptions::default(), Grouping::runs)
}

#[track_caller]
fn whole<const D: usize, K: Ordered>(name: &'static str, tensor: Tensor<D, K>) -> Call<D, K> {
    Call::new(name, tensor, every_output(), Grouping::runs).counted()
}

#[track_caller]
fn keyed<const D: usize, K: Ordered, V: Basic>(
    name: &'static str,
    keys: Tensor<D, K>,
    values: Tensor<D, V>,
) -> (Call<D, K>, Tensor<D, V>) {
    accept(name, check_same_device(&keys.device(), &values.device()));
    if keys.shape() != values.shape() {
        let (keys, values) = (keys.shape(), values.shape());
        accept::<()>(name, Err(Error::KeyShape { keys, values }));
    }
    (heads(name, keys).with_firsts(), dequantized(values))
}
