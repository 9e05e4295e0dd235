//! A failing op spoils only what depends on it.

use burn::prelude::*;
use burn::tensor::kind::Basic;
use burn::tensor::{DType, read_sync};
use burn_select::prelude::*;

use super::{counting, installed, ours};
use crate::launches::observe;
use crate::plans::cube_device;
use crate::support::array::Array;

#[track_caller]
fn assert_spoiled<const D: usize, K: Basic>(tensor: Tensor<D, K>, phrase: &str) {
    let error = read_sync(tensor.into_data_async()).unwrap_err().to_string();
    assert!(error.contains(phrase), "{phrase:?} is not in {error:?}");
}

#[track_caller]
fn assert_counts_from(tensor: Tensor<2>, first: i32) {
    let expected = counting(first, tensor.dims(), &Device::flex());
    assert_eq!(Array::of(tensor), Array::of(expected));
}

/// Inputs that Burn's `argmax(1)` takes and ours refuses, with what the error says.
fn refused(device: &Device) -> Vec<(Tensor<2, Int>, &'static str)> {
    let ints = |len, dtype| {
        let data = TensorData::new(vec![1; len], [1, len]);
        Tensor::from_data(data, (device, dtype))
    };
    let mut inputs = vec![(ints(0, DType::I32), "is empty")];
    if device.supports_dtype(DType::U8) {
        inputs.push((ints(300, DType::U8), "do not fit U8"));
    }
    inputs
}

#[test]
fn unrelated_results_stay_readable() {
    installed(|device| {
        for (input, phrase) in [refused(device), refused(device)].concat() {
            let [x, y, z] = [1, 2, 3].map(|first| counting(first, [2, 4], device));
            let before = x + 1.0;
            let selected = (y * 2.0).argmax(1);
            let bad = input.argmax(1);
            let after = z + 1.0;
            assert_counts_from(before, 2);
            assert_eq!(Array::of(selected).bits, [3, 3]);
            assert_counts_from(after, 4);
            assert_spoiled(bad, phrase);
        }
    });
}

#[test]
fn what_it_read_stays_readable_and_what_read_it_does_not() {
    installed(|device| {
        for (input, phrase) in refused(device) {
            let (x, len) = (counting(1, [2, 4], device), input.dims()[1]);
            let keeps_the_search_open = x + 1.0;
            let held = input + 1;
            let bad = (held.clone() * 3).argmax(1);
            let worse = (bad.clone().float() * 2.0).argmax(0);
            let sibling = held.clone().flip([0]);
            assert_counts_from(keeps_the_search_open + 1.0, 3);
            assert_eq!(Array::of(held).bits, vec![2; len]);
            assert_eq!(Array::of(sibling).bits, vec![2; len]);
            assert_spoiled(bad, phrase);
            assert_spoiled(worse, phrase);
        }
    });
}

#[test]
fn an_earlier_failure_spoils_no_neighbour_of_its_reader() {
    installed(|device| {
        for (input, phrase) in refused(device) {
            let bad = input.argmax(1);
            device.sync().unwrap();
            let (x, y) = (counting(1, [2, 4], device), counting(1, [3, 5], device));
            let good = x + 1.0;
            let selected = y.flip([0]).topk(1, 1);
            let worse = bad.argmax(0);
            assert_counts_from(good, 2);
            assert_eq!(
                selected.to_data().as_slice::<f32>().unwrap(),
                [15.0, 10.0, 5.0]
            );
            assert_spoiled(worse, phrase);
        }
    });
}

#[test]
fn a_producer_too_large_to_store_is_refused_by_name() {
    installed(|device| {
        let limit = cube_device().client().properties().memory.max_page_size as usize;
        let (rows, len) = (limit / 4 / 4096 + 1, 4096);
        let (column, row) = (
            counting(0, [rows, 1], device),
            counting(0, [1, len], device),
        );
        let good = row.clone() + 1.0;
        let (median, kernels) = observe(device, || (column + row).sin().lower_median(1).0);
        assert_eq!(ours(&kernels), 0, "{kernels:#?}");
        assert_spoiled(median, "past the device's limit");
        assert_counts_from(good, 1);
    });
}
