//! Compacting single values: per tile, copy it whole, walk its set bits, or compress vectors.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::unwritten::{Unwritten, build};
use crate::cpu::primitive::flat::Flat;
use crate::cpu::primitive::lane::{Lane, Mask, Vector, lane_numbers, lanes, load, store};
use crate::cpu::primitive::scan::{Kept, TILE};
use crate::cpu::primitive::{memory, prefetch, threads};
use crate::spec::Slabs;

/// Room after an output's end that lets its last values be stored as whole vectors.
pub(super) const SLACK: usize = 64;

/// With fewer kept values than one per this many bytes, walking the bits skips most cache lines.
const SPARSE_BYTES_PER_VALUE: usize = 192;

/// The first `capacity` kept values, then zeros. With `and_rest`, the other values follow instead.
pub(crate) fn values<T: Lane>(
    source: &Flat<T>,
    scan: Kept,
    capacity: usize,
    and_rest: bool,
) -> Vec<T> {
    build(capacity, |output| {
        move_slab(source, 0, scan, output, and_rest)
    })
}

fn move_slab<T: Lane>(
    source: &Flat<T>,
    start: usize,
    scan: Kept,
    output: Unwritten<T>,
    and_rest: bool,
) {
    for_each_task(scan, output, and_rest, |tiles, mut outputs| {
        dispatch!(Level::new(), simd => move_values(simd, source, start, scan, tiles, &mut outputs, &mut Vec::new()));
    });
}

/// [`values`] of each slab, for a capacity that holds all that is kept.
pub(super) fn values_of_slabs<T: Lane>(source: &Flat<T>, scan: Kept, slabs: Slabs) -> Vec<T> {
    let Slabs {
        outer,
        len,
        capacity,
        ..
    } = slabs;
    build(outer.saturating_mul(capacity), |mut output| {
        let threads = threads::threads_for((outer * len + 2 * output.len()) * size_of::<T>());
        let task_slabs = outer.div_ceil(threads::tasks_for(threads)).max(1);
        if outer < threads {
            return (0..outer).for_each(|slab| {
                move_slab(source, slab * len, scan, output.split_off(capacity), false)
            });
        }
        let tasks = (0..outer).step_by(task_slabs).map(|first| {
            (
                first,
                [output.split_off(task_slabs * capacity), output.split_off(0)],
            )
        });
        threads::run(threads, tasks, |(first, mut outputs)| {
            let (mut buffer, padding) = (Vec::new(), capacity - scan.count());
            dispatch!(Level::new(), simd => for slab in first..outer.min(first + task_slabs) {
                move_values(simd, source, slab * len, scan, 0..scan.tiles(), &mut outputs, &mut buffer);
                outputs[0].front(padding).fill(T::default());
                outputs[0].advance(padding);
            });
        });
    })
}

/// The first `capacity` kept positions, then -1.
pub(crate) fn positions<P: Lane>(scan: Kept, capacity: usize) -> Vec<P> {
    build(capacity, |mut output| {
        for_each_task(
            scan,
            output.split_off(scan.count()),
            false,
            |tiles, [mut kept, _]| {
                for tile in tiles {
                    let count = scan.count_in(tile, false);
                    write_positions(scan, tile, false, kept.front(count + SLACK));
                    kept.advance(count);
                }
            },
        );
        output.front(capacity).fill(P::low_bits(-1));
    })
}

/// For each place, the rank of the last kept one up to it. The first place must be kept.
pub(crate) fn running_ranks(scan: Kept) -> Vec<u32> {
    let mut ranks: Vec<u32> = memory::zeroed(scan.len);
    let threads = threads::threads_for(4 * size_of_val(&ranks[..]));
    let task_tiles = scan.tiles().div_ceil(threads::tasks_for(threads));
    threads::run(
        threads,
        ranks.chunks_mut(task_tiles * TILE).enumerate(),
        |(task, ranks)| {
            for (tile, ranks) in (task * task_tiles..).zip(ranks.chunks_mut(TILE)) {
                let mut rank = (scan.kept_before(tile) as u32).wrapping_sub(1);
                for (ranks, &word) in ranks.chunks_mut(64).zip(scan.bits(tile)) {
                    for (bit, place) in ranks.iter_mut().enumerate() {
                        rank = rank.wrapping_add((word >> bit) as u32 & 1);
                        *place = rank;
                    }
                }
            }
        },
    );
    ranks
}

