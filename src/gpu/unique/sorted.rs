//! The launches that find the distinct items in ascending order.

use std::marker::PhantomData;

use burn::backend::TensorMetadata;
use burn_tensor::DType;
use cubecl::prelude::*;
use cubecl::server::Handle;

use super::kernel::filter::{Survivors, SurvivorsLaunch, claim_slots, list_survivors};
use super::kernel::in_cube::group_in_cube;
use super::kernel::items::ItemsLaunch;
use super::kernel::merge::merge_slices;
use super::kernel::number::{Heads, HeadsLaunch, SortedLaunch, number_repeats, set_nans_apart};
use super::{Numbered, Work};
use crate::gpu::collective::CubeShape;
use crate::gpu::device::launch::{buffer, launch};
use crate::gpu::device::planner::{Planner, SHARED_MARGIN};
use crate::gpu::input::flat_input::FlatInput;
use crate::gpu::input::keys::keys;
use crate::gpu::primitive::scan::tile_cube;
use crate::gpu::primitive::sort::Pairs;
use crate::gpu::primitive::sort::kernel::EXTENT_WORDS;
use crate::spec::{Error, Grouping, KeyMap, Order};

/// Positions that a unit merges after one bisection.
const MERGED_PER_UNIT: usize = 8;

/// A cube whose units have more values than this sorts slower than many cubes do.
const MAX_SORTED_PER_UNIT: usize = 8;

impl Planner<'_> {
    /// The cube that can deduplicate `len` keys by itself, and how many it has room for.
    fn unique_in_cube(&self, len: usize, key_bytes: usize) -> Option<(CubeShape, usize)> {
        let cube = self.cube(1024);
        let fixed = 4 * cube.units as usize + SHARED_MARGIN;
        let capacity = (self.shared_bytes().saturating_sub(fixed) / (key_bytes + 4))
            .min(MAX_SORTED_PER_UNIT * cube.units as usize)
            .min(self.tuning.unique_in_cube_max_len);
        (len <= capacity).then_some((cube, capacity))
    }
}

pub(super) fn group(
    work: &Work,
    input: &FlatInput,
    grouping: Grouping,
    with_ids: bool,
) -> Result<Numbered, Error> {
    match input.tensor.dtype.size() {
        8 => group_by::<u64>(work, input, grouping, with_ids),
        _ => group_by::<u32>(work, input, grouping, with_ids),
    }
}

fn group_by<K: Int>(
    work: &Work,
    input: &FlatInput,
    grouping: Grouping,
    with_ids: bool,
) -> Result<Numbered, Error> {
    let tensor = &input.tensor;
    let slabs = grouping.compaction(0).slabs(&input.tensor.shape());
    let map = KeyMap::for_unique(tensor.dtype, Order::Smallest)?;
    let slice_width = slabs.outer * slabs.inner;
    let lone_nans = grouping.distinct_nans && tensor.dtype.is_float();
    let items = |width: usize, pieces: usize, lone_nans: bool| {
        ItemsLaunch::<K>::new(
            input.argument(false),
            keys(&map, tensor.dtype),
            work.len * pieces,
            slabs.inner,
            (slabs.len - 1) * slabs.inner,
            width,
            slice_width,
            pieces,
            lone_nans.into(),
            slice_width != 1,
            PhantomData,
        )
    };
    let in_cube = work.gpu.planner.unique_in_cube(work.len, size_of::<K>());
    if let Some((cube, capacity)) = in_cube.filter(|_| slice_width == 1) {
        let numbered = work.unnumbered(work.list([1], work.gpu.empty(1, 4)?), with_ids)?;
        launch!(
            group_in_cube::<K>,
            work.gpu.grid(1, cube),
            items(1, 1, lone_nans),
            numbered.argument(),
            buffer(&numbered.count.handle, 4),
            capacity,
            cube
        );
        return Ok(numbered);
    }
    if slice_width <= Grouping::PIECE_WIDTH {
        let dtype = (slice_width == 1).then_some(tensor.dtype);
        return group_items(work, || items(slice_width, 1, lone_nans), dtype, with_ids);
    }

    // A unit compares an item by itself, so a wide slice is ranked in pieces first, and then compared
    // by their ranks. A last, empty piece has room to tell slices with a NaN apart.
    let pieces = grouping.pieces(&tensor.shape());
    let items = || items(Grouping::PIECE_WIDTH, pieces, false);
    let each_piece = Work {
        len: work.len * pieces,
        ..*work
    };
    let ranks = group_items(&each_piece, items, None, true)?
        .ids
        .expect("they were asked for");
    if lone_nans {
        launch!(
            set_nans_apart::<K>,
            work.gpu.unit_each(each_piece.len),
            items(),
            buffer(&ranks, 4)
        );
    }
    let ranks = work.gpu.tensor([work.len, pieces], ranks, DType::U32);
    let grouping = Grouping {
        dim: Some(0),
        distinct_nans: false,
        ..grouping
    };
    group(work, &FlatInput::new(ranks)?, grouping, with_ids)
}

