use burn_tensor::{AsIndex, DType, IntDType, Shape};

use super::{Error, Order, TopKOptions};

/// Positions are 32 bits wide inside every engine, and must also fit an `i32`.
const MAX_ROW_LEN: usize = 1 << 31;

/// A top-k or an arg-extreme, as the backends receive it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Selection {
    pub(crate) dim: usize,
    pub(crate) k: usize,
    pub(crate) order: Order,
    pub(crate) sorted: bool,
    /// Ties go to the highest index. Only with `k == 1`.
    pub(crate) last: bool,
}

impl Selection {
    /// The best `k` values of a tensor of `shape`.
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
        };
        selection.check(shape, None)?;
        Ok(selection)
    }

    /// The first largest value along `dim`, or the last one.
    pub fn arg_max(shape: &Shape, dim: impl AsIndex, last: bool) -> Result<Self, Error> {
        Self::extreme(shape, dim.as_index(), Order::Largest, last)
    }

    /// The first smallest value along `dim`, or the last one. NaN wins.
    pub fn arg_min(shape: &Shape, dim: impl AsIndex, last: bool) -> Result<Self, Error> {
        Self::extreme(shape, dim.as_index(), Order::SmallestOrNan, last)
    }

    fn extreme(shape: &Shape, dim: isize, order: Order, last: bool) -> Result<Self, Error> {
        let dim = resolve_dim(dim, shape)?;
        if shape[dim] == 0 {
            let shape = shape.clone();
            return Err(Error::EmptyDim { dim, shape });
        }
        let selection = Self {
            dim,
            k: 1,
            order,
            sorted: true,
            last,
        };
        selection.check(shape, None)?;
        Ok(selection)
    }

    /// The shape of the values and of the indices selected from a tensor of `shape`.
    pub fn output_shape(&self, shape: &Shape) -> Shape {
        let mut shape = shape.clone();
        shape[self.dim] = self.k;
        shape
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

/// Whether `dtype` holds every index below `len`.
pub(crate) fn check_index(len: usize, dtype: IntDType) -> Result<(), Error> {
    let dtype = DType::from(dtype);
    let magnitude_bits = 8 * dtype.size() - usize::from(!dtype.is_uint());
    match len as u128 <= 1 << magnitude_bits {
        true => Ok(()),
        false => Err(Error::IndexOverflow { len, dtype }),
    }
}

pub(crate) fn resolve_dim(dim: isize, shape: &Shape) -> Result<usize, Error> {
    let rank = shape.num_dims();
    dim.try_dim_index(rank)
        .map_err(|_| Error::Dim { dim, rank })
}
