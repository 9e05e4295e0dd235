use burn::prelude::*;
use burn::tensor::kind::Basic;
use burn_select::prelude::*;

use super::{Contest, Times};
use crate::cases::{Case, MaskOp};
use crate::support::array::Array;
use crate::support::inputs::encode;
use crate::support::masks::{flattened, mask, partition_order, take, where_is};

impl Contest<'_> {
    pub(super) fn compact(&self, case: &Case, op: MaskOp, input: &Array, flags: &[bool]) -> Times {
        match case.dtype.is_float() {
            true if case.backward => self.select_backward(case, input, flags),
            true => self.compact_forward::<Float>(case, op, input, flags),
            false => self.compact_forward::<Int>(case, op, input, flags),
        }
    }

    fn compact_forward<K: Basic>(
        &self,
        case: &Case,
        op: MaskOp,
        input: &Array,
        flags: &[bool],
    ) -> Times {
        let (mask, kept) = (
            mask::<1>(flags, &[flags.len()], self.device),
            where_is(flags, true),
        );
        let check = |got: Array, positions: &[usize]| {
            let expected = take(input, 1, positions, positions.len());
            flattened(&got).assert_same(&flattened(&expected), &case.to_string());
        };
        let burn_positions = || mask.clone().argwhere().flatten::<1>(0, 1);
        if op == MaskOp::Compress {
            let tensor = input.tensor::<3, K>(self.device);
            let ours = || tensor.clone().compress(mask.clone(), 1);
            check(Array::of(ours()), &kept);
            return self.time_both(0, ours, || tensor.clone().select(1, burn_positions()));
        }

        let tensor = flattened(input).tensor::<1, K>(self.device);
        let burn_select = |mask: Tensor<1, Bool>| tensor.clone().mask_select(mask);
        match op {
            MaskOp::TrueIndices => {
                let ours = || mask.clone().true_indices();
                assert!(
                    Array::of(ours())
                        .bits
                        .iter()
                        .map(|&at| at as usize)
                        .eq(kept),
                    "{case}"
                );
                self.time_both(0, ours, || mask.clone().argwhere())
            }
            MaskOp::Partition => {
                let ours = || tensor.clone().partition_by(mask.clone());
                check(Array::of(ours().values), &partition_order(flags));
                let halves = || {
                    vec![
                        burn_select(mask.clone()),
                        burn_select(mask.clone().bool_not()),
                    ]
                };
                self.time_both(0, ours, || Tensor::cat(halves(), 0))
            }
            _ => {
                let ours = || tensor.clone().masked_select(mask.clone());
                check(Array::of(ours()), &kept);
                self.time_both(0, ours, || burn_select(mask.clone()))
            }
        }
    }

    fn select_backward(&self, case: &Case, input: &Array, flags: &[bool]) -> Times {
        let device = &self.device.clone().autodiff();
        let tensor = flattened(input).tensor::<1, Float>(device).require_grad();
        let mask = mask::<1>(flags, &[flags.len()], device);
        let gradient = |values: Tensor<1>| tensor.grad(&values.sum().backward()).unwrap();
        let ours = || gradient(tensor.clone().masked_select(mask.clone()));

        let expected = flags.iter().map(|&flag| encode(flag.into(), case.dtype));
        assert!(Array::of(ours()).bits.into_iter().eq(expected), "{case}");
        self.time_both(0, ours, || {
            gradient(tensor.clone().mask_select(mask.clone()))
        })
    }
}
