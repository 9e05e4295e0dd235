use burn::backend::{DispatchTensor, TensorMetadata};
use burn_tensor::kind::Basic;
use burn_tensor::{AsIndex, Bool, IntDType, Shape, Tensor};

use super::call::{Call, dequantized, operand};
use super::forms::{Counted, Pending, TwoPasses};
use super::{Padded, Partitioned};
use crate::backend::route::{Engine, composes_gradients};
use crate::op::{Compact, Meta, Op, ScanMask};
use crate::spec::{Compaction, Error, ScanLayout, broadcast, count_values, resolve_dim};

/// Filtering and partitioning Float, Int and Bool tensors by a mask, on their own device.
///
/// Order is always the input's row-major order, and values keep their bits. Gradients reach the
/// positions whose values are returned.
///
/// A method whose size depends on the mask reads back one count. Its `_async` form awaits that
/// read, and its `_padded` form takes a capacity and reads nothing.
///
/// # Panics
///
/// At the call, for each reason listed in [`Error`].
pub trait TensorMasked<const D: usize, K: Basic>: Into<Tensor<D, K>> + From<Tensor<D, K>> {
    /// The values where `mask` is true. The tensor and the mask broadcast against each other.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = Tensor::<2>::from_data([[0.9, 0.1], [0.3, 0.8]], &Device::flex());
    /// let confident = scores.clone().masked_select(scores.greater_elem(0.5));
    /// assert_eq!(confident.to_data().as_slice::<f32>().unwrap(), [0.9, 0.8]);
    /// ```
    #[track_caller]
    fn masked_select(self, mask: Tensor<D, Bool>) -> Tensor<1, K> {
        let tensor = self.into();
        #[cfg(feature = "flex")]
        let (tensor, mask) = match super::direct::compact(tensor, mask, None) {
            Ok(selected) => return selected,
            Err(inputs) => inputs,
        };
        values("masked_select", tensor, mask, Keep::Values)
            .exact()
            .kept()
    }

    /// [`masked_select`](Self::masked_select) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// # burn::tensor::read_sync(async {
    /// let ids = Tensor::<1, Int>::from_data([1, 8, 3, 9], &Device::flex());
    /// let large = ids.clone().masked_select_async(ids.greater_elem(5)).await;
    /// assert_eq!(large.to_data().as_slice::<i32>().unwrap(), [8, 9]);
    /// # });
    /// ```
    #[track_caller]
    fn masked_select_async(self, mask: Tensor<D, Bool>) -> impl Future<Output = Tensor<1, K>> {
        values("masked_select_async", self.into(), mask, Keep::Values).later(Counted::kept)
    }

    /// [`masked_select`](Self::masked_select) into `capacity` places.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = Tensor::<1>::from_data([0.9, 0.1, 0.8], &Device::flex());
    /// let confident = scores.clone().masked_select_padded(scores.greater_elem(0.5), 3);
    /// assert_eq!(confident.values.to_data().as_slice::<f32>().unwrap(), [0.9, 0.8, 0.0]);
    /// assert_eq!(confident.count.into_scalar::<i32>(), 2);
    /// ```
    #[track_caller]
    fn masked_select_padded(self, mask: Tensor<D, Bool>, capacity: usize) -> Padded<1, K> {
        let pending = values("masked_select_padded", self.into(), mask, Keep::Values);
        pending.padded(capacity).pad(Counted::kept)
    }

    /// The slices along `dim` where `mask`, which is as long as that dim, is true.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let device = Device::flex();
    /// let points = Tensor::<2>::from_data([[1.0, 2.0], [3.0, 4.0]], &device);
    /// let kept = points.compress(Tensor::from_data([false, true], &device), 0);
    /// assert_eq!(kept.to_data().as_slice::<f32>().unwrap(), [3.0, 4.0]);
    /// ```
    #[track_caller]
    fn compress(self, mask: Tensor<1, Bool>, dim: impl AsIndex) -> Self {
        let (tensor, dim) = (self.into(), dim.as_index());
        #[cfg(feature = "flex")]
        let (tensor, mask) = match super::direct::compact(tensor, mask, Some(dim)) {
            Ok(kept) => return Self::from(kept),
            Err(inputs) => inputs,
        };
        slices("compress", tensor, mask, dim).exact().kept().into()
    }

    /// [`compress`](Self::compress) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// # burn::tensor::read_sync(async {
    /// let points = Tensor::<2, Int>::from_data([[1, 2], [3, 4]], &Device::flex());
    /// let mask = Tensor::<1, Bool>::from_data([false, true], &Device::flex());
    /// let kept = points.compress_async(mask, 1).await;
    /// assert_eq!(kept.to_data().as_slice::<i32>().unwrap(), [2, 4]);
    /// # });
    /// ```
    #[track_caller]
    fn compress_async(
        self,
        mask: Tensor<1, Bool>,
        dim: impl AsIndex,
    ) -> impl Future<Output = Self> {
        slices("compress_async", self.into(), mask, dim).later(|counted| counted.kept().into())
    }

