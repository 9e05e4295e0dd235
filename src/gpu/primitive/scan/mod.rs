//! Making a [`Scan`] takes two launches, whatever decides: `pack` the bits and count each tile, then
//! sum the counts.

pub(crate) mod classify;
mod pack;
pub(crate) mod tile;

use std::marker::PhantomData;

use burn::backend::Element;
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{DType, IntDType};
use cubecl::prelude::*;

use self::classify::{
    ByPredicates, ByPredicatesLaunch, Classifier, Equality, KeyRuns, KeyRunsLaunch, Nonzero,
    NonzeroLaunch, Predicate, RunsBy, RunsByLaunch,
};
use self::pack::{LayoutsLaunch, pack_mask, sum_tiles};
use self::tile::ScannedLaunch;
use crate::gpu::collective::CubeShape;
use crate::gpu::device::launch::{Gpu, buffer, launch};
use crate::gpu::device::operand;
use crate::gpu::device::tuning::Tuning;
use crate::gpu::input::data::{Data, Produced};
use crate::gpu::input::flat::FlatLaunch;
use crate::gpu::input::flat_input::{FlatInput, flat};
use crate::gpu::input::keys::keys;
use crate::spec::{Error, KeyMap, Order, Rows, ScanLayout, check_count, unsigned};

/// Which places of a tensor to keep, in row-major order, as a bit for each.
///
/// Making one takes two launches and each use takes one. None reads anything back, and one scan can
/// filter any number of tensors with as many values as it has places.
#[derive(Clone, Debug)]
pub struct Scan {
    /// A [`ScanLayout`] for each class.
    pub(crate) words: CubeTensor,
    counts: Option<CubeTensor>,
    pub(crate) len: usize,
    pub(crate) classes: usize,
    pub(crate) tuning: Tuning,
}

/// What a classifier is asked about.
#[derive(Clone, Copy)]
pub(crate) struct Places {
    pub len: usize,
    /// The bytes of a chunk that each place takes.
    pub size: usize,
    /// Whether each place takes loads of its own. Unrolling chunks would then only slow compilation.
    pub gathered: bool,
    pub classes: usize,
    pub count_dtype: IntDType,
}

