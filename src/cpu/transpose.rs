use super::{keys::Lane, memory, threads};

/// Output rows that are filled together, to use the whole of each cache line that is read.
const ROWS: usize = 16;

/// Columns at a time, whose cache lines stay in the L1 cache until the last of those rows.
const COLUMNS: usize = 128;

/// Each `[columns, rows]` slab of `values`, which are not empty, as `[rows, columns]`.
pub(crate) fn transpose<T: Lane>(values: &[T], rows: usize, columns: usize) -> Vec<T> {
    let mut output = memory::zeroed(values.len());
    let threads = threads::threads_for(8 * size_of_val(values));
    let task_rows = (values.len() / columns).div_ceil(threads);
    threads::run(
        threads,
        output.chunks_mut(task_rows * columns).enumerate(),
        |(task, output)| {
            for (number, group) in output.chunks_mut(ROWS * columns).enumerate() {
                let first_row = task * task_rows + number * ROWS;
                let starts: [usize; ROWS] = std::array::from_fn(|row| {
                    (first_row + row) / rows * rows * columns + (first_row + row) % rows
                });
                for first in (0..columns).step_by(COLUMNS) {
                    for (row, start) in group.chunks_exact_mut(columns).zip(starts) {
                        let piece = &mut row[first..columns.min(first + COLUMNS)];
                        memory::gather(values, start + first * rows, rows as isize, piece);
                    }
                }
            }
        },
    );
    output
}