/// `single` is the dtype of items that are single values.
fn group_items<K: Int>(
    work: &Work,
    items: impl Fn() -> ItemsLaunch<K>,
    single: Option<DType>,
    with_ids: bool,
) -> Result<Numbered, Error> {
    let (gpu, len, key_size) = (work.gpu, work.len, size_of::<K>());
    let slot_bits = len.min(gpu.planner.tuning.unique_max_slots).max(2).ilog2();
    let table = gpu.zeroed(EXTENT_WORDS + (1 << slot_bits), 4)?;
    let cube = gpu.planner.streaming_cube();
    launch!(
        claim_slots::<K>,
        gpu.unit_each(len),
        items(),
        buffer(&table, 4),
        slot_bits,
        cube
    );
    let survivors =
        work.scan::<Survivors<K>>(SurvivorsLaunch::new(items(), buffer(&table, 4), slot_bits))?;

    let pairs = single
        .map(|dtype| Pairs::new(gpu, 1, len, dtype))
        .transpose()?;
    let (mut keys, mut positions) = match &pairs {
        Some(pairs) => (pairs.keys.clone(), pairs.positions.clone()),
        None => (gpu.empty(1, key_size)?, gpu.empty(len, 4)?),
    };
    let (cube, _) = tile_cube(gpu, 4);
    launch!(
        list_survivors::<K>,
        gpu.grid(survivors.layout().tiles, cube),
        items(),
        survivors.argument(),
        buffer(&positions, 4),
        buffer(&keys, key_size),
        buffer(&table, 4),
        cube
    );
    match pairs {
        Some(pairs) => {
            Pairs {
                keys,
                positions,
                ..
            } = pairs.sort(gpu, Some(&table))?
        }
        None => positions = merge_sort(work, &items, &table, positions)?,
    }

    let extent = || buffer(&table, 4);
    let heads = HeadsLaunch::new(
        items(),
        extent(),
        buffer(&positions, 4),
        buffer(&keys, key_size),
    );
    let heads = work.scan::<Heads<K>>(heads)?;
    drop(keys);
    let sorted = SortedLaunch::new(buffer(&positions, 4), extent());
    let found = work.number(&heads, Some(sorted), with_ids)?;
    if let Some(ids) = &found.ids {
        launch!(
            number_repeats::<K>,
            gpu.unit_each(len),
            items(),
            survivors.argument(),
            extent(),
            buffer(ids, 4),
            slot_bits
        );
    }
    Ok(found)
}

fn merge_sort<K: Int>(
    work: &Work,
    items: impl Fn() -> ItemsLaunch<K>,
    extent: &Handle,
    mut positions: Handle,
) -> Result<Handle, Error> {
    let gpu = work.gpu;
    let mut merged = gpu.empty(work.len, 4)?;
    for run in (0..work.len.next_power_of_two().ilog2()).map(|pass| 1 << pass) {
        let share = MERGED_PER_UNIT.min(2 * run);
        launch!(
            merge_slices::<K>,
            gpu.unit_each(work.len.div_ceil(share)),
            items(),
            buffer(extent, 4),
            buffer(&positions, 4),
            buffer(&merged, 4),
            run,
            share
        );
        std::mem::swap(&mut positions, &mut merged);
    }
    Ok(positions)
}
