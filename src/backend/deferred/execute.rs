//! Running one of our custom operations on a real backend.

use burn_ir::{BackendIr, CustomOpIr, HandleContainer, TensorIr};
use burn_tensor::DType;

use super::op::{self, Settings};
use crate::{Grouping, SelectOps};

pub(crate) fn execute<B: BackendIr + SelectOps>(
    handles: &mut HandleContainer<B::Handle>,
    operation: &CustomOpIr,
) {
    let (inputs, outputs) = (&operation.inputs, &operation.outputs);
    let (input, output) = (&inputs[0], &outputs[0]);
    let int = |handles: &mut HandleContainer<B::Handle>, at: usize| {
        handles.get_int_tensor::<B>(&inputs[at])
    };
    let index_dtype = || outputs[outputs.len() - 1].dtype.into();
    let ints = |tensors: Vec<_>| tensors.into_iter().map(B::int_tensor_handle).collect();

    // Evaluates `$body` with `$tensor` as the first input, `$method` as the method for its kind, and
    // `$wrap` as what makes a handle of that kind.
    macro_rules! by_kind {
        (
            $tensor:ident, $method:ident = $float:ident | $int:ident $(| $bool:ident)?,
            $wrap:pat => $body:expr
        ) => {
            match input.dtype {
                $(DType::Bool(_) => {
                    let ($method, $wrap) = (B::$bool, B::bool_tensor_handle);
                    let $tensor = handles.get_bool_tensor::<B>(input);
                    $body
                })?
                dtype if dtype.is_float() => {
                    let ($method, $wrap) = (B::$float, B::float_tensor_handle);
                    let $tensor = handles.get_float_tensor::<B>(input);
                    $body
                }
                _ => {
                    let ($method, $wrap) = (B::$int, B::int_tensor_handle);
                    let $tensor = int(handles, 0);
                    $body
                }
            }
        };
    }

    let results: Vec<B::Handle> = match operation.id.as_str() {
        op::SELECT => by_kind!(tensor, select = float_top_k | int_top_k, wrap => {
            let (values, indices) = select(tensor, settings(operation), index_dtype());
            vec![wrap(values), B::int_tensor_handle(indices)]
        }),
        op::SELECT_VALUES => {
            by_kind!(tensor, select = float_top_k_values | int_top_k_values, wrap => {
                vec![wrap(select(tensor, settings(operation)))]
            })
        }
        op::SELECT_INDICES => {
            by_kind!(tensor, select = float_top_k_indices | int_top_k_indices, _ => {
                ints(vec![select(tensor, settings(operation), index_dtype())])
            })
        }
        op::SPREAD => {
            let ([dim], values) = (settings(operation), handles.get_float_tensor::<B>(input));
            vec![B::float_tensor_handle(B::float_spread(
                values,
                int(handles, 1),
                dim,
                output.shape[dim],
            ))]
        }
        op::INDEX_MASK => {
            let [dim] = settings(operation);
            vec![B::bool_tensor_handle(B::index_mask(
                int(handles, 0),
                dim,
                output.shape[dim],
                output.dtype.into(),
            ))]
        }
        op::SCAN_MASK => {
            let (scan, count) = B::scan_mask(handles.get_bool_tensor::<B>(input), index_dtype());
            ints(vec![scan, count])
        }
        op::COMPACT => {
            by_kind!(tensor, compact = float_compact | int_compact | bool_compact, wrap => {
                vec![wrap(compact(tensor, int(handles, 1), settings(operation)))]
            })
        }
        op::UNCOMPACT => {
            let (compacted, shape) = (handles.get_float_tensor::<B>(input), output.shape.clone());
            vec![B::float_tensor_handle(B::float_uncompact(
                compacted,
                int(handles, 1),
                settings(operation),
                shape,
            ))]
        }
        op::LOCATE => ints(vec![B::locate(
            int(handles, 0),
            settings(operation),
            index_dtype(),
        )]),
        op::BELOW_COUNT => {
            vec![B::bool_tensor_handle(B::below_count(
                int(handles, 0),
                output.shape[0],
                output.dtype.into(),
            ))]
        }
        op::GROUP => by_kind!(tensor, group = float_group | int_group, _ => {
            ints(<[_; 4]>::from(group(tensor, settings(operation))).into())
        }),
        op::TAKE => by_kind!(tensor, take = float_take | int_take | bool_take, wrap => {
            let grouping: Grouping = settings(operation);
            let capacity = output.shape[grouping.dim.unwrap_or(0)];
            vec![wrap(take(tensor, int(handles, 1), int(handles, 2), grouping, capacity))]
        }),
        op::CAST_INDICES => ints(vec![B::cast_indices(int(handles, 0), index_dtype())]),
        op::PREFIX => {
            let [padding] = settings(operation);
            ints(vec![B::prefix(
                int(handles, 0),
                int(handles, 1),
                output.shape[0],
                padding as i32,
            )])
        }
        other => unreachable!("{other} is not an op of burn-select"),
    };
    for (TensorIr { id, .. }, handle) in outputs.iter().zip(results) {
        handles.register_handle(*id, handle);
    }
}

fn settings<S: Settings>(operation: &CustomOpIr) -> S {
    S::from_scalars(operation.scalars.iter().copied())
}
