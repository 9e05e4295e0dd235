//! The first pass of a unique. The fallback runs it on the host, for the reason that it ranks there.

use super::prelude::*;
use crate::spec::{Arrangement, Grouping, ScanLayout};

/// `[tensor]` to `[firsts, inverse, counts, count]`, all `I32`.
///
/// Unless the grouping asks for `firsts`, an engine may put in their place whatever serves its
/// [`Take`](super::Take) best.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Group(pub Grouping);

impl Op<1> for Group {
    const IDS: &[&str] = &["burn_select::group"];

    fn to_words(&self) -> Vec<usize> {
        let it = self.0;
        let flags = [it.distinct_nans, it.firsts, it.inverse, it.counts].map(usize::from);
        [&[it.arrangement as usize][..], &flags, it.dim.as_slice()].concat()
    }

    fn from_wire(wire: Wire) -> Option<Self> {
        use Arrangement::{Ascending, Consecutive, FirstOccurrence};
        let (&[arrangement, distinct_nans, firsts, inverse, counts], dim) =
            wire.words.split_first_chunk()?;
        let grouping = Grouping {
            dim: dim.first().copied(),
            arrangement: *[Ascending, FirstOccurrence, Consecutive].get(arrangement)?,
            distinct_nans: distinct_nans != 0,
            firsts: firsts != 0,
            inverse: inverse != 0,
            counts: counts != 0,
        };
        let plain = dim.is_empty() && !grouping.distinct_nans;
        match grouping.arrangement {
            Ascending => plain || grouping.firsts,
            FirstOccurrence => grouping.firsts,
            Consecutive => !grouping.distinct_nans && (plain || grouping.firsts),
        }
        .then_some(Self(grouping))
    }

    /// The lists have room for every item.
    fn outputs(&self, [input]: &[Meta; 1]) -> Result<Many<Meta>, Error> {
        let (grouping, items) = (self.0, self.0.check(&input.shape)?);
        let firsts = match grouping.is_compaction() {
            true => ScanLayout::new(items)?.words(),
            false => items,
        };
        let inverse = grouping.inverse_shape(&input.shape);
        let counts = items * usize::from(grouping.counts);
        let shapes = [[firsts].into(), inverse, [counts].into(), [1].into()];
        Ok(many(shapes.map(|shape| Meta::new(shape, INTERNAL_INDEX))))
    }

    /// The keys of single values, or the ranks of the pieces of slices.
    fn scratch(&self, [Meta { shape, dtype }]: &[Meta; 1]) -> Many<Meta> {
        let (grouping, items) = (self.0, self.0.items(shape));
        match grouping.width(shape) {
            _ if grouping.arrangement == Arrangement::Consecutive => Many::new(),
            1 => many([Meta::new([items], *dtype)]),
            _ => many([Meta::new([items, grouping.pieces(shape)], INTERNAL_INDEX)]),
        }
    }

    /// The values themselves stand in for `firsts`: keys sort much faster alone.
    fn on_cpu(&self, [tensor]: [FlexTensor; 1]) -> Result<Many<FlexTensor>, Error> {
        let (grouping, shape, dtype) = (self.0, tensor.layout().shape(), tensor.dtype());
        let list = |list: Vec<u32>| {
            let shape = [list.len()];
            host::dense(list, shape, DType::I32)
        };
        with_lane!(dtype.size(), T => {
            let found = cpu::group::<T>(&host::flat(&tensor), shape, dtype, grouping)?;
            let firsts = match grouping.firsts {
                true => list(found.firsts),
                false => host::dense(found.values, [found.count], unsigned(dtype.size())),
            };
            let inverse = host::dense(found.inverse, grouping.inverse_shape(shape), DType::I32);
            Ok(many([firsts, inverse, list(found.counts), list(vec![found.count as u32])]))
        })
    }

    /// For the heads of runs alone, their scan stands in for `firsts`, in a thirtieth of the room.
    #[cfg(feature = "cube")]
    fn on_gpu(&self, [tensor]: [CubeTensor; 1]) -> Result<Many<CubeTensor>, Error> {
        if !self.0.is_compaction() {
            let it = gpu::group(&tensor, self.0)?;
            return Ok(many([it.firsts, it.inverse, it.counts, it.count]));
        }
        let mut scan = gpu::Scan::of_runs(&tensor)?;
        let (count, mut none) = (scan.counts(), scan.counts());
        (none.meta.shape[0], none.handle) = (0, tensor.client.empty(0));
        scan.words.dtype = DType::I32;
        Ok(many([scan.words, none.clone(), none, count]))
    }
}
