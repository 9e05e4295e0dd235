//! Burn's own selection ops: recognizing them in the stream, and running them on our kernels.

use burn_cubecl::CubeBackend;
use burn_cubecl::fusion::CubeFusionHandle;
use burn_fusion::stream::Context;
use burn_ir::{BackendIr, NumericOperationIr, OperationIr, TensorHandle, TensorIr};

use crate::backend::cube::select;
use crate::spec::accept;
use crate::{Error, Selection, TopKOptions};

#[derive(Clone, Copy)]
enum Kind {
    TopK,
    ArgMax,
    ArgMin,
}

/// One of Burn's selections. Its tensors are relative to the block, so their shapes are not real.
pub(super) struct BuiltinSelection<'a> {
    kind: Kind,
    dim: usize,
    input: &'a TensorIr,
    values: Option<&'a TensorIr>,
    indices: Option<&'a TensorIr>,
}

impl<'a> BuiltinSelection<'a> {
    pub fn recognize(operation: &'a OperationIr) -> Option<Self> {
        let (OperationIr::NumericFloat(_, operation) | OperationIr::NumericInt(_, operation)) =
            operation
        else {
            return None;
        };
        use NumericOperationIr as Op;
        let (kind, dim, input, values, indices) = match operation {
            Op::TopK(op) => (Kind::TopK, op.axis, &op.input, Some(&op.out), None),
            Op::ArgTopK(op) => (Kind::TopK, op.axis, &op.input, None, Some(&op.out)),
            Op::ArgMax(op) => (Kind::ArgMax, op.axis, &op.input, None, Some(&op.out)),
            Op::ArgMin(op) => (Kind::ArgMin, op.axis, &op.input, None, Some(&op.out)),
            Op::TopKWithIndices(op) => (
                Kind::TopK,
                op.dim,
                &op.tensor,
                Some(&op.out),
                Some(&op.out_indices),
            ),
            _ => return None,
        };
        Some(Self {
            kind,
            dim,
            input,
            values,
            indices,
        })
    }

    pub fn run(&self, context: &mut Context<CubeFusionHandle>) {
        let real = |tensor: &TensorIr| &context.tensors[&tensor.id];
        let (input, values, indices) = (
            real(self.input),
            self.values.map(real),
            self.indices.map(real),
        );
        let output = values.or(indices).expect("a selection has an output");
        let selection = match self.kind {
            Kind::TopK => {
                let options = TopKOptions::default().dim(self.dim);
                Selection::top_k(&input.shape, output.shape[self.dim], options)
            }
            Kind::ArgMax => Selection::arg_max(&input.shape, self.dim, false),
            Kind::ArgMin => Selection::arg_min(&input.shape, self.dim, false),
        };
        let name = match self.kind {
            Kind::TopK => "Burn's topk",
            Kind::ArgMax => "Burn's argmax",
            Kind::ArgMin => "Burn's argmin",
        };
        let selection = accept(name, selection);
        let index_dtype = indices.map(|indices| indices.dtype.into());
        if let Err(Error::IndexOverflow { len, dtype }) = selection.check(&input.shape, index_dtype)
        {
            panic!(
                "{name}: indices into a dim of {len} values do not fit {dtype:?}; an Int tensor's \
         indices have its own dtype there, so widen that or call top_k, arg_max or arg_min"
            );
        }

        // Only the op itself knows whether it is the input's last reader.
        let tensor = CubeBackend::float_tensor(TensorHandle {
            handle: context.handles.get_handle(&input.id, &self.input.status),
            shape: input.shape.clone(),
        });
        let selected = select(tensor, selection, values.is_some(), index_dtype);
        for (output, tensor) in [values.zip(selected.0), indices.zip(selected.1)]
            .into_iter()
            .flatten()
        {
            context.handles.register_handle(output.id, tensor.into());
        }
    }
}
