use burn_tensor::kind::Basic;
use burn_tensor::{AsIndex, Tensor};

use super::call::{Call, operand};
use super::forms::{Counted, Pending};
use super::grouped::{self, Deduplicating, every_output, group};
use super::{Padded, Runs, Unique, UniqueParts};
use crate::spec::{Error, Grouping, UniqueOptions};

/// Runs of equal neighbours in Float, Int and Bool tensors, in row-major order.
///
/// Equality, gradients, panics and the `_async` and `_padded` forms are as in
/// [`TensorUnique`](crate::TensorUnique).
pub trait TensorRuns<const D: usize, K: Basic>: Into<Tensor<D, K>> {
    /// The first value of each run.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1, 4], &Device::flex());
    /// assert_eq!(labels.unique_consecutive().to_data().as_slice::<i32>().unwrap(), [4, 1, 4]);
    /// ```
    #[track_caller]
    fn unique_consecutive(self) -> Tensor<1, K> {
        heads("unique_consecutive", self.into()).exact().firsts()
    }

    /// [`unique_consecutive`](Self::unique_consecutive) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// # burn::tensor::read_sync(async {
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1], &Device::flex());
    /// let heads = labels.unique_consecutive_async().await;
    /// assert_eq!(heads.to_data().as_slice::<i32>().unwrap(), [4, 1]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_consecutive_async(self) -> impl Future<Output = Tensor<1, K>> {
        heads("unique_consecutive_async", self.into()).later(Counted::firsts)
    }

    /// [`unique_consecutive`](Self::unique_consecutive) into `capacity` places.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1], &Device::flex());
    /// let heads = labels.unique_consecutive_padded(3).values;
    /// assert_eq!(heads.to_data().as_slice::<i32>().unwrap(), [4, 1, 0]);
    /// ```
    #[track_caller]
    fn unique_consecutive_padded(self, capacity: usize) -> Padded<1, K> {
        heads("unique_consecutive_padded", self.into())
            .padded(capacity)
            .pad(Counted::firsts)
    }

    /// The first value of each run, with the runs' offsets and lengths and the inverse.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1, 4], &Device::flex());
    /// let runs = labels.unique_consecutive_all();
    /// assert_eq!(runs.offsets.to_data().as_slice::<i32>().unwrap(), [0, 2, 3]);
    /// assert_eq!(runs.lengths.to_data().as_slice::<i32>().unwrap(), [2, 1, 1]);
    /// ```
    #[track_caller]
    fn unique_consecutive_all(self) -> Runs<D, K> {
        Runs::of(&whole("unique_consecutive_all", self.into()).exact())
    }

    /// [`unique_consecutive_all`](Self::unique_consecutive_all) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// # burn::tensor::read_sync(async {
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1], &Device::flex());
    /// let runs = labels.unique_consecutive_all_async().await;
    /// assert_eq!(runs.lengths.to_data().as_slice::<i32>().unwrap(), [2, 1]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_consecutive_all_async(self) -> impl Future<Output = Runs<D, K>> {
        whole("unique_consecutive_all_async", self.into()).later(Runs::of)
    }

    /// [`unique_consecutive_all`](Self::unique_consecutive_all) into `capacity` places.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1], &Device::flex());
    /// let runs = labels.unique_consecutive_all_padded(3);
    /// assert_eq!(runs.offsets.to_data().as_slice::<i32>().unwrap(), [0, 2, -1]);
    /// ```
    #[track_caller]
    fn unique_consecutive_all_padded(self, capacity: usize) -> Runs<D, K> {
        Runs::of(&whole("unique_consecutive_all_padded", self.into()).padded(capacity))
    }

    /// The first slice of each run of equal slices along `dim`. Of the `options`, only the outputs
    /// apply: `indices` are the runs' offsets, and `counts` their lengths.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let path = Tensor::<2, Int>::from_data([[4, 1], [4, 1], [0, 9], [4, 1]], &Device::flex());
    /// let stops = path.unique_consecutive_slices(0, UniqueOptions::default().counts());
    /// assert_eq!(stops.values.to_data().as_slice::<i32>().unwrap(), [4, 1, 0, 9, 4, 1]);
    /// assert_eq!(stops.counts.unwrap().to_data().as_slice::<i32>().unwrap(), [2, 1, 1]);
    /// ```
    #[track_caller]
    fn unique_consecutive_slices(
        self,
        dim: impl AsIndex,
        options: UniqueOptions,
    ) -> UniqueParts<D, 1, K> {
        slices("unique_consecutive_slices", self.into(), dim, options)
            .exact()
            .parts()
    }

    /// [`unique_consecutive_slices`](Self::unique_consecutive_slices) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// # burn::tensor::read_sync(async {
    /// let path = Tensor::<2, Int>::from_data([[4, 1], [4, 1]], &Device::flex());
    /// let stops = path.unique_consecutive_slices_async(0, UniqueOptions::default()).await;
    /// assert_eq!(stops.values.to_data().as_slice::<i32>().unwrap(), [4, 1]);
    /// # });
    /// ```
    #[track_caller]
    fn unique_consecutive_slices_async(
        self,
        dim: impl AsIndex,
        options: UniqueOptions,
    ) -> impl Future<Output = UniqueParts<D, 1, K>> {
        slices("unique_consecutive_slices_async", self.into(), dim, options).later(Counted::parts)
    }

    /// [`unique_consecutive_slices`](Self::unique_consecutive_slices) into `capacity` slices.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let path = Tensor::<2, Int>::from_data([[4, 1], [4, 1]], &Device::flex());
    /// let stops = path.unique_consecutive_slices_padded(0, UniqueOptions::default(), 2);
    /// assert_eq!(stops.values.to_data().as_slice::<i32>().unwrap(), [4, 1, 0, 0]);
    /// ```
    #[track_caller]
    fn unique_consecutive_slices_padded(
        self,
        dim: impl AsIndex,
        options: UniqueOptions,
        capacity: usize,
    ) -> UniqueParts<D, 1, K> {
        let pending = slices(
            "unique_consecutive_slices_padded",
            self.into(),
            dim,
            options,
        );
        pending.padded(capacity).parts()
    }

    /// The first key of each run, and the value at its place in `values`, which has the same shape.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let labels = Tensor::<1, Int>::from_data([4, 4, 1, 4], &Device::flex());
    /// let scores = Tensor::<1>::from_data([0.9, 0.8, 0.7, 0.6], &Device::flex());
    /// let (_, best) = labels.unique_consecutive_by_key(scores);
    /// assert_eq!(best.to_data().as_slice::<f32>().unwrap(), [0.9, 0.7, 0.6]);
    /// ```
    #[track_caller]
    fn unique_consecutive_by_key<V: Basic>(
        self,
        values: Tensor<D, V>,
    ) -> (Tensor<1, K>, Tensor<1, V>) {
        let runs = keyed("unique_consecutive_by_key", self.into(), values).exact();
        (runs.firsts(), runs.payload())
    }

    /// [`unique_consecutive_by_key`](Self::unique_consecutive_by_key) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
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
    ) -> impl Future<Output = (Tensor<1, K>, Tensor<1, V>)> {
        keyed("unique_consecutive_by_key_async", self.into(), values)
            .later(|runs| (runs.firsts(), runs.payload()))
    }

    /// [`unique_consecutive_by_key`](Self::unique_consecutive_by_key) into `capacity` places.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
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
    ) -> (Padded<1, K>, Padded<1, V>) {
        let runs = keyed("unique_consecutive_by_key_padded", self.into(), values).padded(capacity);
        (runs.pad(Counted::firsts), runs.pad(Counted::payload))
    }
}

