//! Top-k on a `CubeTensor`: plans a stage, launches it, and recurses where a plan has stages.

mod radix;
mod rank;
mod stage;

use burn::backend::TensorMetadata;
use burn_cubecl::kernel::untile;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{DType, IntDType};
use cubecl::prelude::*;

use self::stage::{Input, Output, Shortlist};
use super::Tuning;
use super::collective::TeamLaunch;
use super::kernel::lists::{ListWorkLaunch, select_by_lists};
use super::kernel::maxima::group_maxima;
use super::kernel::window::select_by_window;
use super::launch::{Gpu, buffer, launch, unsigned};
use super::plan::{GroupsPlan, ListsPlan, Plan, Planner, Stage, WindowPlan};
use crate::spec::{Goal, Order, Rows};
use crate::{Error, Selection};

/// Which results to compute. The others cost nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outputs {
    /// The values alone.
    Values,
    /// The indices alone, in this dtype.
    Indices(IntDType),
    /// The values, and the indices in this dtype.
    Both(IntDType),
}

/// The results that [`Outputs`] asked for, contiguous.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selected {
    /// The selected values, with their original bits.
    pub values: Option<CubeTensor>,
    /// Their indices along the selected dim.
    pub indices: Option<CubeTensor>,
}

/// Runs `selection` on `tensor`, which is read in place whatever its strides. Nothing is read back.
pub fn top_k(
    tensor: CubeTensor,
    selection: Selection,
    outputs: Outputs,
) -> Result<Selected, Error> {
    let tuning = Tuning::new(&tensor.client);
    top_k_tuned(tensor, selection, outputs, &tuning)
}

/// [`top_k`] with other thresholds between plans, for measuring and testing them.
pub fn top_k_tuned(
    tensor: CubeTensor,
    selection: Selection,
    outputs: Outputs,
    tuning: &Tuning,
) -> Result<Selected, Error> {
    let client = tensor.client.clone();
    top_k_planned(tensor, selection, outputs, Planner::new(tuning, &client))
}

pub(super) fn top_k_planned(
    tensor: CubeTensor,
    selection: Selection,
    outputs: Outputs,
    planner: Planner,
) -> Result<Selected, Error> {
    let (with_values, index_dtype) = match outputs {
        Outputs::Values => (true, None),
        Outputs::Indices(dtype) => (false, Some(dtype)),
        Outputs::Both(dtype) => (true, Some(dtype)),
    };
    let shape = tensor.shape();
    selection.check(&shape, index_dtype)?;
    let tensor = untile(tensor);
    let strides = tensor.meta.strides().iter().map(|&stride| stride as isize);
    let rows = Rows::new(&shape, strides, 0, selection.dim);
    let input = Input::new(tensor.handle.clone(), tensor.dtype, rows, selection.order)?;

    // Words, values and scratch are all counted in at most this many items.
    let stored = tensor.handle.size() as usize / tensor.dtype.size().min(4);
    let gpu = Gpu::new(&tensor.client, planner, stored.max(shape.num_elements()));
    let output_shape = selection.output_shape(&shape);
    let output = Output::new(
        &gpu,
        output_shape.num_elements(),
        output_shape[selection.dim + 1..].iter().product(),
        tensor.dtype,
        with_values,
        index_dtype.map(DType::from),
    )?;
    if output_shape.num_elements() > 0 {
        select(&gpu, &input, selection, &output)?;
    }

    let wrap = |handle, dtype| {
        let (client, device) = (tensor.client.clone(), tensor.device.clone());
        CubeTensor::new_contiguous(client, device, output_shape.clone(), handle, dtype)
    };
    Ok(Selected {
        values: output.values.map(|handle| wrap(handle, tensor.dtype)),
        indices: output
            .indices
            .map(|handle| wrap(handle, output.index_dtype)),
    })
}

fn select(gpu: &Gpu, input: &Input, selection: Selection, output: &Output) -> Result<(), Error> {
    if selection.goal != Goal::Best {
        return rank::by_rank(gpu, input, selection, output);
    }
    match gpu.planner.plan(&input.problem(selection.k)) {
        Plan::Lists(plan) => by_lists(gpu, input, selection, output, &plan),
        Plan::Window(plan) => {
            by_window(gpu, input, selection, output, &plan);
            Ok(())
        }
        Plan::Groups(plan) => by_groups(gpu, input, selection, output, &plan),
        Plan::Radix => radix::by_radix(gpu, input, selection, output),
    }
}

