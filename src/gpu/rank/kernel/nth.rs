//! The k-th best of a row, alone or with the others on either side of it in input order.
//!
//! A unit takes a tiny row and counts ranks. Longer rows get a radix select: in one cube, or across
//! cubes with the launches of [`radix_select`](super::radix_select) before the last one here.

use cubecl::prelude::*;

use super::radix_select::{Part, Search, Walk, count_matching, digit_shift};
use super::sink::Sink;
use super::source::{Chunk, Source};
use crate::gpu::collective::{CubeShape, beats, find_bin, unit};

/// The source has one lane.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn rank_in_unit<K: Int, E: Numeric, I: Numeric>(
    source: &Source,
    sink: &mut Sink<E, I>,
    k: u32,
    #[comptime] partition: bool,
    #[define(K, E, I)] _types: [ElemType; 3],
) {
    if ABSOLUTE_POS >= source.rows {
        terminate!();
    }
    let row = source.row(ABSOLUTE_POS);
    let mut pivot = 0u32;
    // Stopping at the pivot would save little: some unit of a plane goes nearly to the end.
    for candidate in 0..source.len {
        let candidate_key = source.key::<K>(source.visit(&row, candidate, source.len).words, 0u32);
        let mut rank = 1u32;
        let mut address = row.start;
        for other in 0..source.len {
            let key = source.key::<K>(source.load(address), 0u32);
            address += source.values.step;
            rank += u32::cast_from(beats::<K>(key, other, candidate_key, candidate));
        }
        pivot = select(rank == k, candidate, pivot);
    }

    if partition {
        let pivot_key = source.key::<K>(source.visit(&row, pivot, source.len).words, 0u32);
        let mut better = 0u32;
        let mut rest = k;
        let mut address = row.start;
        for position in 0..source.len {
            let chunk = Chunk {
                words: source.load(address),
                position,
            };
            address += source.values.step;
            let key = source.key::<K>(chunk.words, 0u32);
            let mut place = k - 1;
            if beats::<K>(key, position, pivot_key, pivot) {
                place = better;
                better += 1;
            } else if position != pivot {
                place = rest;
                rest += 1;
            }
            sink.write_lane(source, ABSOLUTE_POS, place, &chunk, 0u32);
        }
    } else {
        sink.write(source, ABSOLUTE_POS, 0u32, pivot);
    }
}

/// A cube per row. The row is read once for each digit and once more, mostly from the cache.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn rank_in_cube<K: Int, E: Numeric, I: Numeric>(
    source: &Source,
    sink: &mut Sink<E, I>,
    k: u32,
    #[comptime] partition: bool,
    #[comptime] digit_bits: u32,
    #[comptime] cube: CubeShape,
    #[define(K, E, I)] _types: [ElemType; 3],
) {
    if CUBE_POS >= source.rows {
        terminate!();
    }
    let row = source.row(CUBE_POS);
    let end = row.visits;
    let part = Part {
        row_number: CUBE_POS,
        row,
        number: 0u32,
        begin: 0u32,
        end,
    };
    let bins = comptime!(1u32 << digit_bits);
    let histogram = Shared::<[Atomic<u32>]>::new_slice(comptime!(bins as usize));
    let mut scratch = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    let mut found = Shared::<[u32]>::new_slice(2usize);

    let mut walk = Walk::<K> {
        threshold: K::cast_from(0u32),
        wanted_ties: k,
        above: 0u32,
        ties: 0u32,
    };
    for digit in 0..comptime!(source.values.value_bits.div_ceil(digit_bits)) {
        count_matching::<K>(source, &part, walk.threshold, digit, &histogram, digit_bits);
        let (bin, above) = find_bin::<Atomic<u32>>(
            &histogram,
            0usize,
            walk.wanted_ties,
            &mut scratch,
            &mut found,
            bins,
            cube,
        );
        walk.threshold |= K::cast_from(bin) << digit_shift::<K>(digit, digit_bits);
        walk.wanted_ties -= above;
    }
    place::<K, E, I>(
        source,
        sink,
        &part,
        &mut walk,
        k,
        &mut scratch,
        partition,
        cube,
    );
}

/// The last launch of a radix select across cubes.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn rank_across_cubes<K: Int, E: Numeric, I: Numeric>(
    source: &Source,
    sink: &mut Sink<E, I>,
    search: &Search<u32>,
    counts: &[u32],
    #[comptime] partition: bool,
    #[comptime] cube: CubeShape,
    #[define(K, E, I)] _types: [ElemType; 3],
) {
    if CUBE_POS >= source.rows * search.parts as usize {
        terminate!();
    }
    let part = search.part(source);
    let mut scratch = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    let mut walk = search.walk::<K>(&part, counts, &mut scratch, cube);
    if comptime!(!partition) {
        // Only the part that holds the pivot need be read again.
        let holds = walk.wanted_ties - 1 - walk.ties < counts[CUBE_POS * 2 + 1];
        let mut verdict = Shared::<[u32]>::new_slice(1usize);
        if UNIT_POS == 0 {
            verdict[0] = u32::cast_from(holds);
        }
        if workgroup_uniform_load(&verdict[0]) == 0 {
            terminate!();
        }
    }
    place::<K, E, I>(
        source,
        sink,
        &part,
        &mut walk,
        search.k,
        &mut scratch,
        partition,
        cube,
    );
}

/// Writes the pivot, which is the last wanted tie, and for a partition every other value too.
#[cube]
fn place<K: Int, E: Numeric, I: Numeric>(
    source: &Source,
    sink: &mut Sink<E, I>,
    part: &Part,
    walk: &mut Walk<K>,
    k: u32,
    scratch: &mut [u32],
    #[comptime] partition: bool,
    #[comptime] cube: CubeShape,
) {
    let threshold = walk.threshold;
    let earlier_ties = walk.wanted_ties - 1;
    for first in range_stepped(part.begin, part.end, CUBE_DIM) {
        let chunk = source.visit(&part.row, first + unit(cube), part.end);
        let (above_before, ties_before) = walk.pass(source, &chunk, scratch, cube);
        let mut above = above_before;
        let mut ties = ties_before;
        #[unroll]
        for lane in 0..source.lanes {
            let key = source.key::<K>(chunk.words, lane);
            let position = chunk.position + lane;
            if position < source.len {
                let is_pivot = key == threshold && ties == earlier_ties;
                if partition {
                    let is_better = key > threshold || (key == threshold && ties < earlier_ties);
                    let better = above + ties.min(earlier_ties);
                    let rest = k + position - better - u32::cast_from(ties > earlier_ties);
                    let place = select(is_better, better, select(is_pivot, k - 1, rest));
                    sink.write_lane(source, part.row_number, place, &chunk, lane);
                } else if is_pivot {
                    sink.write(source, part.row_number, 0u32, position);
                }
                above += u32::cast_from(key > threshold);
                ties += u32::cast_from(key == threshold);
            }
        }
    }
}