impl<const D: usize, K: Basic> TensorRuns<D, K> for Tensor<D, K> {}

#[track_caller]
fn heads<const D: usize>(
    name: &'static str,
    tensor: Tensor<D, impl Basic>,
) -> Pending<Deduplicating, 4> {
    group(name, tensor, UniqueOptions::default(), Grouping::runs)
}

#[track_caller]
fn whole<const D: usize>(
    name: &'static str,
    tensor: Tensor<D, impl Basic>,
) -> Pending<Deduplicating, 4> {
    group(name, tensor, every_output(), Grouping::runs).with_count()
}

#[track_caller]
fn slices<const D: usize>(
    name: &'static str,
    tensor: Tensor<D, impl Basic>,
    dim: impl AsIndex,
    options: UniqueOptions,
) -> Pending<Deduplicating, 4> {
    let describe = |shape: &_, options| Grouping::slice_runs(shape, dim, options);
    group(name, tensor, options, describe).with_count()
}

#[track_caller]
fn keyed<const D: usize>(
    name: &'static str,
    keys: Tensor<D, impl Basic>,
    values: Tensor<D, impl Basic>,
) -> Pending<Deduplicating, 4> {
    let call = Call::new(name, keys.device());
    call.check_same_device(values.device());
    if keys.shape() != values.shape() {
        let (keys, values) = (keys.shape(), values.shape());
        call.accept(Err(Error::KeyShape { keys, values }))
    }
    let grouping = call.accept(Grouping::runs(&keys.shape(), UniqueOptions::default()));
    grouped::pending(call, operand(keys), Some(operand(values)), grouping, false)
}

impl<const D: usize, K: Basic> Runs<D, K> {
    #[track_caller]
    fn of(counted: &Counted<Deduplicating, 4>) -> Self {
        let all = Unique::of(counted);
        Self {
            values: all.values,
            offsets: all.indices,
            lengths: all.counts,
            inverse: all.inverse,
            count: all.count,
            room: all.room,
        }
    }
}
