//! Keys that mostly repeat: a hashed cache drops the repeats that it remembers.
//!
//! A key that finds another in its slot replaces it and survives, perhaps again. So there is no
//! probing and no branch, and the worst that a collision costs is one more key to search.

use super::distinct::Search;
use super::parts;
use crate::cpu::primitive::lane::Lane;
use crate::cpu::primitive::{memory, sample, threads};

/// With this many slots for each distinct key, about one key in sixteen survives.
const SLOTS_PER_KEY: usize = 8;
const MOST_SLOTS: usize = 1 << 20;

/// Keys between checks for room.
const BLOCK_LEN: usize = 1024;

/// The size of a cache that would drop most of `len` keys, of which about `distinct` differ.
pub(super) fn slots(len: usize, distinct: usize) -> Option<usize> {
    let slots = (SLOTS_PER_KEY * distinct).max(2048).next_power_of_two();
    (SLOTS_PER_KEY * distinct <= len && 2 * distinct <= MOST_SLOTS)
        .then(|| slots.min(MOST_SLOTS).min(len.next_power_of_two()))
}

pub(super) fn distinct<K: Lane>(
    search: Search,
    keys: &[K],
    slots: usize,
    ids: &mut [u32],
) -> Vec<K> {
    // Each thread has its own cache. Another round hashes another way.
    let threads = search
        .threads(keys.len(), 2)
        .min(4 * keys.len() / slots)
        .max(1);
    let multiplier = sample::GOLDEN.wrapping_pow(1 + search.guesses % 3);
    let kept = threads::map(
        threads,
        parts(keys, ids, threads),
        |(keys, ids)| match ids.is_empty() {
            true => survivors::<K, false>(keys, ids, slots, multiplier),
            false => survivors::<K, true>(keys, ids, slots, multiplier),
        },
    );

    let survivors = kept.concat();
    let mut numbers = memory::zeroed(if ids.is_empty() { 0 } else { survivors.len() });
    let distinct = search.next_round().distinct(&survivors, &mut numbers);
    if !ids.is_empty() {
        let mut rest = &numbers[..];
        let own = kept.iter().map(|kept| rest.split_off(..kept.len()));
        threads::run(
            threads,
            parts(keys, ids, threads).zip(own),
            |((_, ids), numbers)| {
                let numbers = numbers.expect("every survivor was numbered");
                ids.iter_mut().for_each(|id| *id = numbers[*id as usize]);
            },
        );
    }
    distinct
}

/// If `NUMBERED`, `ids` gets the place of a survivor that equals each key.
fn survivors<K: Lane, const NUMBERED: bool>(
    keys: &[K],
    ids: &mut [u32],
    slots: usize,
    multiplier: u64,
) -> Vec<K> {
    let (mut survivors, mut count) = (vec![keys[0]], 1);
    let mut cached = vec![keys[0]; slots];
    let mut places = vec![0u32; if NUMBERED { slots } else { 0 }];
    let shift = u64::BITS - slots.ilog2();
    let mut ids = ids.chunks_mut(BLOCK_LEN);
    for block in keys.chunks(BLOCK_LEN) {
        let ids = ids.next().unwrap_or_default();
        survivors.resize(count + block.len(), keys[0]);
        for (at, &key) in block.iter().enumerate() {
            let slot = ((key.extend() as u64).wrapping_mul(multiplier) >> shift) as usize;
            let new = std::mem::replace(&mut cached[slot], key) != key;
            if NUMBERED {
                places[slot] = std::hint::select_unpredictable(new, count as u32, places[slot]);
                ids[at] = places[slot];
            }
            survivors[count] = key;
            count += usize::from(new);
        }
    }
    survivors.truncate(count);
    survivors
}
