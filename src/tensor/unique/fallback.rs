//! Grouping on any backend: on the host, for the reason that ranking is, then uploaded.

use burn_tensor::{DType, Device, Int, Shape, Tensor, TensorData};

use crate::Grouping;
use crate::cpu::compact::Flat;
use crate::cpu::{self, with_lane};
use crate::tensor::route::INTERNAL_INDEX;

/// What [`SelectOps::float_group`](crate::SelectOps::float_group) gives, with exact lengths.
pub(super) struct HostGroups {
    pub firsts: Vec<u32>,
    pub inverse: Vec<u32>,
    pub counts: Vec<u32>,
}

pub(super) fn group(data: &TensorData, grouping: Grouping) -> HostGroups {
    with_lane!(data.dtype().size(), T => {
        let lanes = cpu::read_lanes::<T>(data.bytes());
        let groups = cpu::group(&Flat::of_slice(&lanes), data.shape(), data.dtype(), grouping);
        let groups = groups.expect("Float and Int dtypes have keys");
        HostGroups {
            firsts: groups.firsts,
            inverse: groups.inverse,
            counts: groups.counts,
        }
    })
}

/// `list`, cut or padded to fill `shape`.
pub(super) fn upload<const D: usize>(
    list: &[u32],
    shape: Shape,
    padding: i32,
    device: &Device,
) -> Tensor<D, Int> {
    let entries = list.iter().map(|&entry| entry as i32);
    let padded = entries.chain(std::iter::repeat(padding));
    let data = TensorData::new(padded.take(shape.num_elements()).collect(), shape);
    Tensor::from_data(data, (device, DType::from(INTERNAL_INDEX)))
}
