//! The window kernel, when its first read and its later ones see different values.

use burn_tensor::DType;
use cubecl::prelude::*;
use fastrand::Rng;

use super::kernel::window::select_in_row;
use super::kernel::{sink::Sink, source::Source};
use super::plan::Plan;
use super::stage::{Input, Output};
use crate::gpu::Tuning;
use crate::gpu::collective::CubeShape;
use crate::gpu::device::launch::{Gpu, launch};
use crate::gpu::input::data::Data;
use crate::gpu::tests::every_kernel::{device, upload};
use crate::spec::{Order, Rows};
use crate::support::array::Array;
use crate::support::inputs::{Pattern, encode, generate};
use crate::support::oracle::{Query, answer};

#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
fn select_after_a_glimpse(
    glimpse: &Source,
    source: &Source,
    sink: &mut Sink<u32, u32>,
    k: u32,
    #[comptime] capacity: u32,
    #[comptime] cube: CubeShape,
) {
    select_in_row::<u32, u32, u32>(glimpse, source, sink, k, capacity, cube);
}

#[test]
fn the_answer_is_that_of_the_later_reads() {
    const K: usize = 20;
    let (client, rng) = (device().client(), &mut Rng::with_seed(140));
    let tuning = Tuning::new(&client);
    let device = device();
    let gpu = Gpu::new(&client, &device, &tuning, 1 << 20);
    let input = |array: &Array| {
        let (data, rows) = (
            Data::Stored(upload(array).handle),
            Rows::dense(&array.shape, 1),
        );
        Input::new(data, DType::F32, rows, Order::Largest).unwrap()
    };

    let normal = generate(rng, Pattern::Normal, DType::F32, &[1, 5000]);
    let mut constant = normal.clone();
    constant.bits.fill(encode(1.0 / 0.7, DType::F32));
    let mut spiked = constant.clone();
    spiked.bits[4990] = encode(9.0, DType::F32);
    for row in [constant, spiked, normal] {
        for error in [-1, 1, -(1 << 22), 1 << 22] {
            let mut glimpse = row.clone();
            (glimpse.bits.iter_mut()).for_each(|bits| *bits = bits.strict_add_signed(error));
            let (glimpse, source) = (input(&glimpse), input(&row));
            let Plan::Window(plan) = gpu.planner.plan(&source.problem(K)) else {
                panic!("the row is one for a window");
            };
            let output = Output::new(&gpu, K, 1, DType::F32, false, Some(DType::U32)).unwrap();
            launch!(
                select_after_a_glimpse,
                gpu.grid(1, plan.cube),
                glimpse.source(4),
                source.source(4),
                output.sink(&source, K),
                K as u32,
                plan.capacity,
                plan.cube
            );
            let indices = client.read_one(output.indices.unwrap()).unwrap();
            Array::from_bytes(DType::I32, &[1, K], &indices[..4 * K]).assert_same(
                &answer(&row, 1, Query::Largest(K)).indices,
                &format!("with a first read that is {error} off"),
            );
        }
    }
}
