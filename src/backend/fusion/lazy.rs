//! [`SelectOps`] for `Fusion`. It is written by hand because the generated one needs Burn's
//! `fusion` feature, and this must compile with and without it.

use burn::backend::tensor::{BoolTensor, FloatTensor, IntTensor};
use burn_fusion::custom::{OperationFn, StreamId};
use burn_fusion::{Fusion, FusionBackend, FusionTensor};
use burn_ir::{CustomOpIr, HandleContainer, OperationIr, OperationOutput, ScalarIr, TensorIr};
use burn_tensor::{BoolDType, DType, IntDType, Shape};

use super::custom::{SCAN_MASK, SELECT, SELECT_INDICES, SELECT_VALUES, to_scalars};
use crate::spec::{ScanLayout, accept};
use crate::{Compaction, Grouping, Locations, SelectOps, Selection};

/// Queues `run`, which reads the `inputs` and registers `outputs` of these shapes and dtypes.
fn queue<B: FusionBackend, const IN: usize, const OUT: usize>(
    (name, scalars): (&'static str, Vec<ScalarIr>),
    inputs: [FusionTensor<B::FusionRuntime>; IN],
    outputs: [(Shape, DType); OUT],
    run: impl Fn(&mut HandleContainer<B::Handle>, &[TensorIr; IN], &[TensorIr; OUT])
    + Send
    + Sync
    + 'static,
) -> [FusionTensor<B::FusionRuntime>; OUT] {
    let client = inputs[0].client.clone();
    let inputs = inputs.map(FusionTensor::into_ir);
    let outputs =
        outputs.map(|(shape, dtype)| TensorIr::uninit(client.create_empty_handle(), shape, dtype));
    let description =
        OperationIr::Custom(CustomOpIr::with_scalars(name, &inputs, &outputs, scalars));
    let operation = OperationFn(move |handles: &mut HandleContainer<B::Handle>| {
        run(handles, &inputs, &outputs);
        Ok(())
    });
    client
        .register(StreamId::current(), description, operation)
        .outputs()
}

/// Queues an op with one output, given as `|inputs...| call`, and how to get and register each.
macro_rules! queue_one {
    ($name:ident, $($rest:tt)+) => {
        queue_one!((concat!("burn_select::", stringify!($name)), Vec::new()), $($rest)+)
    };
    ($name:expr, $output:expr, $register:ident, |$($input:ident: $get:ident),+| $call:expr) => {{
        let (name, output) = ($name, $output);
        let [output] = queue::<B, _, 1>(name, [$($input),+], [output], move |handles, [$($input),+], [out]| {
            $(let $input = handles.$get::<B>($input);)+
            handles.$register::<B>(&out.id, $call);
        });
        output
    }};
}

/// The three top-k methods of one kind of tensor.
macro_rules! lazy_top_k {
    ($tensor:ident, $get:ident, $register:ident, $both:ident, $values:ident, $indices:ident) => {
        fn $both(
            tensor: $tensor<Self>,
            selection: Selection,
            dtype: IntDType,
        ) -> ($tensor<Self>, IntTensor<Self>) {
            let shape = selection.output_shape(&tensor.shape);
            let outputs = [(shape.clone(), tensor.dtype), (shape, dtype.into())];
            let name = (SELECT, to_scalars(selection));
            queue::<B, 1, 2>(name, [tensor], outputs, move |handles, [input], out| {
                let (values, indices) = B::$both(handles.$get::<B>(input), selection, dtype);
                handles.$register::<B>(&out[0].id, values);
                handles.register_int_tensor::<B>(&out[1].id, indices);
            })
            .into()
        }

        fn $values(tensor: $tensor<Self>, selection: Selection) -> $tensor<Self> {
            let output = (selection.output_shape(&tensor.shape), tensor.dtype);
            queue_one!(
                (SELECT_VALUES, to_scalars(selection)),
                output,
                $register,
                |tensor: $get| B::$values(tensor, selection)
            )
        }

        fn $indices(
            tensor: $tensor<Self>,
            selection: Selection,
            dtype: IntDType,
        ) -> IntTensor<Self> {
            let output = (selection.output_shape(&tensor.shape), dtype.into());
            queue_one!(
                (SELECT_INDICES, to_scalars(selection)),
                output,
                register_int_tensor,
                |tensor: $get| B::$indices(tensor, selection, dtype)
            )
        }
    };
}

/// The compaction method of one kind of tensor.
macro_rules! lazy_compact {
    ($tensor:ident, $get:ident, $register:ident, $method:ident) => {
        fn $method(
            tensor: $tensor<Self>,
            scan: IntTensor<Self>,
            compaction: Compaction,
        ) -> $tensor<Self> {
            let output = (compaction.output_shape(&tensor.shape), tensor.dtype);
            queue_one!(
                $method,
                output,
                $register,
                |tensor: $get, scan: get_int_tensor| { B::$method(tensor, scan, compaction) }
            )
        }
    };
}

/// The `group` method of one kind of tensor. Its lists have room for every item.
macro_rules! lazy_group {
    ($tensor:ident, $get:ident, $method:ident) => {
        fn $method(
            tensor: $tensor<Self>,
            grouping: Grouping,
        ) -> (
            IntTensor<Self>,
            IntTensor<Self>,
            IntTensor<Self>,
            IntTensor<Self>,
        ) {
            let items = grouping.items(&tensor.shape);
            let scan = accept("unique", ScanLayout::new(items)).words();
            let shapes = [
                Shape::new([if grouping.is_compaction() {
                    scan
                } else {
                    items
                }]),
                grouping.inverse_shape(&tensor.shape),
                Shape::new([if grouping.counts { items } else { 0 }]),
                Shape::new([1]),
            ];
            let name = (concat!("burn_select::", stringify!($method)), Vec::new());
            let outputs = shapes.map(|shape| (shape, DType::I32));
            queue::<B, 1, 4>(name, [tensor], outputs, move |handles, [input], out| {
                let lists: [_; 4] = B::$method(handles.$get::<B>(input), grouping).into();
                for (output, list) in out.iter().zip(lists) {
                    handles.register_int_tensor::<B>(&output.id, list);
                }
            })
            .into()
        }
    };
}

/// The `take` method of one kind of tensor.
macro_rules! lazy_take {
    ($tensor:ident, $get:ident, $register:ident, $method:ident) => {
        fn $method(
            tensor: $tensor<Self>,
            firsts: IntTensor<Self>,
            count: IntTensor<Self>,
            grouping: Grouping,
            capacity: usize,
        ) -> $tensor<Self> {
            let shape = grouping.compaction(capacity).output_shape(&tensor.shape);
            queue_one!(
                $method,
                (shape, tensor.dtype),
                $register,
                |tensor: $get, firsts: get_int_tensor, count: get_int_tensor| {
                    B::$method(tensor, firsts, count, grouping, capacity)
                }
            )
        }
    };
}

fn with_len(shape: &Shape, dim: usize, len: usize) -> Shape {
    let mut shape = shape.clone();
    shape[dim] = len;
    shape
}

impl<B: FusionBackend + SelectOps> SelectOps for Fusion<B> {
    lazy_top_k!(
        FloatTensor,
        get_float_tensor,
        register_float_tensor,
        float_top_k,
        float_top_k_values,
        float_top_k_indices
    );
    lazy_top_k!(
        IntTensor,
        get_int_tensor,
        register_int_tensor,
        int_top_k,
        int_top_k_values,
        int_top_k_indices
    );
    lazy_compact!(
        FloatTensor,
        get_float_tensor,
        register_float_tensor,
        float_compact
    );
    lazy_compact!(IntTensor, get_int_tensor, register_int_tensor, int_compact);
    lazy_compact!(
        BoolTensor,
        get_bool_tensor,
        register_bool_tensor,
        bool_compact
    );

    lazy_group!(FloatTensor, get_float_tensor, float_group);
    lazy_group!(IntTensor, get_int_tensor, int_group);
    lazy_take!(
        FloatTensor,
        get_float_tensor,
        register_float_tensor,
        float_take
    );
    lazy_take!(IntTensor, get_int_tensor, register_int_tensor, int_take);
    lazy_take!(BoolTensor, get_bool_tensor, register_bool_tensor, bool_take);

    fn prefix(
        list: IntTensor<Self>,
        count: IntTensor<Self>,
        capacity: usize,
        padding: i32,
    ) -> IntTensor<Self> {
        queue_one!(
            prefix,
            (Shape::new([capacity]), DType::I32),
            register_int_tensor,
            |list: get_int_tensor, count: get_int_tensor| B::prefix(list, count, capacity, padding)
        )
    }

    fn float_spread(
        values: FloatTensor<Self>,
        indices: IntTensor<Self>,
        dim: usize,
        len: usize,
    ) -> FloatTensor<Self> {
        queue_one!(
            float_spread,
            (with_len(&values.shape, dim, len), values.dtype),
            register_float_tensor,
            |values: get_float_tensor, indices: get_int_tensor| B::float_spread(
                values, indices, dim, len
            )
        )
    }

    fn index_mask(
        indices: IntTensor<Self>,
        dim: usize,
        len: usize,
        dtype: BoolDType,
    ) -> BoolTensor<Self> {
        queue_one!(
            index_mask,
            (with_len(&indices.shape, dim, len), dtype.into()),
            register_bool_tensor,
            |indices: get_int_tensor| B::index_mask(indices, dim, len, dtype)
        )
    }

    fn scan_mask(mask: BoolTensor<Self>, dtype: IntDType) -> (IntTensor<Self>, IntTensor<Self>) {
        let layout = accept("scan_mask", ScanLayout::new(mask.shape.num_elements()));
        let outputs = [
            (Shape::new([layout.words()]), DType::U32),
            (Shape::new([1]), dtype.into()),
        ];
        queue::<B, 1, 2>(
            (SCAN_MASK, Vec::new()),
            [mask],
            outputs,
            move |handles, [mask], out| {
                let (scan, count) = B::scan_mask(handles.get_bool_tensor::<B>(mask), dtype);
                handles.register_int_tensor::<B>(&out[0].id, scan);
                handles.register_int_tensor::<B>(&out[1].id, count);
            },
        )
        .into()
    }

    fn float_uncompact(
        compacted: FloatTensor<Self>,
        scan: IntTensor<Self>,
        compaction: Compaction,
        shape: Shape,
    ) -> FloatTensor<Self> {
        queue_one!(
            float_uncompact,
            (shape.clone(), compacted.dtype),
            register_float_tensor,
            |compacted: get_float_tensor, scan: get_int_tensor| B::float_uncompact(
                compacted,
                scan,
                compaction,
                shape.clone()
            )
        )
    }

    fn locate(scan: IntTensor<Self>, locations: Locations, dtype: IntDType) -> IntTensor<Self> {
        queue_one!(
            locate,
            (locations.output_shape(), dtype.into()),
            register_int_tensor,
            |scan: get_int_tensor| B::locate(scan, locations.clone(), dtype)
        )
    }

    fn below_count(count: IntTensor<Self>, len: usize, dtype: BoolDType) -> BoolTensor<Self> {
        queue_one!(
            below_count,
            (Shape::new([len]), dtype.into()),
            register_bool_tensor,
            |count: get_int_tensor| B::below_count(count, len, dtype)
        )
    }
}