fn by_lists(
    gpu: &Gpu,
    input: &Input,
    selection: Selection,
    output: &Output,
    plan: &ListsPlan,
) -> Result<(), Error> {
    let (rows, len) = (input.rows.count(), plan.parts * selection.k);
    let run = |output: &Output| {
        let teams_per_cube = (plan.cube.units / plan.team) as usize;
        launch!(
            select_by_lists,
            gpu,
            (plan.bundles * plan.parts).div_ceil(teams_per_cube),
            plan.cube.units,
            input.source(plan.lanes),
            input.origin(output),
            output.sink(len),
            ListWorkLaunch::new(
                selection.k as u32,
                if selection.last { u32::MAX } else { 0 },
                plan.columns,
                plan.bundles,
                plan.parts as u32,
                plan.part_len as u32,
            ),
            TeamLaunch::new(plan.team, plan.spacing),
            plan.shape,
            plan.cube,
            [input.key_type(), output.value_type, output.index_type()],
        );
    };
    if plan.parts == 1 {
        run(output);
        return Ok(());
    }

    // Equal winners stay in input order, so selecting among them breaks ties the same way.
    let winners = Output::new(gpu, rows * len, 1, input.dtype, true, Some(DType::U32))?;
    run(&winners);
    let values = winners.values.expect("values were asked for");
    let rows = Rows::dense(&[rows, len], 1);
    let mut input = Input::new(values, input.dtype, rows, selection.order)?;
    (input.stage, input.positions) = (Stage::Winners, winners.indices);
    select(gpu, &input, selection, output)
}

fn by_window(gpu: &Gpu, input: &Input, selection: Selection, output: &Output, plan: &WindowPlan) {
    launch!(
        select_by_window,
        gpu,
        input.rows.count(),
        plan.cube.units,
        input.source(input.problem(selection.k).lanes()),
        input.origin(output),
        output.sink(selection.k),
        selection.k as u32,
        plan.capacity,
        plan.cube,
        [input.key_type(), output.value_type, output.index_type()],
    );
}

fn by_groups(
    gpu: &Gpu,
    input: &Input,
    selection: Selection,
    output: &Output,
    plan: &GroupsPlan,
) -> Result<(), Error> {
    let (rows, k, problem) = (input.rows.count(), selection.k, input.problem(selection.k));
    let key_bytes = problem.key_bytes();
    let maxima = gpu.empty(rows * plan.groups, key_bytes)?;
    let best = Output::new(gpu, rows * k, 1, DType::U32, false, Some(DType::U32))?;
    launch!(
        group_maxima,
        gpu,
        (rows * plan.groups).div_ceil((plan.cube.units / plan.team) as usize),
        plan.cube.units,
        input.source(problem.lanes()),
        buffer(&maxima, key_bytes),
        plan.groups,
        plan.group_chunks as u32,
        TeamLaunch::new(plan.team, 1),
        plan.loads,
        gpu.planner.side_by_side(&input.rows),
        plan.cube,
        input.key_type(),
    );

    // Unsorted, the radix select gives groups in input order, which it needs to read them back.
    let among_groups = Selection {
        order: Order::Largest,
        sorted: false,
        ..selection
    };
    let groups = Rows::dense(&[rows, plan.groups], 1);
    let mut maxima = Input::new(maxima, unsigned(key_bytes), groups, Order::Largest)?;
    maxima.stage = input.stage.next_level();
    select(gpu, &maxima, among_groups, &best)?;

    let mut shortlisted = input.clone();
    shortlisted.stage = Stage::Shortlist {
        chunks: k * plan.group_chunks,
    };
    shortlisted.shortlist = best.indices.map(|groups| Shortlist {
        groups,
        len: k as u32,
        group_bits: plan.group_chunks.ilog2(),
    });
    select(gpu, &shortlisted, selection, output)
}
