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
    /// An extreme was asked of a dimension with no values.
    #[error(
        "dim {dim} of shape {:?} is empty, so it has no extreme; check its size before the call",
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
         split the batch or lower k"
    )]
    BufferTooLarge {
        /// The size needed.
        bytes: u64,
        /// The device's largest buffer.
        limit: u64,
    },
    /// The dtype has no order, or the device cannot hold it.
    #[error("{0:?} cannot be ranked here; cast to a float or int dtype that the device supports")]
    DType(DType),
}
