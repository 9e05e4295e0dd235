//! Work that goes by a list of each tile's positions: whole slices and coordinates.

use super::unwritten::build;
use super::values::{SLACK, values_of_slabs, write_positions};
use crate::cpu::primitive::flat::Flat;
use crate::cpu::primitive::lane::Lane;
use crate::cpu::primitive::scan::Kept;
use crate::cpu::primitive::{prefetch, threads};
use crate::spec::{Slabs, count_values};

/// Handling a slice costs about as much as scanning this many bytes.
const WORK_PER_SLICE: usize = 32;

/// With fewer than one in this many kept, a list of their positions beats compressing every slab.
const SPARSE_PLACES: usize = 6;

/// A piece of output this large is still in the L1 cache from being zeroed.
const PIECE_BYTES: usize = 16 << 10;

/// One tile's kept or rejected positions, decoded again only when another tile is asked for.
#[derive(Default)]
pub(super) struct Positions {
    tile: Option<usize>,
    list: Vec<i32>,
}

impl Positions {
    pub fn of(&mut self, scan: Kept, tile: usize, rejected: bool) -> &[i32] {
        let count = scan.count_in(tile, rejected);
        if self.tile.replace(tile) != Some(tile) {
            self.list.resize(count + SLACK, 0);
            write_positions(scan, tile, rejected, &mut self.list);
        }
        &self.list[..count]
    }
}

/// Cuts `[outer, len, inner]` between threads, and calls `fill(state, slab, first, piece)` for zeroed
/// pieces of whole slices that begin at slice `first` of one slab.
pub(super) fn fill_slices<T: Lane, State: Default>(
    [outer, len, inner]: [usize; 3],
    fill: impl Fn(&mut State, usize, usize, &mut [T]) + Sync,
) -> Vec<T> {
    build(count_values(&[outer, len, inner]), |mut output| {
        if output.len() == 0 {
            return;
        }
        let threads =
            threads::threads_for(outer * len * (2 * inner * size_of::<T>() + WORK_PER_SLICE));
        let piece_slices = PIECE_BYTES.div_ceil(inner * size_of::<T>());
        // So that pieces of single values are mostly whole tiles.
        let task_slices = (outer * len)
            .div_ceil(threads::tasks_for(threads))
            .next_multiple_of(len.min(piece_slices));
        let starts = (0..outer * len).step_by(task_slices);
        let tasks = starts.map(|start| (start, output.split_off(task_slices * inner)));
        threads::run(threads, tasks, |(start, mut output)| {
            let (mut slab, mut first, mut state) = (start / len, start % len, State::default());
            while output.len() > 0 {
                let slices = piece_slices.min(len - first);
                fill(&mut state, slab, first, output.front(slices * inner));
                output.advance(slices * inner);
                first += slices;
                if first == len {
                    (slab, first) = (slab + 1, 0);
                }
            }
        });
    })
}

/// Builds `[outer, capacity, inner]` from `fill(slab, positions, slices)`, and pads it.
fn fill_kept<T: Lane>(
    scan: Kept,
    shape @ [_, _, inner]: [usize; 3],
    padding: T,
    fill: impl Fn(usize, &[i32], &mut [T]) + Sync,
) -> Vec<T> {
    fill_slices(
        shape,
        |positions: &mut Positions, slab, mut rank, mut piece| {
            while !piece.is_empty() && rank < scan.count() {
                let tile = scan.tile_of(rank);
                let list = &positions.of(scan, tile, false)[rank - scan.kept_before(tile)..];
                let slices;
                (slices, piece) = piece.split_at_mut(piece.len().min(list.len() * inner));
                fill(slab, &list[..slices.len() / inner], slices);
                rank += list.len();
            }
            if padding != T::default() {
                piece.fill(padding);
            }
        },
    )
}

