//! From an ordinary `Tensor` to a `CubeTensor` and back, whether or not Burn fuses the device.

use burn::backend::{
    BackendTensor, BackendTypes, Cube, DispatchTensor, DispatchTensorKind, TensorMetadata,
};
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use burn_fusion::custom::StreamId;
use burn_fusion::{Fusion, FusionBackend, NoOp, get_client};
use burn_ir::{InitOperationIr, OperationIr, OperationOutput};
use burn_tensor::kind::{Basic, Kind};
use burn_tensor::{DType, Tensor};

use super::call::operand;
use crate::backend::route::untracked;
use crate::op::{of_kind, primitive};
use crate::spec::Error;

/// The buffer behind `tensor`, with no copy. Pending fused work is queued first, and nothing is
/// awaited. A quantized tensor is dequantized, and gradients do not pass.
///
/// ```
#[doc = include_str!("../doc_setup/cube.txt")]
/// let buffer = cube::from_tensor(Tensor::<1>::ones([4], &Device::default()))?;
/// assert_eq!(buffer.meta.num_elements(), 4);
/// assert!(cube::from_tensor(Tensor::<1>::ones([4], &Device::flex())).is_err());
/// # Ok::<(), Error>(())
/// ```
pub fn from_tensor<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> Result<CubeTensor, Error> {
    let device = tensor.device();
    match untracked(operand(tensor)).kind {
        DispatchTensorKind::Cube(tensor) => Ok(Cube::unwrap(tensor)),
        // Which other variants exist depends on Burn's features, not ours.
        #[allow(unreachable_patterns)]
        _ => Err(Error::NotCube(format!("{device:?}"))),
    }
}

/// `tensor` as an ordinary `Tensor` of its own rank and kind, with no copy.
///
/// ```
#[doc = include_str!("../doc_setup/cube.txt")]
/// let buffer = cube::from_tensor(Tensor::<1, Int>::from_data([1, 2, 3], &Device::default()))?;
/// assert!(cube::into_tensor::<2, Int>(buffer.clone()).is_err());
/// assert_eq!(cube::into_tensor::<1, Int>(buffer)?.sum().into_scalar::<i32>(), 6);
/// # Ok::<(), Error>(())
/// ```
pub fn into_tensor<const D: usize, K: Basic>(tensor: CubeTensor) -> Result<Tensor<D, K>, Error> {
    let (rank, dtype) = (tensor.rank(), tensor.dtype);
    let kind = match dtype {
        DType::QFloat(_) => return Err(Error::DType(dtype)),
        _ if dtype.is_float() => Kind::Float,
        _ if dtype.is_bool() => Kind::Bool,
        _ => Kind::Int,
    };
    if (rank, kind) != (D, K::KIND) {
        let wanted = format!("Tensor<{D}, {}>", K::name());
        return Err(Error::TensorType {
            rank,
            dtype,
            wanted,
        });
    }
    Ok(Tensor::from_dispatch(DispatchTensor {
        kind: DispatchTensorKind::Cube(Cube::wrap(tensor)),
        autodiff: Default::default(),
    }))
}

/// What Burn's `Cube` can be.
trait HoldsCubeTensors: BackendTypes + Sized {
    fn unwrap(tensor: BackendTensor<Self>) -> CubeTensor;
    fn wrap(tensor: CubeTensor) -> BackendTensor<Self>;
}

impl HoldsCubeTensors for CubeBackend {
    fn unwrap(tensor: BackendTensor<Self>) -> CubeTensor {
        primitive(tensor)
    }

    fn wrap(tensor: CubeTensor) -> BackendTensor<Self> {
        of_kind(tensor)
    }
}

impl<B: FusionBackend<FloatTensorPrimitive = CubeTensor>> HoldsCubeTensors for Fusion<B> {
    // Every kind is the same type underneath, so the float methods serve for all.
    fn unwrap(tensor: BackendTensor<Self>) -> CubeTensor {
        let tensor = primitive(tensor);
        tensor.client.clone().resolve_tensor_float::<B>(tensor)
    }

    fn wrap(tensor: CubeTensor) -> BackendTensor<Self> {
        let (shape, dtype) = (tensor.shape(), tensor.dtype);
        let client = get_client::<B>(&device_of::<B>(&tensor));
        let handle = B::float_tensor_handle(tensor);
        let init = InitOperationIr::create(shape, dtype, || client.register_tensor_handle(handle));
        let outputs = client.register(
            StreamId::current(),
            OperationIr::Init(init),
            NoOp::<B>::new(),
        );
        of_kind(outputs.output())
    }
}

fn device_of<B: BackendTypes>(tensor: &B::FloatTensorPrimitive) -> B::Device {
    tensor.device()
}
