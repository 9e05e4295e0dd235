//! Keys in a narrow window: a bit for each possible key, and ranks from counting bits. No sort.
//!
//! The strays outside the window are searched apart, and go before and after it.

use fearless_simd::dispatch;

use super::distinct::Search;
use super::{offset, parts};
use crate::cpu::primitive::lane::Lane;
use crate::cpu::primitive::{gather, memory, threads};

/// Past this many bits for each key, walking the bitmap costs as much as sorting.
const BITS_PER_KEY: u64 = 64;

/// A larger bitmap than this misses every cache, so its keys are first dealt into buckets.
const MOST_BITS: u64 = 1 << 26;

/// Up to this width, marks are bytes: a store need not wait for the one before, as setting a bit must.
const MOST_BYTES: usize = 256 << 10;

/// With this many keys for each possible one, it is cheaper to look before marking.
const FEW_DISTINCT: usize = 64;

/// The width that a window for `len` keys must stay under.
pub(super) fn widest(len: usize) -> u64 {
    (BITS_PER_KEY * len as u64).min(MOST_BITS)
}

pub(super) fn distinct<K: Lane>(
    search: Search,
    keys: &[K],
    [low, high]: [K; 2],
    ids: &mut [u32],
) -> Vec<K> {
    let words = (offset(high, low) / 64 + 1) as usize;
    let window = Window {
        low,
        width: offset(high, low) + 1,
    };
    // Each thread has its own bitmap.
    let threads = search.threads(keys.len(), 1).min(keys.len() / words).max(1);
    let marked = threads::map(threads, parts(keys, &mut [], threads), |(keys, _)| {
        window.mark(keys, words)
    });
    let (mut bits, mut strays, mut first_strays) = (Vec::new(), Vec::new(), Vec::new());
    for (own_bits, own_strays) in marked {
        if bits.is_empty() {
            bits = own_bits;
        } else {
            bits.iter_mut()
                .zip(own_bits)
                .for_each(|(word, own)| *word |= own);
        }
        first_strays.push(strays.len());
        strays.extend(own_strays);
    }

    let mut stray_ids = vec![0; if ids.is_empty() { 0 } else { strays.len() }];
    let outside = match strays.is_empty() {
        true => Vec::new(),
        false => search.next_round().distinct(&strays, &mut stray_ids),
    };
    let below = outside.partition_point(|&key| key < low);
    let distinct = dispatch!(search.level, _ => window.list(&bits, outside.split_at(below)));
    if ids.is_empty() {
        return distinct;
    }

    let inside = (distinct.len() - outside.len()) as u32;
    stray_ids
        .iter_mut()
        .filter(|id| **id as usize >= below)
        .for_each(|id| *id += inside);
    let ranks = dispatch!(search.level, _ => ranks(&bits, below as u32));
    threads::run(
        threads,
        parts(keys, ids, threads).zip(first_strays),
        |((keys, ids), first)| {
            dispatch!(search.level, _ => window.number(&ranks, &stray_ids[first..], keys, ids));
        },
    );
    distinct
}

/// For every 32 possible keys, their bits and how many distinct keys are lower.
#[inline(always)]
fn ranks(bits: &[u64], mut lower: u32) -> Vec<[u32; 2]> {
    let halves: &[u32] = bytemuck::cast_slice(bits);
    let mut ranks = memory::zeroed(halves.len());
    for (rank, &half) in ranks.iter_mut().zip(halves) {
        *rank = [half, lower];
        lower += half.count_ones();
    }
    ranks
}

#[derive(Clone, Copy)]
struct Window<K> {
    low: K,
    width: u64,
}

impl<K: Lane> Window<K> {
    /// The bitmap of these keys, and their strays.
    fn mark(self, keys: &[K], words: usize) -> (Vec<u64>, Vec<K>) {
        let mut strays = Vec::new();
        let mut bits: Vec<u64> = memory::zeroed(words);
        if 64 * words > MOST_BYTES.min(4 * keys.len()) {
            self.visit(keys, &mut strays, |at| bits[at / 64] |= 1 << (at % 64));
            return (bits, strays);
        }

        let mut bytes = vec![0u8; 64 * words];
        if bytes.len() * FEW_DISTINCT <= keys.len() {
            self.visit(keys, &mut strays, |at| {
                if bytes[at] == 0 {
                    std::hint::cold_path();
                    bytes[at] = 1;
                }
            });
        } else {
            self.visit(keys, &mut strays, |at| bytes[at] = 1);
        }
        for (packed, eight) in bytemuck::cast_slice_mut::<u64, u8>(&mut bits)
            .iter_mut()
            .zip(bytes.as_chunks().0)
        {
            // Each byte's low bit lands in the top byte, in order.
            *packed = (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        }
        (bits, strays)
    }

    /// Loads a few keys before it marks any, as `histogram::count` does.
    #[inline(always)]
    fn visit(self, keys: &[K], strays: &mut Vec<K>, mut mark: impl FnMut(usize)) {
        let mut visit = |key: K| match offset(key, self.low) {
            at if at < self.width => mark(at as usize),
            _ => push_stray(strays, key),
        };
        let (eights, rest) = keys.as_chunks::<8>();
        eights
            .iter()
            .for_each(|&eight| eight.into_iter().for_each(&mut visit));
        rest.iter().copied().for_each(visit);
    }

    #[inline(always)]
    fn list(self, bits: &[u64], (below, above): (&[K], &[K])) -> Vec<K> {
        let inside: usize = bits.iter().map(|word| word.count_ones() as usize).sum();
        let len = below.len() + inside + above.len();
        let mut distinct: Vec<K> = memory::zeroed(len + 4);
        distinct[..below.len()].copy_from_slice(below);
        let mut at = below.len();
        for (number, &word) in bits.iter().enumerate() {
            let first = self.low.extend().wrapping_add(64 * number as i64);
            let end = at + word.count_ones() as usize;
            // Four at a time, needed or not, so that a sparse bitmap has a predictable branch.
            let mut word = word;
            loop {
                for key in &mut distinct[at..at + 4] {
                    *key = K::low_bits(first.wrapping_add(word.trailing_zeros().into()));
                    word &= word.wrapping_sub(1);
                }
                at += 4;
                if word == 0 {
                    break;
                }
            }
            at = end;
        }
        distinct.truncate(len);
        distinct[at..].copy_from_slice(above);
        distinct
    }

    #[inline(always)]
    fn number(self, ranks: &[[u32; 2]], stray_ids: &[u32], keys: &[K], ids: &mut [u32]) {
        let mut stray_ids = stray_ids.iter();
        gather::translate(
            keys,
            ids,
            #[inline(always)]
            |key| match offset(key, self.low) {
                at if at < self.width => {
                    let [bits, lower] = ranks[at as usize / 32];
                    lower + (bits & ((1 << (at % 32)) - 1)).count_ones()
                }
                _ => *stray_ids.next().expect("every stray was numbered"),
            },
        );
    }
}

#[cold]
fn push_stray<K>(strays: &mut Vec<K>, key: K) {
    strays.push(key);
}
