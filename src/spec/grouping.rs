use burn_tensor::{AsIndex, Shape};

use super::{Compaction, Error, ScanLayout, UniqueOptions, count_values, resolve_dim};

/// Which equal items form a group, and how the groups are numbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arrangement {
    Ascending,
    FirstOccurrence,
    /// Only neighbours form a group.
    Consecutive,
}

/// A unique, as the backends receive it: a tensor's *items*, which are its values in row-major
/// order or its slices along a dim, are put in groups of equals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grouping {
    pub(crate) dim: Option<usize>,
    pub(crate) arrangement: Arrangement,
    pub(crate) distinct_nans: bool,
    pub(crate) firsts: bool,
    pub(crate) inverse: bool,
    pub(crate) counts: bool,
}

impl Grouping {
    /// The most values that one unit of a GPU compares for one item.
    pub(crate) const PIECE_WIDTH: usize = 32;

    /// The distinct values of a tensor of `shape`.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/dispatch.txt")]
    /// let grouping = Grouping::values(&Shape::new([4]), UniqueOptions::default().inverse())?;
    /// let (_, inverse, _, _) = Dispatch::int_group(ints([7, 2, 7, 5]), grouping);
    /// assert_eq!(read_ints(inverse), [2, 0, 2, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn values(shape: &Shape, options: UniqueOptions) -> Result<Self, Error> {
        Self::new(shape, None, options)
    }

    /// The distinct slices along `dim`, compared value by value in row-major order.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/dispatch.txt")]
    /// let rows = Tensor::<2, Int>::from_data([[1, 2], [0, 5], [1, 2]], &Device::flex());
    /// let grouping = Grouping::slices(&rows.shape(), 0, UniqueOptions::default().inverse())?;
    /// let (_, inverse, _, _) = Dispatch::int_group(rows.into_dispatch(), grouping);
    /// assert_eq!(read_ints(inverse), [1, 0, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn slices(shape: &Shape, dim: impl AsIndex, options: UniqueOptions) -> Result<Self, Error> {
        Self::new(shape, Some(resolve_dim(dim.as_index(), shape)?), options)
    }

    /// The runs of equal neighbours. Of the `options`, only the outputs apply.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/dispatch.txt")]
    /// let grouping = Grouping::runs(&Shape::new([4]), UniqueOptions::default().counts())?;
    /// let (_, _, lengths, _) = Dispatch::int_group(ints([7, 7, 3, 7]), grouping);
    /// assert_eq!(read_ints(lengths)[..3], [2, 1, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn runs(shape: &Shape, options: UniqueOptions) -> Result<Self, Error> {
        Self::values(shape, options).map(Self::of_neighbours)
    }

    /// The runs of equal neighbouring slices along `dim`. Of the `options`, only the outputs apply.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/dispatch.txt")]
    /// let rows = Tensor::<2, Int>::from_data([[1, 2], [1, 2], [1, 5]], &Device::flex());
    /// let grouping = Grouping::slice_runs(&rows.shape(), 0, UniqueOptions::default().inverse())?;
    /// let (_, inverse, _, _) = Dispatch::int_group(rows.into_dispatch(), grouping);
    /// assert_eq!(read_ints(inverse), [0, 0, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn slice_runs(
        shape: &Shape,
        dim: impl AsIndex,
        options: UniqueOptions,
    ) -> Result<Self, Error> {
        Self::slices(shape, dim, options).map(Self::of_neighbours)
    }

    fn of_neighbours(self) -> Self {
        Self {
            arrangement: Arrangement::Consecutive,
            distinct_nans: false,
            ..self
        }
    }

    fn new(shape: &Shape, dim: Option<usize>, options: UniqueOptions) -> Result<Self, Error> {
        let grouping = Self {
            dim,
            arrangement: match options.first_occurrence {
                true => Arrangement::FirstOccurrence,
                false => Arrangement::Ascending,
            },
            distinct_nans: options.distinct_nans,
            firsts: options.indices
                || options.first_occurrence
                || options.distinct_nans
                || dim.is_some(),
            inverse: options.inverse,
            counts: options.counts,
        };
        grouping.check(shape)?;
        Ok(grouping)
    }

    /// How many items a tensor of `shape` has, if this can run on it.
    pub(crate) fn check(&self, shape: &Shape) -> Result<usize, Error> {
        self.dim
            .map(|dim| resolve_dim(dim as isize, shape))
            .transpose()?;
        ScanLayout::new(self.items(shape))?;
        Ok(self.items(shape))
    }

    /// How many items a tensor of `shape` has.
    pub(crate) fn items(&self, shape: &Shape) -> usize {
        self.dim
            .map_or_else(|| count_values(shape), |dim| shape[dim])
    }

    /// Into how many pieces a GPU cuts each item, counting one for NaNs.
    pub(crate) fn pieces(&self, shape: &Shape) -> usize {
        match self.width(shape) {
            _ if self.arrangement == Arrangement::Consecutive => 1,
            ..=Self::PIECE_WIDTH => 1,
            width => width.div_ceil(Self::PIECE_WIDTH) + usize::from(self.distinct_nans),
        }
    }

    /// Values in an item.
    pub(crate) fn width(&self, shape: &Shape) -> usize {
        count_values(shape) / self.items(shape).max(1)
    }

    /// Whether only the first value of each run is wanted, which a compaction gives.
    pub(crate) fn is_compaction(&self) -> bool {
        self.arrangement == Arrangement::Consecutive
            && !(self.firsts || self.inverse || self.counts)
    }

    /// The shape of the inverse, which is empty unless asked for.
    pub(crate) fn inverse_shape(&self, shape: &Shape) -> Shape {
        match self.dim {
            _ if !self.inverse => Shape::new([0]),
            None => shape.clone(),
            Some(dim) => Shape::new([shape[dim]]),
        }
    }

    /// The compaction that has the geometry of taking `capacity` items.
    pub(crate) fn compaction(&self, capacity: usize) -> Compaction {
        match self.dim {
            None => Compaction::Values { capacity },
            Some(dim) => Compaction::Slices { dim, capacity },
        }
    }
}
