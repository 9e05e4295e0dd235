use std::fmt::Debug;

use burn_tensor::{DType, Shape};

/// Why a selection was refused. The `Tensor` methods panic with these messages.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The tensor has no such dimension.
    #[error("dim {dim} is out of range for a tensor of rank {rank}; use a dim in -{rank}..{rank}")]
    Dim {
        /// The dimension asked for.
        dim: isize,
        /// The tensor's rank.
        rank: usize,
    },
    /// More values were asked for than the dimension holds.
    #[error(
        "k = {k} is more than the {len} values along dim {dim} of shape {:?}; use k <= {len}",
        shape.as_slice(),
        len = shape[*dim]
    )]
    KTooLarge {
        /// The number of values asked for.
        k: usize,
        /// The dimension selected along.
        dim: usize,
        /// The tensor's shape.
        shape: Shape,
    },
    /// The dimension has no value of this rank.
    #[error(
        "nth = {nth} is past the {len} values along dim {dim} of shape {:?}; \
         it counts from 0, so use nth < {len}",
        shape.as_slice(),
        len = shape[*dim]
    )]
    NthTooLarge {
        /// The rank asked for.
        nth: usize,
        /// The dimension selected along.
        dim: usize,
        /// The tensor's shape.
        shape: Shape,
    },
    /// An extreme or a rank was asked of a dimension with no values.
    #[error(
        "dim {dim} of shape {:?} is empty, so it has no value to pick; check its size before the call",
        shape.as_slice()
    )]
    EmptyDim {
        /// The dimension selected along.
        dim: usize,
        /// The tensor's shape.
        shape: Shape,
    },
    /// The dimension is longer than any backend of this crate can index.
    #[error("a dim of {len} values is past the limit of {limit}; select from slices of it")]
    RowTooLong {
        /// The size of the dimension.
        len: usize,
        /// The largest size supported.
        limit: usize,
    },
    /// The last index of the dimension does not fit the index dtype.
    #[error(
        "indices into a dim of {len} values do not fit {dtype:?}; \
         configure the device with a wider int dtype"
    )]
    IndexOverflow {
        /// The size of the dimension.
        len: usize,
        /// The dtype of the indices.
        dtype: DType,
    },
    /// A result or a working buffer would be larger than the device can bind.
    #[error(
        "it needs a buffer of {bytes} bytes, past the device's limit of {limit}; \
         split the batch or ask for less"
    )]
    BufferTooLarge {
        /// The size needed.
        bytes: u64,
        /// The device's largest buffer.
        limit: u64,
    },
    /// A result would be larger than the host can allocate.
    #[error(
        "it needs {bytes} bytes, which the host cannot allocate; split the batch or ask for less"
    )]
    OutOfMemory {
        /// The size needed.
        bytes: u64,
    },
    /// A scan, a list or a count is not as an earlier op made it, or a view reaches past its buffer.
    #[error("a {dtype:?} tensor of shape {:?} is not a {expected}; pass it on as it was made", shape.as_slice())]
    Malformed {
        /// What it was given as.
        expected: &'static str,
        /// The tensor's shape.
        shape: Shape,
        /// The tensor's dtype.
        dtype: DType,
    },
    /// The dtype has no order, or the device cannot hold it.
    #[error("{0:?} is not supported here; cast to a float or int dtype that the device supports")]
    DType(DType),
    /// A tensor and its mask differ in a dimension where neither has size 1.
    #[error("values of shape {:?} and a mask of shape {:?} do not broadcast; in each dim the sizes must be equal, or one of them 1", values.as_slice(), mask.as_slice())]
    Broadcast {
        /// The tensor's shape.
        values: Shape,
        /// The mask's shape.
        mask: Shape,
    },
    /// There is not one flag for each value or slice.
    #[error("there are {flags} flags for {values} values or slices; give one flag for each")]
    Length {
        /// The number of flags.
        flags: usize,
        /// The number of values or slices.
        values: usize,
    },
    /// There is not one value for each key.
    #[error("there are keys of shape {:?} and values of shape {:?}; give one value for each key", keys.as_slice(), values.as_slice())]
    KeyShape {
        /// The shape of the keys.
        keys: Shape,
        /// The shape of the values.
        values: Shape,
    },
    /// A mask, a tensor that it filters, or one to deduplicate has more values than can be numbered.
    #[error("{len} values are past the limit of {limit}; select from slices of them")]
    TooManyValues {
        /// The number of values, after broadcasting.
        len: usize,
        /// The largest number supported.
        limit: usize,
    },
    /// The count might not fit the int dtype.
    #[error(
        "a count of up to {len} does not fit {dtype:?}; configure the device with a wider int dtype"
    )]
    CountOverflow {
        /// The largest count possible.
        len: usize,
        /// The dtype of the count.
        dtype: DType,
    },
    /// Indices are padded with -1, which the int dtype cannot hold.
    #[error(
        "{0:?} cannot hold the -1 that pads indices; configure the device with a signed int dtype"
    )]
    UnsignedPadding(DType),
    /// Two tensors are on different devices.
    #[error("the tensors are on {0} and on {1}; move one with to_device")]
    TwoDevices(String, String),
    /// A tensor's dtype is not the one that its use requires.
    #[error("expected {expected:?} and got {got:?}; cast the tensor")]
    DTypeMismatch {
        /// The dtype required.
        expected: DType,
        /// The tensor's dtype.
        got: DType,
    },
    /// A buffer to write into is not contiguous and of rank 1, or another tensor can see it.
    #[error(
        "the output is shared or not flat; pass a contiguous rank-1 tensor that owns its buffer"
    )]
    OutputNotWritable,
    /// The tensor is not on a CubeCL device.
    #[error("{0} is not a CubeCL device; move the tensor to one with to_device")]
    NotCube(String),
    /// A `CubeTensor` is not of the rank or kind that it was to become.
    #[error("a rank-{rank} tensor of {dtype:?} is not a {wanted}; name its own rank and kind")]
    TensorType {
        /// The tensor's rank.
        rank: usize,
        /// The tensor's dtype.
        dtype: DType,
        /// The type asked for.
        wanted: String,
    },
}

impl Error {
    #[inline]
    pub(crate) fn unless_fits(elements: usize, size: usize, limit: u64) -> Result<(), Self> {
        let bytes = (elements as u64).saturating_mul(size as u64);
        match bytes <= limit {
            true => Ok(()),
            false => Err(Self::BufferTooLarge { bytes, limit }),
        }
    }

    pub(crate) fn malformed(expected: &'static str, shape: &Shape, dtype: DType) -> Self {
        let shape = shape.clone();
        Self::Malformed {
            expected,
            shape,
            dtype,
        }
    }

    pub(crate) fn two_devices(first: impl Debug, second: impl Debug) -> Self {
        Self::TwoDevices(format!("{first:?}"), format!("{second:?}"))
    }
}

/// The checked value, or a panic that names the op.
#[track_caller]
pub(crate) fn accept<T>(name: &str, checked: Result<T, Error>) -> T {
    match checked {
        Ok(value) => value,
        Err(error) => panic!("{name}: {error}"),
    }
}
