use burn_tensor::kind::Basic;
use burn_tensor::{AsIndex, Bool, Shape, Tensor};

use super::scanned::{Count, Scanned};
use super::{Padded, Partitioned};
use crate::spec::{ScanLayout, accept, broadcast, count_values, resolve_dim};
use crate::tensor::route::{
    check_addressable, check_buffer, check_same_device, context_of, dequantized,
};
use crate::{Compaction, Error};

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
pub trait TensorMasked<const D: usize, K: Basic>: Sized {
    /// The values where `mask` is true. The tensor and the mask broadcast against each other.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let scores = Tensor::<2>::from_data([[0.9, 0.1], [0.3, 0.8]], &Device::flex());
    /// let confident = scores.clone().masked_select(scores.greater_elem(0.5));
    /// assert_eq!(confident.to_data().as_slice::<f32>().unwrap(), [0.9, 0.8]);
    /// ```
    #[track_caller]
    fn masked_select(self, mask: Tensor<D, Bool>) -> Tensor<1, K>;

    /// [`masked_select`](Self::masked_select) without blocking.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// # burn::tensor::read_sync(async {
    /// let ids = Tensor::<1, Int>::from_data([1, 8, 3, 9], &Device::flex());
    /// let large = ids.clone().masked_select_async(ids.greater_elem(5)).await;
    /// assert_eq!(large.to_data().as_slice::<i32>().unwrap(), [8, 9]);
    /// # });
    /// ```
    #[track_caller]
    fn masked_select_async(self, mask: Tensor<D, Bool>) -> impl Future<Output = Tensor<1, K>>;

    /// [`masked_select`](Self::masked_select) into `capacity` places.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let scores = Tensor::<1>::from_data([0.9, 0.1, 0.8], &Device::flex());
    /// let confident = scores.clone().masked_select_padded(scores.greater_elem(0.5), 3);
    /// assert_eq!(confident.values.to_data().as_slice::<f32>().unwrap(), [0.9, 0.8, 0.0]);
    /// assert_eq!(confident.count.into_scalar::<i32>(), 2);
    /// ```
    #[track_caller]
    fn masked_select_padded(self, mask: Tensor<D, Bool>, capacity: usize) -> Padded<1, K>;

    /// The slices along `dim` where `mask`, which is as long as that dim, is true.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let device = Device::flex();
    /// let points = Tensor::<2>::from_data([[1.0, 2.0], [3.0, 4.0]], &device);
    /// let kept = points.compress(Tensor::from_data([false, true], &device), 0);
    /// assert_eq!(kept.to_data().as_slice::<f32>().unwrap(), [3.0, 4.0]);
    /// ```
    #[track_caller]
    fn compress(self, mask: Tensor<1, Bool>, dim: impl AsIndex) -> Self;

    /// [`compress`](Self::compress) without blocking.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// # burn::tensor::read_sync(async {
    /// let points = Tensor::<2, Int>::from_data([[1, 2], [3, 4]], &Device::flex());
    /// let mask = Tensor::<1, Bool>::from_data([false, true], &Device::flex());
    /// let kept = points.compress_async(mask, 1).await;
    /// assert_eq!(kept.to_data().as_slice::<i32>().unwrap(), [2, 4]);
    /// # });
    /// ```
    #[track_caller]
    fn compress_async(self, mask: Tensor<1, Bool>, dim: impl AsIndex)
    -> impl Future<Output = Self>;

    /// [`compress`](Self::compress) into `capacity` slices.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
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
    ) -> Padded<D, K>;

    /// The values where `mask` is true, then the rest. It broadcasts, and reads nothing back.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let ids = Tensor::<1, Int>::from_data([1, 8, 3, 9], &Device::flex());
    /// let split = ids.clone().partition_by(ids.greater_elem(5));
    /// assert_eq!(split.values.to_data().as_slice::<i32>().unwrap(), [8, 9, 1, 3]);
    /// assert_eq!(split.count.into_scalar::<i32>(), 2);
    /// ```
    #[track_caller]
    fn partition_by(self, mask: Tensor<D, Bool>) -> Partitioned<K>;
}

impl<const D: usize, K: Basic> TensorMasked<D, K> for Tensor<D, K> {
    fn masked_select(self, mask: Tensor<D, Bool>) -> Tensor<1, K> {
        let tensor = self;
        #[cfg(feature = "flex")]
        let (tensor, mask) = match super::direct::compact(tensor, mask, None) {
            Ok(selected) => return selected,
            Err(inputs) => inputs,
        };
        let (tensor, scanned) = scan_values("masked_select", tensor, mask, Size::Exact);
        let capacity = scanned.read_count();
        scanned.compact(tensor, Compaction::Values { capacity })
    }

    fn masked_select_async(self, mask: Tensor<D, Bool>) -> impl Future<Output = Tensor<1, K>> {
        let (tensor, scanned) = scan_values("masked_select_async", self, mask, Size::Exact);
        async move {
            let capacity = scanned.read_count_async().await;
            scanned.compact(tensor, Compaction::Values { capacity })
        }
    }

