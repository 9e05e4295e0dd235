//! Top-k on a `CubeTensor`: plans a stage, launches it, and recurses where a plan has stages.

#[cfg(test)]
#[path = "../../../tests/internal/gpu/disagreeing.rs"]
mod disagreeing;
#[cfg(test)]
#[path = "../../../tests/internal/gpu/geometry.rs"]
mod geometry;
mod kernel;
mod nth;
pub(crate) mod plan;
mod radix;
mod stage;

use burn::backend::TensorMetadata;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{DType, Shape};
use cubecl::prelude::*;

use self::kernel::lists::{ListWorkLaunch, select_by_lists};
use self::kernel::maxima::group_maxima;
use self::kernel::window::select_by_window;
use self::plan::{ListsPlan, MaximaPlan, Plan, Problem, Reading, Stage, WindowPlan};
use self::stage::{Input, Output, Shortlist};
use crate::gpu::collective::TeamLaunch;
use crate::gpu::device::launch::{Gpu, buffer, launch};
use crate::gpu::device::operand;
use crate::gpu::device::planner::Planner;
use crate::gpu::device::tuning::Tuning;
use crate::gpu::input::data::{Data, Produced};
use crate::spec::{Error, Goal, Order, Outputs, Rows, Selection, unsigned};

/// The results that [`Outputs`] asked for, contiguous.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selected {
    /// The selected values, with their original bits.
    pub values: Option<CubeTensor>,
    /// Their indices along the selected dim.
    pub indices: Option<CubeTensor>,
}

/// [`top_k`](crate::cube::top_k) with other thresholds between plans, for measuring and testing them.
///
/// ```
#[doc = include_str!("../../doc_setup/cube.txt")]
/// let ids = up([5, 9, 7, 8])?;
/// let mut tuning = Tuning::new(&ids.client);
/// tuning.lists_max_k = 1;
/// let selection = Selection::top_k(&Shape::new([4]), 2, TopKOptions::default())?;
/// let selected = cube::top_k_tuned(ids, selection, Outputs::Values, &tuning)?;
/// assert_eq!(down(selected.values.unwrap())?, [9, 8]);
/// # Ok::<(), Error>(())
/// ```
pub fn top_k_tuned(
    tensor: CubeTensor,
    selection: Selection,
    outputs: Outputs,
    tuning: &Tuning,
) -> Result<Selected, Error> {
    let (shape, tensor) = (tensor.shape(), operand::strided(tensor)?);
    selection.check(&shape, outputs.index_dtype())?;
    let strides = tensor.meta.strides().iter().map(|&stride| stride as isize);
    let rows = Rows::new(&shape, strides, 0, selection.dim);
    let data = Data::Stored(tensor.handle.clone());
    let input = Input::new(data, tensor.dtype, rows, selection.order)?;
    let gpu = Gpu::of(&tensor, tuning, input.extent());
    run(&gpu, &shape, &input, selection, outputs)
}

/// A selection from a tensor that is evaluated as it is read.
#[cfg_attr(not(feature = "fusion"), allow(dead_code))]
pub(crate) fn top_k_of_produced(
    tensor: Produced,
    selection: Selection,
    outputs: Outputs,
) -> Result<Selected, Error> {
    let (device, shape, dtype) = (tensor.device.clone(), tensor.shape.clone(), tensor.dtype);
    selection.check(&shape, outputs.index_dtype())?;
    let rows = Rows::dense(&shape, selection.dim);
    let input = Input::new(Data::Produced(tensor.into()), dtype, rows, selection.order)?;
    let client = device.client();
    let tuning = Tuning::new(&client);
    let gpu = Gpu::new(&client, &device, &tuning, input.extent());
    run(&gpu, &shape, &input, selection, outputs)
}

/// How `selection` would read a row-major tensor that is not empty.
#[cfg_attr(not(feature = "fusion"), allow(dead_code))]
pub(crate) fn reading(
    client: &Client,
    shape: &Shape,
    dtype: DType,
    selection: Selection,
) -> Reading {
    let problem = Problem {
        rows: &Rows::dense(shape, selection.dim),
        k: selection.k,
        value_bytes: dtype.size(),
        has_vector: true,
        stage: Stage::Whole { level: 0 },
    };
    Planner::new(&Tuning::new(client), client).reading(&problem, selection.goal)
}

