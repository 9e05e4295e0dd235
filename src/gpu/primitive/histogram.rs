//! How often each id occurs.

use cubecl::prelude::*;
use cubecl::server::Handle;

use crate::gpu::collective::clear_bins;
use crate::gpu::device::launch::{Gpu, buffer, launch};
use crate::spec::Error;

/// Bins that a cube counts in shared memory at once.
const CACHED_BINS: u32 = 1024;

/// Items that a unit of [`count_ids`] takes.
const COUNTED_PER_UNIT: usize = 16;

/// The counts of `len` ids, which must be below `bins`.
pub(crate) fn histogram(gpu: &Gpu, ids: &Handle, len: usize, bins: usize) -> Result<Handle, Error> {
    let counts = gpu.zeroed(bins, 4)?;
    launch!(
        count_ids,
        gpu.unit_each(len.div_ceil(COUNTED_PER_UNIT)),
        buffer(ids, 4),
        buffer(&counts, 4),
        len
    );
    Ok(counts)
}

/// Adds each item to its bin's count, which starts at zero.
///
/// Hot bins would queue every unit on one counter. So a cube first elects a bin for each slot of
/// a cache, which the commonest mostly win, and adds those once.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
fn count_ids(ids: &[u32], counts: &mut [Atomic<u32>], len: usize) {
    let elected = Shared::<[Atomic<u32>]>::new_slice(comptime!(CACHED_BINS as usize));
    let cached = Shared::<[Atomic<u32>]>::new_slice(comptime!(CACHED_BINS as usize));
    let units = CUBE_DIM as usize;
    let start = CUBE_POS * units * COUNTED_PER_UNIT;
    let end = len.min(start + units * COUNTED_PER_UNIT);
    for item in range_stepped(start + UNIT_POS as usize, end, units) {
        let id = ids[item];
        elected[(id % CACHED_BINS) as usize].store(id);
    }
    clear_bins(&cached, CACHED_BINS);

    for item in range_stepped(start + UNIT_POS as usize, end, units) {
        let id = ids[item];
        let slot = (id % CACHED_BINS) as usize;
        if elected[slot].load() == id {
            cached[slot].fetch_add(1u32);
        } else {
            counts[id as usize].fetch_add(1u32);
        }
    }
    sync_cube();

    for slot in range_stepped(UNIT_POS as usize, comptime!(CACHED_BINS as usize), units) {
        let count = cached[slot].load();
        if count > 0 {
            counts[elected[slot].load() as usize].fetch_add(count);
        }
    }
}
