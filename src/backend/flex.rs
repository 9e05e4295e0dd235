use burn::backend::ops::IntTensorOps;
use burn::backend::{Flex, TensorMetadata};
use burn_flex::{FlexTensor, Layout};
use burn_tensor::{BoolDType, Bytes, DType, IntDType, Shape};

use super::{compact_methods, top_k_methods, unique_methods};
use crate::cpu::compact::{self, Flat, Scan};
use crate::cpu::{self, Lane, with_lane};
use crate::spec::{KeyMap, Rows, ScanLayout, accept, count_values};
use crate::{Compaction, Error, Grouping, Locations, SelectOps, Selection};

impl SelectOps for Flex {
    top_k_methods!(FlexTensor, select);

    fn float_spread(values: FlexTensor, indices: FlexTensor, dim: usize, len: usize) -> FlexTensor {
        assert_eq!(values.shape(), indices.shape(), "one index per value");
        let values = values.to_contiguous();
        with_lane!(values.dtype().size(), T => {
            let lanes: &[T] = cpu::as_lanes(values.bytes());
            spread(|at| lanes[at], indices, dim, len, values.dtype())
        })
    }

    fn index_mask(indices: FlexTensor, dim: usize, len: usize, dtype: BoolDType) -> FlexTensor {
        let dtype = DType::from(dtype);
        with_lane!(dtype.size(), T => spread::<T>(|_| 1, indices, dim, len, dtype))
    }

    fn scan_mask(mask: FlexTensor, dtype: IntDType) -> (FlexTensor, FlexTensor) {
        let MaskScan { words, count } = accept("scan_mask", MaskScan::of(&mask));
        let shape = Shape::new([2 * words.len()]);
        let dtype = DType::from(dtype);
        (
            dense(words, shape, DType::U32),
            with_lane!(dtype.size(), P => dense(vec![P::from_index(count)], Shape::new([1]), dtype)),
        )
    }

    compact_methods!(FlexTensor, |tensor, scan: FlexTensor, compaction| {
        compact(&tensor, bytemuck::cast_slice(scan.bytes()), compaction)
    });
    unique_methods!(FlexTensor, group, take);

    fn cast_indices(indices: FlexTensor, dtype: IntDType) -> FlexTensor {
        Self::int_cast(indices, dtype)
    }

    fn prefix(list: FlexTensor, count: FlexTensor, capacity: usize, padding: i32) -> FlexTensor {
        padded(list, read_count(count), capacity, padding)
    }

    fn below_count(count: FlexTensor, len: usize, dtype: BoolDType) -> FlexTensor {
        let (count, dtype) = (read_count(count), DType::from(dtype));
        with_lane!(dtype.size(), T => {
            let mut mask: Vec<T> = cpu::zeroed(len);
            mask[..len.min(count)].fill(1);
            dense(mask, Shape::new([len]), dtype)
        })
    }

    fn float_uncompact(
        compacted: FlexTensor,
        scan: FlexTensor,
        compaction: Compaction,
        shape: Shape,
    ) -> FlexTensor {
        assert_eq!(compacted.shape(), compaction.output_shape(&shape));
        let (geometry, and_rest) = (
            compaction.geometry(&shape),
            compaction == Compaction::Partition,
        );
        let scan = Scan::new(bytemuck::cast_slice(scan.bytes()), geometry.len);
        with_lane!(compacted.dtype().size(), T => {
            let expanded = compact::expand::<T>(&flat(&compacted), scan, geometry, and_rest);
            dense(expanded, shape, compacted.dtype())
        })
    }

    fn locate(scan: FlexTensor, locations: Locations, dtype: IntDType) -> FlexTensor {
        locate(bytemuck::cast_slice(scan.bytes()), &locations, dtype)
    }
}

/// A scan that is not a tensor.
pub(crate) struct MaskScan {
    words: Vec<u64>,
    pub count: usize,
}

impl MaskScan {
    pub fn of(mask: &FlexTensor) -> Result<Self, Error> {
        let layout = ScanLayout::new(count_values(mask.layout().shape()))?;
        let (words, count) =
            with_lane!(mask.dtype().size(), T => compact::scan::<T>(&flat(mask), layout));
        Ok(Self { words, count })
    }

