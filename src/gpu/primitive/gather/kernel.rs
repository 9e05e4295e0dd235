//! Results of a chosen capacity, from lists whose length only the device knows.

use cubecl::prelude::*;

use crate::gpu::input::flat::Flat;
use crate::gpu::primitive::scatter::kernel::read_count;

/// From `[outer, len, inner]` to `[outer, capacity, inner]`.
#[derive(CubeLaunch, CubeType)]
pub struct Taken {
    total: usize,
    len: usize,
    inner: usize,
    capacity: usize,
    /// How many positions there are.
    listed: usize,
}

/// A unit per output value: the slices at the first `count` of `positions`, then `padding`. Without
/// `positions`, the first `count` slices. A position outside the source gives padding too.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn take_listed<E: Numeric, I: Numeric>(
    source: &Flat,
    values: &[E],
    positions: &ComptimeOption<Box<[u32]>>,
    count: &[I],
    output: &mut [E],
    taken: &Taken,
    padding: u32,
    #[define(E, I)] _types: [ElemType; 2],
) {
    if ABSOLUTE_POS >= taken.total {
        terminate!();
    }
    let slice = ABSOLUTE_POS / taken.inner;
    let rank = slice % taken.capacity;
    let mut value = E::cast_from(padding);
    if rank < read_count::<I>(count).min(taken.listed) {
        let mut position = rank;
        #[comptime]
        if let ComptimeOption::Some(positions) = positions {
            position = positions[rank] as usize;
        }
        if position < taken.len {
            let slab = slice / taken.capacity;
            value = values[source
                .address((slab * taken.len + position) * taken.inner + ABSOLUTE_POS % taken.inner)];
        }
    }
    output[ABSOLUTE_POS] = value;
}
