//! Many keys in a wide range: deal them into buckets by their top digit, and search each.
//!
//! Only keys move. Their ids come back by dealing again, which reads each bucket in order.

use std::slice::{Iter, IterMut};

use super::distinct::{SORTED_LEN, Search};
use super::{offset, parts};
use crate::cpu::primitive::lane::Lane;
use crate::cpu::primitive::sort::Sorter;
use crate::cpu::primitive::{gather, histogram, memory, prefetch, threads};

/// A bucket of this size repays its histograms, and sorts close to the core.
const BUCKET_LEN: usize = 4096;

/// More places than this to write to at once would not stay in the cache.
const MOST_BUCKETS: usize = 2048;

/// Equal buckets from `low` to `high`. The first and the last also take what is outside.
#[derive(Clone, Copy)]
struct Digit<K> {
    low: K,
    high: K,
    shift: u32,
}

impl<K: Lane> Digit<K> {
    #[inline(always)]
    fn of(self, key: K) -> usize {
        (offset(key.max(self.low).min(self.high), self.low) >> self.shift) as usize
    }
}

pub(super) fn distinct<K: Lane>(
    search: Search,
    keys: &[K],
    [low, high]: [K; 2],
    ids: &mut [u32],
) -> Vec<K> {
    let bits = (keys.len() / BUCKET_LEN).clamp(16, MOST_BUCKETS).ilog2();
    let shift = (u64::BITS - offset(high, low).leading_zeros()).saturating_sub(bits);
    let digit = Digit { low, high, shift };
    let (buckets, threads) = (digit.of(high) + 1, search.threads(keys.len(), 4));

    let counts = threads::map(threads, parts(keys, &mut [], threads), |(keys, _)| {
        let mut counts = vec![0; buckets];
        histogram::count(keys, &mut counts, |&key| digit.of(key));
        counts
    });
    let mut dealt: Vec<K> = memory::zeroed(keys.len());
    let places = shares(&counts, &mut dealt, |_, share| share.iter_mut());
    threads::run(
        threads,
        parts(keys, &mut [], threads).zip(places),
        |((keys, _), places)| deal(digit, keys, places),
    );

    let lens: Vec<usize> = (0..buckets)
        .map(|bucket| counts.iter().map(|own| own[bucket] as usize).sum())
        .collect();
    let mut dealt_ids = memory::zeroed(ids.len());
    let found = search_buckets(search, threads, &lens, &mut dealt, &mut dealt_ids);

    let (mut from, mut count, mut lower) = (0, 0, Vec::new());
    for (len, found) in lens.into_iter().zip(found) {
        if from != count {
            dealt.copy_within(from..from + found, count);
        }
        lower.push(count as u32);
        (from, count) = (from + len, count + found);
    }
    dealt.truncate(count);
    dealt.shrink_to_fit();

    if !ids.is_empty() {
        let sources = shares(&counts, &mut dealt_ids, |bucket, share| {
            (lower[bucket], share.iter())
        });
        threads::run(
            threads,
            parts(keys, ids, threads).zip(sources),
            |((keys, ids), sources)| {
                collect(digit, keys, sources, ids);
            },
        );
    }
    dealt
}

/// For each part, its share of each bucket of `buffer`.
fn shares<'a, T, Share>(
    counts: &[Vec<u32>],
    mut buffer: &'a mut [T],
    wrap: impl Fn(usize, &'a mut [T]) -> Share,
) -> Vec<Vec<Share>> {
    let mut shares: Vec<_> = counts
        .iter()
        .map(|own| Vec::with_capacity(own.len()))
        .collect();
    for bucket in 0..counts[0].len() {
        for (shares, counts) in shares.iter_mut().zip(counts) {
            let share = buffer.split_off_mut(..counts[bucket] as usize);
            shares.push(wrap(bucket, share.expect("the counts add up")));
        }
    }
    shares
}

fn deal<K: Lane>(digit: Digit<K>, keys: &[K], mut places: Vec<IterMut<K>>) {
    let mut place = |key: K| places[digit.of(key)].next().expect("it was counted");
    let (fours, rest) = keys.as_chunks::<4>();
    for &[a, b, c, d] in fours {
        for (place, key) in [(place(a), a), (place(b), b), (place(c), c), (place(d), d)] {
            prefetch::next_line(place);
            *place = key;
        }
    }
    rest.iter().for_each(|&key| *place(key) = key);
}

fn collect<K: Lane>(
    digit: Digit<K>,
    keys: &[K],
    mut sources: Vec<(u32, Iter<u32>)>,
    ids: &mut [u32],
) {
    gather::translate(keys, ids, |key: K| {
        let (lower, source) = &mut sources[digit.of(key)];
        let within = source.next().expect("it was counted");
        prefetch::next_line(within);
        *lower + within
    });
}

/// Leaves each bucket's distinct keys at its front, and tells how many they are.
fn search_buckets<K: Lane>(
    search: Search,
    threads: usize,
    lens: &[usize],
    mut keys: &mut [K],
    mut ids: &mut [u32],
) -> Vec<usize> {
    // Small buckets are batched for one thread each. A large one needs them all.
    let batch_len = keys.len().div_ceil(2 * threads::tasks_for(threads));
    let (mut found, mut large, mut batches) =
        (vec![0; lens.len()], Vec::new(), Vec::<Vec<_>>::new());
    let mut room = 0;
    for (&len, found) in lens.iter().zip(&mut found).filter(|(len, _)| **len > 0) {
        let keys = keys.split_off_mut(..len).expect("the counts add up");
        let bucket = (keys, ids.split_off_mut(..len).unwrap_or_default(), found);
        if len > batch_len.max(SORTED_LEN) {
            large.push(bucket);
            continue;
        }
        if room == 0 {
            batches.push(Vec::new());
            room = batch_len;
        }
        room = room.saturating_sub(len);
        batches.last_mut().expect("one was pushed").push(bucket);
    }

    let search_all = |most_threads, buckets: Vec<(&mut [K], &mut [u32], &mut usize)>| {
        let mut sorter = Sorter::default();
        for (keys, ids, found) in buckets {
            let mut search = Search {
                most_threads,
                ..search.next_round()
            };
            if keys.len() <= SORTED_LEN {
                search.guesses = 0;
            }
            let distinct = search.distinct_with(keys, ids, &mut sorter);
            keys[..distinct.len()].copy_from_slice(&distinct);
            *found = distinct.len();
        }
    };
    search_all(search.most_threads, large);
    threads::run(threads, batches.into_iter(), |batch| search_all(1, batch));
    found
}
