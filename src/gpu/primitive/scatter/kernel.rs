//! Turning indices and counts back into dense tensors, with a unit per value.

use cubecl::prelude::*;
use cubecl::std::tensor::layout::linear::LinearView;

/// Puts `values`, or ones, at `indices` of an `[outer, len, inner]` output.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn spread_values<E: Numeric, I: Numeric>(
    values: ComptimeOption<LinearView<'_, E>>,
    indices: LinearView<'_, I>,
    output: &mut [E],
    k: usize,
    len: usize,
    inner: usize,
    #[define(E, I)] _types: [ElemType; 2],
) {
    if !indices.is_in_bounds(ABSOLUTE_POS) {
        terminate!();
    }
    let index = usize::cast_from(indices.read(ABSOLUTE_POS));
    let mut value = E::cast_from(1u32);
    #[comptime]
    if let ComptimeOption::Some(values) = values {
        value = values.read(ABSOLUTE_POS);
    }
    if index < len {
        let outer = ABSOLUTE_POS / (k * inner);
        output[(outer * len + index) * inner + ABSOLUTE_POS % inner] = value;
    }
}

/// Writes whether each place of `output` is below `count[0]`.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn mark_below<E: Numeric, I: Numeric>(
    count: &[I],
    output: &mut [E],
    len: usize,
    #[define(E, I)] _types: [ElemType; 2],
) {
    if ABSOLUTE_POS < len {
        output[ABSOLUTE_POS] = E::cast_from(ABSOLUTE_POS < read_count::<I>(count));
    }
}

/// The one element of `count`, or zero for a negative one.
#[cube]
pub fn read_count<I: Numeric>(count: &[I]) -> usize {
    usize::cast_from(max(count[0], I::cast_from(0u32)))
}