/// Writes the positions that `tile` keeps, or rejects, as [`compact_tile`] does.
pub(super) fn write_positions<P: Lane>(scan: Kept, tile: usize, rejected: bool, output: &mut [P]) {
    let first = scan.start(tile);
    dispatch!(Level::new(), simd => compact_tile(
        simd,
        scan,
        tile,
        rejected,
        output,
        #[inline(always)]
        |at| lane_numbers::<P, _>(simd) + P::from_index(first + at),
        #[inline(always)]
        |at| P::from_index(first + at),
    ));
}

/// Gives each task its tiles and their shares of the kept part of `output` and of the rest.
fn for_each_task<T: Lane>(
    scan: Kept,
    mut output: Unwritten<T>,
    and_rest: bool,
    perform: impl Fn(Range<usize>, [Unwritten<T>; 2]) + Sync,
) {
    let threads = threads::threads_for((scan.len + 2 * output.len()) * size_of::<T>());
    let mut kept = output.split_off(scan.count());
    let task_tiles = scan.tiles().div_ceil(threads::tasks_for(threads));
    let tasks = (0..scan.tiles()).step_by(task_tiles).map(|first| {
        let end = scan.tiles().min(first + task_tiles);
        let own = scan.kept_before(end) - scan.kept_before(first);
        let others = if and_rest {
            scan.start(end) - scan.start(first) - own
        } else {
            0
        };
        (first..end, [kept.split_off(own), output.split_off(others)])
    });
    threads::run(threads, tasks, |(tiles, outputs)| perform(tiles, outputs));
}

#[inline(always)]
fn move_values<T: Lane, S: Simd>(
    simd: S,
    source: &Flat<T>,
    slab_start: usize,
    scan: Kept,
    tiles: Range<usize>,
    outputs: &mut [Unwritten<T>; 2],
    buffer: &mut Vec<T>,
) {
    for tile in tiles {
        let counts = [0, 1].map(|side| scan.count_in(tile, side == 1).min(outputs[side].len()));
        if counts == [0, 0] {
            continue;
        }
        let values = source.read(
            slab_start + scan.start(tile),
            scan.places(tile).len(),
            buffer,
        );
        for (side, output) in outputs.iter_mut().enumerate() {
            let (count, front) = (counts[side], output.front(counts[side] + SLACK));
            if count == values.len() {
                front[..count].copy_from_slice(values);
            } else if count > 0 {
                compact_tile(
                    simd,
                    scan,
                    tile,
                    side == 1,
                    front,
                    #[inline(always)]
                    |at| {
                        prefetch::after(&values[at..]);
                        load(simd, &values[at..])
                    },
                    #[inline(always)]
                    |at| values[at],
                );
            }
            output.advance(count);
        }
    }
}

/// Writes what `tile` keeps, or rejects, to the front of `output` as far as that has room. The
/// places after that may be left with stray values, which the next tile overwrites.
#[inline(always)]
fn compact_tile<T: Lane, S: Simd>(
    simd: S,
    scan: Kept,
    tile: usize,
    rejected: bool,
    output: &mut [T],
    vector: impl Fn(usize) -> Vector<T, S>,
    scalar: impl Fn(usize) -> T,
) {
    let (lanes, len) = (lanes::<T, S>(), scan.places(tile).len());
    let count = scan.count_in(tile, rejected).min(output.len());
    let flip = if rejected { u64::MAX } else { 0 };
    let sparse = count * SPARSE_BYTES_PER_VALUE < len * size_of::<T>();
    let mut written = 0;

    for (first, &word) in (0..TILE).step_by(64).zip(scan.bits(tile)) {
        if written >= count {
            break;
        }
        let mut word = word ^ flip;
        if word == 0 {
            continue;
        }
        let room = written + word.count_ones() as usize + lanes <= output.len();
        let mut at = first;
        if !sparse && room {
            for _ in 0..64 / lanes {
                if at + lanes > len {
                    break;
                }
                let mask: Mask<T, S> = SimdMask::from_bitmask(simd, word);
                store::<T, S>(vector(at).compress(mask), &mut output[written..]);
                written += (word << (64 - lanes)).count_ones() as usize;
                (at, word) = (at + lanes, word.unbounded_shr(lanes as u32));
            }
        }
        while word != 0 && written < count {
            output[written] = scalar(at + word.trailing_zeros() as usize);
            written += 1;
            word &= word - 1;
        }
    }
}
