//! This crate's answer to a case.

use std::collections::BTreeMap;

use burn::prelude::*;
use burn::tensor::DType;
use burn::tensor::kind::Ordered;
use burn_select::prelude::*;

use super::case::{Call, Case};
use crate::support::array::Array;

pub type Outputs = BTreeMap<&'static str, Array>;

pub fn answer(case: &Case, device: &Device) -> Outputs {
    match case.input.0.shape.len() {
        1 => at_rank::<1>(case, device),
        2 => at_rank::<2>(case, device),
        3 => at_rank::<3>(case, device),
        rank => panic!("no case of rank {rank} is provided for"),
    }
}

fn at_rank<const D: usize>(case: &Case, device: &Device) -> Outputs {
    let input = &case.input.0;
    if input.dtype.is_bool() {
        return locate(case.call, mask::<D>(input, device));
    }
    if !input.dtype.is_float() {
        return call(case, input.tensor::<D, Int>(device)).outputs;
    }
    let Some(weights) = &case.weights else {
        return call(case, input.tensor::<D, Float>(device)).outputs;
    };
    let device = device.clone().autodiff();
    let leaf = input.tensor::<D, Float>(&device).require_grad();
    let Answer { mut outputs, flat } = call(case, leaf.clone());
    let loss = (flat.expect("only values have a gradient") * weights.0.tensor(&device)).sum();
    let gradient = leaf.grad(&loss.backward()).expect("no gradient arrived");
    outputs.insert("gradient", Array::of(gradient));
    outputs
}

fn mask<const D: usize>(array: &Array, device: &Device) -> Tensor<D, Bool> {
    let flags: Vec<bool> = array.bits.iter().map(|&bits| bits != 0).collect();
    Tensor::from_data(TensorData::new(flags, array.shape.clone()), device)
}

fn locate<const D: usize>(call: Call, mask: Tensor<D, Bool>) -> Outputs {
    let none = Answer::<Int>::new();
    match call {
        Call::TrueIndices => none.ints("indices", mask.true_indices()).outputs,
        Call::ArgWhere => none.ints("indices", mask.arg_where()).outputs,
        _ => panic!("only locations are asked of a Bool input"),
    }
}

fn call<const D: usize, K: Ordered>(case: &Case, x: Tensor<D, K>) -> Answer<K> {
    let (none, device) = (Answer::new(), x.device());
    let flags = || &case.mask.as_ref().expect("this method takes a mask").0;
    match case.call {
        Call::TopK { k, options } => none.pair(x.top_k_with(k, options)),
        Call::TopKMask { k, options } => {
            none.with("mask", Array::of(x.top_k_mask_with(k, options)))
        }
        Call::ArgMax { dim } => none.ints("indices", x.arg_max(dim)),
        Call::ArgMaxLast { dim } => none.ints("indices", x.arg_max_last(dim)),
        Call::ArgMin { dim } => none.ints("indices", x.arg_min(dim)),
        Call::ArgMinLast { dim } => none.ints("indices", x.arg_min_last(dim)),
        Call::NthValue { nth, dim } => none.pair(x.nth_value(nth, dim)),
        Call::LowerMedian { dim } => none.pair(x.lower_median(dim)),
        Call::Partition { nth, dim } => none.pair(x.partition(nth, dim)),
        Call::MaskedSelect => none.values(x.masked_select(mask(flags(), &device))),
        Call::PartitionBy => {
            let split = x.partition_by(mask(flags(), &device));
            none.values(split.values).ints("count", split.count)
        }
        Call::Compress { dim } => none.values(x.compress(mask(flags(), &device), dim)),
        Call::Unique => none.values(x.unique()),
        Call::UniqueAll => {
            let all = x.unique_all();
            none.pair((all.values, all.indices))
                .ints("inverse", all.inverse)
                .ints("counts", all.counts)
        }
        Call::UniqueWith { options } => none.parts(x.unique_with(options)),
        Call::UniqueSlices { dim, options } => none.parts(x.unique_slices(dim, options)),
        Call::UniqueConsecutive => none.values(x.unique_consecutive()),
        Call::UniqueConsecutiveAll => {
            let runs = x.unique_consecutive_all();
            none.pair((runs.values, runs.offsets))
                .ints("inverse", runs.inverse)
                .ints("counts", runs.lengths)
        }
        Call::TrueIndices | Call::ArgWhere => panic!("locations are asked of a Bool input"),
    }
}

struct Answer<K: Ordered> {
    outputs: Outputs,
    /// The values, still on the device, for a backward pass.
    flat: Option<Tensor<1, K>>,
}

impl<K: Ordered> Answer<K> {
    fn new() -> Self {
        Self {
            outputs: Outputs::new(),
            flat: None,
        }
    }

    fn with(mut self, name: &'static str, output: Array) -> Self {
        self.outputs.insert(name, output);
        self
    }

    fn values<const D: usize>(mut self, values: Tensor<D, K>) -> Self {
        self.flat = Some(values.clone().flatten(0, D - 1));
        self.with("values", Array::of(values))
    }

    /// As `I64`, which the peers use where this crate uses the device's int dtype.
    fn ints<const D: usize>(self, name: &'static str, ints: Tensor<D, Int>) -> Self {
        let dtype = DType::from(ints.device().settings().int_dtype);
        assert_eq!(ints.dtype(), dtype, "the dtype of {name}");
        let mut output = Array::of(ints);
        output.dtype = DType::I64;
        self.with(name, output)
    }

    fn pair<const D: usize>(self, (values, indices): (Tensor<D, K>, Tensor<D, Int>)) -> Self {
        self.values(values).ints("indices", indices)
    }

    fn parts<const V: usize, const I: usize>(mut self, parts: UniqueParts<V, I, K>) -> Self {
        if let Some(indices) = parts.indices {
            self = self.ints("indices", indices);
        }
        if let Some(inverse) = parts.inverse {
            self = self.ints("inverse", inverse);
        }
        if let Some(counts) = parts.counts {
            self = self.ints("counts", counts);
        }
        self.values(parts.values)
    }
}
