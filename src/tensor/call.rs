//! One checked call, on its way to the backend that its device has.

use burn::backend::{Dispatch, DispatchAutodiffContext, DispatchDevice, DispatchTensor};
use burn_tensor::kind::{Basic, Kind, Ordered};
use burn_tensor::{Bool, DType, Device, Float, Int, IntDType, Shape, Tensor};

use super::fallback;
use crate::{Error, SelectOps, Selection};

/// The dtype of indices that the caller never sees. It holds any position.
const INTERNAL_INDEX: IntDType = IntDType::I32;

#[derive(Clone, Copy, PartialEq)]
enum Route {
    /// Through [`SelectOps`].
    Native,
    /// Burn has autodiff and this crate was built without: native indices, then Burn's `gather`.
    NativeIndices,
    Fallback,
}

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
        let tensor = match tensor.dtype() {
            DType::QFloat(_) => rekind(rekind::<D, K, Float>(tensor).dequantize()),
            _ => tensor,
        };
        let route = match is_native(&device) {
            true if device.is_autodiff() && !cfg!(feature = "autodiff") => Route::NativeIndices,
            true => Route::Native,
            false => Route::Fallback,
        };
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
        self.check_buffer(self.shape.num_elements(), DType::from(dtype).size());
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
        let selected = self.selection.output_shape(&self.shape).num_elements();
        let widest = self
            .tensor
            .dtype()
            .size()
            .max(DType::from(index_dtype).size());
        self.check_buffer(selected, widest);
    }

    /// A fused device would otherwise find out only when the result is read.
    #[track_caller]
    #[cfg_attr(not(feature = "cube"), allow(unused_variables))]
    fn check_buffer(&self, elements: usize, element_size: usize) {
        #[cfg(feature = "cube")]
        if let DispatchDevice::Cube(device) = self.device.clone().without_autodiff().as_dispatch() {
            let fits = crate::gpu::check_buffer(&device.client(), elements, element_size);
            accept(self.name, fits);
        }
    }
}

#[track_caller]
fn accept<T>(name: &str, checked: Result<T, Error>) -> T {
    match checked {
        Ok(value) => value,
        Err(error) => panic!("{name}: {error}"),
    }
}

fn is_native(device: &Device) -> bool {
    let device = device.clone().without_autodiff();
    let device: &DispatchDevice = device.as_dispatch();
    match device {
        #[cfg(feature = "flex")]
        DispatchDevice::Flex(_) => true,
        #[cfg(feature = "cube")]
        DispatchDevice::Cube(_) => true,
        // Which other variants exist depends on Burn's features, not ours.
        #[allow(unreachable_patterns)]
        _ => false,
    }
}

/// The same tensor, under the name of its kind that the caller knows.
fn rekind<const D: usize, From: Basic, To: Basic>(tensor: Tensor<D, From>) -> Tensor<D, To> {
    Tensor::from_dispatch(tensor.into_dispatch())
}

/// Runs an op whose result has no gradient, so that it needs no autodiff support from this crate.
fn outside_autodiff<const D: usize, In: Basic, Out: Basic>(
    tensor: Tensor<D, In>,
    op: impl FnOnce(DispatchTensor) -> DispatchTensor,
) -> Tensor<D, Out> {
    let mut tensor = tensor.into_dispatch();
    let context = tensor.autodiff;
    if context != DispatchAutodiffContext::Disabled {
        tensor = match In::KIND {
            Kind::Float => Tensor::<D>::from_dispatch(tensor).inner().into_dispatch(),
            _ => Tensor::<D, Int>::from_dispatch(tensor)
                .inner()
                .into_dispatch(),
        };
    }
    let mut result = op(tensor);
    result.autodiff = context;
    Tensor::from_dispatch(result)
}
