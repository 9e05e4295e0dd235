//! The launches for a k too large for one cube: radix select, then a stable radix sort.

use cubecl::prelude::*;
use cubecl::server::Handle;

use super::stage::{Input, Output};
use crate::gpu::kernel::radix_select::{
    SearchLaunch, copy_selected, count_digit, count_selected, write_selected,
};
use crate::gpu::kernel::radix_sort::{self, PassLaunch, count_for_sort, scatter_for_sort};
use crate::gpu::launch::{Gpu, buffer, launch};
use crate::{Error, Selection};

/// `[rows, k]` candidates.
struct Pairs {
    keys: Handle,
    positions: Handle,
}

impl Pairs {
    fn new(gpu: &Gpu, input: &Input, k: usize) -> Result<Self, Error> {
        let elements = input.rows.count() * k;
        Ok(Self {
            keys: gpu.empty(elements, input.key_type().size())?,
            positions: gpu.empty(elements, 4)?,
        })
    }
}

pub(super) fn by_radix(
    gpu: &Gpu,
    input: &Input,
    selection: Selection,
    output: &Output,
) -> Result<(), Error> {
    let k = selection.k;
    let mut pairs = select_in_order(gpu, input, k)?;
    if selection.sorted {
        pairs = sort(gpu, input, k, pairs)?;
    }
    let units = gpu.planner.streaming_cube().units;
    launch!(
        write_selected,
        gpu,
        (input.rows.count() * k).div_ceil(units as usize),
        units,
        input.source(1),
        input.origin(output),
        output.sink(k),
        buffer(&pairs.positions, 4),
        k,
        [output.value_type, output.index_type()],
    );
    Ok(())
}

fn select_in_order(gpu: &Gpu, input: &Input, k: usize) -> Result<Pairs, Error> {
    let (rows, problem, key_type) = (input.rows.count(), input.problem(k), input.key_type());
    let split = gpu.planner.split(rows, problem.visits());
    let (cubes, cube) = (rows * split.parts, split.cube);
    let digit_bits = gpu.planner.digit_bits(&problem);
    let digits = match k == input.rows.len {
        true => 0,
        false => (8 * input.dtype.size() as u32).div_ceil(digit_bits),
    };

    let pairs = Pairs::new(gpu, input, k)?;
    let counts = gpu.empty(cubes * 2, 4)?;
    let histograms = match digits {
        0 => gpu.empty(1, 4)?,
        _ => gpu.zeroed(rows * (digits << digit_bits) as usize, 4)?,
    };
    let source = || input.source(problem.lanes());
    let (parts, part_len) = (split.parts as u32, split.part_len as u32);
    let search = || {
        SearchLaunch::new(
            buffer(&histograms, 4),
            digits,
            k as u32,
            parts,
            part_len,
            digit_bits,
        )
    };

    for digit in 0..digits {
        launch!(
            count_digit,
            gpu,
            cubes,
            cube.units,
            source(),
            search(),
            digit,
            cube,
            key_type
        );
    }
    launch!(
        count_selected,
        gpu,
        cubes,
        cube.units,
        source(),
        search(),
        buffer(&counts, 4),
        cube,
        key_type,
    );
    launch!(
        copy_selected,
        gpu,
        cubes,
        cube.units,
        source(),
        search(),
        buffer(&counts, 4),
        buffer(&pairs.keys, key_type.size()),
        buffer(&pairs.positions, 4),
        cube,
        key_type,
    );
    Ok(pairs)
}

fn sort(gpu: &Gpu, input: &Input, k: usize, mut pairs: Pairs) -> Result<Pairs, Error> {
    let (rows, key_type) = (input.rows.count(), input.key_type());
    let split = gpu.planner.split(rows, k);
    let (cubes, cube) = (rows * split.parts, split.cube);
    let mut sorted = Pairs::new(gpu, input, k)?;
    let counts = gpu.empty(cubes * radix_sort::BINS as usize, 4)?;

    // A narrow dtype fills only the top of its key.
    let key_bits = key_type.size_bits() as u32;
    let lowest_bit = key_bits - 8 * input.dtype.size() as u32;
    for shift in (lowest_bit..key_bits).step_by(radix_sort::DIGIT_BITS as usize) {
        let (parts, part_len) = (split.parts as u32, split.part_len as u32);
        let pass = || PassLaunch::new(rows, k as u32, parts, part_len, shift);
        launch!(
            count_for_sort,
            gpu,
            cubes,
            cube.units,
            buffer(&pairs.keys, key_type.size()),
            buffer(&counts, 4),
            pass(),
            key_type,
        );
        launch!(
            scatter_for_sort,
            gpu,
            cubes,
            cube.units,
            buffer(&pairs.keys, key_type.size()),
            buffer(&pairs.positions, 4),
            buffer(&counts, 4),
            buffer(&sorted.keys, key_type.size()),
            buffer(&sorted.positions, 4),
            pass(),
            cube,
            key_type,
        );
        std::mem::swap(&mut pairs, &mut sorted);
    }
    Ok(pairs)
}