fn run(
    gpu: &Gpu,
    shape: &Shape,
    input: &Input,
    selection: Selection,
    outputs: Outputs,
) -> Result<Selected, Error> {
    let output_shape = selection.output_shape(shape);
    let output = Output::new(
        gpu,
        output_shape.num_elements(),
        output_shape[selection.dim + 1..].iter().product(),
        input.dtype,
        outputs.has_values(),
        outputs.index_dtype().map(DType::from),
    )?;
    if output_shape.num_elements() > 0 {
        select(gpu, input, selection, &output)?;
    }

    let wrap = |handle: Option<_>, dtype| Some(gpu.tensor(output_shape.clone(), handle?, dtype));
    Ok(Selected {
        values: wrap(output.values, input.dtype),
        indices: wrap(output.indices, output.index_dtype),
    })
}

fn select(gpu: &Gpu, input: &Input, selection: Selection, output: &Output) -> Result<(), Error> {
    if selection.goal != Goal::Best {
        return nth::by_rank(gpu, input, selection, output);
    }
    match gpu.planner.plan(&input.problem(selection.k)) {
        Plan::Lists(plan) => by_lists(gpu, input, selection, output, &plan),
        Plan::Window(plan) => {
            by_window(gpu, input, selection, output, &plan);
            Ok(())
        }
        Plan::Maxima(plan) => by_maxima(gpu, input, selection, output, &plan),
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
    let (rows, len) = (input.geometry.count(), plan.parts * selection.k);
    let run = |output: &Output| {
        let teams_per_cube = (plan.cube.units / plan.team) as usize;
        launch!(
            select_by_lists,
            gpu.grid(
                (plan.bundles * plan.parts).div_ceil(teams_per_cube),
                plan.cube
            ),
            input.source(plan.lanes),
            output.sink(input, len),
            ListWorkLaunch::new(
                selection.k as u32,
                if selection.last { u32::MAX } else { 0 },
                plan.columns,
                plan.bundles,
                plan.parts as u32,
                plan.part_len as u32,
            ),
            TeamLaunch::new(plan.team, plan.spacing, plan.cube),
            plan.shape,
            [input.key_type(), output.value_type, output.index_type()]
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
    let mut input = Input::new(Data::Stored(values), input.dtype, rows, selection.order)?;
    (input.stage, input.positions) = (Stage::Winners, winners.indices);
    select(gpu, &input, selection, output)
}

fn by_window(gpu: &Gpu, input: &Input, selection: Selection, output: &Output, plan: &WindowPlan) {
    launch!(
        select_by_window,
        gpu.grid(input.geometry.count(), plan.cube),
        input.source(input.problem(selection.k).lanes()),
        output.sink(input, selection.k),
        selection.k as u32,
        plan.capacity,
        plan.cube,
        [input.key_type(), output.value_type, output.index_type()]
    );
}

fn by_maxima(
    gpu: &Gpu,
    input: &Input,
    selection: Selection,
    output: &Output,
    plan: &MaximaPlan,
) -> Result<(), Error> {
    let rows = input.geometry.count();
    let k = selection.k;
    let problem = input.problem(selection.k);
    let key_bytes = problem.key_bytes();
    let maxima = gpu.empty(rows * plan.groups, key_bytes)?;
    let best = Output::new(gpu, rows * k, 1, DType::U32, false, Some(DType::U32))?;
    launch!(
        group_maxima,
        gpu.grid(
            (rows * plan.groups).div_ceil((plan.cube.units / plan.team) as usize),
            plan.cube
        ),
        input.keys(problem.lanes()),
        buffer(&maxima, key_bytes),
        plan.groups,
        plan.group_chunks as u32,
        TeamLaunch::new(plan.team, 1, plan.cube),
        plan.loads,
        gpu.planner.side_by_side(&input.geometry.rows),
        input.key_type()
    );

    // Unsorted, the radix select gives groups in input order, which it needs to read them back.
    let among_groups = Selection {
        order: Order::Largest,
        sorted: false,
        ..selection
    };
    let groups = Rows::dense(&[rows, plan.groups], 1);
    let mut maxima = Input::new(
        Data::Stored(maxima),
        unsigned(key_bytes),
        groups,
        Order::Largest,
    )?;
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
