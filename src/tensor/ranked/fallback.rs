//! Selection on any backend, composed of Burn's own ops: read, rank, upload the indices, `gather`.
//!
//! The ranking happens on the host, as Burn's sorts do on most backends. It cannot be left to
//! those sorts: they are unstable, Burn has no bitcast, and repairing their ties with float
//! comparisons goes wrong wherever subnormals are flushed.

use burn_tensor::kind::Ordered;
use burn_tensor::{Bool, DType, Int, IntDType, Tensor, TensorData};

use crate::Selection;
use crate::cpu::{self, with_lane};
use crate::spec::{KeyMap, Rows};

pub(super) fn indices<const D: usize, K: Ordered>(
    tensor: Tensor<D, K>,
    selection: Selection,
    dtype: IntDType,
) -> Tensor<D, Int> {
    let (device, shape) = (tensor.device(), selection.output_shape(&tensor.shape()));
    let output = Rows::dense(&shape, selection.dim);
    let mut indices = vec![0; shape.num_elements()];
    for_each_selected(tensor, selection, |row, rank, position| {
        indices[output.locate(output.start(row), rank)] = position as i32;
    });
    Tensor::from_data(
        TensorData::new(indices, shape),
        (&device, DType::from(dtype)),
    )
}

pub(super) fn mask<const D: usize, K: Ordered>(
    tensor: Tensor<D, K>,
    selection: Selection,
) -> Tensor<D, Bool> {
    let (device, shape) = (tensor.device(), tensor.shape());
    let output = Rows::dense(&shape, selection.dim);
    let mut mask = vec![false; shape.num_elements()];
    for_each_selected(tensor, selection, |row, _, position| {
        mask[output.locate(output.start(row), position)] = true;
    });
    Tensor::from_data(TensorData::new(mask, shape), &device)
}

/// Calls `visit(row, rank, position)` for each selected value.
fn for_each_selected<const D: usize, K: Ordered>(
    tensor: Tensor<D, K>,
    selection: Selection,
    mut visit: impl FnMut(usize, usize, usize),
) {
    let shape = selection.output_shape(&tensor.shape());
    if shape.num_elements() == 0 {
        return;
    }
    let positions = rank(&tensor.into_data(), selection);
    for (row, positions) in positions.chunks_exact(shape[selection.dim]).enumerate() {
        for (rank, &position) in positions.iter().enumerate() {
            visit(row, rank, position as usize);
        }
    }
}

fn rank(data: &TensorData, selection: Selection) -> Vec<u32> {
    let map = KeyMap::new(data.dtype(), selection.order).expect("Float and Int dtypes have keys");
    let rows = Rows::dense(data.shape(), selection.dim);
    with_lane!(data.dtype().size(), T => {
        cpu::select(&cpu::read_lanes::<T>(data.bytes()), &rows, selection, &map, false).positions
    })
}
