use burn::backend::TensorMetadata;
use burn::backend::ops::IntTensorOps;
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{BoolDType, DType, IntDType, Shape};

use super::{compact_methods, top_k_methods, unique_methods};
use crate::gpu::{self, Outputs, Scan, Tuning};
use crate::spec::accept;
use crate::{Compaction, Grouping, Locations, SelectOps, Selection};

impl SelectOps for CubeBackend {
    top_k_methods!(CubeTensor, select);

    fn float_spread(values: CubeTensor, indices: CubeTensor, dim: usize, len: usize) -> CubeTensor {
        assert_eq!(values.shape(), indices.shape(), "one index per value");
        let dtype = values.dtype;
        accept(
            "the backward pass of top_k",
            gpu::spread(Some(values), indices, dim, len, dtype),
        )
    }

    fn index_mask(indices: CubeTensor, dim: usize, len: usize, dtype: BoolDType) -> CubeTensor {
        accept(
            "top_k_mask",
            gpu::spread(None, indices, dim, len, dtype.into()),
        )
    }

    fn scan_mask(mask: CubeTensor, dtype: IntDType) -> (CubeTensor, CubeTensor) {
        let scan = accept(
            "scan_mask",
            Scan::of_mask(&mask, dtype, &Tuning::new(&mask.client)),
        );
        let count = scan.counts();
        (scan.words, count)
    }

    compact_methods!(CubeTensor, compact);
    unique_methods!(CubeTensor, group, take);

    fn cast_indices(indices: CubeTensor, dtype: IntDType) -> CubeTensor {
        Self::int_cast(indices, dtype)
    }

    fn prefix(list: CubeTensor, count: CubeTensor, capacity: usize, padding: i32) -> CubeTensor {
        accept("unique", gpu::prefix(list, &count, capacity, padding))
    }

    fn below_count(count: CubeTensor, len: usize, dtype: BoolDType) -> CubeTensor {
        accept("valid_mask", gpu::below_count(count, len, dtype.into()))
    }

    fn float_uncompact(
        compacted: CubeTensor,
        scan: CubeTensor,
        compaction: Compaction,
        shape: Shape,
    ) -> CubeTensor {
        let scan = Scan::resume(scan, compaction.geometry(&shape).len);
        accept(
            "uncompact",
            scan.and_then(|scan| scan.uncompact(&compacted, compaction, shape)),
        )
    }

    fn locate(scan: CubeTensor, locations: Locations, dtype: IntDType) -> CubeTensor {
        let scan = Scan::resume(scan, locations.mask_shape.num_elements());
        accept(
            "locate",
            scan.and_then(|scan| scan.locate(&locations, dtype)),
        )
    }
}

fn compact(tensor: CubeTensor, scan: CubeTensor, compaction: Compaction) -> CubeTensor {
    let scan = Scan::resume(scan, compaction.geometry(&tensor.shape()).len);
    accept(
        "compact",
        scan.and_then(|scan| scan.compact(&tensor, compaction)),
    )
}

fn group(
    tensor: CubeTensor,
    grouping: Grouping,
) -> (CubeTensor, CubeTensor, CubeTensor, CubeTensor) {
    if grouping.is_compaction() {
        // The scan stands in for the first positions, in a thirtieth of their room.
        let scan = accept("unique", Scan::of_runs(&tensor));
        let (client, device, count) = (tensor.client, tensor.device, scan.counts());
        let none = CubeTensor::new_contiguous(
            client.clone(),
            device,
            Shape::new([0]),
            client.empty(0),
            DType::I32,
        );
        let words = CubeTensor {
            dtype: DType::I32,
            ..scan.words
        };
        return (words, none.clone(), none, count);
    }
    let groups = accept("unique", gpu::group(&tensor, grouping));
    (groups.firsts, groups.inverse, groups.counts, groups.count)
}

fn take(
    tensor: CubeTensor,
    firsts: CubeTensor,
    count: CubeTensor,
    grouping: Grouping,
    capacity: usize,
) -> CubeTensor {
    let compaction = grouping.compaction(capacity);
    match grouping.is_compaction() {
        true => compact(tensor, firsts, compaction),
        false => accept("unique", gpu::take(tensor, &firsts, &count, compaction)),
    }
}

fn select(
    tensor: CubeTensor,
    selection: Selection,
    with_values: bool,
    index_dtype: Option<IntDType>,
) -> (Option<CubeTensor>, Option<CubeTensor>) {
    let outputs = Outputs::new(with_values, index_dtype);
    let selected = accept("top_k", gpu::top_k(tensor, selection, outputs));
    (selected.values, selected.indices)
}
