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
    pub fn dim(mut self, dim: impl AsIndex) -> Self {
        self.dim = dim.as_index();
        self
    }

    /// Selects the smallest values, smallest first. NaN ranks above `+inf`, so it comes last.
    pub fn smallest(mut self) -> Self {
        self.largest = false;
        self
    }

    /// Allows the same values in any order, which saves a sort when `k` is large.
    pub fn unsorted(mut self) -> Self {
        self.sorted = false;
        self
    }
}
