use burn_tensor::kind::Ordered;
use burn_tensor::{AsIndex, Bool, Int, Tensor};

use super::ranked::Ranking;
use crate::spec::{Selection, TopKOptions};

/// Top-k and arg-extremes for Float and Int tensors, with the same answer on every device.
///
/// NaN of either sign ranks above `+inf`, `-0.0` ties with `0.0`, and the lowest index wins a tie.
/// Values keep their bits, and indices have the device's int dtype. Gradients reach the selected
/// positions.
///
/// # Panics
///
/// At the call, before any work is queued, for each reason listed in [`Error`](crate::Error).
pub trait TensorTopK<const D: usize>: Sized {
    /// The `k` largest values along the last dim, largest first, and their indices.
    /// With `k` equal to the dim's size this is a stable sort.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = Tensor::<1>::from_data([3.0, 2.0, 3.0, 9.0], &Device::flex());
    /// let (values, indices) = scores.top_k(2);
    /// assert_eq!(values.to_data().as_slice::<f32>().unwrap(), [9.0, 3.0]);
    /// assert_eq!(indices.to_data().as_slice::<i32>().unwrap(), [3, 0]);
    /// ```
    #[track_caller]
    fn top_k(self, k: usize) -> (Self, Tensor<D, Int>) {
        self.top_k_with(k, TopKOptions::default())
    }

    /// [`top_k`](Self::top_k) on a borrowed tensor. On an owned one this name is Burn's method.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = &Tensor::<1>::from_data([3.0, 2.0, 9.0], &Device::flex());
    /// let (_, indices) = scores.topk(2);
    /// assert_eq!(indices.to_data().as_slice::<i32>().unwrap(), [2, 0]);
    /// ```
    #[track_caller]
    fn topk(&self, k: usize) -> (Self, Tensor<D, Int>)
    where
        Self: Clone,
    {
        self.clone().top_k(k)
    }

    /// [`top_k`](Self::top_k) along `dim`.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = Tensor::<2>::from_data([[4.0, 1.0], [2.0, 8.0]], &Device::flex());
    /// let (values, indices) = scores.top_k_dim(1, 0);
    /// assert_eq!(values.to_data().as_slice::<f32>().unwrap(), [4.0, 8.0]);
    /// assert_eq!(indices.to_data().as_slice::<i32>().unwrap(), [0, 1]);
    /// ```
    #[track_caller]
    fn top_k_dim(self, k: usize, dim: impl AsIndex) -> (Self, Tensor<D, Int>) {
        self.top_k_with(k, TopKOptions::default().dim(dim))
    }

    /// [`top_k`](Self::top_k) along any dim, for the smallest values, or unsorted.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let distances = Tensor::<2>::from_data([[4.0, 1.0], [2.0, 8.0]], &Device::flex());
    /// let (nearest, _) = distances.top_k_with(1, TopKOptions::default().dim(0).smallest());
    /// assert_eq!(nearest.to_data().as_slice::<f32>().unwrap(), [2.0, 1.0]);
    /// ```
    #[track_caller]
    fn top_k_with(self, k: usize, options: TopKOptions) -> (Self, Tensor<D, Int>);

    /// The values of [`top_k`](Self::top_k).
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = Tensor::<1>::from_data([3.0, 2.0, 9.0], &Device::flex());
    /// assert_eq!(scores.top_k_values(2).to_data().as_slice::<f32>().unwrap(), [9.0, 3.0]);
    /// ```
    #[track_caller]
    fn top_k_values(self, k: usize) -> Self {
        self.top_k_values_with(k, TopKOptions::default())
    }

    /// The values of [`top_k_with`](Self::top_k_with).
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = Tensor::<1>::from_data([3.0, 2.0, 9.0], &Device::flex());
    /// let smallest = TopKOptions::default().smallest();
    /// let lowest = scores.top_k_values_with(2, smallest);
    /// assert_eq!(lowest.to_data().as_slice::<f32>().unwrap(), [2.0, 3.0]);
    /// ```
    #[track_caller]
    fn top_k_values_with(self, k: usize, options: TopKOptions) -> Self;

    /// The indices of [`top_k`](Self::top_k).
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = Tensor::<1>::from_data([3.0, 2.0, 9.0], &Device::flex());
    /// assert_eq!(scores.top_k_indices(2).to_data().as_slice::<i32>().unwrap(), [2, 0]);
    /// ```
    #[track_caller]
    fn top_k_indices(self, k: usize) -> Tensor<D, Int> {
        self.top_k_indices_with(k, TopKOptions::default())
    }

    /// The indices of [`top_k_with`](Self::top_k_with).
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = Tensor::<1>::from_data([3.0, 2.0, 9.0], &Device::flex());
    /// let smallest = TopKOptions::default().smallest();
    /// let argsort = scores.top_k_indices_with(3, smallest);
    /// assert_eq!(argsort.to_data().as_slice::<i32>().unwrap(), [1, 0, 2]);
    /// ```
    #[track_caller]
    fn top_k_indices_with(self, k: usize, options: TopKOptions) -> Tensor<D, Int>;

