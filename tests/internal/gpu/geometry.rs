//! Rows of each extent, as a `Source` reads them and as the host places them.

use burn_tensor::DType;
use cubecl::prelude::*;

use super::kernel::source::Source;
use super::stage::Input;
use crate::gpu::Tuning;
use crate::gpu::device::launch::{Gpu, buffer, launch};
use crate::gpu::input::data::Data;
use crate::gpu::tests::every_kernel::{device, upload};
use crate::spec::{Extent, Geometry, Order, Rows};
use crate::support::array::Array;

/// A unit for each row lists the values that it visits, and then a zero.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
fn list_rows(source: &Source, listed: &mut [u32]) {
    if ABSOLUTE_POS < source.rows {
        let row = source.row(ABSOLUTE_POS);
        let start = ABSOLUTE_POS * (source.len as usize + 1);
        for visit in 0..row.visits {
            let chunk = source.visit(&row, visit, row.visits);
            #[unroll]
            for lane in 0..source.lanes {
                let position = chunk.position + lane;
                if position < row.span.len {
                    listed[start + position as usize] =
                        chunk.words.extract(comptime!(lane as usize));
                }
            }
        }
        listed[start + row.span.len as usize] = 0u32;
    }
}

fn ints(values: impl IntoIterator<Item = i32>) -> cubecl::server::Handle {
    let bits = Vec::from_iter(values.into_iter().map(|it| u64::from(it as u32)));
    let (dtype, shape) = (DType::I32, vec![bits.len()]);
    upload(&Array { dtype, shape, bits }).handle
}

/// The tensor counts up from 1.
fn check(shape: [usize; 2], dim: usize, extent: Extent<&[i32]>, expected: &[&[u64]]) {
    let rows = Rows::dense(&shape, dim);
    let host = Geometry { rows, extent };
    for (row, expected) in expected.iter().enumerate() {
        let (parent, positions) = host.span(row);
        let values = positions.map(|at| host.rows.locate(host.rows.start(parent), at) as u64 + 1);
        assert!(values.eq(expected.iter().copied()), "row {row} of {host:?}");
    }

    let data = Data::Stored(ints((1..).take(shape[0] * shape[1])));
    let mut input = Input::new(data, DType::I32, host.rows.clone(), Order::Largest).unwrap();
    let on_device = |list: &[i32]| ints(list.iter().copied());
    input.geometry.extent = match host.extent {
        Extent::Even => Extent::Even,
        Extent::Lengths(list) => Extent::Lengths(on_device(list)),
        Extent::Offsets { list, segments } => Extent::Offsets {
            list: on_device(list),
            segments,
        },
    };
    assert_eq!(input.geometry.count(), expected.len());
    let (client, width) = (device().client(), host.rows.len + 1);
    let tuning = Tuning::new(&client);
    let device = device();
    let gpu = Gpu::new(&client, &device, &tuning, 1 << 10);
    let (listed, lanes) = (
        gpu.empty(expected.len() * width, 4).unwrap(),
        input.problem(1).lanes(),
    );
    launch!(
        list_rows,
        gpu.unit_each(expected.len()),
        input.source(lanes),
        buffer(&listed, 4)
    );
    let listed = Array::from_bytes(DType::U32, &[], &client.read_one(listed).unwrap());
    for (listed, expected) in listed.bits.chunks(width).zip(expected) {
        assert_eq!(
            listed[..=expected.len()],
            [expected, &[0][..]].concat(),
            "{host:?}"
        );
    }
}

#[test]
fn even_rows_are_whole() {
    check([2, 3], 1, Extent::Even, &[&[1, 2, 3], &[4, 5, 6]]);
}

#[test]
fn lengths_are_clamped() {
    let lengths = || Extent::Lengths(&[2, i32::MIN, i32::MAX, 0][..]);
    check([4, 3], 1, lengths(), &[&[1, 2], &[], &[7, 8, 9], &[]]);
    check([3, 4], 0, lengths(), &[&[1, 5], &[], &[3, 7, 11], &[]]);
}

#[test]
fn offsets_are_clamped_and_may_descend() {
    let (list, segments) = (&[-5, 2, 2, 7, 3, i32::MAX, 99][..], 6);
    let expected: [&[u64]; 6] = [&[1, 2], &[], &[3, 4, 5, 6, 7], &[], &[4, 5, 6, 7, 8], &[]];
    check([1, 8], 1, Extent::Offsets { list, segments }, &expected);
}
