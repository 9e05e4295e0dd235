//! Calls that between them launch every kernel, for values of every width.

use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{DType, IntDType, Shape};

use crate::gpu::tests::every_kernel::{device, groupings};
use crate::gpu::{Rest, Scan, Tuning, below_count, group_tuned, spread, take, top_k_tuned};
use crate::spec::Outputs;
use crate::{Compaction, Locations, Selection, TopKOptions};

pub(crate) fn tensor(shape: &[usize], dtype: DType) -> CubeTensor {
    let (device, shape) = (device(), Shape::from(shape.to_vec()));
    let handle = device.client().empty(shape.num_elements() * dtype.size());
    CubeTensor::new_contiguous(device.client(), device, shape, handle, dtype)
}

pub(crate) fn every_plan(dtypes: &[DType]) {
    #[cfg(feature = "fusion")]
    with_producers();
    let mut tuning = Tuning::new(&device().client());
    for &dtype in dtypes {
        rank(dtype, &tuning);
        unique(dtype, &tuning);
        compact(dtype, &tuning);
    }
    tuning.wide_addresses = true;
    rank(DType::F32, &tuning);
    compact(DType::F32, &tuning);
}

/// Calls in which every kernel that streams its input could do so in vectors.
pub(crate) fn on_contiguous_inputs() {
    let tuning = Tuning::new(&device().client());
    for (shape, k) in [
        ([32_768, 256], 8),
        ([1, 50_257], 50),
        ([64, 128_256], 50),
        ([64, 131_072], 2048),
        ([1, 16_000_000], 25_000),
        ([64, 262_144], 1),
    ] {
        for selection in [
            Selection::top_k(&shape.into(), k, TopKOptions::default()),
            Selection::partition(&shape.into(), k, 1),
        ] {
            let (input, outputs) = (tensor(&shape, DType::F32), Outputs::Both(IntDType::I32));
            top_k_tuned(input, selection.unwrap(), outputs, &tuning).unwrap();
        }
    }
    let scan = Scan::of_flags(&tensor(&[100_000], DType::U8)).unwrap();
    scan.select(&tensor(&[100_000], DType::F32), 50_000)
        .unwrap();
    scan.select_slices(&tensor(&[100_000, 256], DType::F32), 0, 50_000)
        .unwrap();
}

fn rank(dtype: DType, tuning: &Tuning) {
    let run = |shape: [usize; 2], selection: Result<Selection, _>| {
        let outputs = Outputs::Both(IntDType::I32);
        top_k_tuned(tensor(&shape, dtype), selection.unwrap(), outputs, tuning).unwrap();
    };
    for (shape, dim, k) in [
        ([4, 262_144], 1, 1),
        ([21, 4096], 0, 1),
        ([21, 4096], 0, 2),
        ([4096, 256], 1, 8),
        ([4096, 256], 1, 16),
        ([4096, 500], 1, 32),
        ([1024, 8192], 1, 256),
        ([64, 131_072], 1, 50),
        ([64, 131_072], 1, 2048),
        ([131_072, 64], 0, 50),
        ([1, 10_000_000], 1, 25_000),
        ([4, 65_536], 1, 65_536),
    ] {
        run(
            shape,
            Selection::top_k(&shape.into(), k, TopKOptions::default().dim(dim)),
        );
    }
    for shape in [[4096, 9], [64, 4096], [8, 32_768], [1, 4_000_000]] {
        for describe in [Selection::nth_value, Selection::partition] {
            run(shape, describe(&shape.into(), shape[1] / 2, 1));
        }
    }
    for values in [Some(tensor(&[4, 8], dtype)), None] {
        spread(values, tensor(&[4, 8], DType::I32), 1, 64, dtype).unwrap();
    }
}

fn unique(dtype: DType, tuning: &Tuning) {
    for shape in [[4096, 40], [9, 40]] {
        let input = tensor(&shape, dtype);
        for grouping in groupings(&shape.into()) {
            let groups = group_tuned(&input, grouping, tuning).unwrap();
            take(
                input.clone(),
                &groups.firsts,
                &groups.count,
                Compaction::Values { capacity: 9 },
            )
            .unwrap();
        }
    }
}

fn compact(dtype: DType, tuning: &Tuning) {
    below_count(tensor(&[1, 1], DType::I32), 99, dtype).unwrap();
    let (shape, mut padded) = (Shape::new([64, 1001]), tensor(&[64, 1024], dtype));
    padded.meta.shape[1] = 1001;
    for values in [tensor(&shape, dtype), padded] {
        let scan = Scan::of_flags_tuned(&values, tuning).unwrap();
        let selected = scan.select(&values, 99).unwrap();
        scan.partition(&values, Rest::Reversed).unwrap();
        scan.select_slices(&tensor(&[64 * 1001, 16], dtype), 0, 99)
            .unwrap();
        scan.uncompact(
            &selected,
            Compaction::Values { capacity: 99 },
            shape.clone(),
        )
        .unwrap();
        scan.locate(&Locations::coordinates(shape.clone(), 99), IntDType::I32)
            .unwrap();
    }
}

/// Each way of reading a producer.
#[cfg(feature = "fusion")]
fn with_producers() {
    use burn_tensor::{Device, Tensor};

    use crate::prelude::*;

    crate::install().unwrap();
    let device = Device::default();
    let stored = |shape| Tensor::<2>::empty(shape, &device);
    for (shape, k) in [([64, 256], 8), ([64, 4096], 64), ([64, 50_257], 50)] {
        let (x, bias) = (stored(shape), stored([1, 1]));
        let _selected = (x / 0.7 + bias).top_k(k);
        device.sync().unwrap();
    }
    let _selected = (stored([1, 40_000]) * 0.7).abs().top_k(9000);
    device.sync().unwrap();
    let _positions = stored([64, 4096]).greater_elem(0.5).true_indices_padded(9);
    device.sync().unwrap();
}
