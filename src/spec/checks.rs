//! Whether dims, shapes and int dtypes will do.

use burn_tensor::{AsIndex, DType, IntDType, Shape};

use super::Error;

/// The dtype of indices and counts that the caller never sees. It holds any position.
pub(crate) const INTERNAL_INDEX: IntDType = IntDType::I32;

pub(crate) fn unsigned(size: usize) -> DType {
    match size {
        1 => DType::U8,
        2 => DType::U16,
        4 => DType::U32,
        _ => DType::U64,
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

/// The number of values in `shape`, or the largest `usize` if that overflows.
#[inline]
pub(crate) fn count_values(shape: &[usize]) -> usize {
    shape
        .iter()
        .fold(1, |product, &size| product.saturating_mul(size))
}

/// Whether `dtype` holds the count of a mask of `len` places.
pub(crate) fn check_count(len: usize, dtype: IntDType) -> Result<(), Error> {
    check_index(len + 1, dtype).map_err(|_| Error::CountOverflow {
        len,
        dtype: dtype.into(),
    })
}

/// The shape that a tensor and its mask both expand to.
pub(crate) fn broadcast(values: &Shape, mask: &Shape) -> Result<Shape, Error> {
    let mut shape = values.clone();
    for (size, &other) in shape.iter_mut().zip(mask.iter()) {
        if *size == 1 {
            *size = other;
        } else if other != 1 && other != *size {
            let (values, mask) = (values.clone(), mask.clone());
            return Err(Error::Broadcast { values, mask });
        }
    }
    Ok(shape)
}