/// The first `capacity` kept slices of each slab, then zeros.
pub(crate) fn slices<T: Lane>(source: &Flat<T>, scan: Kept, slabs: Slabs) -> Vec<T> {
    let sparse = scan.count() * SPARSE_PLACES < scan.len && source.dense().is_some();
    if slabs.inner == 1 && scan.count() <= slabs.capacity && !sparse {
        return values_of_slabs(source, scan, slabs);
    }
    let shape = [slabs.outer, slabs.capacity, slabs.inner];
    fill_kept(scan, shape, T::default(), |slab, positions, output| {
        copy_listed(source, slabs, slab, positions, output);
    })
}

/// The slices at the first `capacity` of `positions` in each slab, then zeros.
pub(crate) fn listed<T: Lane>(source: &Flat<T>, positions: &[i32], slabs: Slabs) -> Vec<T> {
    let shape = [slabs.outer, slabs.capacity, slabs.inner];
    fill_slices(shape, |_: &mut (), slab, first, piece| {
        let positions = positions.get(first..).unwrap_or_default();
        let len = positions.len().min(piece.len() / slabs.inner);
        copy_listed(
            source,
            slabs,
            slab,
            &positions[..len],
            &mut piece[..len * slabs.inner],
        );
    })
}

fn copy_listed<T: Lane>(
    source: &Flat<T>,
    Slabs { len, inner, .. }: Slabs,
    slab: usize,
    positions: &[i32],
    output: &mut [T],
) {
    let Some((data, pitch)) = source.pitched(inner) else {
        for (slice, position) in output.chunks_exact_mut(inner).zip(positions) {
            source.copy((slab * len + position.index()) * inner, slice);
        }
        return;
    };
    let slab = &data[slab * len * pitch..];
    if pitch == 1 && inner == 1 {
        for (value, position) in output.iter_mut().zip(positions) {
            *value = slab[position.index()];
        }
        return;
    }
    let (slab, output) = (bytemuck::cast_slice(slab), bytemuck::cast_slice_mut(output));
    match inner * size_of::<T>() {
        size @ ..=16 => copy_slices::<16>(slab, [size, pitch * size_of::<T>()], positions, output),
        size => copy_slices::<64>(slab, [size, pitch * size_of::<T>()], positions, output),
    }
}

/// A slice of at most `BLOCK` bytes is copied as one whole block, whose excess the next overwrites.
fn copy_slices<const BLOCK: usize>(
    slab: &[u8],
    [size, pitch]: [usize; 2],
    positions: &[i32],
    output: &mut [u8],
) {
    let mut copied = 0;
    if size <= BLOCK {
        for position in positions {
            let from = slab[position.index() * pitch..].first_chunk::<BLOCK>();
            let (Some(from), Some(to)) = (from, output[copied * size..].first_chunk_mut()) else {
                break;
            };
            prefetch::after(from);
            *to = *from;
            copied += 1;
        }
    }
    for (to, position) in output[copied * size..]
        .chunks_exact_mut(size)
        .zip(&positions[copied..])
    {
        to.copy_from_slice(&slab[position.index() * pitch..][..size]);
    }
}

/// The first `capacity` kept places as coordinates in a tensor of these `sizes`, then -1.
pub(crate) fn coordinates<P: Lane>(scan: Kept, sizes: &[usize], capacity: usize) -> Vec<P> {
    let (&width, outer_sizes) = sizes.split_last().expect("a tensor has a dim");
    fill_kept(
        scan,
        [1, capacity, sizes.len()],
        P::low_bits(-1),
        |_, positions, output| {
            // Neighbours mostly share their outer coordinates, so divisions are rare.
            let (mut row, mut outer) = (0..0, vec![P::default(); outer_sizes.len()]);
            for (coordinates, position) in output.chunks_exact_mut(sizes.len()).zip(positions) {
                if position.index() >= row.end {
                    let mut rest = *position as u32 / width as u32;
                    row = rest as usize * width..(rest as usize + 1) * width;
                    for (coordinate, &size) in outer.iter_mut().zip(outer_sizes).rev() {
                        *coordinate = P::low_bits((rest % size as u32).into());
                        rest /= size as u32;
                    }
                }
                let last = P::from_index(position.index() - row.start);
                for (axis, coordinate) in coordinates.iter_mut().enumerate() {
                    *coordinate = outer.get(axis).copied().unwrap_or(last);
                }
            }
        },
    )
}
