//! The distinct keys in order, by whichever method suits them.
//!
//! Most keys in a narrow window go in a [`dense`] bitmap. Keys that mostly repeat pass a hashed
//! [`filter`]. Constant bits are left out by a [`squeeze`]. Others are dealt into [`buckets`] until those fit the cache, and sorted. Each method
//! hands what it leaves back to this choice. A sample guides only the first few rounds, and after
//! them every round narrows the range of keys, so no input takes more than a pass for each digit.

use fearless_simd::{Level, dispatch, prelude::*};

use super::squeeze::{Fields, unsigned};
use super::{WORK_PER_KEY, buckets, dense, filter, offset, squeeze};
use crate::cpu::primitive::lane::{Lane, lanes, load, splat};
use crate::cpu::primitive::sort::Sorter;
use crate::cpu::primitive::{prefetch, sample, threads};

/// The most keys that are sorted at once: their entries stay in the L2 cache.
pub(super) const SORTED_LEN: usize = 24 << 10;

/// Fewer keys than this do not repay a sample.
const SAMPLED_LEN: usize = 2048;

/// Setting up a radix sort costs more than comparing this many keys.
const COMPARED_LEN: usize = 96;

/// Enough to hold a few keys twice, if an eighth of the keys are distinct.
pub(in crate::cpu) fn sample_len(keys: usize) -> usize {
    (2 * keys.isqrt() + 64).min(8192)
}

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Search {
    pub level: Level,
    pub most_threads: usize,
    /// How many more rounds may trust a sample.
    pub guesses: u32,
}

impl Search {
    pub fn new(level: Level, most_threads: usize) -> Self {
        Self {
            level,
            most_threads,
            guesses: 3,
        }
    }

    pub fn next_round(self) -> Self {
        let guesses = self.guesses.saturating_sub(1);
        Self { guesses, ..self }
    }

    /// The threads for this many keys, if each costs `passes` table accesses.
    pub fn threads(self, len: usize, passes: usize) -> usize {
        threads::threads_for(len * passes * WORK_PER_KEY).min(self.most_threads)
    }

    /// The distinct `keys`, ascending. Unless `ids` is empty, it gets each key's place among them.
    pub fn distinct<K: Lane>(self, keys: &[K], ids: &mut [u32]) -> Vec<K> {
        self.distinct_with(keys, ids, &mut Sorter::default())
    }

    pub fn distinct_with<K: Lane>(
        self,
        keys: &[K],
        ids: &mut [u32],
        sorter: &mut Sorter<K>,
    ) -> Vec<K> {
        if keys.len() <= COMPARED_LEN {
            return by_comparing(keys, ids);
        }
        let (Spread { range, varying }, widest) = (self.spread(keys), dense::widest(keys.len()));
        if K::BITS <= 16 || offset(range[1], range[0]) < widest {
            return dense::distinct(self, keys, range, ids);
        }

        let mut bulk = range;
        if self.guesses > 0 && keys.len() >= SAMPLED_LEN {
            let len = sample_len(keys.len());
            let sample = Sample::new(self.level, sample::evenly(keys, len).collect(), sorter);
            if let Some(window) = sample.window(range, widest) {
                return dense::distinct(self, keys, window, ids);
            }
            let fields = Fields::covering(unsigned(varying ^ K::MIN));
            // A few bits fewer in a key of the same width would not repay the pass.
            let squeezed = fields.bits < 32
                && (K::BITS > 32 || fields.bits + 4 <= offset(range[1], range[0]).ilog2() + 1);
            if squeezed && 1 << fields.bits <= widest {
                return squeeze::distinct(self, keys, fields, ids);
            }
            if let Some(slots) = filter::slots(keys.len(), sample.estimate_distinct()) {
                return filter::distinct(self, keys, slots, ids);
            }
            if squeezed {
                return squeeze::distinct(self, keys, fields, ids);
            }
            bulk = sample.trimmed(256);
        }
        match keys.len() <= SORTED_LEN {
            true => dispatch!(self.level, _ => by_sorting(keys, ids, sorter)),
            false => buckets::distinct(self, keys, bulk, ids),
        }
    }

    /// There must be a key.
    pub fn spread<K: Lane>(self, keys: &[K]) -> Spread<K> {
        let of = |part: &[K]| dispatch!(self.level, simd => Spread::of(simd, part, keys[0]));
        let threads = threads::threads_for(size_of_val(keys)).min(self.most_threads);
        if threads == 1 {
            return of(keys);
        }
        let spreads = threads::map(threads, keys.chunks(keys.len().div_ceil(threads)), of);
        spreads
            .into_iter()
            .reduce(Spread::join)
            .expect("there is a key")
    }
}

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Spread<K> {
    /// The least and the greatest key.
    pub range: [K; 2],
    /// The bits in which keys differ.
    varying: K,
}

