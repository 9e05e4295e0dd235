use burn_tensor::kind::Basic;
use burn_tensor::{Bool, DType, Float, Int, Tensor};

/// A result of fixed size, made without waiting for the device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Padded<const D: usize, K: Basic = Float> {
    /// What was kept, as far as it fits. After that come zeros, or -1 where these are indices.
    pub values: Tensor<D, K>,
    /// One element: how many the mask keeps, even if that is more than the capacity.
    pub count: Tensor<1, Int>,
    pub(super) capacity: usize,
}

impl<const D: usize, K: Basic> Padded<D, K> {
    /// For each of the `capacity` places, whether it holds something kept rather than padding.
    pub fn valid_mask(&self) -> Tensor<1, Bool> {
        below(self.count.clone(), self.capacity)
    }
}

/// Whether each of `0..len` is below the one-element `count`.
pub(super) fn below(count: Tensor<1, Int>, len: usize) -> Tensor<1, Bool> {
    let device = count.device();
    if len == 0 {
        return Tensor::empty([0], &device);
    }
    // The count's own dtype may be too narrow for the capacity.
    let dtype = if len > i32::MAX as usize {
        DType::I64
    } else {
        DType::I32
    };
    Tensor::<1, Int>::arange(0..len as i64, (&device, dtype)).lower(count.cast(dtype))
}

/// All of a tensor's values, with the kept ones first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Partitioned<K: Basic = Float> {
    /// The kept values, then the rest, both in row-major order.
    pub values: Tensor<1, K>,
    /// One element: how many were kept.
    pub count: Tensor<1, Int>,
}
