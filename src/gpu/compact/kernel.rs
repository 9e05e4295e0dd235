//! The last launch: each tile's values, slices or coordinates go to their places, or come back.
//!
//! Neighbouring units write neighbouring places, and the cube of a tile also pads that tile's range
//! of the output, so nothing needs clearing first.

use cubecl::prelude::*;

use crate::gpu::collective::CubeShape;
use crate::gpu::input::flat::Flat;
use crate::gpu::input::strided::Words;
use crate::gpu::primitive::scan::tile::{Scanned, TILE, Tile};

/// What follows the kept values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tail {
    Zeros,
    Untouched,
    /// The other classes, then the rest, in input order.
    Rest,
    /// The other classes, then the rest from last to first.
    RestReversed,
}

/// Stages a tile's values in shared memory in output order, then writes them out. With `room`
/// for only part of a tile, it does so a part at a time.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn transfer_values<E: Numeric>(
    source: &Flat,
    scanned: &Scanned,
    output: &mut [E],
    capacity: usize,
    #[comptime] tail: Tail,
    #[comptime] room: usize,
    #[comptime] loads: usize,
    #[comptime] cube: CubeShape,
    #[define(E)] _value: ElemType,
) {
    let unit = UNIT_POS as usize;
    let units = comptime!(cube.units as usize);
    if comptime!(tail == Tail::Zeros) {
        let (first, count) = scanned.padding(CUBE_POS, capacity);
        for at in range_stepped(unit, count, units) {
            output[first + at] = E::cast_from(0u32);
        }
    }
    if CUBE_POS >= scanned.layouts.tiles {
        terminate!();
    }
    let with_rest = comptime!(matches!(tail, Tail::Rest | Tail::RestReversed));
    let classes = comptime!(if with_rest {
        scanned.layouts.classes
    } else {
        1
    });
    let mut tiles = Sequence::<Tile>::new();
    #[unroll]
    for class in 0..classes {
        tiles.push(scanned.tile(class, CUBE_POS, cube));
    }
    let kept = &tiles[0usize];

    let lanes = comptime!(128 / source.values.value_bits as usize);
    let start = CUBE_POS * TILE;
    let len = (scanned.len - start).min(TILE);
    let mut staged = Staged::<E> {
        values: Shared::<[E]>::new_slice(room),
        base: 0usize,
        capacity,
        room,
    };
    for base in range_stepped(0usize, TILE, room) {
        staged.base = base;
        let stride = comptime!(units * lanes);
        for first in range_stepped(unit * lanes, len, comptime!(stride * loads)) {
            let mut chunks = Sequence::<Words>::new();
            #[unroll]
            for load in 0..loads {
                let place = first + load * stride;
                let mut chunk = Words::new(0u32);
                if place < len {
                    let bits = kept.bits_from(place) & comptime!((1u32 << lanes) - 1);
                    // What is not kept is not even loaded.
                    if bits != 0 || with_rest {
                        chunk = source.chunk(start + place);
                    }
                }
                chunks.push(chunk);
            }
            #[unroll]
            for load in 0..loads {
                let place = first + load * stride;
                if place < len {
                    stage::<E>(
                        &mut staged,
                        source,
                        &tiles,
                        chunks[load],
                        place,
                        lanes,
                        with_rest,
                    );
                }
            }
        }
        sync_cube();

        let mut from = 0usize;
        let mut to = 0usize;
        let mut classified_before = 0usize;
        #[unroll]
        for class in 0..classes {
            let tile = &tiles[class];
            staged.write(output, from, tile.count, to + tile.before, false);
            from += tile.count;
            to += scanned.total(class);
            classified_before += tile.before;
        }
        let rest_before = start - classified_before;
        if comptime!(tail == Tail::Rest) {
            staged.write(output, from, len - from, to + rest_before, false);
        } else if comptime!(tail == Tail::RestReversed) {
            staged.write(
                output,
                from,
                len - from,
                scanned.len - 1 - rest_before,
                true,
            );
        }
        if comptime!(room < TILE) {
            sync_cube();
        }
    }
}

