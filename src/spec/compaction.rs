use burn_tensor::Shape;

use super::{Error, resolve_dim};

/// Ranks and counts are 32 bits wide inside every engine, and must also fit an `i32`.
const MAX_MASK_LEN: usize = i32::MAX as usize;

/// Where a scanned mask sends a tensor's values, as the backends receive it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compaction {
    /// The first `capacity` kept values of the flattened tensor, then zeros.
    Values {
        /// The length of the result.
        capacity: usize,
    },
    /// The first `capacity` kept slices along `dim`, then zeros.
    Slices {
        /// The dimension that the mask runs along.
        dim: usize,
        /// The size of `dim` in the result.
        capacity: usize,
    },
    /// The kept values of the flattened tensor, then the rest, both in input order.
    Partition,
}

impl Compaction {
    /// The shape of the result for a tensor of `shape`.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let rows = burn_select::Compaction::Slices { dim: 0, capacity: 2 };
    /// assert_eq!(rows.output_shape(&Shape::new([9, 3])), Shape::new([2, 3]));
    /// ```
    pub fn output_shape(&self, shape: &Shape) -> Shape {
        match *self {
            Self::Values { capacity } => Shape::new([capacity]),
            Self::Partition => Shape::new([shape.num_elements()]),
            Self::Slices { dim, capacity } => {
                let mut shape = shape.clone();
                shape[dim] = capacity;
                shape
            }
        }
    }

    /// [`output_shape`](Self::output_shape), if this can run on a tensor of `shape`.
    pub(crate) fn check(&self, shape: &Shape) -> Result<Shape, Error> {
        if let Self::Slices { dim, .. } = *self {
            resolve_dim(dim as isize, shape)?;
        }
        Ok(self.output_shape(shape))
    }

    pub(crate) fn slabs(&self, shape: &Shape) -> Slabs {
        let len = shape.num_elements();
        match *self {
            Self::Values { capacity } => Slabs::along(&[len], 0, capacity),
            Self::Partition => Slabs::along(&[len], 0, len),
            Self::Slices { dim, capacity } => Slabs::along(shape, dim, capacity),
        }
    }
}

/// A compaction from `[outer, len, inner]` to `[outer, capacity, inner]`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slabs {
    pub outer: usize,
    pub len: usize,
    pub inner: usize,
    pub capacity: usize,
}

impl Slabs {
    pub fn along(shape: &[usize], dim: usize, capacity: usize) -> Self {
        Self {
            outer: shape[..dim].iter().product(),
            len: shape[dim],
            inner: shape[dim + 1..].iter().product(),
            capacity,
        }
    }
}

/// What to report of each true place of a mask.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Locations {
    pub(crate) mask_shape: Shape,
    pub(crate) flat: bool,
    pub(crate) capacity: usize,
}

impl Locations {
    /// The first `capacity` row-major positions, then -1.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let positions = burn_select::Locations::positions(Shape::new([9, 3]), 5);
    /// assert_eq!(positions.output_shape(), Shape::new([5]));
    /// ```
    pub fn positions(mask_shape: Shape, capacity: usize) -> Self {
        Self {
            mask_shape,
            flat: true,
            capacity,
        }
    }

    /// The first `capacity` rows of coordinates, then -1.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// let coordinates = burn_select::Locations::coordinates(Shape::new([9, 3]), 5);
    /// assert_eq!(coordinates.output_shape(), Shape::new([5, 2]));
    /// ```
    pub fn coordinates(mask_shape: Shape, capacity: usize) -> Self {
        Self {
            mask_shape,
            flat: false,
            capacity,
        }
    }

    /// `[capacity]` for [`positions`](Self::positions), or `[capacity, rank]`.
    pub fn output_shape(&self) -> Shape {
        match self.flat {
            true => Shape::new([self.capacity]),
            false => Shape::new([self.capacity, self.mask_shape.num_dims()]),
        }
    }

    /// The range of each reported column.
    pub(crate) fn sizes(&self) -> Vec<usize> {
        match self.flat {
            true => vec![self.mask_shape.num_elements()],
            false => self.mask_shape.to_vec(),
        }
    }
}

/// The layout of a scanned mask, in 32-bit words: a bit for each place, padded with zeros to whole
/// tiles, then how many are kept before each tile, then how many in all.
///
/// That is about a byte for every eight places, and it is all that the later passes need.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScanLayout {
    pub tiles: usize,
}

impl ScanLayout {
    /// Places in a tile. A tile of values fits in shared memory, or in the L1 cache.
    pub const TILE: usize = 2048;
    pub const TILE_WORDS: usize = Self::TILE / 32;

    pub fn new(len: usize) -> Result<Self, Error> {
        if len > MAX_MASK_LEN {
            let limit = MAX_MASK_LEN;
            return Err(Error::TooManyValues { len, limit });
        }
        let tiles = len.div_ceil(Self::TILE).max(1);
        Ok(Self { tiles })
    }

    pub fn bit_words(self) -> usize {
        self.tiles * Self::TILE_WORDS
    }

    /// Even, so that the bits can also be read 64 at a time.
    pub fn words(self) -> usize {
        (self.bit_words() + self.tiles + 1).next_multiple_of(2)
    }
}
