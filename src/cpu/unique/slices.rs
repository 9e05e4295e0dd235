//! Distinct slices, as distinct 64-bit keys that their columns are packed into.
//!
//! A column takes the bits that its range needs, so voxel coordinates make one key. When the keys
//! are full they are replaced by their ranks, which keep the order and leave room for more columns.

use super::distinct::Search;
use super::offset;
use crate::cpu::keys::Lane;
use crate::cpu::memory;
use crate::spec::Geometry;

/// Fills `ids` with each slice's rank among the distinct ones, and tells how many those are. A
/// slice that holds the key `lone` equals no other.
pub(super) fn number<K: Lane>(
    search: Search,
    keys: &[K],
    Geometry {
        outer, len, inner, ..
    }: Geometry,
    lone: Option<K>,
    ids: &mut [u32],
) -> usize {
    let mut packer = Packer {
        search,
        packed: memory::zeroed(len),
        bits: 0,
        ids,
    };
    let mut column: Vec<K> = memory::zeroed(len);
    let mut tie_breakers = vec![0i32; if lone.is_some() { len } else { 0 }];
    for start in (0..outer).flat_map(|slab| (0..inner).map(move |at| slab * len * inner + at)) {
        memory::gather(keys, start, inner as isize, &mut column);
        for ((position, breaker), &key) in (1..).zip(&mut tie_breakers).zip(&column) {
            *breaker = if Some(key) == lone {
                position
            } else {
                *breaker
            };
        }
        if !packer.push(&column) {
            return len;
        }
    }
    if lone.is_some() && !packer.push(&tie_breakers) {
        return len;
    }
    packer.rank()
}

struct Packer<'a> {
    search: Search,
    /// Never negative.
    packed: Vec<i64>,
    bits: u32,
    ids: &'a mut [u32],
}

impl Packer<'_> {
    /// Appends a column. Gives false if the slices already all differ, with `ids` then final.
    fn push<K: Lane>(&mut self, column: &[K]) -> bool {
        let [low, high] = self.search.range(column);
        let bits = bits_for(offset(high, low));
        if bits > u32::BITS {
            let mut ranks = memory::zeroed(column.len());
            self.search.distinct(column, &mut ranks);
            return self.push::<i32>(bytemuck::cast_slice(&ranks));
        }
        if self.bits + bits >= i64::BITS {
            let count = self.rank();
            if count == column.len() {
                return false;
            }
            self.packed
                .iter_mut()
                .zip(&*self.ids)
                .for_each(|(packed, &id)| *packed = id.into());
            self.bits = bits_for(count as u64 - 1);
        }
        for (packed, &key) in self.packed.iter_mut().zip(column) {
            *packed = *packed << bits | offset(key, low) as i64;
        }
        self.bits += bits;
        true
    }

    fn rank(&mut self) -> usize {
        self.search.distinct(&self.packed, self.ids).len()
    }
}

fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}