    /// True at exactly the `k` positions along `dim` that [`top_k`](Self::top_k) picks.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let activations = Tensor::<1>::from_data([5.0, 7.0, 5.0], &Device::flex());
    /// let kept = activations.clone().top_k_mask(2, 0);
    /// let sparse = activations.mask_fill(kept.bool_not(), 0.0);
    /// assert_eq!(sparse.to_data().as_slice::<f32>().unwrap(), [5.0, 7.0, 0.0]);
    /// ```
    #[track_caller]
    fn top_k_mask(self, k: usize, dim: impl AsIndex) -> Tensor<D, Bool> {
        self.top_k_mask_with(k, TopKOptions::default().dim(dim))
    }

    /// True at exactly the positions that [`top_k_with`](Self::top_k_with) picks.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = Tensor::<1>::from_data([3.0, 2.0, 9.0], &Device::flex());
    /// let smallest = TopKOptions::default().smallest();
    /// let pruned = scores.clone().mask_fill(scores.top_k_mask_with(1, smallest), 0.0);
    /// assert_eq!(pruned.to_data().as_slice::<f32>().unwrap(), [3.0, 0.0, 9.0]);
    /// ```
    #[track_caller]
    fn top_k_mask_with(self, k: usize, options: TopKOptions) -> Tensor<D, Bool>;

    /// The index of the first largest value along `dim`, which is kept with size 1.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = Tensor::<1>::from_data([1.0, 7.0, 7.0], &Device::flex());
    /// assert_eq!(scores.clone().arg_max(0).into_scalar::<i32>(), 1);
    /// assert_eq!(scores.arg_max_last(0).into_scalar::<i32>(), 2);
    /// ```
    #[track_caller]
    fn arg_max(self, dim: impl AsIndex) -> Tensor<D, Int>;

    /// [`arg_max`](Self::arg_max), with the highest index winning a tie.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let scores = Tensor::<1>::from_data([7.0, 7.0, 1.0], &Device::flex());
    /// assert_eq!(scores.arg_max_last(0).into_scalar::<i32>(), 1);
    /// ```
    #[track_caller]
    fn arg_max_last(self, dim: impl AsIndex) -> Tensor<D, Int>;

    /// The index of the first smallest value along `dim`, which is kept with size 1. As in Burn and
    /// PyTorch, a NaN wins here too.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let losses = Tensor::<1>::from_data([1.0, f32::NAN, 0.0], &Device::flex());
    /// assert_eq!(losses.arg_min(0).into_scalar::<i32>(), 1);
    /// ```
    #[track_caller]
    fn arg_min(self, dim: impl AsIndex) -> Tensor<D, Int>;

    /// [`arg_min`](Self::arg_min), with the highest index winning a tie.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let losses = Tensor::<1>::from_data([1.0, 1.0, 7.0], &Device::flex());
    /// assert_eq!(losses.arg_min_last(0).into_scalar::<i32>(), 1);
    /// ```
    #[track_caller]
    fn arg_min_last(self, dim: impl AsIndex) -> Tensor<D, Int>;
}

impl<const D: usize, K: Ordered> TensorTopK<D> for Tensor<D, K> {
    fn top_k_with(self, k: usize, options: TopKOptions) -> (Self, Tensor<D, Int>) {
        Ranking::new("top_k", self, |shape| Selection::top_k(shape, k, options)).both()
    }

    fn top_k_values_with(self, k: usize, options: TopKOptions) -> Self {
        let describe = |shape: &_| Selection::top_k(shape, k, options);
        Ranking::new("top_k_values", self, describe).values()
    }

    fn top_k_indices_with(self, k: usize, options: TopKOptions) -> Tensor<D, Int> {
        let describe = |shape: &_| Selection::top_k(shape, k, options);
        Ranking::new("top_k_indices", self, describe).indices()
    }

    fn top_k_mask_with(self, k: usize, options: TopKOptions) -> Tensor<D, Bool> {
        let options = options.unsorted();
        let describe = |shape: &_| Selection::top_k(shape, k, options);
        Ranking::new("top_k_mask", self, describe).mask()
    }

    fn arg_max(self, dim: impl AsIndex) -> Tensor<D, Int> {
        let describe = |shape: &_| Selection::arg_max(shape, dim, false);
        Ranking::new("arg_max", self, describe).indices()
    }

    fn arg_max_last(self, dim: impl AsIndex) -> Tensor<D, Int> {
        let describe = |shape: &_| Selection::arg_max(shape, dim, true);
        Ranking::new("arg_max_last", self, describe).indices()
    }

    fn arg_min(self, dim: impl AsIndex) -> Tensor<D, Int> {
        let describe = |shape: &_| Selection::arg_min(shape, dim, false);
        Ranking::new("arg_min", self, describe).indices()
    }

    fn arg_min_last(self, dim: impl AsIndex) -> Tensor<D, Int> {
        let describe = |shape: &_| Selection::arg_min(shape, dim, true);
        Ranking::new("arg_min_last", self, describe).indices()
    }
}
