//! Every GPU plan, forced at small sizes, on raw buffers with awkward strides.
//!
//! On SPIR-V each runs with plane ops too: CubeCL withholds them from software adapters, but they
//! work there, and they are what real GPUs use.

use burn::backend::DispatchDevice;
use burn::tensor::{DType, IntDType, Shape};
use burn_select::Selection;
use burn_select::cube::{CubeTensor, Outputs, Tuning, top_k_tuned};
use cubecl::client::Client;
use fastrand::Rng;

use crate::check::options;
use crate::devices;
use crate::support::array::Array;
use crate::support::inputs::{PATTERNS, generate, pick, size};
use crate::support::oracle::{Answer, Query, answer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plan {
    Extreme,
    SplitExtreme,
    Lists,
    SplitLists,
    Window,
    /// A window with hardly more room than k, which must refine.
    TightWindow,
    Groups,
    NestedGroups,
    Radix,
    GroupsThenRadix,
    RankInUnit,
    RankInCube,
    RankAcrossCubes,
}

impl Plan {
    pub const ALL: [Self; 13] = [
        Self::Extreme,
        Self::SplitExtreme,
        Self::Lists,
        Self::SplitLists,
        Self::Window,
        Self::TightWindow,
        Self::Groups,
        Self::NestedGroups,
        Self::Radix,
        Self::GroupsThenRadix,
        Self::RankInUnit,
        Self::RankInCube,
        Self::RankAcrossCubes,
    ];

    pub fn tuning(self, client: &Client) -> Tuning {
        let mut tuning = Tuning::new(client);
        (tuning.max_units, tuning.min_unit_chunks) = (64, 1);
        (tuning.small_input_bytes, tuning.small_input_max_len) = (0, 0);
        match self {
            Self::Extreme | Self::Lists => tuning.lists_max_len = usize::MAX,
            Self::SplitExtreme | Self::SplitLists => tuning.lists_max_len = 0,
            _ => tuning.lists_max_k = 0,
        }
        match self {
            Self::Window | Self::TightWindow | Self::Radix | Self::RankInCube => {
                tuning.small_input_bytes = usize::MAX;
                tuning.small_input_max_len = usize::MAX;
            }
            Self::Groups | Self::NestedGroups | Self::GroupsThenRadix | Self::RankAcrossCubes => {
                tuning.window_max_len = 0
            }
            _ => {}
        }
        match self {
            Self::TightWindow => tuning.shared_bytes = 2048,
            Self::RankInCube | Self::RankAcrossCubes => tuning.unit_rank_max_len = 0,
            Self::Groups => tuning.small_input_max_len = usize::MAX,
            Self::Radix | Self::GroupsThenRadix => tuning.window_max_k = 0,
            _ => {}
        }
        tuning
    }

    /// A row length and a query that reach this plan.
    pub fn case(self, rng: &mut Rng) -> (usize, Query) {
        let (len, k) = match self {
            Self::Extreme | Self::Lists => {
                let len = size(rng, 3000);
                (len, size(rng, len.min(16)))
            }
            Self::SplitExtreme | Self::SplitLists => (rng.usize(9000..20_000), rng.usize(2..=8)),
            Self::Window | Self::Radix => {
                // Long enough, at times, for the radix select's wide digits.
                let len = if rng.bool() {
                    size(rng, 9000) + 1
                } else {
                    rng.usize(25_000..40_000)
                };
                let ks = [len, size(rng, len)];
                (len, pick(rng, &ks).clamp(2, 2048))
            }
            Self::RankInUnit | Self::RankInCube | Self::RankAcrossCubes => {
                let lens = match self {
                    Self::RankInUnit => [rng.usize(2..=32); 2],
                    _ => [size(rng, 9000) + 1, rng.usize(25_000..40_000)],
                };
                let len = pick(rng, &lens);
                let nths = [1, len - 1, rng.usize(1..len)];
                let nth = pick(rng, &nths);
                return (
                    len,
                    pick(
                        rng,
                        &[
                            Query::Nth(nth),
                            Query::Partition(nth - 1),
                            Query::Partition(nth),
                        ],
                    ),
                );
            }
            Self::TightWindow => (rng.usize(200..6000), rng.usize(100..=128)),
            _ => (rng.usize(9000..20_000), size(rng, 30) + 1),
        };
        let last = rng.bool();
        let queries = match self {
            Self::Extreme | Self::SplitExtreme => [Query::ArgMax { last }, Query::ArgMin { last }],
            _ => [Query::Largest(k), Query::Smallest(k)],
        };
        (len, pick(rng, &queries))
    }

    /// The dims of a row-major tensor along which the plan is taken.
    pub fn dims(self) -> &'static [usize] {
        if self == Self::SplitLists {
            &[1]
        } else {
            &[1, 2]
        }
    }
}

pub fn cube_device() -> cubecl::Device {
    match devices::cube().as_dispatch() {
        DispatchDevice::Cube(device) => device.clone(),
        _ => unreachable!("it is a CubeCL device"),
    }
}

/// `input` with `padding` values of noise after each innermost run.
pub fn upload(rng: &mut Rng, input: &Array, padding: usize) -> CubeTensor {
    let (device, width) = (cube_device(), input.shape[2]);
    let mut padded = input.clone();
    padded.bits.clear();
    for run in input.bits.chunks(width) {
        if !padded.bits.is_empty() {
            padded.bits.extend((0..padding).map(|_| rng.u64(..)));
        }
        padded.bits.extend(run);
    }
    let handle = device.client().create_from_slice(&padded.bytes());
    let shape = Shape::from(input.shape.clone());
    let mut tensor =
        CubeTensor::new_contiguous(device.client(), device, shape, handle, input.dtype);
    tensor.meta.strides[1] = width + padding;
    tensor.meta.strides[0] = (width + padding) * input.shape[1];
    tensor
}

