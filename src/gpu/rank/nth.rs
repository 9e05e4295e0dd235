//! The launches for an nth value or a partition by rank.

use super::kernel::nth::{rank_across_cubes, rank_in_cube, rank_in_unit};
use super::plan::RankPlan;
use super::radix::Threshold;
use super::stage::{Input, Output};
use crate::gpu::device::launch::{Gpu, buffer, launch};
use crate::spec::{Error, Goal, Selection};

pub(super) fn by_rank(
    gpu: &Gpu,
    input: &Input,
    selection: Selection,
    output: &Output,
) -> Result<(), Error> {
    let rows = input.geometry.count();
    let k = selection.k as u32;
    let problem = input.problem(selection.k);
    let len = selection.output_len(input.geometry.rows.len);
    let types = [input.key_type(), output.value_type, output.index_type()];
    let partition = selection.goal == Goal::Partition;
    match gpu.planner.rank(&problem) {
        RankPlan::InUnit => {
            launch!(
                rank_in_unit,
                gpu.unit_each(rows),
                input.source(1),
                output.sink(input, len),
                k,
                partition,
                types
            );
        }
        RankPlan::InCube { cube, digit_bits } => {
            let source = input.source(problem.lanes());
            launch!(
                rank_in_cube,
                gpu.grid(rows, cube),
                source,
                output.sink(input, len),
                k,
                partition,
                digit_bits,
                cube,
                types
            );
        }
        RankPlan::AcrossCubes => {
            let threshold = Threshold::find(gpu, input, selection)?;
            let cube = threshold.split.cube;
            launch!(
                rank_across_cubes,
                gpu.grid(threshold.cubes(), cube),
                input.source(problem.lanes()),
                output.sink(input, len),
                threshold.search(),
                buffer(&threshold.counts, 4),
                partition,
                cube,
                types
            );
        }
    }
    Ok(())
}