    pub fn compact(&self, tensor: &FlexTensor, compaction: Compaction) -> FlexTensor {
        compact(tensor, &self.words, compaction)
    }

    pub fn locate(&self, locations: &Locations, dtype: IntDType) -> FlexTensor {
        locate(&self.words, locations, dtype)
    }
}

fn locate(words: &[u64], locations: &Locations, dtype: IntDType) -> FlexTensor {
    let scan = Scan::new(words, locations.mask_shape.num_elements());
    let (dtype, capacity) = (DType::from(dtype), locations.capacity);
    with_lane!(dtype.size(), P => {
        let output: Vec<P> = match &locations.sizes()[..] {
            [_] => compact::positions(scan, capacity),
            sizes => compact::coordinates(scan, sizes, capacity),
        };
        dense(output, locations.output_shape(), dtype)
    })
}

fn dense<T: bytemuck::Pod + Send + Sync>(data: Vec<T>, shape: Shape, dtype: DType) -> FlexTensor {
    FlexTensor::new(Bytes::from_elems(data), Layout::contiguous(shape), dtype)
}

fn flat<T: Lane>(tensor: &FlexTensor) -> Flat<'_, T> {
    let layout = tensor.layout();
    let runs = Rows::runs(
        layout.shape(),
        layout.strides().iter().copied(),
        layout.start_offset(),
    );
    Flat::new(cpu::as_lanes(tensor.bytes()), runs)
}

/// Slices of a permuted tensor are taken in the order of its memory, and stay permuted.
fn compact(tensor: &FlexTensor, words: &[u64], compaction: Compaction) -> FlexTensor {
    let strides = tensor.layout().strides();
    let permuted = !strides.is_sorted_by(|a, b| a >= b) && strides.iter().all(|&stride| stride > 0);
    let (Compaction::Slices { dim, capacity }, true) = (compaction, permuted) else {
        return compact_in_order(tensor, words, compaction);
    };
    let mut order: Vec<usize> = (0..strides.len()).collect();
    order.sort_by_key(|&axis| -strides[axis]);
    let mut back = order.clone();
    back.sort_by_key(|&place| order[place]);
    let compaction = Compaction::Slices {
        dim: back[dim],
        capacity,
    };
    compact_in_order(&tensor.permute(&order), words, compaction).permute(&back)
}

fn compact_in_order(tensor: &FlexTensor, words: &[u64], compaction: Compaction) -> FlexTensor {
    let (shape, and_rest) = (tensor.layout().shape(), compaction == Compaction::Partition);
    let geometry = compaction.geometry(shape);
    let scan = Scan::new(words, geometry.len);
    with_lane!(tensor.dtype().size(), T => {
        let output = match (geometry.outer, geometry.inner) {
            (1, 1) => compact::values::<T>(&flat(tensor), scan, geometry.capacity, and_rest),
            _ => compact::slices::<T>(&flat(tensor), scan, geometry),
        };
        dense(output, compaction.output_shape(shape), tensor.dtype())
    })
}

fn read_count(count: FlexTensor) -> usize {
    let count = count.into_data().iter::<i64>().next();
    count.expect("a count has one element").max(0) as usize
}

/// The first `count` entries of `list`, cut or padded to `capacity`.
fn padded(list: FlexTensor, count: usize, capacity: usize, padding: i32) -> FlexTensor {
    if count == capacity && list.layout().num_elements() == capacity {
        return list;
    }
    let list = list.to_contiguous();
    with_lane!(list.dtype().size(), T => {
        let mut output: Vec<T> = cpu::zeroed(capacity);
        let (kept, rest) = output.split_at_mut(count.min(capacity).min(list.layout().num_elements()));
        kept.copy_from_slice(&cpu::as_lanes(list.bytes())[..kept.len()]);
        if padding != 0 {
            rest.fill(T::low_bits(padding.into()));
        }
        dense(output, Shape::new([capacity]), list.dtype())
    })
}

