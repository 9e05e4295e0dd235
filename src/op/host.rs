//! Between Flex's tensors and the CPU engine's slices.

use burn_flex::{FlexTensor, Layout};
use burn_tensor::{Bytes, DType, Shape, TensorData};

use crate::cpu::{self, Flat, Lane, with_lane};
use crate::spec::Rows;

pub(super) fn dense<T: bytemuck::Pod + Send + Sync>(
    data: Vec<T>,
    shape: impl Into<Shape>,
    dtype: DType,
) -> FlexTensor {
    let layout = Layout::contiguous(shape.into());
    FlexTensor::new(Bytes::from_elems(data), layout, dtype)
}

/// The whole buffer. An empty one need not be aligned.
pub(super) fn lanes<T: Lane>(tensor: &FlexTensor) -> &[T] {
    match tensor.bytes() {
        [] => &[],
        bytes => bytemuck::cast_slice(bytes),
    }
}

pub(super) fn flat<T: Lane>(tensor: &FlexTensor) -> Flat<'_, T> {
    let layout = tensor.layout();
    let strides = layout.strides().iter().copied();
    let rows = Rows::longest(layout.shape(), strides, layout.start_offset());
    Flat::new(lanes(tensor), rows)
}

/// What another backend hands back may not be aligned for its dtype.
pub(crate) fn aligned(data: TensorData) -> FlexTensor {
    let (size, bytes) = (data.dtype().size(), data.bytes());
    if bytes.as_ptr().addr().is_multiple_of(size) {
        return FlexTensor::from_data(data);
    }
    with_lane!(size, T => {
        dense(bytemuck::pod_collect_to_vec::<u8, T>(bytes), data.shape().clone(), data.dtype())
    })
}

/// A negative count is zero.
pub(crate) fn read_count(count: &FlexTensor) -> usize {
    let (layout, dtype) = (count.layout(), count.dtype());
    assert!(layout.num_elements() > 0, "a count has one element");
    let count = with_lane!(dtype.size(), T => lanes::<T>(count)[layout.start_offset()].extend());
    match dtype.is_uint() {
        true => (count as u64 & u64::MAX >> (64 - 8 * dtype.size())) as usize,
        false => count.max(0) as usize,
    }
}

/// The first `count` entries of `list`, cut or padded to `capacity`.
pub(super) fn padded(list: FlexTensor, count: usize, capacity: usize, padding: i32) -> FlexTensor {
    let len = list.layout().num_elements();
    if count == capacity && len == capacity {
        return list;
    }
    let list = list.to_contiguous();
    with_lane!(list.dtype().size(), T => {
        let mut output: Vec<T> = cpu::zeroed(capacity);
        let (kept, rest) = output.split_at_mut(count.min(capacity).min(len));
        kept.copy_from_slice(&lanes(&list)[..kept.len()]);
        if padding != 0 {
            rest.fill(T::low_bits(padding.into()));
        }
        dense(output, [capacity], list.dtype())
    })
}
