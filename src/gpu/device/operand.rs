//! What a kernel may take for granted of a tensor that it is given. Anyone can make a `CubeTensor`,
//! and on a server its shape is the client's word.

use burn_cubecl::kernel::untile;
use burn_cubecl::tensor::CubeTensor;

use crate::spec::Error;

/// `tensor` as strided rows that lie inside its buffer.
pub(crate) fn strided(tensor: CubeTensor) -> Result<CubeTensor, Error> {
    let tensor = untile(tensor);
    let (shape, strides) = (tensor.meta.shape(), tensor.meta.strides());
    let last = |last: u64, (&size, &stride): (&usize, &usize)| {
        last.checked_add((size as u64 - 1).checked_mul(stride as u64)?)
    };
    let fits = || {
        let values = (shape.iter()).try_fold(1_usize, |values, &size| values.checked_mul(size));
        let last = values.and(shape.iter().zip(strides.iter()).try_fold(0, last));
        last.is_some_and(|last| last < tensor.handle.size_in_used() / tensor.dtype.size() as u64)
    };
    match shape.num_dims() == strides.len() && (shape.contains(&0) || fits()) {
        true => Ok(tensor),
        false => Err(malformed("tensor that lies inside its buffer", &tensor)),
    }
}

/// How many entries there are in a contiguous list of 32-bit ints, which is wanted as `what`.
pub(crate) fn words(tensor: &CubeTensor, what: &'static str) -> Result<usize, Error> {
    let tensor = strided(tensor.clone())?;
    let is_int = tensor.dtype.is_int() || tensor.dtype.is_uint();
    match (&tensor.meta.shape()[..], &tensor.meta.strides()[..]) {
        (&[len], &[step]) if is_int && tensor.dtype.size() == 4 && (step == 1 || len <= 1) => {
            Ok(len)
        }
        _ => Err(malformed(what, &tensor)),
    }
}

/// Whether the first element of `count` can be read, as an int.
pub(crate) fn check_count(count: &CubeTensor) -> Result<(), Error> {
    let count = strided(count.clone())?;
    match (count.dtype.is_int() || count.dtype.is_uint()) && !count.meta.shape().contains(&0) {
        true => Ok(()),
        false => Err(malformed("count", &count)),
    }
}

pub(crate) fn check_same_device(first: &CubeTensor, second: &CubeTensor) -> Result<(), Error> {
    match first.device == second.device {
        true => Ok(()),
        false => Err(Error::two_devices(&first.device, &second.device)),
    }
}

pub(crate) fn malformed(expected: &'static str, tensor: &CubeTensor) -> Error {
    Error::malformed(expected, tensor.meta.shape(), tensor.dtype)
}