/// The slots of a tile from `base` on, as far as there is `room`.
#[derive(CubeType)]
struct Staged<E: Numeric> {
    values: Shared<[E]>,
    base: usize,
    /// That of the output.
    capacity: usize,
    #[cube(comptime)]
    room: usize,
}

#[cube]
impl<E: Numeric> Staged<E> {
    fn holds(&self, slot: usize) -> bool {
        comptime!(self.room == TILE) || slot - self.base < self.room
    }

    /// Puts the lanes that `bits` picks, of the chunk at `index`, in the slots from `first` on.
    fn put(
        &mut self,
        source: &Flat,
        chunk: Words,
        index: usize,
        bits: u32,
        first: usize,
        #[comptime] lanes: usize,
    ) {
        let mut slot = first;
        #[unroll]
        for lane in 0..comptime!(lanes as u32) {
            if (bits >> lane) & 1 == 1 {
                if self.holds(slot) {
                    self.values[slot % self.room] =
                        source.value::<E>(chunk, lane, index + comptime!(lane as usize));
                }
                slot += 1;
            }
        }
    }

    fn write(
        &self,
        output: &mut [E],
        first: usize,
        count: usize,
        to: usize,
        #[comptime] backwards: bool,
    ) {
        let mut fitting = 0usize;
        if to < self.capacity {
            fitting = count.min(if backwards {
                to + 1
            } else {
                self.capacity - to
            });
        }
        for at in range_stepped(UNIT_POS as usize, fitting, CUBE_DIM as usize) {
            if self.holds(first + at) {
                let place = if backwards { to - at } else { to + at };
                output[place] = self.values[(first + at) % self.room];
            }
        }
    }
}

/// Lanes past the mask's end count as the last of the rest, where nothing reads them.
#[cube]
fn stage<E: Numeric>(
    staged: &mut Staged<E>,
    source: &Flat,
    tiles: &Sequence<Tile>,
    chunk: Words,
    place: usize,
    #[comptime] lanes: usize,
    #[comptime] with_rest: bool,
) {
    let mut class_start = 0usize;
    let mut rest_rank = place;
    let mut rest_bits = u32::MAX.runtime();
    #[unroll]
    for class in 0..tiles.len() {
        let tile = &tiles[class];
        let rank = tile.rank(place);
        let bits = tile.bits_from(place);
        staged.put(
            source,
            chunk,
            CUBE_POS * TILE + place,
            bits,
            class_start + rank,
            lanes,
        );
        class_start += tile.count;
        rest_rank -= rank;
        rest_bits ^= bits;
    }
    if with_rest {
        staged.put(
            source,
            chunk,
            CUBE_POS * TILE + place,
            rest_bits,
            class_start + rest_rank,
            lanes,
        );
    }
}

/// `[outer, len, inner]` against `[outer, capacity, inner]`, with each tile shared by `splits` cubes.
#[derive(CubeLaunch, CubeType)]
pub struct Slabs {
    outer: usize,
    inner: usize,
    capacity: usize,
    splits: usize,
}

#[cube]
impl Slabs {
    /// This unit's first item of its tile, and the distance to its next.
    fn share(&self) -> (usize, usize) {
        let units = CUBE_DIM as usize;
        (
            CUBE_POS % self.splits * units + UNIT_POS as usize,
            self.splits * units,
        )
    }

    /// An item of `[outer, len, inner]`, as its three coordinates.
    fn split(&self, item: usize, len: usize) -> (usize, usize, usize) {
        let slice = item / self.inner;
        let mut slab = 0usize;
        if self.outer > 1 {
            slab = slice / len;
        }
        (slab, slice - slab * len, item - slice * self.inner)
    }
}

