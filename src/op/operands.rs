//! An op's tensors, whatever their kinds, and their way through Burn's dispatch.

use burn::backend::{
    Backend, BackendTensor, BackendTypes, Dispatch, DispatchAutodiffContext, DispatchTensor,
    DispatchTensorKind, ExtensionType, TensorMetadata,
};
use burn_tensor::{DType, Shape};
use smallvec::SmallVec;

use crate::spec::Error;

/// Inline, because a small call is mostly its allocations.
pub type Many<T> = SmallVec<T, 2>;

#[inline(always)]
pub(crate) fn many<T, const N: usize>(tensors: [T; N]) -> Many<T> {
    SmallVec::from(tensors)
}

#[inline(always)]
pub(crate) fn exactly<T, const N: usize>(tensors: Many<T>) -> [T; N] {
    assert_eq!(tensors.len(), N, "the op has another number of tensors");
    let mut tensors = tensors.into_iter();
    std::array::from_fn(|_| tensors.next().expect("they were counted"))
}

/// What is known of a tensor without its values.
#[derive(Clone, Debug, PartialEq)]
pub struct Meta {
    pub shape: Shape,
    pub dtype: DType,
}

impl Meta {
    #[inline]
    pub fn new(shape: impl Into<Shape>, dtype: impl Into<DType>) -> Self {
        let (shape, dtype) = (shape.into(), dtype.into());
        Self { shape, dtype }
    }

    #[inline]
    pub fn of(tensor: &impl TensorMetadata) -> Self {
        Self::new(tensor.shape(), tensor.dtype())
    }

    /// Refuses a tensor that is not what was `expected`.
    pub fn check(&self, is_expected: bool, expected: &'static str) -> Result<(), Error> {
        match is_expected {
            true => Ok(()),
            false => Err(Error::malformed(expected, &self.shape, self.dtype)),
        }
    }
}

/// The inputs or the results of an op.
pub struct Operands<B: BackendTypes>(pub Many<BackendTensor<B>>);

impl<B: Backend> ExtensionType<B> for Operands<B> {
    type Target = Operands<Dispatch>;

    fn map_to_dispatch<F>(self, map_kind: F, autodiff: DispatchAutodiffContext) -> Self::Target
    where
        F: Fn(BackendTensor<B>) -> DispatchTensorKind,
    {
        let kinds = self.0.into_iter().map(map_kind);
        let tensors = kinds.map(|kind| of_kind(DispatchTensor { kind, autodiff }));
        Operands(tensors.collect())
    }

    fn map_from_dispatch<F>(target: Self::Target, unwrap_kind: F) -> Self
    where
        F: Fn(DispatchTensor) -> BackendTensor<B>,
    {
        Self(
            target
                .0
                .into_iter()
                .map(primitive)
                .map(unwrap_kind)
                .collect(),
        )
    }

    fn routing_tensor(target: &Self::Target) -> Option<&DispatchTensor> {
        target.tensors().next()
    }

    fn routing_float_tensor(target: &Self::Target) -> Option<&DispatchTensor> {
        target.tensors().find(|tensor| tensor.dtype().is_float())
    }

    fn autodiff_context(target: &Self::Target) -> DispatchAutodiffContext {
        let contexts = target.tensors().map(|tensor| tensor.autodiff);
        contexts.fold(Default::default(), DispatchAutodiffContext::merge)
    }
}

impl Operands<Dispatch> {
    fn tensors(&self) -> impl Iterator<Item = &DispatchTensor> {
        self.0.iter().map(|tensor| match tensor {
            BackendTensor::Float(it) | BackendTensor::Int(it) | BackendTensor::Bool(it) => it,
            _ => unreachable!("it was dequantized"),
        })
    }
}

/// For a backend that has one type for every kind.
pub(crate) fn primitive<T, B>(tensor: BackendTensor<B>) -> T
where
    B: BackendTypes<FloatTensorPrimitive = T, IntTensorPrimitive = T, BoolTensorPrimitive = T>,
{
    match tensor {
        BackendTensor::Float(it) | BackendTensor::Int(it) | BackendTensor::Bool(it) => it,
        _ => unreachable!("it was dequantized and untracked"),
    }
}

/// The way back, by the dtype.
pub(crate) fn of_kind<T: TensorMetadata, B>(tensor: T) -> BackendTensor<B>
where
    B: BackendTypes<FloatTensorPrimitive = T, IntTensorPrimitive = T, BoolTensorPrimitive = T>,
{
    match tensor.dtype() {
        DType::Bool(_) => BackendTensor::Bool(tensor),
        dtype if dtype.is_float() => BackendTensor::Float(tensor),
        _ => BackendTensor::Int(tensor),
    }
}