/// Where the first positions are not asked for, the values themselves stand in for them: keys sort
/// much faster alone.
fn group(
    tensor: FlexTensor,
    grouping: Grouping,
) -> (FlexTensor, FlexTensor, FlexTensor, FlexTensor) {
    let (shape, dtype) = (tensor.layout().shape(), tensor.dtype());
    let list = |list: Vec<u32>| {
        let shape = Shape::new([list.len()]);
        dense(list, shape, DType::I32)
    };
    with_lane!(dtype.size(), T => {
        let groups = accept("unique", cpu::group::<T>(&flat(&tensor), shape, dtype, grouping));
        let firsts = match grouping.firsts {
            true => list(groups.firsts),
            false => dense(groups.values, Shape::new([groups.count]), dtype),
        };
        let inverse = dense(groups.inverse, grouping.inverse_shape(shape), DType::I32);
        (firsts, inverse, list(groups.counts), list(vec![groups.count as u32]))
    })
}

fn take(
    tensor: FlexTensor,
    firsts: FlexTensor,
    count: FlexTensor,
    grouping: Grouping,
    capacity: usize,
) -> FlexTensor {
    let count = read_count(count);
    if !grouping.firsts {
        return padded(firsts, count, capacity, 0);
    }
    let (shape, compaction) = (tensor.layout().shape(), grouping.compaction(capacity));
    let firsts = firsts.to_contiguous();
    let firsts = &cpu::as_lanes::<i32>(firsts.bytes())[..count.min(firsts.layout().num_elements())];
    with_lane!(tensor.dtype().size(), T => {
        let output = compact::listed::<T>(&flat(&tensor), firsts, compaction.geometry(shape));
        dense(output, compaction.output_shape(shape), tensor.dtype())
    })
}

fn select(
    tensor: FlexTensor,
    selection: Selection,
    with_values: bool,
    index_dtype: Option<IntDType>,
) -> (Option<FlexTensor>, Option<FlexTensor>) {
    let (layout, dtype) = (tensor.layout(), tensor.dtype());
    accept("top_k", selection.check(layout.shape(), index_dtype));
    let map = accept("top_k", KeyMap::new(dtype, selection.order));
    let strides = layout.strides().iter().copied();
    let rows = Rows::new(
        layout.shape(),
        strides,
        layout.start_offset(),
        selection.dim,
    );

    let (values, positions) = with_lane!(dtype.size(), T => {
        let data: &[T] = cpu::as_lanes(tensor.bytes());
        let selected = cpu::select(data, &rows, selection, &map, with_values);
        (with_values.then(|| Bytes::from_elems(selected.values)), selected.positions)
    });
    let output = |bytes, dtype| {
        let shape = selection.output_shape(layout.shape());
        from_rows(bytes, shape, selection.dim, dtype)
    };
    let indices = index_dtype.map(DType::from).map(|dtype| {
        let bytes = match dtype.size() {
            4 => Bytes::from_elems(positions),
            size => with_lane!(size, P => {
                let indices = positions.iter().map(|&position| P::low_bits(position.into()));
                Bytes::from_elems(indices.collect::<Vec<P>>())
            }),
        };
        output(bytes, dtype)
    });
    (values.map(|bytes| output(bytes, dtype)), indices)
}

/// A contiguous tensor of `shape`, from data that is laid out with `dim` innermost.
fn from_rows(bytes: Bytes, shape: Shape, dim: usize, dtype: DType) -> FlexTensor {
    let inner: usize = shape[dim + 1..].iter().product();
    if inner == 1 || shape[dim] == 1 || bytes.is_empty() {
        return FlexTensor::new(bytes, Layout::contiguous(shape), dtype);
    }
    with_lane!(dtype.size(), T => {
        dense(cpu::transpose(cpu::as_lanes::<T>(&bytes), shape[dim], inner), shape, dtype)
    })
}

fn spread<T: Lane>(
    value: impl Fn(usize) -> T + Sync,
    indices: FlexTensor,
    dim: usize,
    len: usize,
    dtype: DType,
) -> FlexTensor {
    let indices = indices.to_contiguous();
    let mut shape = indices.shape();
    shape[dim] = len;
    let sizes = [
        shape[..dim].iter().product(),
        len,
        shape[dim + 1..].iter().product(),
    ];
    let output = with_lane!(indices.dtype().size(), P => {
        cpu::spread(value, cpu::as_lanes::<P>(indices.bytes()), sizes)
    });
    dense(output, shape, dtype)
}
