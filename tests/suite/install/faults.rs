//! The faults of Burn's fused kernels that docs/burn-faults.md lists, beside and before a selection.

use burn::prelude::*;
use burn_select::prelude::*;

use super::{counting, installed};
use crate::support::array::Array;

/// `program` gives on a fused device, twice over, what it gives on Flex.
fn assert_right(program: impl Fn(&Device) -> Vec<Array>) {
    installed(|device| {
        for _ in 0..2 {
            assert_eq!(program(device), program(&Device::flex()));
        }
    });
}

fn zeros(shape: [usize; 2], device: &Device) -> Tensor<2, Int> {
    Tensor::from_data(TensorData::new(vec![0; shape[0] * shape[1]], shape), device)
}

#[test]
fn a_transposed_column_shares_no_kernel_with_a_stranger() {
    assert_right(|device| {
        let (b, c) = (counting(10, [1, 4], device), counting(-8, [1, 8], device));
        let x = counting(1, [8, 1], device).transpose();
        let g = b * 2.0;
        let z = x + 1.0;
        let i = g.argmin(1);
        let y = c.abs();
        vec![Array::of(i), Array::of(z), Array::of(y)]
    });
}

#[test]
fn a_gather_shares_no_kernel_with_a_wider_stranger() {
    assert_right(|device| {
        let (a, b) = (counting(10, [1, 4], device), counting(7, [4, 1], device));
        let (c, d) = (counting(1, [4, 1], device), counting(1, [4, 100], device));
        let zeros = zeros([4, 1], device);
        let h = a * 2.0;
        let g = b.gather(0, zeros);
        let i = h.arg_min(1);
        let s = c + d;
        vec![Array::of(g), Array::of(i), Array::of(s)]
    });
}

/// Selections that evaluate their producer as they read, and that store it.
fn selections(produce: impl Fn() -> Tensor<2>) -> Vec<Array> {
    let held = produce();
    vec![
        Array::of(held.clone().argmax(1)),
        Array::of(held),
        Array::of(produce().argmax(1)),
        Array::of(produce().top_k_values(3)),
        Array::of(produce().partition(2, 1).0),
    ]
}

#[test]
fn a_producer_may_consume_a_transposed_column() {
    assert_right(|device| {
        selections(|| {
            let (x, c) = (counting(1, [8, 1], device), counting(-8, [1, 8], device));
            let x = x.transpose();
            device.sync().unwrap();
            (x + c.abs() * 3.0) / 2.0
        })
    });
}

#[test]
fn a_producer_may_widen_a_gather() {
    assert_right(|device| {
        selections(|| {
            let (column, wide) = (counting(7, [4, 1], device), counting(1, [4, 100], device));
            (column.gather(0, zeros([4, 1], device)) + wide) / 2.0
        })
    });
}

#[test]
fn a_producer_may_broadcast_a_held_tensor_to_nothing() {
    assert_right(|device| {
        let (row, empty) = (counting(1, [1, 4], device), counting(0, [0, 4], device));
        let held = row * 2.0;
        let best = (held.clone() + empty).top_k_values(1);
        vec![Array::of(held), Array::of(best)]
    });
}
