//! Making a [`Scan`]: two launches, whatever decides.

use std::marker::PhantomData;

use burn::backend::Element;
use burn::backend::cubecl::dtype_to_storage_type;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{DType, IntDType, Shape};
use cubecl::prelude::*;

use super::flat::FlatInput;
use super::tile_cube;
use crate::Error;
use crate::gpu::Tuning;
use crate::gpu::kernel::compact::ScannedLaunch;
use crate::gpu::kernel::compact::pack::{
    ByPredicates, ByPredicatesLaunch, Classifier, LayoutsLaunch, Nonzero, NonzeroLaunch, Predicate,
    pack_mask, sum_tiles,
};
use crate::gpu::launch::{Gpu, buffer, launch, unsigned};
use crate::gpu::plan::Planner;
use crate::spec::{ScanLayout, check_count};

/// Which places of a tensor to keep, in row-major order, as a bit for each.
///
/// Making one takes two launches and each use takes one. None reads anything back, and one scan can
/// filter any number of tensors with as many values as it has places.
#[derive(Clone, Debug)]
pub struct Scan {
    /// A [`ScanLayout`] for each class.
    pub(crate) words: CubeTensor,
    counts: Option<CubeTensor>,
    pub(super) len: usize,
    pub(super) classes: usize,
    pub(super) tuning: Tuning,
}

impl Scan {
    /// Keeps the places where `flags`, of any dtype, is not zero. `-0.0` is zero.
    pub fn of_flags(flags: &CubeTensor) -> Result<Self, Error> {
        Self::of_flags_tuned(flags, &Tuning::new(&flags.client))
    }

    /// [`of_flags`](Self::of_flags), with another tuning for it and for its uses.
    pub fn of_flags_tuned(flags: &CubeTensor, tuning: &Tuning) -> Result<Self, Error> {
        Self::of_mask(flags, IntDType::I32, tuning)
    }

    /// Keeps the places where `predicate` holds of `tensor`: the values themselves, or separate flags.
    pub fn of_predicate<T: Numeric + Element, P: Predicate<T>>(
        tensor: &CubeTensor,
        predicate: P::RuntimeArg,
    ) -> Result<Self, Error> {
        Self::of_some_predicates::<T, P, P>(tensor, predicate, None)
    }

    /// For a three-way partition: what `first` keeps, then what `second` keeps of the rest, then
    /// the remainder. A selection takes only the first part.
    pub fn of_two_predicates<T: Numeric + Element, P: Predicate<T>, Q: Predicate<T>>(
        tensor: &CubeTensor,
        first: P::RuntimeArg,
        second: Q::RuntimeArg,
    ) -> Result<Self, Error> {
        Self::of_some_predicates::<T, P, Q>(tensor, first, Some(second))
    }

    /// How many places each predicate keeps, as `I32` on the device: one element, or two.
    pub fn counts(&self) -> CubeTensor {
        self.counts
            .clone()
            .expect("only the backend resumes a scan without its count")
    }

    pub(crate) fn of_mask(
        flags: &CubeTensor,
        count: IntDType,
        tuning: &Tuning,
    ) -> Result<Self, Error> {
        let magnitude = u32::MAX >> u32::from(flags.dtype.is_float());
        Self::new::<Nonzero>(flags, NonzeroLaunch::new(magnitude), 1, count, tuning)
    }

    /// The scan of a mask of `len` places, from the words that an earlier one left.
    pub(crate) fn resume(words: CubeTensor, len: usize) -> Result<Self, Error> {
        let expected = ScanLayout::new(len)?.words();
        assert_eq!(
            words.meta.num_elements(),
            expected,
            "the scan is of a mask of this length"
        );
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
        let (expected, got) = (T::dtype(), tensor.dtype);
        if dtype_to_storage_type(expected) != dtype_to_storage_type(got) {
            return Err(Error::DTypeMismatch { expected, got });
        }
        let (classes, tuning) = (
            1 + usize::from(second.is_some()),
            Tuning::new(&tensor.client),
        );
        let classifier = ByPredicatesLaunch::new(first, second.into(), PhantomData);
        Self::new::<ByPredicates<T, P, Q>>(tensor, classifier, classes, IntDType::I32, &tuning)
    }

    fn new<C: Classifier>(
        flags: &CubeTensor,
        classifier: C::RuntimeArg,
        classes: usize,
        count_dtype: IntDType,
        tuning: &Tuning,
    ) -> Result<Self, Error> {
        if let DType::QFloat(_) = flags.dtype {
            return Err(Error::DType(flags.dtype));
        }
        let (client, input) = (&flags.client, FlatInput::new(flags.clone()));
        let (len, count_size) = (input.len(), DType::from(count_dtype).size());
        let layout = ScanLayout::new(len)?;
        check_count(len, count_dtype)?;
        let gpu = Gpu::new(client, Planner::new(tuning, client), input.extent());
        let words = gpu.empty(classes * layout.words(), 4)?;
        let counts = gpu.empty(classes, count_size)?;

        let (cube, loads) = tile_cube(&gpu, flags.dtype.size());
        launch!(
            pack_mask::<C>,
            gpu,
            layout.tiles,
            cube.units,
            input.argument(true),
            classifier,
            buffer(&words, 4),
            layouts(layout, classes),
            loads,
            cube,
        );
        // One cube sums them all, so a long mask gets the largest.
        let cube = gpu
            .planner
            .cube(if layout.tiles > 4096 { 1024 } else { 128 });
        launch!(
            sum_tiles,
            gpu,
            classes,
            cube.units,
            buffer(&words, 4),
            buffer(&counts, count_size),
            layouts(layout, classes),
            cube,
            dtype_to_storage_type(unsigned(count_size)),
        );

        let wrap = |len, handle, dtype| {
            let (client, device) = (client.clone(), flags.device.clone());
            CubeTensor::new_contiguous(client, device, Shape::new([len]), handle, dtype)
        };
        Ok(Self {
            words: wrap(classes * layout.words(), words, DType::U32),
            counts: Some(wrap(classes, counts, count_dtype.into())),
            len,
            classes,
            tuning: tuning.clone(),
        })
    }

    pub(super) fn layout(&self) -> ScanLayout {
        ScanLayout::new(self.len).expect("checked when the scan was made")
    }

    pub(super) fn argument(&self) -> ScannedLaunch {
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
