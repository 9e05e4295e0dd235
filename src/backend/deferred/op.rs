//! Our ops as Burn's custom operations: an id, and settings as scalars so that a cached plan takes
//! new ones. Shapes and dtypes are read off the tensors. Servers and stored plans depend on this form.

use burn_ir::ScalarIr;
use burn_tensor::Shape;

use crate::spec::{Arrangement, Goal, Order};
use crate::{Compaction, Grouping, Locations, Selection};

pub(crate) const SELECT: &str = "burn_select::select";
pub(crate) const SELECT_VALUES: &str = "burn_select::select_values";
pub(crate) const SELECT_INDICES: &str = "burn_select::select_indices";
pub(crate) const SCAN_MASK: &str = "burn_select::scan_mask";
pub(super) const SPREAD: &str = "burn_select::spread";
pub(super) const INDEX_MASK: &str = "burn_select::index_mask";
pub(super) const COMPACT: &str = "burn_select::compact";
pub(super) const UNCOMPACT: &str = "burn_select::uncompact";
pub(super) const LOCATE: &str = "burn_select::locate";
pub(super) const BELOW_COUNT: &str = "burn_select::below_count";
pub(super) const GROUP: &str = "burn_select::group";
pub(super) const TAKE: &str = "burn_select::take";
pub(super) const CAST_INDICES: &str = "burn_select::cast_indices";
pub(super) const PREFIX: &str = "burn_select::prefix";

#[cfg(feature = "remote")]
pub(crate) const IDS: [&str; 14] = [
    SELECT,
    SELECT_VALUES,
    SELECT_INDICES,
    SCAN_MASK,
    SPREAD,
    INDEX_MASK,
    COMPACT,
    UNCOMPACT,
    LOCATE,
    BELOW_COUNT,
    GROUP,
    TAKE,
    CAST_INDICES,
    PREFIX,
];

/// The settings of an op.
pub(crate) trait Settings: Sized {
    fn to_words(self) -> Vec<usize>;
    fn from_words(words: &[usize]) -> Option<Self>;

    fn to_scalars(self) -> Vec<ScalarIr> {
        self.to_words()
            .into_iter()
            .map(|word| ScalarIr::UInt(word as u64))
            .collect()
    }

    fn from_scalars(scalars: impl Iterator<Item = ScalarIr>) -> Self {
        let words: Vec<usize> = scalars
            .map(|scalar| scalar.elem::<u64>() as usize)
            .collect();
        Self::from_words(&words)
            .expect("these settings were written by another version of burn-select")
    }
}

impl<const N: usize> Settings for [usize; N] {
    fn to_words(self) -> Vec<usize> {
        self.into()
    }

    fn from_words(words: &[usize]) -> Option<Self> {
        words.try_into().ok()
    }
}

impl Settings for Selection {
    fn to_words(self) -> Vec<usize> {
        vec![
            self.dim,
            self.k,
            self.order as usize,
            self.sorted.into(),
            self.last.into(),
            self.goal as usize,
        ]
    }

    fn from_words(words: &[usize]) -> Option<Self> {
        let [dim, k, order, sorted, last, goal] = words.try_into().ok()?;
        let selection = Self {
            dim,
            k,
            order: *[Order::Largest, Order::Smallest, Order::SmallestOrNan].get(order)?,
            sorted: sorted != 0,
            last: last != 0,
            goal: *[Goal::Best, Goal::Nth, Goal::Partition].get(goal)?,
        };
        // No constructor makes the others, and the engines count on that.
        let is_best = selection.goal == Goal::Best;
        ((is_best || k > 0) && (last == 0 || (is_best && k == 1))).then_some(selection)
    }
}

impl Settings for Compaction {
    fn to_words(self) -> Vec<usize> {
        match self {
            Self::Partition => vec![],
            Self::Values { capacity } => vec![capacity],
            Self::Slices { dim, capacity } => vec![capacity, dim],
        }
    }

    fn from_words(words: &[usize]) -> Option<Self> {
        match *words {
            [] => Some(Self::Partition),
            [capacity] => Some(Self::Values { capacity }),
            [capacity, dim] => Some(Self::Slices { dim, capacity }),
            _ => None,
        }
    }
}

impl Settings for Locations {
    fn to_words(self) -> Vec<usize> {
        [
            &[self.flat.into(), self.capacity],
            self.mask_shape.as_slice(),
        ]
        .concat()
    }

    fn from_words(words: &[usize]) -> Option<Self> {
        let (&[flat, capacity], sizes) = words.split_first_chunk()?;
        (!sizes.is_empty()).then(|| Self {
            mask_shape: Shape::from(sizes.to_vec()),
            flat: flat != 0,
            capacity,
        })
    }
}

impl Settings for Grouping {
    fn to_words(self) -> Vec<usize> {
        let flags = [self.distinct_nans, self.firsts, self.inverse, self.counts].map(usize::from);
        [
            &[self.arrangement as usize][..],
            &flags,
            self.dim.as_slice(),
        ]
        .concat()
    }

    fn from_words(words: &[usize]) -> Option<Self> {
        use Arrangement::{Ascending, Consecutive, FirstOccurrence};
        let (&[arrangement, distinct_nans, firsts, inverse, counts], dim) =
            words.split_first_chunk()?;
        let grouping = Self {
            dim: dim.first().copied(),
            arrangement: *[Ascending, FirstOccurrence, Consecutive].get(arrangement)?,
            distinct_nans: distinct_nans != 0,
            firsts: firsts != 0,
            inverse: inverse != 0,
            counts: counts != 0,
        };
        // As for a selection.
        let plain = dim.is_empty() && !grouping.distinct_nans;
        match grouping.arrangement {
            Ascending => plain || grouping.firsts,
            FirstOccurrence => grouping.firsts,
            Consecutive => plain,
        }
        .then_some(grouping)
    }
}
