//! Stable compaction by a [`Scan`], in one launch for each use. Tiles move on their own.

mod kernel;

use burn::backend::TensorMetadata;
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{DType, IntDType, Shape};

use self::kernel::{
    SlabsLaunch, Tail, transfer_back, transfer_coordinates, transfer_slices, transfer_values,
};
use crate::gpu::device::launch::{Gpu, buffer, launch};
use crate::gpu::device::operand;
use crate::gpu::device::planner::Planner;
use crate::gpu::input::flat_input::FlatInput;
use crate::gpu::primitive::scan::{Scan, tile_cube};
use crate::spec::{
    Compaction, Error, Locations, ScanLayout, Slabs, check_index, count_values, resolve_dim,
    unsigned,
};

/// Items that a unit moves before another cube is given a share of its tile.
const ITEMS_PER_UNIT: usize = 16;

/// The order of what a partition puts last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    /// As in the input.
    InOrder,
    /// From last to first, as CUB lays it out.
    Reversed,
}

impl Scan {
    /// The first `capacity` kept values, then zeros.
    ///
    /// ```
    #[doc = include_str!("../../doc_setup/cube.txt")]
    /// let scan = Scan::of_flags(&up([0, 1, 0, 1])?)?;
    /// assert_eq!(down(scan.select(&up([5, 6, 7, 8])?, 3)?)?, [6, 8, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn select(&self, values: &CubeTensor, capacity: usize) -> Result<CubeTensor, Error> {
        self.transfer_to_new(values, capacity, Tail::Zeros)
    }

    /// Writes the kept values to the front of `output`, as far as they fit, and nothing after them.
    /// `output` must have rank 1, and no other tensor may share its buffer.
    ///
    /// ```
    #[doc = include_str!("../../doc_setup/cube.txt")]
    /// let scan = Scan::of_flags(&up([0, 1, 0, 1])?)?;
    /// let mut output = up([9, 9, 9])?;
    /// scan.select_into(&up([5, 6, 7, 8])?, &mut output)?;
    /// assert_eq!(down(output)?, [6, 8, 9]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn select_into(&self, values: &CubeTensor, output: &mut CubeTensor) -> Result<(), Error> {
        self.check(values, values.meta.num_elements())?;
        operand::check_same_device(&self.words, output)?;
        operand::strided(output.clone())?;
        if output.dtype != values.dtype {
            let (expected, got) = (values.dtype, output.dtype);
            return Err(Error::DTypeMismatch { expected, got });
        }
        // CUDA pads the rows of any higher rank, so allowing one would make this depend on the device.
        if output.rank() != 1 || !output.is_contiguous() || !output.can_mut() {
            return Err(Error::OutputNotWritable);
        }
        self.transfer(values, output, Tail::Untouched)
    }

    /// Replaces `values` with its kept values, then zeros, in the same shape.
    ///
    /// Like [`partition_in_place`](Self::partition_in_place), this gives `values` a new buffer:
    /// moving within one would make cubes wait on each other. So whoever shares the old one is safe.
    ///
    /// ```
    #[doc = include_str!("../../doc_setup/cube.txt")]
    /// let mut ids = up([5, 6, 7, 8])?;
    /// Scan::of_flags(&up([0, 1, 0, 1])?)?.select_in_place(&mut ids)?;
    /// assert_eq!(down(ids)?, [6, 8, 0, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn select_in_place(&self, values: &mut CubeTensor) -> Result<(), Error> {
        let selected = self.select(values, self.len)?;
        *values = self.wrap(values.shape(), selected.handle, values.dtype);
        Ok(())
    }

    /// All the values: those kept, then those that a second predicate keeps, then the rest.
    ///
    /// ```
    #[doc = include_str!("../../doc_setup/cube.txt")]
    /// let scan = Scan::of_flags(&up([0, 1, 0, 1])?)?;
    /// let ids = up([5, 6, 7, 8])?;
    /// assert_eq!(down(scan.partition(&ids, Rest::InOrder)?)?, [6, 8, 5, 7]);
    /// assert_eq!(down(scan.partition(&ids, Rest::Reversed)?)?, [6, 8, 7, 5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn partition(&self, values: &CubeTensor, rest: Rest) -> Result<CubeTensor, Error> {
        let tail = match rest {
            Rest::InOrder => Tail::Rest,
            Rest::Reversed => Tail::RestReversed,
        };
        self.transfer_to_new(values, self.len, tail)
    }

    /// Replaces `values` with its [`partition`](Self::partition), in the same shape.
    ///
    /// ```
    #[doc = include_str!("../../doc_setup/cube.txt")]
    /// let mut ids = up([5, 6, 7, 8])?;
    /// Scan::of_flags(&up([0, 1, 0, 1])?)?.partition_in_place(&mut ids, Rest::InOrder)?;
    /// assert_eq!(down(ids)?, [6, 8, 5, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn partition_in_place(&self, values: &mut CubeTensor, rest: Rest) -> Result<(), Error> {
        let partitioned = self.partition(values, rest)?;
        *values = self.wrap(values.shape(), partitioned.handle, values.dtype);
        Ok(())
    }

    /// The first `capacity` kept slices along `dim`, then zeros.
    ///
    /// ```
    #[doc = include_str!("../../doc_setup/cube.txt")]
    /// let rows = Tensor::<2, Int>::from_data([[1, 2], [3, 4], [5, 6]], &Device::default());
    /// let kept = Scan::of_flags(&up([1, 0, 1])?)?.select_slices(&cube::from_tensor(rows)?, 0, 2)?;
    /// let kept = cube::into_tensor::<2, Int>(kept)?.to_data();
    /// assert_eq!(kept.iter::<i32>().collect::<Vec<_>>(), [1, 2, 5, 6]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn select_slices(
        &self,
        values: &CubeTensor,
        dim: usize,
        capacity: usize,
    ) -> Result<CubeTensor, Error> {
        let (shape, compaction) = (values.shape(), Compaction::Slices { dim, capacity });
        self.check(values, shape[resolve_dim(dim as isize, &shape)?])?;
        let (slabs, shape) = (compaction.slabs(&shape), compaction.output_shape(&shape));
        if (slabs.outer, slabs.inner) == (1, 1) {
            return Ok(self.wrap(shape, self.select(values, capacity)?.handle, values.dtype));
        }
        self.transfer_slabs(values, slabs, shape, Direction::Forward)
    }

    /// The positions or coordinates of the kept places, then -1.
    ///
    /// ```
    #[doc = include_str!("../../doc_setup/cube.txt")]
    /// let scan = Scan::of_flags(&up([0, 1, 0, 1])?)?;
    /// let locations = Locations::positions(Shape::new([4]), 3);
    /// assert_eq!(down(scan.locate(&locations, IntDType::I32)?)?, [1, 3, -1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn locate(&self, locations: &Locations, dtype: IntDType) -> Result<CubeTensor, Error> {
        self.check(&self.words, count_values(&locations.mask_shape))?;
        let (sizes, shape) = (locations.sizes(), locations.output_shape());
        sizes
            .iter()
            .try_for_each(|&size| check_index(size, dtype))?;
        let (dtype, gpu) = (DType::from(dtype), self.gpu(count_values(&shape)));
        let output = gpu.empty(count_values(&shape), dtype.size())?;
        if count_values(&shape) > 0 {
            let (cube, _) = tile_cube(&gpu, dtype.size());
            launch!(
                transfer_coordinates,
                gpu.grid(self.tiles_to_cover(locations.capacity), cube),
                self.argument(),
                buffer(&output, dtype.size()),
                locations.capacity,
                sizes.iter().map(|&size| size as u32).collect(),
                cube,
                dtype_to_storage_type(unsigned(dtype.size()))
            );
        }
        Ok(self.wrap(shape, output, dtype))
    }

    pub(crate) fn compact(
        &self,
        values: &CubeTensor,
        compaction: Compaction,
    ) -> Result<CubeTensor, Error> {
        match compaction {
            Compaction::Values { capacity } => self.select(values, capacity),
            Compaction::Slices { dim, capacity } => self.select_slices(values, dim, capacity),
            Compaction::Partition => self.partition(values, Rest::InOrder),
        }
    }

    pub(crate) fn uncompact(
        &self,
        compacted: &CubeTensor,
        compaction: Compaction,
        shape: Shape,
    ) -> Result<CubeTensor, Error> {
        assert_eq!(compacted.shape(), compaction.output_shape(&shape));
        let slabs = compaction.slabs(&shape);
        self.check(compacted, slabs.len)?;
        let with_rest = compaction == Compaction::Partition;
        self.transfer_slabs(compacted, slabs, shape, Direction::Back { with_rest })
    }

    fn transfer_to_new(
        &self,
        values: &CubeTensor,
        capacity: usize,
        tail: Tail,
    ) -> Result<CubeTensor, Error> {
        self.check(values, values.meta.num_elements())?;
        let handle = self.gpu(capacity).empty(capacity, values.dtype.size())?;
        let output = self.wrap(Shape::new([capacity]), handle, values.dtype);
        self.transfer(values, &output, tail)?;
        Ok(output)
    }

    fn transfer(&self, values: &CubeTensor, output: &CubeTensor, tail: Tail) -> Result<(), Error> {
        let (input, capacity) = (FlatInput::new(values.clone())?, output.meta.num_elements());
        let (gpu, size) = (self.gpu(input.extent().max(capacity)), values.dtype.size());
        let (carrier, (cube, loads)) = (gpu.carrier(values.dtype)?, tile_cube(&gpu, size));
        if capacity > 0 {
            launch!(
                transfer_values,
                gpu.grid(
                    self.tiles_to_cover(if tail == Tail::Zeros { capacity } else { 0 }),
                    cube
                ),
                input.argument(true),
                self.argument(),
                buffer(&output.handle, size),
                capacity,
                tail,
                gpu.planner.staged_values(size),
                loads,
                cube,
                carrier
            );
        }
        Ok(())
    }

    fn transfer_slabs(
        &self,
        values: &CubeTensor,
        slabs: Slabs,
        shape: Shape,
        direction: Direction,
    ) -> Result<CubeTensor, Error> {
        let (input, dtype) = (FlatInput::new(values.clone())?, values.dtype);
        let gpu = self.gpu(input.extent().max(count_values(&shape)));
        let output = gpu.empty(count_values(&shape), dtype.size())?;
        // Slices that are whole vectors move as vectors, whatever their dtype.
        let (item, lanes, inner) = match slabs.inner * dtype.size() {
            bytes if input.is_dense() && bytes % 16 == 0 => {
                (gpu.carrier(DType::U32)?, 4, bytes / 16)
            }
            _ => (gpu.carrier(dtype)?, 1, slabs.inner),
        };
        if shape.num_elements() == 0 {
            return Ok(self.wrap(shape, output, dtype));
        }

        let (cube, _) = tile_cube(&gpu, dtype.size());
        let written = match direction {
            Direction::Forward => slabs.capacity,
            Direction::Back { .. } => slabs.len,
        };
        let most_items = slabs.outer * written.min(ScanLayout::TILE) * inner;
        let splits = most_items.div_ceil(cube.units as usize * ITEMS_PER_UNIT);
        let grid = gpu.grid(self.tiles_to_cover(written) * splits, cube);
        let (source, scan) = (input.argument(false), self.argument());
        let [from, to] = [&input.tensor.handle, &output].map(|it| buffer(it, item.size() * lanes));
        let slabs = SlabsLaunch::new(slabs.outer, inner, slabs.capacity, splits);
        match direction {
            Direction::Forward => launch!(
                transfer_slices,
                grid,
                lanes,
                source,
                from,
                scan,
                to,
                slabs,
                cube,
                item
            ),
            Direction::Back { with_rest } => launch!(
                transfer_back,
                grid,
                lanes,
                source,
                from,
                scan,
                to,
                slabs,
                with_rest,
                cube,
                item
            ),
        }
        Ok(self.wrap(shape, output, dtype))
    }

    /// Enough tiles for the mask, and for padding an output of this length.
    fn tiles_to_cover(&self, len: usize) -> usize {
        self.layout().tiles.max(len.div_ceil(ScanLayout::TILE))
    }

    fn gpu(&self, elements: usize) -> Gpu<'_> {
        Gpu::of(&self.words, &self.tuning, elements)
    }

    fn wrap(&self, shape: Shape, handle: cubecl::server::Handle, dtype: DType) -> CubeTensor {
        self.gpu(0).tensor(shape, handle, dtype)
    }

    /// Whether the scan can filter `tensor`, which has this many `values` or slices.
    fn check(&self, tensor: &CubeTensor, values: usize) -> Result<(), Error> {
        operand::check_same_device(&self.words, tensor)?;
        match tensor.dtype {
            DType::QFloat(_) => Err(Error::DType(tensor.dtype)),
            _ if values != self.len => Err(Error::Length {
                flags: self.len,
                values,
            }),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Back { with_rest: bool },
}

/// Shared memory for the bits and ranks of a tile with two classes.
const TILE_BITS_BYTES: usize = 2048;

impl Planner<'_> {
    /// How many values of a tile to stage at once: all, unless that leaves no room for its bits.
    fn staged_values(&self, size: usize) -> usize {
        match ScanLayout::TILE * size + TILE_BITS_BYTES <= self.shared_bytes() {
            true => ScanLayout::TILE,
            false => ScanLayout::TILE / 2,
        }
    }
}
