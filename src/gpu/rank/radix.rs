//! The launches of a radix select across cubes, and of the top-k that sorts what it finds.

use cubecl::server::Handle;

use super::kernel::radix_select::{
    SearchLaunch, copy_selected, count_digit, count_selected, write_selected,
};
use super::kernel::source::SourceLaunch;
use super::stage::{Input, Output};
use crate::gpu::collective::Counter;
use crate::gpu::device::launch::{Gpu, buffer, launch};
use crate::gpu::device::planner::Split;
use crate::gpu::primitive::sort::Pairs;
use crate::spec::{Error, Goal, Selection};

/// Each row's k-th best key, as histograms, and what each part of the row holds from it up.
pub(super) struct Threshold<'a> {
    input: &'a Input,
    k: usize,
    digits: u32,
    digit_bits: u32,
    histograms: Handle,
    pub counts: Handle,
    pub split: Split,
}

impl<'a> Threshold<'a> {
    pub fn find(gpu: &Gpu, input: &'a Input, selection: Selection) -> Result<Self, Error> {
        let (rows, k, key_type) = (input.geometry.count(), selection.k, input.key_type());
        let problem = input.problem(k);
        let split = gpu.planner.split(rows, problem.visits());
        let digit_bits = gpu.planner.digit_bits(&problem);
        let digits = match k == input.geometry.rows.len && selection.goal == Goal::Best {
            true => 0,
            false => (8 * input.dtype.size() as u32).div_ceil(digit_bits),
        };
        let found = Self {
            input,
            k,
            digits,
            digit_bits,
            histograms: match digits {
                0 => gpu.empty(1, 4)?,
                _ => gpu.zeroed(rows * (digits << digit_bits) as usize, 4)?,
            },
            counts: gpu.empty(rows * split.parts * 2, 4)?,
            split,
        };

        let (cubes, cube) = (found.cubes(), found.split.cube);
        for digit in 0..digits {
            launch!(
                count_digit,
                gpu.grid(cubes, cube),
                found.keys(),
                found.search(),
                digit,
                cube,
                key_type
            );
        }
        launch!(
            count_selected,
            gpu.grid(cubes, cube),
            found.keys(),
            found.search(),
            buffer(&found.counts, 4),
            cube,
            key_type
        );
        Ok(found)
    }

    pub fn cubes(&self) -> usize {
        self.input.geometry.count() * self.split.parts
    }

    fn keys(&self) -> SourceLaunch {
        self.input.keys(self.input.problem(self.k).lanes())
    }

    pub fn search<C: Counter>(&self) -> SearchLaunch<C> {
        SearchLaunch::new(
            buffer(&self.histograms, 4),
            self.digits,
            self.k as u32,
            self.split.parts as u32,
            self.split.part_len as u32,
            self.digit_bits,
        )
    }
}

pub(super) fn by_radix(
    gpu: &Gpu,
    input: &Input,
    selection: Selection,
    output: &Output,
) -> Result<(), Error> {
    let (rows, k, key_type) = (input.geometry.count(), selection.k, input.key_type());
    let mut pairs = Pairs::new(gpu, rows, k, input.dtype)?;
    let threshold = Threshold::find(gpu, input, selection)?;
    let cube = threshold.split.cube;
    launch!(
        copy_selected,
        gpu.grid(threshold.cubes(), cube),
        threshold.keys(),
        threshold.search(),
        buffer(&threshold.counts, 4),
        buffer(&pairs.keys, key_type.size()),
        buffer(&pairs.positions, 4),
        cube,
        key_type
    );
    if selection.sorted {
        pairs = pairs.sort(gpu, None)?;
    }
    launch!(
        write_selected,
        gpu.unit_each(rows * k),
        input.source(1),
        output.sink(input, k),
        buffer(&pairs.positions, 4),
        k,
        [output.value_type, output.index_type()]
    );
    Ok(())
}
