use burn_tensor::{AsIndex, IntDType, Shape};

use super::{Error, Order, TopKOptions, check_index, resolve_dim};

/// Positions are 32 bits wide inside every engine, and must also fit an `i32`.
const MAX_ROW_LEN: usize = 1 << 31;

/// What a selection returns of each row, once its best `k` are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    /// All `k`.
    Best,
    /// The last of them.
    Nth,
    /// The whole row: the others in input order, the last of them, then the rest in input order.
    Partition,
}

/// Which results to compute. The others cost nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outputs {
    /// The values alone.
    Values,
    /// The indices alone, in this dtype.
    Indices(IntDType),
    /// The values, and the indices in this dtype.
    Both(IntDType),
}

impl Outputs {
    pub(crate) fn new(with_values: bool, index_dtype: Option<IntDType>) -> Self {
        match (with_values, index_dtype) {
            (true, Some(dtype)) => Self::Both(dtype),
            (false, Some(dtype)) => Self::Indices(dtype),
            (_, None) => Self::Values,
        }
    }

    pub(crate) fn has_values(self) -> bool {
        !matches!(self, Self::Indices(_))
    }

    pub(crate) fn index_dtype(self) -> Option<IntDType> {
        match self {
            Self::Values => None,
            Self::Indices(dtype) | Self::Both(dtype) => Some(dtype),
        }
    }
}

/// A top-k, an arg-extreme, an nth value or a partition by rank, as the backends receive it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Selection {
    pub(crate) dim: usize,
    pub(crate) k: usize,
    pub(crate) order: Order,
    pub(crate) sorted: bool,
    /// Ties go to the highest index. Only with `k == 1`.
    pub(crate) last: bool,
    pub(crate) goal: Goal,
}

