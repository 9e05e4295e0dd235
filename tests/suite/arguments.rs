//! Bad arguments panic at the call, say what to do, and leave the device usable.

use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::prelude::*;
use burn::tensor::{DType, DeviceConfig, IntDType};
use burn_select::prelude::*;

use crate::check::check;
use crate::devices::in_own_process;
use crate::support::oracle::Query;

on_every_device!(
    k_past_the_dim,
    a_dim_past_the_rank,
    the_extreme_of_an_empty_dim,
    a_rank_past_the_dim,
    a_unique_that_cannot_run,
    a_row_past_the_limit,
    a_mask_that_does_not_fit,
    a_mask_past_the_limit,
    a_mask_on_another_device,
    indices_follow_the_int_dtype_or_are_refused,
);

#[track_caller]
fn assert_refused<T>(device: &Device, call: impl FnOnce() -> T, phrases: &[&str]) {
    let panic = catch_unwind(AssertUnwindSafe(call))
        .err()
        .expect("no panic");
    let message = panic.downcast::<String>().unwrap();
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in {message:?}");
    }
    check(
        Tensor::<1>::from_data([1.0, 3.0, 2.0], device),
        0,
        Query::Largest(2),
    );
}

/// Of bytes where it can be, because NdArray stores what it expands.
fn endless(len: usize, device: &Device) -> Tensor<1, Int> {
    let dtype = if device.supports_dtype(DType::U8) {
        DType::U8
    } else {
        DType::I32
    };
    Tensor::<1, Int>::ones([1], (device, dtype)).expand(Shape::new([len]))
}

fn k_past_the_dim(device: &Device) {
    let tensor = Tensor::<2>::ones([2, 5], device);
    assert_refused(
        device,
        || tensor.clone().top_k(6),
        &["top_k:", "k = 6", "[2, 5]", "use k <= 5"],
    );
    assert_refused(
        device,
        || tensor.top_k_mask(3, 0),
        &["top_k_mask:", "use k <= 2"],
    );
}

fn a_dim_past_the_rank(device: &Device) {
    let tensor = Tensor::<2, Int>::ones([2, 5], device);
    assert_refused(
        device,
        || tensor.clone().arg_max(2),
        &["arg_max:", "dim 2", "-2..2"],
    );
    let options = TopKOptions::default().dim(-3);
    assert_refused(
        device,
        || tensor.top_k_with(1, options),
        &["top_k:", "dim -3"],
    );
}

fn the_extreme_of_an_empty_dim(device: &Device) {
    let tensor = Tensor::<2>::ones([3, 0], device);
    assert_refused(
        device,
        || tensor.arg_min(1),
        &["arg_min:", "[3, 0]", "is empty"],
    );
}

fn a_rank_past_the_dim(device: &Device) {
    let tensor = || Tensor::<2>::ones([2, 5], device);
    assert_refused(
        device,
        || tensor().nth_value(5, 1),
        &["nth_value:", "nth = 5", "[2, 5]", "use nth < 5"],
    );
    assert_refused(
        device,
        || tensor().partition(usize::MAX, 0),
        &["partition:", "use nth < 2"],
    );
    let empty = Tensor::<2>::ones([3, 0], device);
    assert_refused(
        device,
        || empty.lower_median(1),
        &["lower_median:", "is empty"],
    );
}

fn a_unique_that_cannot_run(device: &Device) {
    let (tensor, options) = (
        || Tensor::<2, Int>::ones([2, 5], device),
        UniqueOptions::default(),
    );
    assert_refused(
        device,
        || tensor().unique_slices(2, options),
        &["unique_slices:", "dim 2"],
    );
    assert_refused(
        device,
        || tensor().unique_consecutive_by_key_async(tensor().transpose()),
        &["unique_consecutive_by_key_async:", "[2, 5]", "[5, 2]"],
    );
    assert_refused(
        device,
        || tensor().unique_padded(usize::MAX / 2),
        &["unique_padded:", "past the device's limit"],
    );
    let endless = endless(1 << 31, device);
    assert_refused(device, || endless.unique(), &["unique:", "past the limit"]);
}

fn a_row_past_the_limit(device: &Device) {
    let tensor = endless((1 << 31) + 1, device);
    assert_refused(device, || tensor.top_k_values(1), &["2147483649", "limit"]);
}

fn a_mask_that_does_not_fit(device: &Device) {
    let tensor = Tensor::<2>::ones([2, 5], device);
    let (whole, along) = (
        Tensor::<2>::ones([2, 4], device).bool(),
        Tensor::<1>::ones([4], device).bool(),
    );
    let phrases = ["masked_select:", "[2, 5]", "[2, 4]", "broadcast"];
    assert_refused(device, || tensor.clone().masked_select(whole), &phrases);
    let phrases = ["compress_async:", "4 flags for 5"];
    assert_refused(
        device,
        || tensor.clone().compress_async(along.clone(), 1),
        &phrases,
    );
    let rows = Tensor::<1>::ones([2], device).bool();
    assert_refused(
        device,
        || tensor.clone().compress_padded(rows, 0, 1 << 63),
        &["bytes"],
    );
    assert_refused(
        device,
        || tensor.compress(along, 2),
        &["compress:", "dim 2"],
    );

    let (column, row) = (
        Tensor::<2>::ones([1 << 16, 1], device),
        Tensor::<2>::ones([1, 1 << 16], device),
    );
    assert_refused(
        device,
        || column.masked_select(row.bool()),
        &["4294967296", "limit"],
    );
}

