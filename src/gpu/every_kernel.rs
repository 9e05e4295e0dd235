//! The names of all the kernels, for the tests that must miss none.

use std::collections::BTreeSet;

use burn::backend::DispatchDevice;
use burn_tensor::Device;

/// Those that stream their input.
pub(super) const READERS: [&str; 11] = [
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

const OTHERS: [&str; 19] = [
    "ClaimSlots",
    "ClearBuffer",
    "CountGroups",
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
    "ScatterForSort",
    "SpreadValues",
    "SumTiles",
    "TransferBack",
    "TransferCoordinates",
    "WriteSelected",
];

pub(super) fn names() -> BTreeSet<&'static str> {
    READERS.into_iter().chain(OTHERS).collect()
}

/// A kernel's name without its module and its generics.
pub(super) fn short_name(name: &str) -> &str {
    let path = name.split('<').next().unwrap();
    path.rsplit("::").next().unwrap()
}

/// The CubeCL device that `BURN_DEVICE` names.
pub(super) fn device() -> cubecl::Device {
    match Device::default().as_dispatch() {
        DispatchDevice::Cube(device) => device.clone(),
        other => panic!("{other:?} is not a CubeCL device"),
    }
}
