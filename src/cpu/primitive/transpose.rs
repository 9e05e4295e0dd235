//! Transposing: a square of vectors in registers, and with that any matrix.

use fearless_simd::{Level, dispatch, prelude::*};

use super::lane::{Lane, MAX_WIDE_LANES, Vector, lanes, load, splat, store};
use super::{gather, memory, prefetch, threads};
use crate::spec::Rows;

/// Output rows that are filled together, to use the whole of each cache line that is read.
pub(crate) const BAND_ROWS: usize = 16;

/// Values of each row that are gathered before moving to the next, while their cache lines stay.
const GATHERED_LEN: usize = 32;

/// Transposes the first `lanes` vectors, of which there must be no more than the array holds.
#[inline(always)]
pub(crate) fn transposed<K: Lane, S: Simd>(
    mut rows: [Vector<K, S>; MAX_WIDE_LANES],
) -> [Vector<K, S>; MAX_WIDE_LANES] {
    let half = lanes::<K, S>().min(MAX_WIDE_LANES) / 2;
    let shuffled = {
        #[inline(always)]
        |rows: [Vector<K, S>; MAX_WIDE_LANES], round: usize| {
            let mut next = rows;
            for at in 0..if half >> round > 0 { half } else { 0 } {
                (next[2 * at], next[2 * at + 1]) = rows[at].interleave(rows[half + at]);
            }
            next
        }
    };
    // Spelled out, since a loop over the rounds would keep the vectors in memory.
    rows = shuffled(shuffled(rows, 0), 1);
    shuffled(shuffled(rows, 2), 3)
}

/// Fills `output` with up to [`BAND_ROWS`] of `rows` from `first` on, `pitch` apart.
pub(crate) fn copy_band<T: Lane>(
    data: &[T],
    rows: &Rows,
    first: usize,
    output: &mut [T],
    pitch: usize,
) {
    let (len, step, count) = (rows.len, rows.step, output.len() / pitch);
    let starts: [usize; BAND_ROWS] =
        std::array::from_fn(|row| rows.start(first + row.min(count - 1)));
    let starts = &starts[..count];
    if len < BAND_ROWS {
        for (&start, copy) in starts.iter().zip(output.chunks_mut(pitch)) {
            (0..len).for_each(|position| copy[position] = data[rows.locate(start, position)]);
        }
        return;
    }
    let ahead = prefetch::steps_ahead::<T>(step).max(GATHERED_LEN) as isize * step;
    let [squared_rows, squared_len] = dispatch!(Level::new(), simd => copy_squares(simd, data, starts, [step, ahead], len, output, pitch));
    let line = (64 / size_of::<T>() / step.unsigned_abs().max(1)).max(1);
    let first = if squared_rows == starts.len() {
        squared_len
    } else {
        0
    };
    for position in (first..len).step_by(GATHERED_LEN * line.min(2)) {
        let end = len.min(position + GATHERED_LEN * line.min(2));
        for (row, (&start, copy)) in starts.iter().zip(output.chunks_mut(pitch)).enumerate() {
            let position = if row < squared_rows {
                position.max(squared_len)
            } else {
                position
            };
            if position >= end {
                continue;
            }
            let start = start.wrapping_add_signed(position as isize * step);
            if row == 0 || starts[row] != starts[row - 1] + 1 {
                for later in (0..end - position).step_by(line) {
                    prefetch::at(
                        data.as_ptr()
                            .wrapping_add(start)
                            .wrapping_offset(ahead + later as isize * step),
                    );
                }
            }
            gather::strided(data, start, step, &mut copy[position..end]);
        }
    }
}

/// As much of a band as whole squares cover, if its rows lie side by side: that many rows, that far.
#[inline(always)]
fn copy_squares<T: Lane, S: Simd>(
    simd: S,
    data: &[T],
    starts: &[usize],
    [step, ahead]: [isize; 2],
    len: usize,
    output: &mut [T],
    pitch: usize,
) -> [usize; 2] {
    let lanes = lanes::<T, S>();
    let neighbours = starts
        .iter()
        .zip(starts[0]..)
        .take_while(|(start, next)| *start == next)
        .count();
    if lanes > MAX_WIDE_LANES {
        return [0, 0];
    }
    let (rows, len) = (neighbours / lanes * lanes, len / lanes * lanes);
    for position in (0..len).step_by(lanes) {
        for row in (0..rows).step_by(lanes) {
            let start = starts[row].wrapping_add_signed(position as isize * step);
            let run = gather::runs(data, start, step, [lanes, lanes])
                .expect("the view lies in its buffer");
            let mut square = [splat(simd, T::default()); MAX_WIDE_LANES];
            for (at, vector) in square[..lanes].iter_mut().enumerate() {
                prefetch::at(run(at).as_ptr().wrapping_offset(ahead));
                *vector = load(simd, run(at));
            }
            for (at, &vector) in transposed::<T, S>(square)[..lanes].iter().enumerate() {
                store::<T, S>(vector, &mut output[(row + at) * pitch + position..]);
            }
        }
    }
    [rows, len]
}

/// Each `[columns, rows]` slab of `values`, which are not empty, as `[rows, columns]`.
pub(crate) fn transpose<T: Lane>(values: &[T], rows: usize, columns: usize) -> Vec<T> {
    let runs = Rows::new(
        &[values.len() / (rows * columns), rows, columns],
        [rows * columns, 1, rows].map(|it| it as isize).into_iter(),
        0,
        2,
    );
    dense(values, &runs)
}

/// Strided `rows` of `data`, one after another.
pub(crate) fn dense<T: Lane>(data: &[T], rows: &Rows) -> Vec<T> {
    let mut output = memory::zeroed(rows.count() * rows.len);
    let threads = threads::threads_for(4 * size_of_val(&output[..]));
    let task_rows = rows
        .count()
        .div_ceil(threads::tasks_for(threads))
        .next_multiple_of(BAND_ROWS);
    threads::run(
        threads,
        output.chunks_mut(task_rows * rows.len).enumerate(),
        |(task, output)| {
            for (band, output) in output.chunks_mut(BAND_ROWS * rows.len).enumerate() {
                copy_band(
                    data,
                    rows,
                    task * task_rows + band * BAND_ROWS,
                    output,
                    rows.len,
                );
            }
        },
    );
    output
}