fn a_mask_past_the_limit(device: &Device) {
    let mask: Tensor<1, Bool> = Tensor::<1>::ones([1], device)
        .bool()
        .expand([(1_usize << 31) + 1]);
    let phrases = ["2147483649", "past the limit", "slices"];
    assert_refused(device, || mask.clone().true_indices(), &phrases);
    assert_refused(device, || mask.arg_where_padded(9), &phrases);
}

#[test]
fn a_capacity_past_the_hosts_memory() {
    in_own_process(|| {
        for device in &[Device::flex(), crate::devices::fallback()] {
            let (x, capacity) = (|| Tensor::<1>::ones([2], device), 1 << 46);
            let phrases = ["_padded:", "bytes", "ask for less"];
            assert_refused(
                device,
                || x().masked_select_padded(x().bool(), capacity),
                &phrases,
            );
            assert_refused(
                device,
                || x().bool().true_indices_padded(capacity),
                &phrases,
            );
            assert_refused(device, || x().unique_all_padded(capacity), &phrases);
        }
    });
}

fn a_mask_on_another_device(device: &Device) {
    let other = if *device == Device::flex() {
        crate::devices::fallback()
    } else {
        Device::flex()
    };
    let (tensor, mask) = (
        Tensor::<1>::ones([2], device),
        Tensor::<1>::ones([2], &other).bool(),
    );
    assert_refused(
        device,
        || tensor.partition_by(mask),
        &["partition_by:", "Flex", "to_device"],
    );
}

fn indices_follow_the_int_dtype_or_are_refused(device: &Device) {
    // A device can be configured only before its first use.
    in_own_process(|| {
        let mut device = device.clone();
        let narrow = device.supports_dtype(IntDType::I16);
        let dtype = if narrow { IntDType::I16 } else { IntDType::U32 };
        device
            .configure(DeviceConfig::default().int_dtype(dtype))
            .unwrap();
        let ramp = |len| Tensor::<1>::from_data(TensorData::new(ramp(len), [len]), &device);
        check(ramp(1 << 15), 0, Query::Largest(3));
        if narrow {
            let long = ramp((1 << 15) + 1);
            assert_refused(
                &device,
                || long.clone().arg_max(0),
                &["32769", "I16", "wider"],
            );
            assert_eq!(long.clone().top_k_values(1).into_scalar::<f32>(), 32768.0);
            let all = long.clone().greater_elem(-1.0);
            assert_refused(&device, || all.clone().true_indices(), &["32769", "I16"]);
            assert_refused(
                &device,
                || long.clone().partition_by(all.clone()),
                &["count", "I16"],
            );
            assert_eq!(long.masked_select(all).dims(), [32769]);
            let padded = ramp(3).greater_elem(1.0).true_indices_padded(2);
            assert_eq!(padded.values.to_data().as_slice::<i16>().unwrap(), [2, -1]);
            assert_eq!(padded.count.to_data().as_slice::<i16>().unwrap(), [1]);
            let valid = ramp(3).bool().true_indices_padded(40_000).valid_mask();
            assert_eq!(
                valid
                    .to_data()
                    .iter::<bool>()
                    .filter(|&valid| valid)
                    .count(),
                2
            );
            let unique = ramp(3).neg().unique_all_padded(4);
            assert_eq!(
                unique.indices.to_data().as_slice::<i16>().unwrap(),
                [2, 1, 0, -1]
            );
            assert_refused(&device, || ramp(40_000).unique_all(), &["40000", "I16"]);
        } else {
            assert_refused(
                &device,
                || ramp(3).bool().true_indices_padded(2),
                &["U32", "signed"],
            );
        }
    });
}

fn ramp(len: usize) -> Vec<f32> {
    (0..len).map(|value| value as f32).collect()
}

#[cfg(feature = "cube")]
#[test]
fn cube_result_past_the_buffer_limit() {
    let device = &crate::devices::cube();
    let (few, kept) = (
        Tensor::<1>::ones([2], device),
        Tensor::<1>::ones([2], device).bool(),
    );
    assert_refused(
        device,
        || few.masked_select_padded(kept, 1 << 50),
        &["device's limit"],
    );
    let tensor: Tensor<3> = Tensor::<3>::ones([1, 1, 1], device).expand([1 << 20, 1 << 20, 64]);
    assert_refused(
        device,
        || tensor.clone().top_k(64),
        &["top_k:", "device's limit"],
    );
    assert_refused(
        device,
        || tensor.top_k_mask(0, 2),
        &["top_k_mask:", "device's limit"],
    );
}

#[test]
fn an_unsigned_int_dtype_holds_an_empty_result() {
    in_own_process(|| {
        let mut device = crate::devices::fallback();
        device
            .configure(DeviceConfig::default().int_dtype(IntDType::U32))
            .unwrap();
        assert_eq!(
            Tensor::<2>::zeros([2, 3], &device)
                .bool()
                .arg_where()
                .dims(),
            [0, 2]
        );
    });
}
