//! `cube::Scan`, on raw buffers with padded rows, with and without plane ops.

use burn::tensor::{BoolStore, DType, Int, Tensor};
use burn_select::Error;
use burn_select::cube::{self, CubeTensor, Rest, Scan, Tuning};
use cubecl::prelude::Numeric;
use fastrand::Rng;

use crate::devices;
use crate::plans::{cube_device, download, has_planes, upload};
use crate::support::array::{Array, Number};
use crate::support::inputs::{Pattern, generate, pick, size};
use crate::support::masks::{DENSITIES, flags, flattened, partition_order, take, where_is};

use predicates::{Above, AboveLaunch, Odd, OddLaunch};

mod predicates {
    use burn_select::cube::{Predicate, PredicateExpand};
    use cubecl::prelude::*;

    #[derive(CubeLaunch, CubeType)]
    pub struct Above {
        threshold: f32,
    }

    #[cube]
    impl<T: Numeric> Predicate<T> for Above {
        fn keep(&self, value: T) -> bool {
            f32::cast_from(value) > self.threshold
        }
    }

    #[derive(CubeLaunch, CubeType)]
    pub struct Odd {
        bit: i32,
    }

    #[cube]
    impl Predicate<i32> for Odd {
        fn keep(&self, value: i32) -> bool {
            value & self.bit != 0
        }
    }
}

fn any_shape(rng: &mut Rng) -> [usize; 3] {
    [size(rng, 3), size(rng, 20), size(rng, 700)]
}

fn upload_padded(rng: &mut Rng, input: &Array) -> CubeTensor {
    let aligned = input.shape[2].next_multiple_of(16) - input.shape[2];
    let padding = pick(rng, &[0, 1, 3, aligned]);
    upload(rng, input, padding)
}

#[track_caller]
fn check_uses(scan: &Scan, values: &CubeTensor, input: &Array, flags: &[bool], context: &str) {
    let (input, kept) = (flattened(input), where_is(flags, true));
    assert_eq!(
        download(scan.counts()).bits,
        [kept.len() as u64],
        "{context}"
    );
    let capacity = kept.len() + 5;
    download(scan.select(values, capacity).unwrap())
        .assert_same(&take(&input, 0, &kept, capacity), context);

    let mut order = partition_order(flags);
    for rest in [Rest::InOrder, Rest::Reversed] {
        let expected = take(&input, 0, &order, order.len());
        download(scan.partition(values, rest).unwrap())
            .assert_same(&expected, &format!("{rest:?}: {context}"));
        order[kept.len()..].reverse();
    }
}

#[test]
fn flags_and_values_of_every_width() {
    let (rng, client) = (&mut Rng::with_seed(70), cube_device().client());
    let dtypes = devices::dtypes(&devices::cube());
    // Flags are read as words, so even a device without a dtype can take flags of it.
    let stores = [BoolStore::U8, BoolStore::U32].map(DType::Bool);
    let flag_dtypes = [
        &stores[..],
        &[DType::F32, DType::BF16, DType::F64, DType::I16, DType::I64],
    ]
    .concat();
    let mut tuning = Tuning::new(&client);
    for case in 0..70 {
        tuning.plane_ops = case % 2 == 0 && has_planes(&client);
        tuning.max_units = if case % 10 == 9 { 2 } else { 1024 };
        // With no room for a whole tile of values, they are staged in halves.
        tuning.shared_bytes = if case % 3 == 0 { 0 } else { 48 << 10 };
        let (shape, density) = (any_shape(rng), pick(rng, &DENSITIES));
        let flags = flags(rng, density, shape.iter().product());
        let dtype = flag_dtypes[case % flag_dtypes.len()];
        // Any one bit makes a flag true, except a float's sign.
        let (width, sign) = (8 * dtype.size() as u32, u64::from(dtype.is_float()));
        let mut encode = |flag: bool| {
            (u64::from(flag) << rng.u32(..width - sign as u32)) | (rng.u64(..=sign) << (width - 1))
        };
        let bits = flags.iter().map(|&flag| encode(flag)).collect();
        let encoded = Array {
            dtype,
            shape: shape.to_vec(),
            bits,
        };

        let value_dtype = pick(rng, &dtypes);
        let input = generate(rng, Pattern::AnyBits, value_dtype, &shape);
        let scan = Scan::of_flags_tuned(&upload_padded(rng, &encoded), &tuning).unwrap();
        let context = format!("{density:?} {dtype:?} flags on {value_dtype:?} {shape:?}");
        check_uses(&scan, &upload_padded(rng, &input), &input, &flags, &context);
    }
}

fn above(input: &Array, threshold: f32) -> Vec<bool> {
    let as_f32 = |at| match input.number(at) {
        Number::Float(value) => value as f32,
        Number::Int(value) => value as f32,
    };
    (0..input.bits.len())
        .map(|at| as_f32(at) > threshold)
        .collect()
}

fn check_predicate<T: Numeric + burn::tensor::Element>(rng: &mut Rng) {
    if !devices::cube().supports_dtype(T::dtype()) {
        return println!("skipped: the device has no {:?}", T::dtype());
    }
    for threshold in [-0.5, 0.0, 1.25] {
        let shape = any_shape(rng);
        let tested = generate(rng, Pattern::Normal, T::dtype(), &shape);
        let other = generate(rng, Pattern::AnyBits, DType::I32, &shape);
        let (tensor, flags) = (upload_padded(rng, &tested), above(&tested, threshold));
        let scan = Scan::of_predicate::<T, Above>(&tensor, AboveLaunch::new(threshold)).unwrap();
        let context = format!("{:?} {shape:?} above {threshold}", T::dtype());
        check_uses(&scan, &tensor, &tested, &flags, &context);
        check_uses(&scan, &upload_padded(rng, &other), &other, &flags, &context);
    }
}

