//! One call of a method: its name for panics, its device, and the way to run checked ops there.

use burn::backend::{DispatchTensor, TensorMetadata};
use burn_tensor::kind::Basic;
use burn_tensor::{DType, Device, Int, IntDType, Tensor};

#[cfg(feature = "flex")]
use super::direct;
use crate::backend::limits::Limits;
use crate::backend::route::Engine;
use crate::op::{CastIndices, Meta, Op, Runner, exactly};
use crate::spec::{Error, INTERNAL_INDEX, accept};

pub(super) struct Call {
    pub name: &'static str,
    pub device: Device,
    pub engine: Engine,
    pub limits: Limits,
    /// That of the indices and counts that are returned.
    pub int_dtype: IntDType,
}

impl Call {
    pub fn new(name: &'static str, device: Device) -> Self {
        let engine = Engine::of(&device);
        let limits = Limits::of(&device, engine);
        Self {
            name,
            int_dtype: device.settings().int_dtype,
            device,
            engine,
            limits,
        }
    }

    #[inline]
    #[track_caller]
    pub fn accept<T>(&self, checked: Result<T, Error>) -> T {
        accept(self.name, checked)
    }

    #[track_caller]
    pub fn check_same_device(&self, other: Device) {
        let [own, other] = [self.device.clone(), other].map(Device::without_autodiff);
        if own != other {
            self.accept(Err(Error::two_devices(own, other)))
        }
    }

    /// Refuses an int dtype that cannot hold the -1 that pads indices.
    #[track_caller]
    pub fn check_signed(&self) {
        let dtype = DType::from(self.int_dtype);
        if dtype.is_uint() {
            self.accept(Err(Error::UnsignedPadding(dtype)))
        }
    }

    #[track_caller]
    pub fn check_buffer(&self, buffer: &Meta) {
        self.accept(self.limits.check_buffer(buffer));
    }

    /// Checks an op ahead of time, when its other inputs are lists that earlier ops have yet to make.
    #[track_caller]
    pub fn check_ahead<const IN: usize>(&self, op: &impl Op<IN>, first: Meta) {
        let mut inputs = std::array::from_fn(|_| Meta::new([0], INTERNAL_INDEX));
        inputs[0] = first;
        self.check(op, &inputs);
    }

    #[track_caller]
    fn check<const IN: usize>(&self, op: &impl Op<IN>, inputs: &[Meta; IN]) {
        let outputs = self.accept(op.outputs(inputs));
        for output in &outputs {
            self.check_buffer(output);
        }
        if self.engine == Engine::Kernels {
            for buffer in &op.scratch(inputs) {
                self.check_buffer(buffer);
            }
        }
    }

    #[track_caller]
    pub fn run<const IN: usize, const OUT: usize>(
        &self,
        op: impl Op<IN>,
        inputs: [DispatchTensor; IN],
    ) -> [DispatchTensor; OUT] {
        self.check(&op, &inputs.each_ref().map(Meta::of));
        self.run_checked(op, inputs)
    }

    /// For an op that has passed [`check_ahead`](Self::check_ahead).
    #[track_caller]
    pub fn run_checked<const IN: usize, const OUT: usize>(
        &self,
        op: impl Op<IN>,
        inputs: [DispatchTensor; IN],
    ) -> [DispatchTensor; OUT] {
        #[cfg(feature = "flex")]
        if inputs.iter().all(direct::is_plain) {
            return exactly(self.accept(op.on_cpu(inputs.map(direct::unwrap)))).map(direct::wrap);
        }
        exactly(self.engine.run(op, inputs))
    }

    /// For an op with one result.
    #[track_caller]
    pub fn tensor<const D: usize, K: Basic, const IN: usize>(
        &self,
        op: impl Op<IN>,
        inputs: [DispatchTensor; IN],
    ) -> Tensor<D, K> {
        let [result] = self.run(op, inputs);
        Tensor::from_dispatch(result)
    }

    /// Indices or counts of at most `largest`, in the device's int dtype.
    #[track_caller]
    pub fn returned<const D: usize>(&self, list: DispatchTensor, largest: usize) -> Tensor<D, Int> {
        match self.int_dtype {
            dtype if list.dtype() == dtype.into() => Tensor::from_dispatch(list),
            dtype => self.tensor(CastIndices { dtype, largest }, [list]),
        }
    }
}

/// A tensor as an op takes it.
pub(super) fn operand<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> DispatchTensor {
    dequantized(tensor).into_dispatch()
}

pub(super) fn dequantized<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> Tensor<D, K> {
    match tensor.dtype() {
        DType::QFloat(_) => {
            let float = Tensor::<D>::from_dispatch(tensor.into_dispatch());
            Tensor::from_dispatch(float.dequantize().into_dispatch())
        }
        _ => tensor,
    }
}
