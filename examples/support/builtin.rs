//! Burn's own top-k, to time ours against.

use burn::prelude::*;
use burn::tensor::kind::Ordered;

/// Burn's GPU kernel is unrolled by `k` and stalls when that is large, so past this it sorts.
const LARGEST_UNROLLED_K: usize = 128;

pub fn top_k<const D: usize, K: Ordered>(
    tensor: Tensor<D, K>,
    k: usize,
) -> (Tensor<D, K>, Tensor<D, Int>) {
    if k <= LARGEST_UNROLLED_K {
        return tensor.topk_with_indices(k, -1);
    }
    let (values, indices) = tensor.sort_descending_with_indices(-1);
    (values.narrow(-1, 0, k), indices.narrow(-1, 0, k))
}