impl Selection {
    /// The best `k` values of a tensor of `shape`.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/dispatch.txt")]
    /// let selection = Selection::top_k(&Shape::new([4]), 2, TopKOptions::default())?;
    /// let values = Dispatch::int_top_k_values(ints([5, 9, 7, 8]), selection);
    /// assert_eq!(read_ints(values), [9, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn top_k(shape: &Shape, k: usize, options: TopKOptions) -> Result<Self, Error> {
        let selection = Self {
            dim: resolve_dim(options.dim, shape)?,
            k,
            order: if options.largest {
                Order::Largest
            } else {
                Order::Smallest
            },
            sorted: options.sorted,
            last: false,
            goal: Goal::Best,
        };
        selection.check(shape, None)?;
        Ok(selection)
    }

    /// The first largest value along `dim`, or the last one.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/dispatch.txt")]
    /// let selection = Selection::arg_max(&Shape::new([4]), 0, true)?;
    /// let indices = Dispatch::int_top_k_indices(ints([9, 5, 9, 7]), selection, IntDType::I32);
    /// assert_eq!(read_ints(indices), [2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn arg_max(shape: &Shape, dim: impl AsIndex, last: bool) -> Result<Self, Error> {
        Self::extreme(shape, dim.as_index(), Order::Largest, last)
    }

    /// The first smallest value along `dim`, or the last one. NaN wins.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/dispatch.txt")]
    /// let selection = Selection::arg_min(&Shape::new([4]), 0, false)?;
    /// let indices = Dispatch::int_top_k_indices(ints([9, 5, 7, 5]), selection, IntDType::I32);
    /// assert_eq!(read_ints(indices), [1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn arg_min(shape: &Shape, dim: impl AsIndex, last: bool) -> Result<Self, Error> {
        Self::extreme(shape, dim.as_index(), Order::SmallestOrNan, last)
    }

    /// The value at position `nth`, from 0, of the stable ascending order along `dim`.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/dispatch.txt")]
    /// let selection = Selection::nth_value(&Shape::new([4]), 2, 0)?;
    /// let values = Dispatch::int_top_k_values(ints([5, 9, 7, 8]), selection);
    /// assert_eq!(read_ints(values), [8]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn nth_value(shape: &Shape, nth: usize, dim: impl AsIndex) -> Result<Self, Error> {
        // The first is a top-1, which has faster plans.
        let goal = if nth == 0 { Goal::Best } else { Goal::Nth };
        Self::by_rank(shape, dim.as_index(), |_| nth, goal)
    }

    /// The middle value along `dim`, or the lower of the middle two.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/dispatch.txt")]
    /// let selection = Selection::lower_median(&Shape::new([4]), 0)?;
    /// let values = Dispatch::int_top_k_values(ints([5, 9, 7, 8]), selection);
    /// assert_eq!(read_ints(values), [7]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn lower_median(shape: &Shape, dim: impl AsIndex) -> Result<Self, Error> {
        Self::by_rank(shape, dim.as_index(), |len| (len - 1) / 2, Goal::Nth)
    }

    /// What ranks below [`nth_value`](Self::nth_value), then it, then the rest.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/dispatch.txt")]
    /// let selection = Selection::partition(&Shape::new([5]), 2, 0)?;
    /// let values = Dispatch::int_top_k_values(ints([9, 6, 7, 8, 5]), selection);
    /// assert_eq!(read_ints(values), [6, 5, 7, 9, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn partition(shape: &Shape, nth: usize, dim: impl AsIndex) -> Result<Self, Error> {
        Self::by_rank(shape, dim.as_index(), |_| nth, Goal::Partition)
    }

    fn extreme(shape: &Shape, dim: isize, order: Order, last: bool) -> Result<Self, Error> {
        let first = Self::by_rank(shape, dim, |_| 0, Goal::Best)?;
        Ok(Self {
            order,
            last,
            ..first
        })
    }

    /// `nth` gets the size of the dim, which is not zero.
    fn by_rank(
        shape: &Shape,
        dim: isize,
        nth: impl FnOnce(usize) -> usize,
        goal: Goal,
    ) -> Result<Self, Error> {
        let dim = resolve_dim(dim, shape)?;
        if shape[dim] == 0 {
            let shape = shape.clone();
            return Err(Error::EmptyDim { dim, shape });
        }
        let nth = nth(shape[dim]);
        if nth >= shape[dim] {
            let shape = shape.clone();
            return Err(Error::NthTooLarge { nth, dim, shape });
        }
        let selection = Self {
            dim,
            k: nth + 1,
            order: Order::Smallest,
            sorted: true,
            last: false,
            goal,
        };
        selection.check(shape, None)?;
        Ok(selection)
    }

    /// The shape of the values and of the indices selected from a tensor of `shape`.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::{Selection, TopKOptions};
    /// let shape = Shape::new([8, 100]);
    /// let selection = Selection::top_k(&shape, 5, TopKOptions::default())?;
    /// assert_eq!(selection.output_shape(&shape), Shape::new([8, 5]));
    /// # Ok::<(), burn_select::Error>(())
    /// ```
    pub fn output_shape(&self, shape: &Shape) -> Shape {
        let mut shape = shape.clone();
        shape[self.dim] = self.output_len(shape[self.dim]);
        shape
    }

    /// How many results a row of `len` values gives.
    pub(crate) fn output_len(&self, len: usize) -> usize {
        match self.goal {
            Goal::Best => self.k,
            Goal::Nth => 1,
            Goal::Partition => len,
        }
    }

    /// Whether this can run on a tensor of `shape`, giving indices of `index_dtype` if any.
    pub(crate) fn check(&self, shape: &Shape, index_dtype: Option<IntDType>) -> Result<(), Error> {
        let (k, dim) = (self.k, resolve_dim(self.dim as isize, shape)?);
        let len = shape[dim];
        if k > len {
            let shape = shape.clone();
            return Err(Error::KTooLarge { k, dim, shape });
        }
        if len > MAX_ROW_LEN {
            let limit = MAX_ROW_LEN;
            return Err(Error::RowTooLong { len, limit });
        }
        index_dtype.map_or(Ok(()), |dtype| check_index(len, dtype))
    }
}
