use burn::prelude::*;
use burn::tensor::kind::Ordered;
use burn_select::prelude::*;

use super::{Contest, Times};
use crate::cases::Case;
use crate::support::array::Array;
use crate::support::oracle::{Query, answer};

impl Contest<'_> {
    pub(super) fn rank(&self, case: &Case, query: Query, input: &Array) -> Times {
        match case.shape {
            [rows, len, 1] => self.run_at_rank::<2>(case, query, input, vec![rows, len]),
            shape => self.run_at_rank::<3>(case, query, input, shape.to_vec()),
        }
    }

    fn run_at_rank<const D: usize>(
        &self,
        case: &Case,
        query: Query,
        input: &Array,
        shape: Vec<usize>,
    ) -> Times {
        let input = &Array {
            shape,
            ..input.clone()
        };
        if case.backward {
            return self.run_backward::<D>(case, query, input);
        }
        match case.dtype.is_float() {
            true => self.run_forward::<D, Float>(case, query, input),
            false => self.run_forward::<D, Int>(case, query, input),
        }
    }

    fn run_forward<const D: usize, K: Ordered>(
        &self,
        case: &Case,
        query: Query,
        input: &Array,
    ) -> Times {
        let tensor = input.tensor::<D, K>(self.device);
        let options = TopKOptions::default().dim(1);
        let both = |(values, indices)| (Some(values), indices);
        let ours = || match query {
            Query::Largest(k) => both(tensor.clone().top_k_with(k, options)),
            Query::Smallest(k) => both(tensor.clone().top_k_with(k, options.smallest())),
            Query::ArgMax { .. } => (None, tensor.clone().arg_max(1)),
            Query::ArgMin { .. } => (None, tensor.clone().arg_min(1)),
            Query::Nth(nth) => both(tensor.clone().nth_value(nth, 1)),
            Query::Partition(nth) => both(tensor.clone().partition(nth, 1)),
        };
        let burn = || match query {
            // Burn has no smallest-k. Its largest-k is the same work.
            Query::Largest(k) | Query::Smallest(k) => both(tensor.clone().topk_with_indices(k, 1)),
            Query::ArgMax { .. } => (None, tensor.clone().argmax(1)),
            Query::ArgMin { .. } => (None, tensor.clone().argmin(1)),
            // Burn has neither, and its median is this sort.
            Query::Nth(_) | Query::Partition(_) => both(tensor.clone().sort_with_indices(1)),
        };

        let (expected, (values, indices)) = (answer(input, 1, query), ours());
        Array::of(indices).assert_same(&expected.indices, &case.to_string());
        if let Some(values) = values {
            Array::of(values).assert_same(&expected.values, &case.to_string());
        }
        let k = if let Query::Largest(k) | Query::Smallest(k) = query {
            k
        } else {
            1
        };
        self.time_both(k, ours, burn)
    }

    fn run_backward<const D: usize>(&self, case: &Case, query: Query, input: &Array) -> Times {
        let expected = answer(input, 1, query);
        let (k, device) = (expected.indices.shape[1], self.device.clone().autodiff());
        let tensor = input.tensor::<D, Float>(&device).require_grad();
        let gradient = |values: Tensor<D>| tensor.grad(&values.sum().backward()).unwrap();
        let ours = || gradient(tensor.clone().top_k(k).0);

        let mut ones = expected.values.clone();
        ones.bits
            .fill(crate::support::inputs::encode(1.0, case.dtype));
        let expected = expected.spread(&ones, 1, case.shape[1]);
        Array::of(ours()).assert_same(&expected, &case.to_string());
        self.time_both(k, ours, || gradient(tensor.clone().topk(k, 1)))
    }
}
