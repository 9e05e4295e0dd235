//! The same stages from Burn's own ops, which read their inputs back to the host.

use burn::prelude::*;

/// The widest grid whose cells can each have an i32 key.
pub const MOST_CELLS_PER_SIDE: i32 = 1290;

pub fn compress(points: Tensor<2>, mask: Tensor<1, Bool>) -> Tensor<2> {
    points.select(0, mask.argwhere().squeeze_dim(1))
}

/// A point of each distinct cell, and how many it has. Burn has no unique, so this sorts keys.
pub fn unique_cells(cells: Tensor<2, Int>) -> (Tensor<1, Int>, Tensor<1, Int>) {
    let (points, device) = (cells.dims()[0], cells.device());
    let side = MOST_CELLS_PER_SIDE;
    let strides = Tensor::<2, Int>::from_data([[side * side, side, 1]], &device);
    let keys: Tensor<1, Int> = (cells * strides).sum_dim(1).squeeze_dim(1);
    let (keys, order) = keys.sort_with_indices(0);

    // No key is -1, so both ends are boundaries.
    let edge = Tensor::<1, Int>::from_data([-1], &device);
    let fenced = Tensor::cat(vec![edge.clone(), keys, edge], 0);
    let [before, after] = [0, 1].map(|start| fenced.clone().narrow(0, start, points + 1));
    let boundaries: Tensor<1, Int> = before.not_equal(after).argwhere().squeeze_dim(1);
    let runs = boundaries.dims()[0] - 1;
    let [starts, ends] = [0, 1].map(|start| boundaries.clone().narrow(0, start, runs));
    (order.select(0, starts.clone()), ends - starts)
}
