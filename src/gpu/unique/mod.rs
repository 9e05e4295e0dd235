//! Unique on a `CubeTensor`: the launches that find the groups, and those that number and count them.

mod changes;
mod kernel;
mod sorted;

use burn::backend::TensorMetadata;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{DType, IntDType, Shape};
use cubecl::server::Handle;

use self::kernel::number::{
    Firsts, FirstsLaunch, NumbersLaunch, SortedLaunch, number_runs, renumber_groups,
};
use crate::gpu::device::launch::{Gpu, buffer, launch};
use crate::gpu::device::tuning::Tuning;
use crate::gpu::input::flat_input::FlatInput;
use crate::gpu::primitive::histogram::histogram;
use crate::gpu::primitive::scan::classify::Classifier;
use crate::gpu::primitive::scan::{Places, Scan, tile_cube};
use crate::spec::{Arrangement, Error, Grouping, ScanLayout};

/// The groups of equal items in a tensor, as `I32` on the device.
///
/// `firsts` and `counts` have a place for every item, of which the first `count` are filled. An
/// output that was not asked for is empty.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Groups {
    /// Where each group first occurs.
    pub firsts: CubeTensor,
    /// The group of each item.
    pub inverse: CubeTensor,
    /// How many items each group has.
    pub counts: CubeTensor,
    /// One element: how many groups there are.
    pub count: CubeTensor,
}

/// Runs `grouping` on `tensor`, which is read in place whatever its strides. Nothing is read back.
///
/// ```
#[doc = include_str!("../../doc_setup/cube.txt")]
/// let grouping = Grouping::values(&Shape::new([4]), UniqueOptions::default().inverse())?;
/// let groups = cube::group(&up([7, 2, 7, 5])?, grouping)?;
/// assert_eq!(down(groups.inverse)?, [2, 0, 2, 1]);
/// # Ok::<(), Error>(())
/// ```
pub fn group(tensor: &CubeTensor, grouping: Grouping) -> Result<Groups, Error> {
    group_tuned(tensor, grouping, &Tuning::new(&tensor.client))
}

/// [`group`] with another tuning.
///
/// ```
#[doc = include_str!("../../doc_setup/cube.txt")]
/// let ids = up([7, 2, 7, 5])?;
/// let grouping = Grouping::values(&Shape::new([4]), UniqueOptions::default())?;
/// let groups = cube::group_tuned(&ids, grouping, &Tuning::new(&ids.client))?;
/// assert_eq!(down(groups.count)?, [3]);
/// # Ok::<(), Error>(())
/// ```
pub fn group_tuned(
    tensor: &CubeTensor,
    grouping: Grouping,
    tuning: &Tuning,
) -> Result<Groups, Error> {
    let (client, shape) = (&tensor.client, tensor.shape());
    let len = grouping.check(&shape)?;
    ScanLayout::new(len * grouping.pieces(&shape))?;
    let input = FlatInput::new(tensor.clone())?;
    let gpu = &Gpu::of(tensor, tuning, input.extent().max(len));
    let work = Work { gpu, len };
    let by_firsts = grouping.arrangement == Arrangement::FirstOccurrence;
    let numbered = len > 0 && (grouping.inverse || grouping.counts || by_firsts);

    let mut found = match (grouping.arrangement, grouping.dim) {
        (Arrangement::Consecutive, Some(dim)) if len > 0 => work.number(
            &changes::changed_slices(&work, &input, dim)?,
            None,
            numbered,
        )?,
        (Arrangement::Ascending | Arrangement::FirstOccurrence, _) if len > 0 => {
            sorted::group(&work, &input, grouping, numbered)?
        }
        _ => work.number(&Scan::of_runs_tuned(tensor, tuning)?, None, numbered)?,
    };
    if by_firsts && len > 0 {
        found = work.order_by_firsts(found, grouping.inverse || grouping.counts)?;
    }

    let counts_len = if grouping.counts { len } else { 0 };
    let counts = match &found.ids {
        Some(ids) if grouping.counts => histogram(gpu, ids, len, len)?,
        _ => client.empty(0),
    };

    let inverse = found
        .ids
        .filter(|_| grouping.inverse)
        .unwrap_or_else(|| client.empty(0));
    Ok(Groups {
        firsts: work.list([len], found.firsts),
        inverse: work.list(grouping.inverse_shape(&shape), inverse),
        counts: work.list([counts_len], counts),
        count: found.count,
    })
}

/// Launches over the items of one tensor.
struct Work<'a> {
    gpu: &'a Gpu<'a>,
    len: usize,
}

struct Numbered {
    firsts: Handle,
    ids: Option<Handle>,
    count: CubeTensor,
}

impl Numbered {
    fn argument(&self) -> NumbersLaunch {
        let ids = self.ids.as_ref().map(|ids| buffer(ids, 4));
        NumbersLaunch::new(buffer(&self.firsts, 4), ids.into())
    }
}

impl Work<'_> {
    fn list(&self, shape: impl Into<Shape>, handle: Handle) -> CubeTensor {
        self.gpu.tensor(shape, handle, DType::I32)
    }

    /// Room for the numbers that come with `count`.
    fn unnumbered(&self, count: CubeTensor, with_ids: bool) -> Result<Numbered, Error> {
        Ok(Numbered {
            firsts: self.gpu.empty(self.len, 4)?,
            ids: with_ids.then(|| self.gpu.empty(self.len, 4)).transpose()?,
            count,
        })
    }

    /// For a classifier that loads a word for each place.
    fn scan<C: Classifier>(&self, classifier: C::RuntimeArg) -> Result<Scan, Error> {
        let places = Places {
            len: self.len,
            size: 4,
            gathered: true,
            classes: 1,
            count_dtype: IntDType::I32,
        };
        Scan::new::<C>(self.gpu, classifier, places)
    }

    fn number(
        &self,
        heads: &Scan,
        sorted: Option<SortedLaunch>,
        with_ids: bool,
    ) -> Result<Numbered, Error> {
        let (gpu, (cube, _)) = (self.gpu, tile_cube(self.gpu, 4));
        let numbered = self.unnumbered(heads.counts(), with_ids)?;
        launch!(
            number_runs,
            gpu.grid(self.len.div_ceil(ScanLayout::TILE), cube),
            heads.argument(),
            sorted.into(),
            numbered.argument(),
            cube
        );
        Ok(numbered)
    }

    /// The first occurrences, read in input order, are the heads of a new numbering.
    fn order_by_firsts(&self, found: Numbered, with_ids: bool) -> Result<Numbered, Error> {
        let ids = found.ids.expect("the items were numbered");
        let firsts = || buffer(&found.firsts, 4);
        let heads = self.scan::<Firsts>(FirstsLaunch::new(firsts(), buffer(&ids, 4), self.len))?;
        let mut ordered = self.number(&heads, None, with_ids)?;
        if let Some(numbers) = ordered.ids.take() {
            launch!(
                renumber_groups,
                self.gpu.unit_each(self.len),
                firsts(),
                buffer(&numbers, 4),
                buffer(&ids, 4),
                self.len
            );
            ordered.ids = Some(ids);
        }
        Ok(ordered)
    }
}
