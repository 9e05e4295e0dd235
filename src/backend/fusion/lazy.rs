//! [`SelectOps`] for `Fusion`. It is written by hand because the generated one needs Burn's
//! `fusion` feature, and this must compile with and without it.

use burn::backend::tensor::{BoolTensor, FloatTensor, IntTensor};
use burn_fusion::custom::{OperationFn, StreamId};
use burn_fusion::{Fusion, FusionBackend, FusionTensor};
use burn_ir::{CustomOpIr, HandleContainer, OperationIr, OperationOutput, TensorIr};
use burn_tensor::{BoolDType, DType, IntDType, Shape};

use crate::{SelectOps, Selection};

/// Queues `run`, which reads the `inputs` and registers outputs of `shape` and `dtypes`.
fn queue<B: FusionBackend, const IN: usize, const OUT: usize>(
    name: &'static str,
    inputs: [FusionTensor<B::FusionRuntime>; IN],
    shape: Shape,
    dtypes: [DType; OUT],
    run: impl Fn(&mut HandleContainer<B::Handle>, &[TensorIr; IN], &[TensorIr; OUT])
    + Send
    + Sync
    + 'static,
) -> [FusionTensor<B::FusionRuntime>; OUT] {
    let client = inputs[0].client.clone();
    let inputs = inputs.map(FusionTensor::into_ir);
    let outputs =
        dtypes.map(|dtype| TensorIr::uninit(client.create_empty_handle(), shape.clone(), dtype));
    let description = OperationIr::Custom(CustomOpIr::new(name, &inputs, &outputs));
    let operation = OperationFn(move |handles: &mut HandleContainer<B::Handle>| {
        run(handles, &inputs, &outputs);
        Ok(())
    });
    client
        .register(StreamId::current(), description, operation)
        .outputs()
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
            let dtypes = [tensor.dtype, dtype.into()];
            let name = concat!("burn_select::", stringify!($both));
            queue::<B, 1, 2>(
                name,
                [tensor],
                shape,
                dtypes,
                move |handles, [input], out| {
                    let (values, indices) = B::$both(handles.$get::<B>(input), selection, dtype);
                    handles.$register::<B>(&out[0].id, values);
                    handles.register_int_tensor::<B>(&out[1].id, indices);
                },
            )
            .into()
        }

        fn $values(tensor: $tensor<Self>, selection: Selection) -> $tensor<Self> {
            let (shape, dtypes) = (selection.output_shape(&tensor.shape), [tensor.dtype]);
            let name = concat!("burn_select::", stringify!($values));
            let [values] = queue::<B, 1, 1>(
                name,
                [tensor],
                shape,
                dtypes,
                move |handles, [input], [out]| {
                    let values = B::$values(handles.$get::<B>(input), selection);
                    handles.$register::<B>(&out.id, values);
                },
            );
            values
        }

        fn $indices(
            tensor: $tensor<Self>,
            selection: Selection,
            dtype: IntDType,
        ) -> IntTensor<Self> {
            let (shape, dtypes) = (selection.output_shape(&tensor.shape), [dtype.into()]);
            let name = concat!("burn_select::", stringify!($indices));
            let [indices] = queue::<B, 1, 1>(
                name,
                [tensor],
                shape,
                dtypes,
                move |handles, [input], [out]| {
                    let indices = B::$indices(handles.$get::<B>(input), selection, dtype);
                    handles.register_int_tensor::<B>(&out.id, indices);
                },
            );
            indices
        }
    };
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

    fn float_spread(
        values: FloatTensor<Self>,
        indices: IntTensor<Self>,
        dim: usize,
        len: usize,
    ) -> FloatTensor<Self> {
        let (mut shape, dtypes) = (values.shape.clone(), [values.dtype]);
        shape[dim] = len;
        let name = "burn_select::float_spread";
        let inputs = [values, indices];
        let [spread] = queue::<B, 2, 1>(
            name,
            inputs,
            shape,
            dtypes,
            move |handles, inputs, [out]| {
                let values = handles.get_float_tensor::<B>(&inputs[0]);
                let indices = handles.get_int_tensor::<B>(&inputs[1]);
                handles.register_float_tensor::<B>(
                    &out.id,
                    B::float_spread(values, indices, dim, len),
                );
            },
        );
        spread
    }

    fn index_mask(
        indices: IntTensor<Self>,
        dim: usize,
        len: usize,
        dtype: BoolDType,
    ) -> BoolTensor<Self> {
        let (mut shape, dtypes) = (indices.shape.clone(), [dtype.into()]);
        shape[dim] = len;
        let name = "burn_select::index_mask";
        let [mask] = queue::<B, 1, 1>(
            name,
            [indices],
            shape,
            dtypes,
            move |handles, [input], [out]| {
                let indices = handles.get_int_tensor::<B>(input);
                handles.register_bool_tensor::<B>(&out.id, B::index_mask(indices, dim, len, dtype));
            },
        );
        mask
    }
}
