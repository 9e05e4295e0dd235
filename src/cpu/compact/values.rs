//! Compacting single values: per tile, copy it whole, walk its set bits, or compress vectors.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::{Flat, Scan, TILE};
use crate::cpu::keys::{Lane, Vector, lane_numbers, lanes, load, store};
use crate::cpu::{memory, threads};

/// With fewer kept values than one per this many bytes, walking the bits skips most cache lines.
const SPARSE_BYTES_PER_VALUE: usize = 192;

/// The first `capacity` kept values, then zeros. With `and_rest`, the other values follow instead.
pub(crate) fn values<T: Lane>(
    source: &Flat<T>,
    scan: Scan,
    capacity: usize,
    and_rest: bool,
) -> Vec<T> {
    let mut output = memory::zeroed(capacity);
    for_each_task(scan, &mut output, and_rest, |tiles, kept, rest| {
        dispatch!(Level::new(), simd => move_values(simd, source, scan, tiles, kept, rest));
    });
    output
}

/// The first `capacity` kept positions, then -1.
pub(crate) fn positions<P: Lane>(scan: Scan, capacity: usize) -> Vec<P> {
    let mut output = memory::zeroed(capacity);
    output[scan.count().min(capacity)..].fill(P::truncate(-1));
    for_each_task(scan, &mut output, false, |tiles, kept, _| {
        write_positions(scan, tiles, false, kept);
    });
    output
}

/// Fills `output` with the positions that `tiles` keep, or with those that they do not.
pub(super) fn write_positions<P: Lane>(
    scan: Scan,
    tiles: Range<usize>,
    rejected: bool,
    output: &mut [P],
) {
    let mut output = output;
    dispatch!(Level::new(), simd => for tile in tiles {
        let (first, numbers) = (scan.start(tile), lane_numbers::<P, _>(simd));
        output = compact_tile(
            simd,
            scan,
            tile,
            rejected,
            output,
            #[inline(always)]
            |at| numbers + P::from_index(first + at),
            #[inline(always)]
            |at| P::from_index(first + at),
        );
    });
}

/// Gives each task its tiles and their shares of the kept part of `output` and of the rest.
fn for_each_task<T: Send>(
    scan: Scan,
    output: &mut [T],
    and_rest: bool,
    perform: impl Fn(Range<usize>, &mut [T], &mut [T]) + Sync,
) {
    let threads = threads::threads_for((scan.len + 2 * output.len()) * size_of::<T>());
    let (mut kept, mut rest) = output.split_at_mut(scan.count().min(output.len()));
    let task_tiles = scan.tiles().div_ceil(threads::tasks_for(threads));
    let tasks = (0..scan.tiles()).step_by(task_tiles).map(|first| {
        let end = scan.tiles().min(first + task_tiles);
        let own = scan.kept_before(end) - scan.kept_before(first);
        let others = if and_rest {
            scan.start(end) - scan.start(first) - own
        } else {
            0
        };
        let kept = kept
            .split_off_mut(..own.min(kept.len()))
            .expect("within its length");
        (
            first..end,
            kept,
            rest.split_off_mut(..others)
                .expect("a partition has room for all"),
        )
    });
    threads::run(threads, tasks, |(tiles, kept, rest)| {
        perform(tiles, kept, rest)
    });
}

#[inline(always)]
fn move_values<T: Lane, S: Simd>(
    simd: S,
    source: &Flat<T>,
    scan: Scan,
    tiles: Range<usize>,
    kept: &mut [T],
    rest: &mut [T],
) {
    let (mut buffer, mut outputs) = (Vec::new(), [kept, rest]);
    for tile in tiles {
        let (places, count) = (
            scan.places(tile),
            scan.kept_before(tile + 1) - scan.kept_before(tile),
        );
        if (count == 0 || outputs[0].is_empty()) && outputs[1].is_empty() {
            continue;
        }
        let values = source.read(places.start, places.len(), &mut buffer);
        for (output, rejected) in outputs.iter_mut().zip([false, true]) {
            *output = compact_tile(
                simd,
                scan,
                tile,
                rejected,
                std::mem::take(output),
                #[inline(always)]
                |at| {
                    memory::prefetch_after(&values[at..]);
                    load(simd, &values[at..])
                },
                #[inline(always)]
                |at| values[at],
            );
        }
    }
}

/// Writes what `tile` keeps, or rejects, to the front of `output` as far as that has room, and gives
/// the remainder of `output`. That may be left with stray values, which the next tile overwrites.
#[inline(always)]
fn compact_tile<'a, T: Lane, S: Simd>(
    simd: S,
    scan: Scan,
    tile: usize,
    rejected: bool,
    output: &'a mut [T],
    vector: impl Fn(usize) -> Vector<T, S>,
    scalar: impl Fn(usize) -> T,
) -> &'a mut [T] {
    let (lanes, len) = (lanes::<T, S>(), scan.places(tile).len());
    let kept = scan.kept_before(tile + 1) - scan.kept_before(tile);
    let (count, flip) = if rejected {
        (len - kept, u64::MAX)
    } else {
        (kept, 0)
    };
    let count = count.min(output.len());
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
        if !sparse && room && first + 64 <= len {
            for offset in (0..64).step_by(lanes) {
                let mask: <Vector<T, S> as SimdBase<S>>::Mask =
                    SimdMask::from_bitmask(simd, word >> offset);
                store::<T, S>(
                    vector(first + offset).compress(mask),
                    &mut output[written..],
                );
                written += (word >> offset << (64 - lanes)).count_ones() as usize;
            }
            continue;
        }
        while word != 0 && written < count {
            output[written] = scalar(first + word.trailing_zeros() as usize);
            written += 1;
            word &= word - 1;
        }
    }
    &mut output[count..]
}
