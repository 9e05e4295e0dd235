//! The backward pass of a compaction.

use fearless_simd::{Level, dispatch, prelude::*};

use super::slices::{Positions, fill_slices};
use crate::cpu::primitive::flat::Flat;
use crate::cpu::primitive::lane::{Lane, Mask, lanes, load, store};
use crate::cpu::primitive::scan::{Kept, TILE};
use crate::spec::Slabs;

/// The inverse of a compaction: each slice of `compacted` goes back to its place among zeros.
pub(crate) fn expand<T: Lane>(
    compacted: &Flat<T>,
    scan: Kept,
    slabs: Slabs,
    and_rest: bool,
) -> Vec<T> {
    let Slabs {
        outer,
        len,
        inner,
        capacity,
    } = slabs;
    type State<T> = ([Positions; 2], Vec<T>);
    fill_slices(
        [outer, len, inner],
        |(lists, buffer): &mut State<T>, slab, first, piece| {
            let end = first + piece.len() / inner;
            for tile in first / TILE..end.div_ceil(TILE) {
                let before = scan.kept_before(tile);
                let ranks = [before, scan.count() + scan.start(tile) - before];
                for side in 0..=usize::from(and_rest) {
                    let (places, count) = (scan.places(tile), scan.count_in(tile, side == 1));
                    if inner == 1
                        && first <= places.start
                        && places.end <= end
                        && ranks[side] + count <= capacity
                    {
                        if count > 0 {
                            let values =
                                compacted.read(slab * capacity + ranks[side], count, buffer);
                            let output = &mut piece[places.start - first..places.end - first];
                            dispatch!(Level::new(), simd => expand_tile(simd, values, scan.bits(tile), side == 1, output));
                        }
                        continue;
                    }
                    let list = lists[side].of(scan, tile, side == 1);
                    let count_before = |place: usize| list.partition_point(|it| it.index() < place);
                    let skipped = count_before(first);
                    let taken = count_before(end).min(capacity.saturating_sub(ranks[side]));
                    let Some(list @ [_, ..]) = list.get(skipped..taken) else {
                        continue;
                    };
                    let start = (slab * capacity + ranks[side] + skipped) * inner;
                    if inner == 1 {
                        for (position, &value) in
                            list.iter().zip(compacted.read(start, list.len(), buffer))
                        {
                            piece[position.index() - first] = value;
                        }
                        continue;
                    }
                    for (number, position) in list.iter().enumerate() {
                        let slice = &mut piece[(position.index() - first) * inner..][..inner];
                        compacted.copy(start + number * inner, slice);
                    }
                }
            }
        },
    )
}

/// Puts `values` at the places that `bits` keep, or reject.
#[inline(always)]
fn expand_tile<T: Lane, S: Simd>(
    simd: S,
    mut values: &[T],
    bits: &[u64],
    rejected: bool,
    output: &mut [T],
) {
    let (lanes, flip) = (lanes::<T, S>(), if rejected { u64::MAX } else { 0 });
    for (output, &word) in output.chunks_mut(64).zip(bits) {
        let mut word = (word ^ flip) & (u64::MAX >> (64 - output.len()));
        if output.len() == 64 && values.len() >= word.count_ones() as usize + lanes {
            for output in output.chunks_exact_mut(lanes) {
                let mask: Mask<T, S> = SimdMask::from_bitmask(simd, word);
                store::<T, S>(
                    load(simd, values).expand_merge(mask, load(simd, output)),
                    output,
                );
                values = &values[(word << (64 - lanes)).count_ones() as usize..];
                word = word.unbounded_shr(lanes as u32);
            }
        }
        while word != 0 {
            output[word.trailing_zeros() as usize] = values[0];
            (values, word) = (&values[1..], word & (word - 1));
        }
    }
}
