//! Bad arguments panic at the call, say what to do, and leave the device usable.

use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::prelude::*;
use burn::tensor::{DeviceConfig, IntDType};
use burn_select::prelude::*;

use crate::check::check;
use crate::devices::in_own_process;
use crate::support::oracle::Query;

on_every_device!(
    k_past_the_dim,
    a_dim_past_the_rank,
    the_extreme_of_an_empty_dim,
    a_row_past_the_limit,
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

fn a_row_past_the_limit(device: &Device) {
    let tensor = Tensor::<1>::ones([1], device).expand(Shape::new([(1 << 31) + 1]));
    assert_refused(
        device,
        || -> Tensor<1> { tensor.top_k_values(1) },
        &["2147483649", "limit"],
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
            assert_eq!(long.top_k_values(1).into_scalar::<f32>(), 32768.0);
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
fn options_survive_serialization() {
    let options = TopKOptions::default().dim(-2).smallest().unsorted();
    let stored = r#"{"dim":-2,"largest":false,"sorted":false}"#;
    assert_eq!(serde_json::to_string(&options).unwrap(), stored);
    assert_eq!(
        serde_json::from_str::<TopKOptions>(stored).unwrap(),
        options
    );
}