    fn masked_select_padded(self, mask: Tensor<D, Bool>, capacity: usize) -> Padded<1, K> {
        let compaction = Compaction::Values { capacity };
        let (tensor, scanned) =
            scan_values("masked_select_padded", self, mask, Size::Of(compaction));
        let values = scanned.compact(tensor, compaction);
        scanned.padded(values, capacity)
    }

    fn compress(self, mask: Tensor<1, Bool>, dim: impl AsIndex) -> Self {
        let (tensor, dim) = (self, dim.as_index());
        #[cfg(feature = "flex")]
        let (tensor, mask) = match super::direct::compact(tensor, mask, Some(dim)) {
            Ok(kept) => return kept,
            Err(inputs) => inputs,
        };
        let dim = slice_dim("compress", &tensor, &mask, dim);
        let (tensor, scanned) = scan("compress", dequantized(tensor), mask, Size::Exact);
        let capacity = scanned.read_count();
        scanned.compact(tensor, Compaction::Slices { dim, capacity })
    }

    fn compress_async(
        self,
        mask: Tensor<1, Bool>,
        dim: impl AsIndex,
    ) -> impl Future<Output = Self> {
        let dim = slice_dim("compress_async", &self, &mask, dim);
        let (tensor, scanned) = scan("compress_async", dequantized(self), mask, Size::Exact);
        async move {
            let capacity = scanned.read_count_async().await;
            scanned.compact(tensor, Compaction::Slices { dim, capacity })
        }
    }

    fn compress_padded(
        self,
        mask: Tensor<1, Bool>,
        dim: impl AsIndex,
        capacity: usize,
    ) -> Padded<D, K> {
        let dim = slice_dim("compress_padded", &self, &mask, dim);
        let compaction = Compaction::Slices { dim, capacity };
        let (tensor, scanned) = scan(
            "compress_padded",
            dequantized(self),
            mask,
            Size::Of(compaction),
        );
        let values = scanned.compact(tensor, compaction);
        scanned.padded(values, capacity)
    }

    fn partition_by(self, mask: Tensor<D, Bool>) -> Partitioned<K> {
        let (tensor, scanned) =
            scan_values("partition_by", self, mask, Size::Of(Compaction::Partition));
        Partitioned {
            values: scanned.compact(tensor, Compaction::Partition),
            count: scanned.count(),
        }
    }
}

/// How large the result will be.
#[derive(Clone, Copy)]
enum Size {
    /// Known once the count is read.
    Exact,
    Of(Compaction),
}

#[track_caller]
fn slice_dim<const D: usize, K: Basic>(
    name: &str,
    tensor: &Tensor<D, K>,
    mask: &Tensor<1, Bool>,
    dim: impl AsIndex,
) -> usize {
    let (shape, [flags]) = (tensor.shape(), mask.dims());
    let dim = accept(name, resolve_dim(dim.as_index(), &shape));
    accept(name, check_addressable(&tensor.device(), &shape));
    let values = shape[dim];
    accept(
        name,
        (flags == values)
            .then_some(dim)
            .ok_or(Error::Length { flags, values }),
    )
}

/// Broadcasts the two with Burn's `expand`, which copies nothing and sums gradients, then scans.
#[track_caller]
fn scan_values<const D: usize, K: Basic>(
    name: &'static str,
    tensor: Tensor<D, K>,
    mask: Tensor<D, Bool>,
    size: Size,
) -> (Tensor<D, K>, Scanned) {
    fn expanded<const D: usize, K: Basic>(tensor: Tensor<D, K>, shape: &Shape) -> Tensor<D, K> {
        if tensor.shape() == *shape {
            tensor
        } else {
            tensor.expand(shape.clone())
        }
    }
    let shape = accept(name, broadcast(&tensor.shape(), &mask.shape()));
    // Before expanding, because some backends store what they expand.
    accept(name, ScanLayout::new(count_values(&shape)));
    scan(
        name,
        expanded(dequantized(tensor), &shape),
        expanded(mask, &shape),
        size,
    )
}

#[track_caller]
fn scan<const D: usize, const M: usize, K: Basic>(
    name: &'static str,
    tensor: Tensor<D, K>,
    mask: Tensor<M, Bool>,
    size: Size,
) -> (Tensor<D, K>, Scanned) {
    let device = tensor.device();
    accept(name, check_same_device(&device, &mask.device()));
    let count = match size {
        Size::Exact => Count::Internal,
        Size::Of(compaction) => {
            let shape = compaction.output_shape(&tensor.shape());
            accept(name, check_buffer(&device, &shape, tensor.dtype()));
            Count::Returned
        }
    };
    let (tensor, context) = context_of(tensor);
    (tensor, Scanned::new(name, mask, device, context, count))
}
