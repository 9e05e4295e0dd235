//! Keys made of fields, such as packed voxel coordinates: without the bits that never change, they
//! keep their order and are often narrow enough for a bitmap.

use fearless_simd::dispatch;

use super::distinct::Search;
use super::parts;
use crate::cpu::primitive::lane::Lane;
use crate::cpu::primitive::{memory, threads};

const FIELDS: usize = 4;

/// The bits to keep, as masks and how far down each moves.
#[derive(Clone, Copy)]
pub(super) struct Fields {
    fields: [(u64, u32); FIELDS],
    pub bits: u32,
}

impl Fields {
    /// Fields that cover `varying`, with only its widest gaps left out.
    pub fn covering(mut varying: u64) -> Self {
        loop {
            let mut runs = Vec::new();
            let mut rest = varying;
            while rest != 0 {
                let run = rest & !rest.wrapping_add(1 << rest.trailing_zeros());
                runs.push(run);
                rest ^= run;
            }
            if runs.len() <= FIELDS {
                let mut covering = Self {
                    fields: [(0, 0); FIELDS],
                    bits: 0,
                };
                for (field, run) in covering.fields.iter_mut().zip(runs) {
                    *field = (run, run.trailing_zeros() - covering.bits);
                    covering.bits += run.count_ones();
                }
                return covering;
            }
            let gaps = runs
                .windows(2)
                .map(|pair| (1 << pair[1].trailing_zeros()) - (2u64 << pair[0].ilog2()));
            varying |= gaps
                .min_by_key(|gap| gap.count_ones())
                .expect("there are several runs");
        }
    }
}

/// A key's bits in an order that is unsigned.
#[inline(always)]
pub(super) fn unsigned<K: Lane>(key: K) -> u64 {
    (key ^ K::MIN).extend() as u64 & (u64::MAX >> (64 - K::BITS))
}

/// `fields` holds every bit in which `keys` differ, and fewer than 32.
pub(super) fn distinct<K: Lane>(
    search: Search,
    keys: &[K],
    Fields { fields, .. }: Fields,
    ids: &mut [u32],
) -> Vec<K> {
    let mut narrow: Vec<u32> = memory::zeroed(keys.len());
    let threads = search.threads(keys.len(), 1);
    threads::run(
        threads,
        parts(keys, &mut narrow, threads),
        |(keys, narrow)| {
            dispatch!(search.level, _ => {
                for (narrow, &key) in narrow.iter_mut().zip(keys) {
                    let moved = fields.iter().map(|&(mask, shift)| (unsigned(key) & mask) >> shift);
                    *narrow = moved.fold(0, |all, field| all | field) as u32;
                }
            });
        },
    );

    let constant = fields
        .iter()
        .fold(unsigned(keys[0]), |rest, &(mask, _)| rest & !mask);
    let distinct = search
        .next_round()
        .distinct::<i32>(bytemuck::cast_slice(&narrow), ids);
    let widen = |&narrow: &i32| {
        let moved = fields
            .iter()
            .map(|&(mask, shift)| ((narrow as u64) << shift) & mask);
        K::low_bits(moved.fold(constant, |all, field| all | field) as i64) ^ K::MIN
    };
    dispatch!(search.level, _ => distinct.iter().map(widen).collect())
}
