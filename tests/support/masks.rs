//! Seeded masks, and the naive answers for them.

use burn::tensor::{Bool, DType, Device, Tensor, TensorData};
use fastrand::Rng;

use super::array::Array;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Density {
    /// This percentage kept, independently.
    Random(u32),
    /// This percentage kept, in runs of a few hundred.
    Clustered(u32),
    Alternating,
    OnlyLast,
}

pub const DENSITIES: [Density; 9] = [
    Density::Random(0),
    Density::Random(1),
    Density::Random(10),
    Density::Random(50),
    Density::Random(99),
    Density::Random(100),
    Density::Clustered(50),
    Density::Alternating,
    Density::OnlyLast,
];

pub fn flags(rng: &mut Rng, density: Density, len: usize) -> Vec<bool> {
    let mut run = false;
    let flag = |at: usize| match density {
        Density::Random(percent) => rng.u32(..100) < percent,
        Density::Clustered(percent) => {
            if at == 0 || rng.u32(..256) == 0 {
                run = rng.u32(..100) < percent;
            }
            run
        }
        Density::Alternating => at % 2 == 1,
        Density::OnlyLast => at + 1 == len,
    };
    (0..len).map(flag).collect()
}

pub fn mask<const D: usize>(flags: &[bool], shape: &[usize], device: &Device) -> Tensor<D, Bool> {
    Tensor::from_data(TensorData::new(flags.to_vec(), shape.to_vec()), device)
}

pub fn where_is(flags: &[bool], wanted: bool) -> Vec<usize> {
    (0..flags.len()).filter(|&at| flags[at] == wanted).collect()
}

/// The positions of the true flags, then of the false ones.
pub fn partition_order(flags: &[bool]) -> Vec<usize> {
    [where_is(flags, true), where_is(flags, false)].concat()
}

pub fn flattened(input: &Array) -> Array {
    let shape = vec![input.bits.len()];
    Array {
        shape,
        ..input.clone()
    }
}

/// The slices at `positions` along `dim`, cut or padded with zeros to `capacity`.
pub fn take(input: &Array, dim: usize, positions: &[usize], capacity: usize) -> Array {
    let (outer, len, inner) = input.split(dim);
    let mut output = Array {
        bits: Vec::new(),
        ..input.clone()
    };
    output.shape[dim] = capacity;
    for (slab, rank) in (0..outer).flat_map(|slab| (0..capacity).map(move |rank| (slab, rank))) {
        output.bits.extend((0..inner).map(|column| {
            positions.get(rank).map_or(0, |position| {
                input.bits[(slab * len + position) * inner + column]
            })
        }));
    }
    output
}

/// `[capacity, rank]` coordinates of `positions` in `shape`, padded with -1.
pub fn coordinates(positions: &[usize], shape: &[usize], capacity: usize, dtype: DType) -> Array {
    let minus_one = u64::MAX >> (64 - 8 * dtype.size());
    let coordinate = |at: usize| {
        let (rank, axis) = (at / shape.len(), at % shape.len());
        let stride: usize = shape[axis + 1..].iter().product();
        positions.get(rank).map_or(minus_one, |position| {
            (position / stride % shape[axis]) as u64
        })
    };
    Array {
        dtype,
        shape: vec![capacity, shape.len()],
        bits: (0..capacity * shape.len()).map(coordinate).collect(),
    }
}