impl Scan {
    /// Keeps the places where `flags`, of any dtype, is not zero. `-0.0` is zero.
    ///
    /// ```
    #[doc = include_str!("../../../doc_setup/cube.txt")]
    /// let scan = Scan::of_flags(&up([0, 1, 0, -3])?)?;
    /// assert_eq!(down(scan.select(&up([5, 6, 7, 8])?, 2)?)?, [6, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn of_flags(flags: &CubeTensor) -> Result<Self, Error> {
        Self::of_flags_tuned(flags, &Tuning::new(&flags.client))
    }

    /// [`of_flags`](Self::of_flags), with another tuning for it and for its uses.
    ///
    /// ```
    #[doc = include_str!("../../../doc_setup/cube.txt")]
    /// let flags = up([0, 1, 0, 1])?;
    /// let mut tuning = Tuning::new(&flags.client);
    /// tuning.plane_ops = false;
    /// assert_eq!(down(Scan::of_flags_tuned(&flags, &tuning)?.counts())?, [2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn of_flags_tuned(flags: &CubeTensor, tuning: &Tuning) -> Result<Self, Error> {
        Self::of_nonzero(flags, IntDType::I32, tuning)
    }

    /// Keeps the places where `predicate` holds of `tensor`: the values themselves, or separate flags.
    ///
    /// ```
    #[doc = include_str!("../../../doc_setup/cube.txt")]
    #[doc = include_str!("../../../doc_setup/above.txt")]
    /// // `Above` is a `Predicate<i32>` that keeps `value > self.threshold`.
    /// let ids = up([1, 9, 5, 8])?;
    /// let scan = Scan::of_predicate::<i32, Above>(&ids, AboveLaunch::new(7))?;
    /// assert_eq!(down(scan.select(&ids, 2)?)?, [9, 8]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn of_predicate<T: Numeric + Element, P: Predicate<T>>(
        tensor: &CubeTensor,
        predicate: P::RuntimeArg,
    ) -> Result<Self, Error> {
        Self::of_some_predicates::<T, P, P>(tensor, predicate, None)
    }

    /// For a three-way partition: what `first` keeps, then what `second` keeps of the rest, then
    /// the remainder. A selection takes only the first part.
    ///
    /// ```
    #[doc = include_str!("../../../doc_setup/cube.txt")]
    #[doc = include_str!("../../../doc_setup/above.txt")]
    /// let ids = up([1, 9, 5, 8])?;
    /// let (high, middle) = (AboveLaunch::new(7), AboveLaunch::new(3));
    /// let scan = Scan::of_two_predicates::<i32, Above, Above>(&ids, high, middle)?;
    /// assert_eq!(down(scan.partition(&ids, Rest::InOrder)?)?, [9, 8, 5, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn of_two_predicates<T: Numeric + Element, P: Predicate<T>, Q: Predicate<T>>(
        tensor: &CubeTensor,
        first: P::RuntimeArg,
        second: Q::RuntimeArg,
    ) -> Result<Self, Error> {
        Self::of_some_predicates::<T, P, Q>(tensor, first, Some(second))
    }

    /// Keeps the first of each run of equal neighbours. NaNs are equal, and so are the two zeros.
    ///
    /// Selecting `tensor` with it is an adjacent unique, and selecting values too is a unique by key.
    ///
    /// ```
    #[doc = include_str!("../../../doc_setup/cube.txt")]
    /// let (keys, values) = (up([4, 4, 1, 1])?, up([5, 6, 7, 8])?);
    /// let heads = Scan::of_runs(&keys)?;
    /// assert_eq!(down(heads.select(&keys, 2)?)?, [4, 1]);
    /// assert_eq!(down(heads.select(&values, 2)?)?, [5, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn of_runs(tensor: &CubeTensor) -> Result<Self, Error> {
        Self::of_runs_tuned(tensor, &Tuning::new(&tensor.client))
    }

    /// [`of_runs`](Self::of_runs) under another `equality`, which is asked of every two neighbours.
    ///
    /// ```
    #[doc = include_str!("../../../doc_setup/cube.txt")]
    /// # mod kernel {
    /// #     use burn_select::cube::{Equality, EqualityExpand};
    /// #     use cubecl::prelude::*;
    /// #     #[derive(CubeLaunch, CubeType)]
    /// #     pub struct Within {
    /// #         rise: i32,
    /// #     }
    /// #     #[cube]
    /// #     impl Equality<i32> for Within {
    /// #         fn same(&self, previous: i32, value: i32) -> bool {
    /// #             value - previous <= self.rise
    /// #         }
    /// #     }
    /// # }
    /// # use kernel::{Within, WithinLaunch};
    /// // `Within` is an `Equality<i32>` that holds if `value - previous <= self.rise`.
    /// let ids = up([1, 2, 7, 8])?;
    /// let heads = Scan::of_runs_by::<i32, Within>(&ids, WithinLaunch::new(1))?;
    /// assert_eq!(down(heads.select(&ids, 2)?)?, [1, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn of_runs_by<T: Numeric + Element, E: Equality<T>>(
        tensor: &CubeTensor,
        equality: E::RuntimeArg,
    ) -> Result<Self, Error> {
        check_dtype::<T>(tensor)?;
        let classify = |values| RunsByLaunch::new(values, equality, PhantomData);
        Self::of_values::<RunsBy<T, E>>(
            tensor,
            classify,
            1,
            IntDType::I32,
            &Tuning::new(&tensor.client),
        )
    }

    /// How many places each predicate keeps, as `I32` on the device: one element, or two.
    ///
    /// ```
    #[doc = include_str!("../../../doc_setup/cube.txt")]
    /// let scan = Scan::of_flags(&up([1, 1, 0, 1])?)?;
    /// assert_eq!(down(scan.counts())?, [3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn counts(&self) -> CubeTensor {
        self.counts
            .clone()
            .expect("only the backend resumes a scan without its count")
    }

    pub(crate) fn of_mask(mask: &CubeTensor, count_dtype: IntDType) -> Result<Self, Error> {
        Self::of_nonzero(mask, count_dtype, &Tuning::new(&mask.client))
    }

    fn of_nonzero(flags: &CubeTensor, count: IntDType, tuning: &Tuning) -> Result<Self, Error> {
        let magnitude = u32::MAX >> u32::from(flags.dtype.is_float());
        let classify = |flags| NonzeroLaunch::new(flags, magnitude);
        Self::of_values::<Nonzero>(flags, classify, 1, count, tuning)
    }

    /// The scan of a mask that is not empty, and is produced as `U32` flags.
    #[cfg_attr(not(feature = "fusion"), allow(dead_code))]
    pub(crate) fn of_produced(mask: Produced, count_dtype: IntDType) -> Result<Self, Error> {
        let (device, len) = (mask.device.clone(), mask.shape.num_elements());
        let (client, data) = (device.client(), Data::Produced(mask.into()));
        let tuning = Tuning::new(&client);
        let gpu = Gpu::new(&client, &device, &tuning, data.extent(DType::U32).max(len));
        let flags = flat(&data, DType::U32, &Rows::dense(&[len], 0), true);
        let places = Places {
            len,
            size: 4,
            gathered: false,
            classes: 1,
            count_dtype,
        };
        Self::new::<Nonzero>(&gpu, NonzeroLaunch::new(flags, u32::MAX), places)
    }

    pub(crate) fn of_runs_tuned(tensor: &CubeTensor, tuning: &Tuning) -> Result<Self, Error> {
        fn with_keys<K: Int>(tensor: &CubeTensor, tuning: &Tuning) -> Result<Scan, Error> {
            let map = KeyMap::for_unique(tensor.dtype, Order::Largest)?;
            let classify =
                |values| KeyRunsLaunch::new(values, keys(&map, tensor.dtype), PhantomData);
            Scan::of_values::<KeyRuns<K>>(tensor, classify, 1, IntDType::I32, tuning)
        }
        match tensor.dtype.size() {
            8 => with_keys::<u64>(tensor, tuning),
            _ => with_keys::<u32>(tensor, tuning),
        }
    }

    /// The scan of a mask of `len` places, from the words that an earlier one left. Other words
    /// give other results, but no kernel strays for them.
    pub(crate) fn resume(words: CubeTensor, len: usize) -> Result<Self, Error> {
        const EXPECTED: &str = "scan of this mask";
        if operand::words(&words, EXPECTED)? != ScanLayout::new(len)?.words() {
            return Err(operand::malformed(EXPECTED, &words));
        }
        let tuning = Tuning::new(&words.client);
        Ok(Self {
            words,
            counts: None,
            len,
            classes: 1,
            tuning,
        })
    }

    fn of_some_predicates<T: Numeric + Element, P: Predicate<T>, Q: Predicate<T>>(
        tensor: &CubeTensor,
        first: P::RuntimeArg,
        second: Option<Q::RuntimeArg>,
    ) -> Result<Self, Error> {
        check_dtype::<T>(tensor)?;
        let classes = 1 + usize::from(second.is_some());
        let tuning = Tuning::new(&tensor.client);
        let classify = |values| ByPredicatesLaunch::new(values, first, second.into(), PhantomData);
        Self::of_values::<ByPredicates<T, P, Q>>(tensor, classify, classes, IntDType::I32, &tuning)
    }

    /// A place for each value of `tensor`.
    fn of_values<C: Classifier>(
        tensor: &CubeTensor,
        classify: impl FnOnce(FlatLaunch) -> C::RuntimeArg,
        classes: usize,
        count_dtype: IntDType,
        tuning: &Tuning,
    ) -> Result<Self, Error> {
        if let DType::QFloat(_) = tensor.dtype {
            return Err(Error::DType(tensor.dtype));
        }
        let input = FlatInput::new(tensor.clone())?;
        let gpu = Gpu::of(tensor, tuning, input.extent());
        let places = Places {
            len: input.len(),
            size: tensor.dtype.size(),
            gathered: false,
            classes,
            count_dtype,
        };
        Self::new::<C>(&gpu, classify(input.argument(true)), places)
    }

    pub(crate) fn new<C: Classifier>(
        gpu: &Gpu,
        classifier: C::RuntimeArg,
        places: Places,
    ) -> Result<Self, Error> {
        let Places {
            len,
            classes,
            count_dtype,
            ..
        } = places;
        let (layout, count_size) = (ScanLayout::new(len)?, DType::from(count_dtype).size());
        check_count(len, count_dtype)?;
        let words = gpu.empty(classes * layout.words(), 4)?;
        let counts = gpu.empty(classes, count_size)?;

        let (cube, loads) = tile_cube(gpu, places.size);
        let loads = if places.gathered { 1 } else { loads };
        launch!(
            pack_mask::<C>,
            gpu.grid(layout.tiles, cube),
            classifier,
            len,
            buffer(&words, 4),
            layouts(layout, classes),
            16 / places.size,
            loads,
            cube
        );
        // One cube sums them all, so a long mask gets the largest.
        let cube = gpu
            .planner
            .cube(if layout.tiles > 4096 { 1024 } else { 128 });
        launch!(
            sum_tiles,
            gpu.grid(classes, cube),
            buffer(&words, 4),
            buffer(&counts, count_size),
            layouts(layout, classes),
            cube,
            dtype_to_storage_type(unsigned(count_size))
        );

        Ok(Self {
            words: gpu.tensor([classes * layout.words()], words, DType::U32),
            counts: Some(gpu.tensor([classes], counts, count_dtype.into())),
            len,
            classes,
            tuning: gpu.planner.tuning.clone(),
        })
    }

    pub(crate) fn layout(&self) -> ScanLayout {
        ScanLayout::new(self.len).expect("checked when the scan was made")
    }

    pub(crate) fn argument(&self) -> ScannedLaunch {
        ScannedLaunch::new(
            buffer(&self.words.handle, 4),
            layouts(self.layout(), self.classes),
            self.len,
        )
    }
}

fn layouts(layout: ScanLayout, classes: usize) -> LayoutsLaunch {
    LayoutsLaunch::new(layout.tiles, layout.words(), classes)
}

fn check_dtype<T: Element>(tensor: &CubeTensor) -> Result<(), Error> {
    let (expected, got) = (T::dtype(), tensor.dtype);
    match dtype_to_storage_type(expected) == dtype_to_storage_type(got) {
        true => Ok(()),
        false => Err(Error::DTypeMismatch { expected, got }),
    }
}

/// A tile of bytes is then a chunk for each unit, and a wider one keeps several loads in flight.
const TILE_UNITS: u32 = 128;

/// The cube for a tile of `size`-byte values, and the loads that a unit issues together.
pub(crate) fn tile_cube(gpu: &Gpu, size: usize) -> (CubeShape, usize) {
    let cube = gpu.planner.cube(TILE_UNITS);
    let chunks = ScanLayout::TILE * size / 16;
    (cube, (chunks / cube.units as usize).clamp(1, 4))
}
