use burn_tensor::AsIndex;
use serde::{Deserialize, Serialize};

/// How to run a top-k. The default is the last dim, largest first, sorted.
///
/// ```
/// use burn_select::TopKOptions;
///
/// let nearest = TopKOptions::default().dim(0).smallest();
/// assert_ne!(nearest, TopKOptions::default());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct TopKOptions {
    pub(crate) dim: isize,
    pub(crate) largest: bool,
    pub(crate) sorted: bool,
}

impl Default for TopKOptions {
    fn default() -> Self {
        Self {
            dim: -1,
            largest: true,
            sorted: true,
        }
    }
}

impl TopKOptions {
    /// Selects along `dim`. A negative one counts from the end.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let x = Tensor::<2, Int>::from_data([[1, 4], [3, 2]], &Device::flex());
    /// let best = x.top_k_values_with(1, TopKOptions::default().dim(0));
    /// assert_eq!(best.to_data().as_slice::<i32>().unwrap(), [3, 4]);
    /// ```
    pub fn dim(mut self, dim: impl AsIndex) -> Self {
        self.dim = dim.as_index();
        self
    }

    /// Selects the smallest values, smallest first. NaN ranks above `+inf`, so it comes last.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let x = Tensor::<2, Int>::from_data([[1, 4], [3, 2]], &Device::flex());
    /// let least = x.top_k_values_with(1, TopKOptions::default().smallest());
    /// assert_eq!(least.to_data().as_slice::<i32>().unwrap(), [1, 2]);
    /// ```
    pub fn smallest(mut self) -> Self {
        self.largest = false;
        self
    }

    /// Allows the same values in any order, which saves a sort when `k` is large.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7], &Device::flex());
    /// let best = ids.top_k_values_with(2, TopKOptions::default().unsorted());
    /// assert_eq!(best.sum().into_scalar::<i32>(), 14);
    /// ```
    pub fn unsorted(mut self) -> Self {
        self.sorted = false;
        self
    }
}

/// What a unique returns, and in which order. The default is the values alone, ascending, with the
/// NaNs merged.
///
/// ```
/// use burn_select::UniqueOptions;
///
/// let vocabulary = UniqueOptions::default().first_occurrence().inverse();
/// assert_ne!(vocabulary, UniqueOptions::default());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct UniqueOptions {
    pub(crate) indices: bool,
    pub(crate) inverse: bool,
    pub(crate) counts: bool,
    pub(crate) first_occurrence: bool,
    pub(crate) distinct_nans: bool,
}

impl UniqueOptions {
    /// Also returns where each result first occurs.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7], &Device::flex());
    /// let unique = ids.unique_with(UniqueOptions::default().indices());
    /// assert_eq!(unique.indices.unwrap().to_data().as_slice::<i32>().unwrap(), [1, 0]);
    /// ```
    pub fn indices(mut self) -> Self {
        self.indices = true;
        self
    }

    /// Also returns, for each input, which result it equals.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7], &Device::flex());
    /// let unique = ids.unique_with(UniqueOptions::default().inverse());
    /// assert_eq!(unique.inverse.unwrap().to_data().as_slice::<i32>().unwrap(), [1, 0, 1]);
    /// ```
    pub fn inverse(mut self) -> Self {
        self.inverse = true;
        self
    }

    /// Also returns how often each result occurs.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7], &Device::flex());
    /// let unique = ids.unique_with(UniqueOptions::default().counts());
    /// assert_eq!(unique.counts.unwrap().to_data().as_slice::<i32>().unwrap(), [1, 2]);
    /// ```
    pub fn counts(mut self) -> Self {
        self.counts = true;
        self
    }

    /// Orders the results as they first occur, rather than ascending.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let ids = Tensor::<1, Int>::from_data([7, 2, 7], &Device::flex());
    /// let unique = ids.unique_with(UniqueOptions::default().first_occurrence());
    /// assert_eq!(unique.values.to_data().as_slice::<i32>().unwrap(), [7, 2]);
    /// ```
    pub fn first_occurrence(mut self) -> Self {
        self.first_occurrence = true;
        self
    }

    /// Keeps every NaN, or every slice with one, apart from all others, as PyTorch does.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let nans = Tensor::<1>::from_data([f32::NAN; 2], &Device::flex());
    /// let unique = nans.unique_with(UniqueOptions::default().distinct_nans());
    /// assert_eq!(unique.values.dims(), [2]);
    /// ```
    pub fn distinct_nans(mut self) -> Self {
        self.distinct_nans = true;
        self
    }
}
