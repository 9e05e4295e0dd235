//! `SelectOps` with scans, lists and counts that it did not make. The canaries check their contents.

use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::backend::{Dispatch, DispatchTensor};
use burn::prelude::*;
use burn::tensor::{DType, IntDType, read_sync};
use burn_select::{Compaction, Grouping, Locations, SelectOps, UniqueOptions};

use crate::check::check;
use crate::support::oracle::Query;

macro_rules! on_native_devices {
    ($($test:ident),*) => {
        #[cfg(feature = "flex")]
        mod flex {
            $(#[test] fn $test() { super::$test(&burn::tensor::Device::flex()) })*
        }
        #[cfg(feature = "cube")]
        mod cube {
            $(#[test] fn $test() { super::$test(&crate::devices::cube()) })*
        }
    };
}

on_native_devices!(
    a_scan_in_too_small_a_buffer,
    a_count_with_no_element,
    a_result_whose_size_overflows,
    a_count_past_its_list
);

#[cfg(all(feature = "remote-server", feature = "remote-websocket"))]
mod server_with_ops {
    #[test]
    fn a_count_past_its_list() {
        super::a_count_past_its_list(&crate::remote::server_with_ops())
    }
}

fn ints(values: &[i32], device: &Device) -> DispatchTensor {
    let data = TensorData::new(values.to_vec(), [values.len()]);
    Tensor::<1, Int>::from_data(data, (device, DType::I32)).into_dispatch()
}

/// A fused device reports it when the result is read.
#[track_caller]
fn assert_fails<const D: usize>(device: &Device, call: impl FnOnce() -> Tensor<D, Int>) {
    let read = catch_unwind(AssertUnwindSafe(|| read_sync(call().into_data_async())));
    assert!(!matches!(read, Ok(Ok(_))), "{read:?}");
    check(
        Tensor::<1>::from_data([1.0, 3.0], device),
        0,
        Query::Largest(1),
    );
}

fn a_scan_in_too_small_a_buffer(device: &Device) {
    let mask = Tensor::<1>::ones([9000], device).bool().into_dispatch();
    let (scan, _) = Dispatch::scan_mask(mask, IntDType::I32);
    let shape = Tensor::<1, Int>::from_dispatch(scan).shape();
    let mut scans =
        vec![Tensor::<1, Int>::from_dispatch(ints(&[0], device)).expand::<1, _>(shape.clone())];
    if device.supports_dtype(DType::U8) {
        scans.push(Tensor::zeros(shape, (device, DType::U8)));
    }
    for scan in scans.into_iter().map(Tensor::into_dispatch) {
        let (values, locations) = (
            ints(&[1; 9000], device),
            Locations::positions([9000].into(), 9),
        );
        assert_fails::<1>(device, || {
            Tensor::from_dispatch(Dispatch::int_compact(
                values,
                scan.clone(),
                Compaction::Partition,
            ))
        });
        assert_fails::<1>(device, || {
            Tensor::from_dispatch(Dispatch::locate(scan, locations, IntDType::I32))
        });
    }
}

fn a_count_with_no_element(device: &Device) {
    let (list, none) = (ints(&[5, 6], device), ints(&[], device));
    assert_fails::<1>(device, || {
        Tensor::from_dispatch(Dispatch::prefix(list, none.clone(), 4, -1))
    });
    assert_fails(device, || {
        let mask = Dispatch::below_count(none, 4, device.settings().bool_dtype);
        Tensor::<1, Bool>::from_dispatch(mask).int()
    });
}

fn a_result_whose_size_overflows(device: &Device) {
    let indices = Tensor::<2, Int>::from_data([[0], [1], [2], [3]], device).into_dispatch();
    assert_fails(device, || {
        let mask = Dispatch::index_mask(indices, 1, (1 << 62) + 1, device.settings().bool_dtype);
        Tensor::<2, Bool>::from_dispatch(mask).narrow(1, 0, 1).int()
    });
}

fn a_count_past_its_list(device: &Device) {
    let read = |list| {
        let data = Tensor::<1, Int>::from_dispatch(list).into_data();
        data.iter::<i32>().collect::<Vec<_>>()
    };
    let grouping = Grouping::values(&[3].into(), UniqueOptions::default().indices()).unwrap();
    for (count, prefix, taken) in [
        (i32::MAX, [2, 0, -1, -1], [7, 5, 0, 0]),
        (-1, [-1; 4], [0; 4]),
    ] {
        let (list, count) = (ints(&[2, 0], device), ints(&[count], device));
        assert_eq!(
            read(Dispatch::prefix(list.clone(), count.clone(), 4, -1)),
            prefix
        );
        let values = ints(&[5, 6, 7], device);
        assert_eq!(
            read(Dispatch::int_take(values, list, count, grouping, 4)),
            taken
        );
    }
}