pub fn has_planes(client: &Client) -> bool {
    Tuning::new(client).plane_ops || client.name().contains("spirv")
}

pub fn download(tensor: CubeTensor) -> Array {
    // CUDA pads a buffer that Burn uploaded.
    let len = tensor.meta.num_elements() * tensor.dtype.size();
    let bytes = tensor.client.read_one(tensor.handle).unwrap();
    Array::from_bytes(tensor.dtype, tensor.meta.shape(), &bytes[..len])
}

/// Runs one random case of `plan`, and checks it.
pub fn check_case(rng: &mut Rng, plan: Plan, dtype: DType, dim: usize, tuning: &Tuning) {
    let (len, query) = plan.case(rng);
    let mut shape = [size(rng, 2), size(rng, 4), rng.usize(2..=9)];
    shape[dim] = len;
    let pattern = pick(rng, &PATTERNS);
    let input = generate(rng, pattern, dtype, &shape);
    // Aligned rows, as CUDA pads them, or rows at any offset.
    let aligned = shape[2].next_multiple_of(16) - shape[2];
    let padding = pick(rng, &[0, 3, aligned]);

    let (shape, sorted) = (Shape::new(shape), rng.usize(..4) > 0);
    let selection = match query {
        Query::ArgMax { last } => Selection::arg_max(&shape, dim, last),
        Query::ArgMin { last } => Selection::arg_min(&shape, dim, last),
        Query::Nth(nth) => Selection::nth_value(&shape, nth, dim),
        Query::Partition(nth) => Selection::partition(&shape, nth, dim),
        _ => {
            let (k, options) = options(dim, query);
            Selection::top_k(&shape, k, if sorted { options } else { options.unsorted() })
        }
    };
    let (tensor, outputs) = (upload(rng, &input, padding), Outputs::Both(IntDType::I32));
    let selected = top_k_tuned(tensor, selection.unwrap(), outputs, tuning).unwrap();

    let mut got = Answer {
        values: download(selected.values.unwrap()),
        indices: download(selected.indices.unwrap()),
    };
    let mut expected = answer(&input, dim, query);
    if !sorted {
        (got, expected) = (got.in_index_order(dim), expected.in_index_order(dim));
    }
    let case = format!("{query:?} along {dim} of {pattern:?} {dtype:?} {shape:?} + {padding}");
    got.assert_same(&expected, &format!("{plan:?}: {case} with {tuning:?}"));
}

fn check_plan(plan: Plan) {
    let (client, rng) = (cube_device().client(), &mut Rng::with_seed(plan as u64));
    let dtypes = devices::dtypes(&devices::cube());
    let mut tuning = plan.tuning(&client);
    let has_planes = has_planes(&client);

    // One dtype of each width. The kernels are the same for all of that width.
    for (number, width) in [4, 2, 8, 1].into_iter().enumerate() {
        let dtypes: Vec<DType> = dtypes
            .iter()
            .copied()
            .filter(|it| it.size() == width)
            .collect();
        for (&dim, plane_ops) in plan.dims().iter().cycle().skip(number).zip([true, false]) {
            tuning.plane_ops = plane_ops && has_planes;
            tuning.wide_addresses = width == 8 && !plane_ops;
            for &dtype in dtypes.iter().cycle().take(9) {
                check_case(rng, plan, dtype, dim, &tuning);
            }
        }
    }
    // The full-sized cubes, and the one-unit cubes of a single-core CPU. Mesa's software OpenGL
    // runs eight units at once however few there are, and ends their loops after 65,535 rounds in all.
    let fewest = if client.name().contains("wgsl") { 8 } else { 1 };
    for max_units in [1024, fewest] {
        (tuning.max_units, tuning.plane_ops, tuning.wide_addresses) =
            (max_units, has_planes, false);
        for _ in 0..3 {
            check_case(rng, plan, DType::F32, plan.dims()[0], &tuning);
        }
    }
}

macro_rules! plan_tests {
    ($($test:ident: $plan:ident),*) => {$(#[test] fn $test() { check_plan(Plan::$plan) })*};
}
plan_tests!(
    extreme: Extreme,
    split_extreme: SplitExtreme,
    lists: Lists,
    split_lists: SplitLists,
    window: Window,
    tight_window: TightWindow,
    groups: Groups,
    nested_groups: NestedGroups,
    radix: Radix,
    groups_then_radix: GroupsThenRadix,
    rank_in_unit: RankInUnit,
    rank_in_cube: RankInCube,
    rank_across_cubes: RankAcrossCubes
);

/// Keeps `scripts/test` honest: the device must be the one that it meant to set up.
#[test]
fn the_device_is_the_one_asked_for() {
    let client = cube_device().client();
    let (name, plane) = (client.name(), client.properties().hardware.plane_size_min);
    let (adapter, dtypes) = (
        &client.properties().identity.name,
        devices::dtypes(&devices::cube()),
    );
    let described = format!("{name}, plane {plane}, {adapter}, {dtypes:?}");
    println!("{described}");
    let wanted = std::env::var("BURN_SELECT_EXPECT_DEVICE").unwrap_or_else(|_| "plane".into());
    assert!(
        described.contains(&wanted),
        "wanted {wanted:?} and got {described:?}"
    );
}