#[test]
fn predicates_on_values_and_on_separate_flags() {
    let rng = &mut Rng::with_seed(71);
    check_predicate::<f32>(rng);
    check_predicate::<burn::tensor::f16>(rng);
    check_predicate::<f64>(rng);
    check_predicate::<i8>(rng);
    check_predicate::<i16>(rng);
    check_predicate::<i32>(rng);
}

#[test]
fn three_way_partition() {
    let rng = &mut Rng::with_seed(72);
    for _ in 0..10 {
        let shape = any_shape(rng);
        let input = generate(rng, Pattern::AnyBits, DType::I32, &shape);
        let values = upload_padded(rng, &input);
        let predicates = (AboveLaunch::new(1e9), OddLaunch::new(4));
        let scan = Scan::of_two_predicates::<i32, Above, Odd>(&values, predicates.0, predicates.1)
            .unwrap();

        let (input, large) = (flattened(&input), above(&input, 1e9));
        let (odd, rest): (Vec<_>, Vec<_>) = where_is(&large, false)
            .into_iter()
            .partition(|&at| input.bits[at] & 4 != 0);
        let mut parts = [where_is(&large, true), odd, rest];
        assert_eq!(
            download(scan.counts()).bits,
            [parts[0].len() as u64, parts[1].len() as u64]
        );
        download(scan.select(&values, 9).unwrap())
            .assert_same(&take(&input, 0, &parts[0], 9), "the first part");
        for rest in [Rest::InOrder, Rest::Reversed] {
            let expected = take(&input, 0, &parts.concat(), large.len());
            download(scan.partition(&values, rest).unwrap())
                .assert_same(&expected, &format!("{rest:?} {shape:?}"));
            parts[2].reverse();
        }
    }
}

fn ints<const N: usize>(values: [i32; N]) -> CubeTensor {
    let tensor = Tensor::<1, Int>::from_data(values, (&devices::cube(), DType::I32));
    cube::from_tensor(tensor).unwrap()
}

#[test]
fn writing_into_a_buffer_leaves_its_tail() {
    let (scan, values) = (
        Scan::of_flags(&ints([0, 2, 0, 1, 1])).unwrap(),
        ints([1, 2, 3, 4, 5]),
    );
    let (mut long, mut short) = (ints([9; 6]), ints([9; 2]));
    scan.select_into(&values, &mut long).unwrap();
    scan.select_into(&values, &mut short).unwrap();
    assert_eq!(download(long).bits, [2, 4, 5, 9, 9, 9]);
    assert_eq!(download(short).bits, [2, 4]);
}

#[test]
fn in_place_forms_harm_no_other_holder() {
    let held = Tensor::<1, Int>::from_data([1, 2, 3, 4], &devices::cube()) + 1;
    let scan = Scan::of_flags(&ints([0, 1, 0, 1])).unwrap();
    let [mut selected, mut partitioned, mut shared] =
        [(); 3].map(|()| cube::from_tensor(held.clone()).unwrap());
    scan.select_in_place(&mut selected).unwrap();
    scan.partition_in_place(&mut partitioned, Rest::Reversed)
        .unwrap();
    assert_eq!(
        scan.select_into(&selected, &mut shared),
        Err(Error::OutputNotWritable)
    );

    assert_eq!(download(selected).bits, [3, 5, 0, 0]);
    let partitioned: Tensor<1, Int> = cube::into_tensor(partitioned).unwrap();
    assert_eq!(Array::of(partitioned * 10).bits, [30, 50, 40, 20]);
    assert_eq!(Array::of(held).bits, [2, 3, 4, 5]);
}

#[test]
fn mistakes_are_errors() {
    let (scan, values) = (Scan::of_flags(&ints([1, 0])).unwrap(), ints([1, 2]));
    let length = Error::Length {
        flags: 2,
        values: 3,
    };
    assert_eq!(scan.select(&ints([1, 2, 3]), 2).unwrap_err(), length);
    assert!(matches!(
        scan.select_slices(&values, 1, 2),
        Err(Error::Dim { .. })
    ));

    let wrong_type = Scan::of_predicate::<f32, Above>(&values, AboveLaunch::new(0.0));
    let mismatch = Error::DTypeMismatch {
        expected: DType::F32,
        got: DType::I32,
    };
    assert_eq!(wrong_type.unwrap_err(), mismatch);
    let mut floats = cube::from_tensor(Tensor::<1>::zeros([2], &devices::cube())).unwrap();
    assert!(matches!(
        scan.select_into(&values, &mut floats),
        Err(Error::DTypeMismatch { .. })
    ));
    assert!(matches!(
        cube::into_tensor::<1, Int>(floats),
        Err(Error::TensorType { .. })
    ));
    assert!(matches!(
        cube::into_tensor::<2, Int>(values.clone()),
        Err(Error::TensorType { .. })
    ));

    let on_the_host = Tensor::<1>::ones([2], &burn::tensor::Device::flex());
    assert!(matches!(
        cube::from_tensor(on_the_host),
        Err(Error::NotCube(_))
    ));
}

#[cfg(feature = "wgpu")]
#[test]
fn a_tensor_of_another_device_is_an_error() {
    use cubecl::wgpu::{WgpuDevice, WgpuDeviceKind};

    let mut elsewhere = ints([1, 2]);
    let scan = Scan::of_flags(&elsewhere).unwrap();
    elsewhere.device = cubecl::Device::Wgpu(WgpuDevice::new(WgpuDeviceKind::DiscreteGpu(7)));
    assert!(matches!(
        scan.select(&elsewhere, 2),
        Err(Error::TwoDevices(..))
    ));
}