impl<K: Lane> Spread<K> {
    #[inline(always)]
    fn of<S: Simd>(simd: S, keys: &[K], any: K) -> Self {
        let mut least = splat(simd, any);
        let mut most = splat(simd, any);
        let mut varying = splat(simd, K::default());
        let mut vectors = keys.chunks_exact(lanes::<K, S>());
        for vector in &mut vectors {
            prefetch::after(vector);
            let vector = load(simd, vector);
            (least, most, varying) = (
                least.min(vector),
                most.max(vector),
                varying | (vector ^ any),
            );
        }
        let whole = Self {
            range: [least.reduce_min(), most.reduce_max()],
            varying: varying
                .as_slice()
                .iter()
                .fold(K::default(), |all, &bits| all | bits),
        };
        let single = |&key: &K| Self {
            range: [key; 2],
            varying: key ^ any,
        };
        vectors
            .remainder()
            .iter()
            .map(single)
            .fold(whole, Self::join)
    }

    #[inline(always)]
    fn join(self, other: Self) -> Self {
        Self {
            range: [
                self.range[0].min(other.range[0]),
                self.range[1].max(other.range[1]),
            ],
            varying: self.varying | other.varying,
        }
    }
}

/// Some of the keys, ascending.
struct Sample<K>(Vec<K>);

impl<K: Lane> Sample<K> {
    fn new(level: Level, mut keys: Vec<K>, sorter: &mut Sorter<K>) -> Self {
        dispatch!(level, _ => {
            let sorted = sorter.sort(&keys, 0..).rev();
            keys.iter_mut().zip(sorted).for_each(|(place, (key, _))| *place = key);
        });
        Self(keys)
    }

    /// The range without one in `share` of the keys at each end.
    fn trimmed(&self, share: usize) -> [K; 2] {
        let cut = self.0.len() / share;
        [self.0[cut], self.0[self.0.len() - 1 - cut]]
    }

    /// A part of `range`, narrower than `widest`, that should hold most of the keys.
    fn window(&self, [least, most]: [K; 2], widest: u64) -> Option<[K; 2]> {
        let ([low, high], reach) = (self.trimmed(16), widest / 4);
        if offset(high, low) >= reach {
            return None;
        }
        let low = self.0[self
            .0
            .partition_point(|&key| key < low && offset(low, key) > reach)];
        let high = self.0[self
            .0
            .partition_point(|&key| key <= high || offset(key, high) <= reach)
            - 1];
        // The keys that the sample missed are mostly just outside it.
        let margin = offset(high, low) / 8;
        Some([
            K::low_bits(low.extend() - margin.min(offset(low, least)) as i64),
            K::low_bits(high.extend() + margin.min(offset(most, high)) as i64),
        ])
    }

    /// Chao's estimate, from the keys that the sample holds once and twice.
    fn estimate_distinct(&self) -> usize {
        let (mut seen, mut once, mut twice) = (0, 0usize, 0);
        for equal in self.0.chunk_by(|a, b| a == b) {
            seen += 1;
            once += usize::from(equal.len() == 1);
            twice += usize::from(equal.len() == 2);
        }
        seen + once * once.saturating_sub(1) / (2 * twice + 2)
    }
}

fn by_comparing<K: Lane>(keys: &[K], ids: &mut [u32]) -> Vec<K> {
    let mut distinct = keys.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    for (id, key) in ids.iter_mut().zip(keys) {
        *id = distinct.partition_point(|other| other < key) as u32;
    }
    distinct
}

#[inline(always)]
fn by_sorting<K: Lane>(keys: &[K], ids: &mut [u32], sorter: &mut Sorter<K>) -> Vec<K> {
    let mut sorted = sorter.sort(keys, 0..).rev().peekable();
    let mut previous = sorted.peek().expect("there are keys").0;
    let (mut distinct, mut last) = (vec![previous; keys.len()], 0);
    for (key, position) in sorted {
        last += usize::from(key != previous);
        (distinct[last], previous) = (key, key);
        if let Some(id) = ids.get_mut(position as usize) {
            *id = last as u32;
        }
    }
    distinct.truncate(last + 1);
    distinct
}
