//! What follows from each item's group: first positions, counts, and the order of first occurrence.

use super::distinct::Search;
use super::{Numbering, WORK_PER_KEY};
use crate::cpu::primitive::{memory, threads};
use crate::spec::Grouping;

/// Up to this many groups, neighbouring items count in different places, so that one hot group
/// does not make each wait for the last.
const FEW_GROUPS: usize = 512;
const WAYS: usize = 4;

/// The first position and the size of each of `count` groups, as far as `grouping` asks for them.
pub(super) fn tally(ids: &[u32], count: usize, grouping: Grouping) -> (Vec<u32>, Vec<u32>) {
    // Each thread has its own table, and a group's entry is `[first, size]`.
    let threads = threads::threads_for(ids.len() * WORK_PER_KEY)
        .min(2 * ids.len() / count)
        .max(1);
    let len = ids.len().div_ceil(threads);
    let ways = if count <= FEW_GROUPS { WAYS } else { 1 };
    let tables = threads::map(threads, ids.chunks(len).enumerate(), |(part, ids)| {
        let mut table: Vec<[u32; 2]> = memory::zeroed(count * ways);
        for (at, &id) in ids.iter().enumerate().rev() {
            let entry = &mut table[id as usize + (at & (ways - 1)) * count];
            // Inverted, so that the zero of an unseen group is the last position.
            *entry = [!((part * len + at) as u32), entry[1] + 1];
        }
        table
    });

    let wanted = |asked: bool| memory::zeroed::<u32>(if asked { count } else { 0 });
    let (mut firsts, mut counts) = (wanted(grouping.firsts), wanted(grouping.counts));
    let threads = threads::threads_for(count * tables.len() * WORK_PER_KEY);
    let len = count.div_ceil(threads).min(4096);
    let (mut first_shares, mut count_shares) = (firsts.chunks_mut(len), counts.chunks_mut(len));
    let shares = (0..count)
        .step_by(len)
        .map(|start| (start, first_shares.next(), count_shares.next()));
    threads::run(threads, shares, |(start, firsts, counts)| {
        let (firsts, counts) = (firsts.unwrap_or_default(), counts.unwrap_or_default());
        firsts.fill(u32::MAX);
        for table in tables.iter().flat_map(|table| table.chunks_exact(count)) {
            for (first, entry) in firsts.iter_mut().zip(&table[start..]) {
                *first = (*first).min(!entry[0]);
            }
            for (count, entry) in counts.iter_mut().zip(&table[start..]) {
                *count += entry[1];
            }
        }
    });
    (firsts, counts)
}

/// Renumbers the groups by their first positions.
pub(super) fn order_by_firsts<T>(search: Search, groups: &mut Numbering<T>) {
    let mut numbers = memory::zeroed(groups.count);
    let firsts = search.distinct::<i32>(bytemuck::cast_slice(&groups.firsts), &mut numbers);
    groups.firsts = bytemuck::cast_vec(firsts);

    let mut counts = memory::zeroed(groups.counts.len());
    for (&number, &count) in numbers.iter().zip(&groups.counts) {
        counts[number as usize] = count;
    }
    groups.counts = counts;

    let threads = search.threads(groups.inverse.len(), 1);
    let len = groups.inverse.len().div_ceil(threads).max(1);
    threads::run(threads, groups.inverse.chunks_mut(len), |ids| {
        ids.iter_mut().for_each(|id| *id = numbers[*id as usize]);
    });
}
