//! Unique: values become keys, the keys are numbered in order, and all else follows from the numbers.

mod buckets;
mod dense;
mod distinct;
mod filter;
mod runs;
mod slices;
mod squeeze;
mod tally;

use std::borrow::Cow;

use burn_tensor::{DType, Shape};
use fearless_simd::{Level, dispatch};

pub(super) use self::distinct::Search;
#[cfg(test)]
pub(super) use self::distinct::sample_len;
use crate::cpu::primitive::flat::Flat;
use crate::cpu::primitive::keys::Keys;
use crate::cpu::primitive::lane::Lane;
use crate::cpu::primitive::sort::in_order;
use crate::cpu::primitive::{memory, threads};
use crate::spec::{Arrangement, Error, Grouping, KeyMap, Order};

/// Handling a key in a table costs about as much as scanning this many bytes.
const WORK_PER_KEY: usize = 24;

/// A list for each output. Those that were not asked for are empty.
#[derive(Default)]
pub(crate) struct Numbering<T> {
    pub count: usize,
    /// Filled in place of `firsts`, when those are not asked for.
    pub values: Vec<T>,
    pub firsts: Vec<u32>,
    pub inverse: Vec<u32>,
    pub counts: Vec<u32>,
}

pub(crate) fn group<T: Lane>(
    source: &Flat<T>,
    shape: &Shape,
    dtype: DType,
    grouping: Grouping,
) -> Result<Numbering<T>, Error> {
    let map = Keys::new(&KeyMap::for_unique(dtype, Order::Largest)?);
    let items = grouping.check(shape)?;
    if items == 0 {
        return Ok(Numbering::default());
    }
    let (values, slabs) = (source.to_dense(), grouping.compaction(0).slabs(shape));
    // Values that are sorted already have runs for groups, in either order.
    let plain = grouping.dim.is_none() && !grouping.distinct_nans;
    let sorted = || dispatch!(Level::new(), _ => in_order(&values, |before, after| map.of(before) <= map.of(after)));
    if grouping.arrangement == Arrangement::Consecutive || (plain && sorted()) {
        return Ok(runs::group(&values, map, slabs, grouping));
    }
    let search = Search::new(Level::new(), rayon::current_num_threads());
    let keys = match map.plain_flip() == Some(T::default()) {
        true => Cow::Borrowed(&values[..]),
        false => Cow::Owned(keys_of(&values, map)),
    };
    let nan = map
        .zero_and_nan()
        .map(|[_, nan]| nan)
        .filter(|_| grouping.distinct_nans);

    let numbered = grouping.firsts || grouping.inverse || grouping.counts;
    let mut ids = memory::zeroed(if numbered { items } else { 0 });
    let mut groups = Numbering::default();
    if grouping.dim.is_some() || nan.is_some_and(|nan| keys.contains(&nan)) {
        groups.count = slices::number(search, &keys, slabs, nan, &mut ids);
    } else {
        let distinct = search.distinct(&keys, &mut ids);
        groups.count = distinct.len();
        if !grouping.firsts {
            groups.values = values_of(distinct, &keys, &values, map);
        }
    }
    drop(keys);

    if grouping.firsts || grouping.counts {
        (groups.firsts, groups.counts) = tally::tally(&ids, groups.count, grouping);
    }
    groups.inverse = if grouping.inverse { ids } else { Vec::new() };
    if grouping.arrangement == Arrangement::FirstOccurrence {
        tally::order_by_firsts(search, &mut groups);
    }
    Ok(groups)
}

fn keys_of<T: Lane>(values: &[T], map: Keys<T>) -> Vec<T> {
    let mut keys: Vec<T> = memory::zeroed(values.len());
    let threads = threads::threads_for(3 * size_of_val(values));
    let len = values.len().div_ceil(threads).max(1);
    threads::run(
        threads,
        keys.chunks_mut(len).zip(values.chunks(len)),
        |(keys, values)| {
            dispatch!(Level::new(), _ => {
                keys.iter_mut().zip(values).for_each(|(key, &bits)| *key = map.of(bits));
            });
        },
    );
    keys
}

/// A key tells a value's bits, except for zero and NaN, whose first occurrences are looked up.
fn values_of<T: Lane>(mut distinct: Vec<T>, keys: &[T], values: &[T], map: Keys<T>) -> Vec<T> {
    const BLOCK_LEN: usize = 256;
    let ambiguous = map
        .zero_and_nan()
        .map(|both| both.map(|key| Some((key, distinct.binary_search(&key).ok()?))));
    dispatch!(Level::new(), _ => {
        if map.plain_flip() != Some(T::default()) {
            distinct.iter_mut().for_each(|key| *key = map.value(*key));
        }
        for (key, rank) in ambiguous.into_iter().flatten().flatten() {
            // `contains` is vectorized and `position` is not.
            let block = keys.chunks(BLOCK_LEN).position(|block| block.contains(&key));
            let start = BLOCK_LEN * block.expect("a distinct key occurs");
            let skipped = keys[start..].iter().take_while(|&&other| other != key);
            distinct[rank] = values[start + skipped.count()];
        }
    });
    distinct
}

/// Equal stretches of `keys` for `threads`, each with its share of `ids` if there are any.
fn parts<'a, K>(
    keys: &'a [K],
    ids: &'a mut [u32],
    threads: usize,
) -> impl Iterator<Item = (&'a [K], &'a mut [u32])> {
    let len = keys.len().div_ceil(threads);
    let mut ids = ids.chunks_mut(len);
    keys.chunks(len)
        .map(move |keys| (keys, ids.next().unwrap_or_default()))
}

/// How far `key` is above `low`. A key below it wraps to a larger distance than any above.
#[inline(always)]
fn offset<K: Lane>(key: K, low: K) -> u64 {
    key.extend().wrapping_sub(low.extend()) as u64
}