    /// [`compress`](Self::compress) into `capacity` slices.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let points = Tensor::<2, Int>::from_data([[1, 2], [3, 4]], &Device::flex());
    /// let mask = Tensor::<1, Bool>::from_data([false, true], &Device::flex());
    /// let kept = points.compress_padded(mask, 0, 2);
    /// assert_eq!(kept.values.to_data().as_slice::<i32>().unwrap(), [3, 4, 0, 0]);
    /// ```
    #[track_caller]
    fn compress_padded(
        self,
        mask: Tensor<1, Bool>,
        dim: impl AsIndex,
        capacity: usize,
    ) -> Padded<D, K> {
        let pending = slices("compress_padded", self.into(), mask, dim);
        pending.padded(capacity).pad(Counted::kept)
    }

    /// The values where `mask` is true, then the rest. It broadcasts, and reads nothing back.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([1, 8, 3, 9], &Device::flex());
    /// let split = ids.clone().partition_by(ids.greater_elem(5));
    /// assert_eq!(split.values.to_data().as_slice::<i32>().unwrap(), [8, 9, 1, 3]);
    /// assert_eq!(split.count.into_scalar::<i32>(), 2);
    /// ```
    #[track_caller]
    fn partition_by(self, mask: Tensor<D, Bool>) -> Partitioned<K> {
        let pending = values("partition_by", self.into(), mask, Keep::Both);
        let Padded { values, count, .. } = pending.padded(0).pad(Counted::kept);
        Partitioned { values, count }
    }
}

impl<const D: usize, K: Basic> TensorMasked<D, K> for Tensor<D, K> {}

struct Filtering {
    tensor: DispatchTensor,
    keep: Keep,
}

#[derive(Clone, Copy)]
enum Keep {
    Values,
    Slices {
        dim: usize,
    },
    /// Both sides, whatever the capacity.
    Both,
}

impl Filtering {
    fn second(&self, capacity: usize) -> Compact {
        Compact(match self.keep {
            Keep::Values => Compaction::Values { capacity },
            Keep::Slices { dim } => Compaction::Slices { dim, capacity },
            Keep::Both => Compaction::Partition,
        })
    }
}

impl TwoPasses<2> for Filtering {
    fn first(&self, dtype: IntDType) -> impl Op<1> + use<> {
        ScanMask(dtype)
    }

    fn items(&self) -> usize {
        self.second(0).0.slabs(&self.tensor.shape()).len
    }

    fn dim(&self) -> usize {
        if let Keep::Slices { dim } = self.keep {
            dim
        } else {
            0
        }
    }

    fn check_padded(&self, call: &Call, capacity: usize) {
        call.check_ahead(&self.second(capacity), Meta::of(&self.tensor));
    }
}

impl Counted<Filtering, 2> {
    #[track_caller]
    fn kept<const D: usize, K: Basic>(&self) -> Tensor<D, K> {
        let inputs = [self.method.tensor.clone(), self.lists[0].clone()];
        self.second(self.method.second(self.capacity), inputs)
    }
}

/// Broadcasts the two with Burn's `expand`, which copies nothing and sums gradients.
#[track_caller]
fn values<const D: usize>(
    name: &'static str,
    tensor: Tensor<D, impl Basic>,
    mask: Tensor<D, Bool>,
    keep: Keep,
) -> Pending<Filtering, 2> {
    fn expanded<const D: usize>(tensor: Tensor<D, impl Basic>, shape: &Shape) -> DispatchTensor {
        match tensor.shape() == *shape {
            true => tensor.into_dispatch(),
            false => tensor.expand::<D, _>(shape.clone()).into_dispatch(),
        }
    }
    let call = Call::new(name, tensor.device());
    let shape = call.accept(broadcast(&tensor.shape(), &mask.shape()));
    // Before expanding, because some backends store what they expand.
    call.accept(ScanLayout::new(count_values(&shape)));
    call.check_same_device(mask.device());
    let tensor = expanded(dequantized(tensor), &shape);
    pending(call, tensor, expanded(mask, &shape), keep)
}

#[track_caller]
fn slices<const D: usize>(
    name: &'static str,
    tensor: Tensor<D, impl Basic>,
    mask: Tensor<1, Bool>,
    dim: impl AsIndex,
) -> Pending<Filtering, 2> {
    let (call, shape) = (Call::new(name, tensor.device()), tensor.shape());
    let dim = call.accept(resolve_dim(dim.as_index(), &shape));
    call.accept(call.limits.check_addressable(&shape));
    let (values, [flags]) = (shape[dim], mask.dims());
    if flags != values {
        call.accept(Err(Error::Length { flags, values }))
    }
    call.check_same_device(mask.device());
    pending(
        call,
        operand(tensor),
        mask.into_dispatch(),
        Keep::Slices { dim },
    )
}

#[track_caller]
fn pending(
    mut call: Call,
    tensor: DispatchTensor,
    mut mask: DispatchTensor,
    keep: Keep,
) -> Pending<Filtering, 2> {
    // A composed compaction needs a composed scan.
    if composes_gradients(&tensor) {
        call.engine = Engine::Fallback;
    }
    mask.autodiff = tensor.autodiff;
    Pending::new(call, Filtering { tensor, keep }, mask)
}
