use burn::backend::{Flex, TensorMetadata};
use burn_flex::{FlexTensor, Layout};
use burn_tensor::{BoolDType, Bytes, DType, IntDType, Shape};

use super::top_k_methods;
use crate::cpu::{self, Lane, with_lane};
use crate::spec::{KeyMap, Rows};
use crate::{SelectOps, Selection};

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
}

fn select(
    tensor: FlexTensor,
    selection: Selection,
    with_values: bool,
    index_dtype: Option<IntDType>,
) -> (Option<FlexTensor>, Option<FlexTensor>) {
    let (layout, dtype) = (tensor.layout(), tensor.dtype());
    let map = (selection.check(layout.shape(), index_dtype))
        .and_then(|()| KeyMap::new(dtype, selection.order))
        .unwrap_or_else(|error| panic!("top_k: {error}"));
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
                let indices = positions.iter().map(|&position| P::truncate(position.into()));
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
    let outer = shape[..dim].iter().product();
    let rows = Layout::contiguous(Shape::new([outer, inner, shape[dim]]));
    FlexTensor::new(bytes, rows.transpose(1, 2), dtype)
        .to_contiguous()
        .reshape(shape)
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
    FlexTensor::new(Bytes::from_elems(output), Layout::contiguous(shape), dtype)
}
