//! What the tests that must miss no kernel share.

use std::collections::BTreeSet;

use burn::backend::DispatchDevice;
use burn_tensor::{Device, Shape};

use crate::{Grouping, UniqueOptions};

/// Those that stream their input.
pub(crate) const READERS: [&str; 11] = [
    "CopySelected",
    "CountDigit",
    "CountSelected",
    "GroupMaxima",
    "PackMask",
    "RankAcrossCubes",
    "RankInCube",
    "TransferSlices",
    "TransferValues",
    "SelectByLists",
    "SelectByWindow",
];

const OTHERS: [&str; 21] = [
    "ClaimSlots",
    "ClearBuffer",
    "CountIds",
    "GroupInCube",
    "ListSurvivors",
    "MergeSlices",
    "NumberRepeats",
    "NumberRuns",
    "RankInUnit",
    "RenumberGroups",
    "SetNansApart",
    "TakeListed",
    "CountForSort",
    "MarkBelow",
    "MarkChanges",
    "ScatterForSort",
    "SpreadValues",
    "SumTiles",
    "TransferBack",
    "TransferCoordinates",
    "WriteSelected",
];

pub(crate) fn names() -> BTreeSet<&'static str> {
    READERS.into_iter().chain(OTHERS).collect()
}

/// A kernel's name without its module and its generics.
pub(crate) fn short_name(name: &str) -> &str {
    let path = name.split('<').next().unwrap();
    path.rsplit("::").next().unwrap()
}

/// The CubeCL device that `BURN_DEVICE` names.
pub(crate) fn device() -> cubecl::Device {
    match Device::default().as_dispatch() {
        DispatchDevice::Cube(device) => device.clone(),
        other => panic!("{other:?} is not a CubeCL device"),
    }
}

/// Every arrangement of a unique, with every output.
pub(crate) fn groupings(shape: &Shape) -> [Grouping; 4] {
    let all = UniqueOptions::default()
        .inverse()
        .counts()
        .first_occurrence()
        .distinct_nans();
    [
        Grouping::values(shape, all),
        Grouping::slices(shape, 0, all),
        Grouping::runs(shape, all),
        Grouping::slice_runs(shape, 0, all),
    ]
    .map(Result::unwrap)
}

pub(crate) fn upload(array: &crate::support::array::Array) -> burn_cubecl::tensor::CubeTensor {
    let (device, shape) = (device(), array.shape.clone().into());
    let handle = super::canaries::guarded(&device.client(), array.bytes());
    burn_cubecl::tensor::CubeTensor::new_contiguous(
        device.client(),
        device,
        shape,
        handle,
        array.dtype,
    )
}
