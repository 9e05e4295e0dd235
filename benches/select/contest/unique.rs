use burn::prelude::*;
use burn::tensor::kind::Ordered;
use burn_select::prelude::*;

use super::{Contest, Times};
use crate::cases::{Case, UniqueOp};
use crate::support::array::Array;
use crate::support::groups::{Rules, groups, list};
use crate::support::masks::{flattened, take};

impl Contest<'_> {
    /// Burn has no unique to time.
    pub(super) fn unique(&self, case: &Case, op: UniqueOp, input: &Array) -> Times {
        let ours = match case.dtype.is_float() {
            true => self.unique_of::<Float>(case, op, input),
            false => self.unique_of::<Int>(case, op, input),
        };
        Times { ours, burn: None }
    }

    fn unique_of<K: Ordered>(&self, case: &Case, op: UniqueOp, input: &Array) -> f64 {
        let rules = Rules {
            consecutive: op == UniqueOp::Consecutive,
            ..Rules::default()
        };
        let (expected, name) = (groups(input, 1, rules), case.to_string());
        let check =
            |values: Array, inverse: Option<Tensor<1, Int>>, counts: Option<Tensor<1, Int>>| {
                let firsts = take(input, 1, &expected.firsts, expected.firsts.len());
                flattened(&values).assert_same(&flattened(&firsts), &name);
                for (got, expected) in [(inverse, &expected.inverse), (counts, &expected.counts)] {
                    got.map(Array::of)
                        .inspect(|got| got.assert_same(&list(expected, expected.len(), 0), &name));
                }
            };
        let options = match op {
            UniqueOp::Inverse => UniqueOptions::default().inverse(),
            UniqueOp::Counts => UniqueOptions::default().inverse().counts(),
            _ => UniqueOptions::default(),
        };
        if case.shape[2] > 1 {
            let tensor = input.tensor::<3, K>(self.device);
            let ours = || tensor.clone().unique_slices(1, options);
            let parts = ours();
            check(Array::of(parts.values), parts.inverse, parts.counts);
            return self.seconds_per_call(ours);
        }

        let tensor = flattened(input).tensor::<1, K>(self.device);
        let ours = || match op {
            UniqueOp::Values => (tensor.clone().unique(), None, None),
            UniqueOp::Consecutive => (tensor.clone().unique_consecutive(), None, None),
            _ => {
                let parts = tensor.clone().unique_with(options);
                (parts.values, parts.inverse, parts.counts)
            }
        };
        let (values, inverse, counts) = ours();
        check(Array::of(values), inverse, counts);
        self.seconds_per_call(ours)
    }
}
