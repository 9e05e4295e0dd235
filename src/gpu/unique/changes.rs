//! Runs of equal slices. A unit compares one value with its place in the slice before, so the reads
//! coalesce along any dim, and a few wide slices fill the device as well as many narrow ones.

use burn::backend::TensorMetadata;
use cubecl::prelude::*;

use super::Work;
use crate::gpu::device::launch::{buffer, launch};
use crate::gpu::input::flat::Flat;
use crate::gpu::input::flat_input::FlatInput;
use crate::gpu::input::keys::{Keys, key_type, keys};
use crate::gpu::primitive::scan::Scan;
use crate::spec::{Error, KeyMap, Order, Slabs};

/// The slices along `dim` that differ from the one before. There is at least one slice.
pub(super) fn changed_slices(work: &Work, input: &FlatInput, dim: usize) -> Result<Scan, Error> {
    let (gpu, dtype) = (work.gpu, input.tensor.dtype);
    let slabs = Slabs::along(&input.tensor.shape(), dim, 0);
    let changed = gpu.zeroed(work.len, 4)?;
    let map = KeyMap::for_unique(dtype, Order::Largest)?;
    launch!(
        mark_changes,
        gpu.unit_each(input.len().max(1)),
        input.argument(false),
        keys(&map, dtype),
        buffer(&changed, 4),
        slabs.len,
        slabs.inner,
        key_type(dtype)
    );
    Scan::of_flags_tuned(&work.list([work.len], changed), gpu.planner.tuning)
}

#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
fn mark_changes<K: Int>(
    values: &Flat,
    keys: &Keys,
    changed: &mut [Atomic<u32>],
    len: usize,
    inner: usize,
    #[define(K)] _key_type: ElemType,
) {
    if ABSOLUTE_POS == 0 {
        changed[0].store(1u32);
    }
    if ABSOLUTE_POS >= inner && ABSOLUTE_POS < values.len {
        let key = keys.of::<K>(values.scalar(ABSOLUTE_POS), 0u32);
        // A slab's first slice meets the last of the slab before, and is marked in any case.
        if key != keys.of::<K>(values.scalar(ABSOLUTE_POS - inner), 0u32) {
            let slice = ABSOLUTE_POS / inner % len;
            // Otherwise every unit of a wide slice would queue on its flag.
            if changed[slice].load() == 0 {
                changed[slice].store(1u32);
            }
        }
    }
}
