//! One checked call, on its way to the backend that its device has.

use burn::backend::Dispatch;
use burn_tensor::kind::{Kind, Ordered};
use burn_tensor::{Bool, Device, Int, IntDType, Shape, Tensor};

use super::fallback;
use crate::spec::accept;
use crate::tensor::route::{INTERNAL_INDEX, Route, check_buffer, dequantized, outside_autodiff};
use crate::{Error, SelectOps, Selection};

pub(super) struct Call<const D: usize, K: Ordered> {
    name: &'static str,
    tensor: Tensor<D, K>,
    shape: Shape,
    device: Device,
    selection: Selection,
    route: Route,
}

impl<const D: usize, K: Ordered> Call<D, K> {
    #[track_caller]
    pub fn new(
        name: &'static str,
        tensor: Tensor<D, K>,
        describe: impl FnOnce(&Shape) -> Result<Selection, Error>,
    ) -> Self {
        let (shape, device) = (tensor.shape(), tensor.device());
        let selection = accept(name, describe(&shape));
        let (tensor, route) = (dequantized(tensor), Route::of(&device));
        Self {
            name,
            tensor,
            shape,
            device,
            selection,
            route,
        }
    }

    #[track_caller]
    pub fn both(self) -> (Tensor<D, K>, Tensor<D, Int>) {
        let dtype = self.device.settings().int_dtype;
        self.check(dtype);
        if self.route != Route::Native {
            let tensor = self.tensor.clone();
            let dim = self.selection.dim;
            let indices = self.indices_as(dtype);
            return (tensor.gather(dim, indices.clone()), indices);
        }
        let tensor = self.tensor.into_dispatch();
        let (values, indices) = match K::KIND {
            Kind::Float => Dispatch::float_top_k(tensor, self.selection, dtype),
            _ => Dispatch::int_top_k(tensor, self.selection, dtype),
        };
        (
            Tensor::from_dispatch(values),
            Tensor::from_dispatch(indices),
        )
    }

    #[track_caller]
    pub fn values(self) -> Tensor<D, K> {
        self.check(INTERNAL_INDEX);
        if self.route != Route::Native {
            let (tensor, dim) = (self.tensor.clone(), self.selection.dim);
            return tensor.gather(dim, self.indices_as(INTERNAL_INDEX));
        }
        let tensor = self.tensor.into_dispatch();
        Tensor::from_dispatch(match K::KIND {
            Kind::Float => Dispatch::float_top_k_values(tensor, self.selection),
            _ => Dispatch::int_top_k_values(tensor, self.selection),
        })
    }

    #[track_caller]
    pub fn indices(self) -> Tensor<D, Int> {
        let dtype = self.device.settings().int_dtype;
        self.check(dtype);
        self.indices_as(dtype)
    }

    #[track_caller]
    pub fn mask(self) -> Tensor<D, Bool> {
        let dtype = self.device.settings().bool_dtype;
        self.check(INTERNAL_INDEX);
        accept(
            self.name,
            check_buffer(&self.device, &self.shape, dtype.into()),
        );
        if self.route == Route::Fallback {
            return fallback::mask(self.tensor, self.selection);
        }
        let (dim, len) = (self.selection.dim, self.shape[self.selection.dim]);
        let indices = self.indices_as(INTERNAL_INDEX);
        outside_autodiff(indices, |indices| {
            Dispatch::index_mask(indices, dim, len, dtype)
        })
    }

    fn indices_as(self, dtype: IntDType) -> Tensor<D, Int> {
        if self.route == Route::Fallback {
            return fallback::indices(self.tensor, self.selection, dtype);
        }
        outside_autodiff(self.tensor, |tensor| match K::KIND {
            Kind::Float => Dispatch::float_top_k_indices(tensor, self.selection, dtype),
            _ => Dispatch::int_top_k_indices(tensor, self.selection, dtype),
        })
    }

    #[track_caller]
    fn check(&self, index_dtype: IntDType) {
        accept(
            self.name,
            self.selection.check(&self.shape, Some(index_dtype)),
        );
        let shape = self.selection.output_shape(&self.shape);
        // The radix sort's keys and positions are never larger than one of these.
        let dtypes = [
            self.tensor.dtype(),
            index_dtype.into(),
            INTERNAL_INDEX.into(),
        ];
        let widest = dtypes.into_iter().max_by_key(|dtype| dtype.size());
        accept(
            self.name,
            check_buffer(&self.device, &shape, widest.expect("there are three")),
        );
    }
}