#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn transfer_slices<E: Numeric, N: Size>(
    source: &Flat,
    values: &[Vector<E, N>],
    scanned: &Scanned,
    output: &mut [Vector<E, N>],
    slabs: &Slabs,
    #[comptime] cube: CubeShape,
    #[define(E)] _value: ElemType,
) {
    let number = CUBE_POS / slabs.splits;
    let tile = scanned.tile(0usize, number, cube);
    let list = tile.list();
    let kept = tile.fitting(slabs.capacity);
    let (first_padding, padding) = scanned.padding(number, slabs.capacity);

    let (first, stride) = slabs.share();
    for item in range_stepped(first, slabs.outer * (kept + padding) * slabs.inner, stride) {
        let (slab, slice, column) = slabs.split(item, kept + padding);
        let mut value = Vector::<E, N>::new(E::cast_from(0u32));
        let mut rank = first_padding + slice - kept;
        if slice < kept {
            let position = number * TILE + list[slice] as usize;
            value = values[source.address((slab * scanned.len + position) * slabs.inner + column)];
            rank = tile.before + slice;
        }
        output[(slab * slabs.capacity + rank) * slabs.inner + column] = value;
    }
}

/// Writes `[capacity, sizes.len()]` coordinates. `I` is unsigned, so its largest value reads as -1.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn transfer_coordinates<I: Numeric>(
    scanned: &Scanned,
    output: &mut [I],
    capacity: usize,
    sizes: Sequence<u32>,
    #[comptime] cube: CubeShape,
    #[define(I)] _index: ElemType,
) {
    let rank = comptime!(sizes.len());
    let tile = scanned.tile(0usize, CUBE_POS, cube);
    let list = tile.list();
    for item in range_stepped(
        UNIT_POS as usize,
        tile.fitting(capacity) * rank,
        CUBE_DIM as usize,
    ) {
        let mut rest = (CUBE_POS * TILE) as u32 + list[item / rank];
        let mut coordinate = 0u32;
        #[unroll]
        for step in 1..rank {
            let axis = comptime!(rank - step);
            coordinate = select(item % rank == axis, rest % sizes[axis], coordinate);
            rest /= sizes[axis];
        }
        output[tile.before * rank + item] =
            I::cast_from(select(item % rank == 0, rest, coordinate));
    }
    let (first, count) = scanned.padding(CUBE_POS, capacity);
    for item in range_stepped(UNIT_POS as usize, count * rank, CUBE_DIM as usize) {
        output[first * rank + item] = I::max_value();
    }
}

/// The inverse of the transfers above: every place gets its compacted value, or zero.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn transfer_back<E: Numeric, N: Size>(
    source: &Flat,
    values: &[Vector<E, N>],
    scanned: &Scanned,
    output: &mut [Vector<E, N>],
    slabs: &Slabs,
    #[comptime] with_rest: bool,
    #[comptime] cube: CubeShape,
    #[define(E)] _value: ElemType,
) {
    let number = CUBE_POS / slabs.splits;
    if number >= scanned.layouts.tiles {
        terminate!();
    }
    let tile = scanned.tile(0usize, number, cube);
    let start = number * TILE;
    let len = (scanned.len - start).min(TILE);
    let total = scanned.total(0usize);

    let (first, stride) = slabs.share();
    for item in range_stepped(first, slabs.outer * len * slabs.inner, stride) {
        let (slab, place, column) = slabs.split(item, len);
        let kept_before = tile.before + tile.rank(place);
        let mut rank = kept_before;
        if tile.bits_from(place) & 1 == 0 {
            rank = if with_rest {
                total + start + place - kept_before
            } else {
                slabs.capacity
            };
        }
        let mut value = Vector::<E, N>::new(E::cast_from(0u32));
        if rank < slabs.capacity {
            value = values[source.address((slab * slabs.capacity + rank) * slabs.inner + column)];
        }
        output[(slab * scanned.len + start + place) * slabs.inner + column] = value;
    }
}
