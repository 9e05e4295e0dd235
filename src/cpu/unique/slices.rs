//! Distinct slices, as distinct 64-bit keys that their leading columns are packed into.
//!
//! A column takes the bits that its range needs, so voxel coordinates make one key. When the keys
//! are full they are replaced by their ranks, which keep the order and leave room for more columns.
//! After a few such rounds, the slices that still agree are mostly equal, and are compared directly.

use std::cmp::Ordering;

use super::distinct::Search;
use super::offset;
use crate::cpu::primitive::lane::Lane;
use crate::cpu::primitive::{gather, histogram, memory};
use crate::spec::Slabs;

const MOST_ROUNDS: usize = 3;

/// Fills `ids` with each slice's rank among the distinct ones, and tells how many those are. A
/// slice that holds the key `lone` equals no other.
pub(super) fn number<K: Lane>(
    search: Search,
    keys: &[K],
    slabs: Slabs,
    lone: Option<K>,
    ids: &mut [u32],
) -> usize {
    let Slabs {
        outer, len, inner, ..
    } = slabs;
    let mut packer = Packer {
        search,
        packed: memory::zeroed(len),
        bits: 0,
        rounds: 0,
        count: 0,
        ids,
    };
    let mut column: Vec<K> = memory::zeroed(len);
    let mut starts = (0..outer).flat_map(|slab| (0..inner).map(move |at| slab * len * inner + at));
    let whole = starts.all(|start| {
        gather::strided(keys, start, inner as isize, &mut column);
        packer.push(&column)
    });
    if whole {
        packer.rank();
    }
    match packer.count {
        count if count == len || (whole && lone.is_none()) => count,
        count => compare_within_groups(keys, slabs, lone, count, ids),
    }
}

struct Packer<'a> {
    search: Search,
    /// Never negative.
    packed: Vec<i64>,
    bits: u32,
    rounds: usize,
    /// The groups that the last round told apart, and each slice's.
    count: usize,
    ids: &'a mut [u32],
}

impl Packer<'_> {
    /// Appends a column, or gives false if that would take a round too many, or one of no use.
    fn push<K: Lane>(&mut self, column: &[K]) -> bool {
        let [low, high] = self.search.spread(column).range;
        let bits = bits_for(offset(high, low));
        if bits > u32::BITS {
            let mut ranks = memory::zeroed(column.len());
            self.search.distinct(column, &mut ranks);
            return self.push::<i32>(bytemuck::cast_slice(&ranks));
        }
        if self.bits + bits >= i64::BITS {
            self.rank();
            if self.rounds == MOST_ROUNDS || 8 * (column.len() - self.count) < column.len() {
                return false;
            }
            self.packed
                .iter_mut()
                .zip(&*self.ids)
                .for_each(|(packed, &id)| *packed = id.into());
            self.bits = bits_for(self.count as u64 - 1);
        }
        for (packed, &key) in self.packed.iter_mut().zip(column) {
            *packed = *packed << bits | offset(key, low) as i64;
        }
        self.bits += bits;
        true
    }

    fn rank(&mut self) {
        self.count = self.search.distinct(&self.packed, self.ids).len();
        self.rounds += 1;
    }
}

fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}

/// Splits each of `count` groups by all of its slices' keys, and tells how many groups that makes.
fn compare_within_groups<K: Lane>(
    keys: &[K],
    Slabs {
        outer, len, inner, ..
    }: Slabs,
    lone: Option<K>,
    count: usize,
    ids: &mut [u32],
) -> usize {
    let pieces = |slice: u32| {
        (0..outer).map(move |slab| &keys[(slab * len + slice as usize) * inner..][..inner])
    };
    let compare = |&a: &u32, &b: &u32| {
        let differing = pieces(a).zip(pieces(b)).find(|(a, b)| a != b);
        differing.map_or(Ordering::Equal, |(a, b)| a.cmp(b))
    };
    let is_lone = |slice| lone.is_some_and(|lone| pieces(slice).any(|piece| piece.contains(&lone)));

    let mut ends = vec![0; count];
    histogram::count(ids, &mut ends, |&id| id as usize);
    ends.iter_mut()
        .fold(0, |start, end| start + std::mem::replace(end, start));
    let mut members = vec![0; len];
    for (slice, &id) in (0..).zip(&*ids) {
        members[ends[id as usize] as usize] = slice;
        ends[id as usize] += 1;
    }

    let (mut start, mut groups) = (0, 0);
    for end in ends {
        let members = &mut members[start..end as usize];
        members.sort_by(compare);
        for equal in members.chunk_by(|a, b| compare(a, b).is_eq() && !is_lone(*a)) {
            equal.iter().for_each(|&slice| ids[slice as usize] = groups);
            groups += 1;
        }
        start = end as usize;
    }
    groups as usize
}
