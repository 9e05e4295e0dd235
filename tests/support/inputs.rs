//! Seeded inputs, from ordinary to hostile.

use burn::tensor::{DType, bf16, f16};
use fastrand::Rng;

use super::array::Array;
use super::oracle::Query;

pub const DTYPES: [DType; 12] = [
    DType::F32,
    DType::F16,
    DType::BF16,
    DType::F64,
    DType::I8,
    DType::I16,
    DType::I32,
    DType::I64,
    DType::U8,
    DType::U16,
    DType::U32,
    DType::U64,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pattern {
    Normal,
    Softmax,
    Relu,
    MostlyMinusInfinity,
    Ascending,
    Descending,
    Equal,
    /// All within `[1, 1.001)`.
    Narrow,
    /// Every 16th value is large, so that the winners share a SIMD lane.
    Periodic,
    AnyBits,
    /// NaNs, infinities, zeros and subnormals of both signs, or an int's extremes.
    Special,
    /// Only the values that tie with different bits: zeros, or NaNs.
    Zeros,
    Nans,
    /// Ids below the number of values, the `r`-th about `r` times rarer than the first.
    Zipf,
    /// `Zipf`, and one value far from all the others.
    Outlier,
    /// The cells of a surface in a 1024-wide grid, packed into one number.
    Voxels,
    /// Twenty labels.
    Labels,
    /// A thousand arbitrary bit patterns.
    Repeats,
    /// One value, but for a tenth of arbitrary ones.
    HotKey,
    /// Rising and then falling, which defeats the median of three.
    OrganPipe,
}

pub const PATTERNS: [Pattern; 20] = [
    Pattern::Normal,
    Pattern::Softmax,
    Pattern::Relu,
    Pattern::MostlyMinusInfinity,
    Pattern::Ascending,
    Pattern::Descending,
    Pattern::Equal,
    Pattern::Narrow,
    Pattern::Periodic,
    Pattern::AnyBits,
    Pattern::Special,
    Pattern::Zeros,
    Pattern::Nans,
    Pattern::Zipf,
    Pattern::Outlier,
    Pattern::Voxels,
    Pattern::Labels,
    Pattern::Repeats,
    Pattern::HotKey,
    Pattern::OrganPipe,
];

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A size up to `most`, as likely to have few digits as many.
pub fn size(rng: &mut Rng, most: usize) -> usize {
    (((most + 1) as f64).powf(rng.f64()) as usize).clamp(1, most)
}

pub fn generate(rng: &mut Rng, pattern: Pattern, dtype: DType, shape: &[usize]) -> Array {
    let len: usize = shape.iter().product();
    let ones = u64::MAX >> (64 - 8 * dtype.size());
    let (sign, infinity) = (ones / 2 + 1, encode(f64::INFINITY, dtype));
    let mut bits = |at: usize| {
        let normal =
            (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
        let ramp = 8.0 * at as f64 / len as f64 - 4.0;
        let either_sign = if rng.bool() { sign } else { 0 };
        let id = |id: u64| {
            if dtype.is_float() {
                encode(id as f64, dtype)
            } else {
                id & ones
            }
        };
        let value = match pattern {
            Pattern::Outlier if at == len / 3 => return ones / 2 - 1,
            Pattern::Zipf | Pattern::Outlier => return id((len as f64).powf(rng.f64()) as u64),
            Pattern::Voxels => {
                let side = (len / 8).isqrt().clamp(1, 1024) as u64;
                let (x, y) = (rng.u64(..side), rng.u64(..side));
                let z = (x * x + y * y) / 2048 % 1022 + rng.u64(..2);
                return id(x << 20 | y << 10 | z);
            }
            Pattern::Labels => return id(rng.u64(..20)),
            Pattern::Repeats => return Rng::with_seed(rng.u64(..1000)).u64(..) & ones,
            Pattern::HotKey if rng.usize(..10) == 0 => return rng.u64(..) & ones,
            Pattern::HotKey => 1.5,
            Pattern::OrganPipe => -ramp.abs(),
            Pattern::Normal => normal,
            Pattern::Softmax => (3.0 * normal - 14.0).exp(),
            Pattern::Relu => (normal - 2.0).max(0.0),
            Pattern::MostlyMinusInfinity if rng.usize(..200) > 0 => f64::NEG_INFINITY,
            Pattern::MostlyMinusInfinity => normal,
            Pattern::Ascending => ramp,
            Pattern::Descending => -ramp,
            Pattern::Equal => 1.5,
            Pattern::Narrow => 1.0 + rng.f64() / 1000.0,
            Pattern::Periodic => normal / 4.0 + if at % 16 == 5 { 3.0 } else { 0.0 },
            Pattern::AnyBits => return rng.u64(..) & ones,
            Pattern::Special => {
                let magnitudes = [
                    0,
                    1,
                    2,
                    infinity - 1,
                    infinity,
                    infinity.wrapping_add(1),
                    ones / 2,
                ];
                return (pick(rng, &magnitudes) ^ either_sign) & ones;
            }
            Pattern::Zeros => return either_sign,
            Pattern::Nans => return rng.u64(infinity.min(sign - 3) + 1..sign) ^ either_sign,
        };
        encode(value, dtype)
    };
    Array {
        dtype,
        shape: shape.to_vec(),
        bits: (0..len).map(&mut bits).collect(),
    }
}

/// The nearest float, or `-8..8` stretched over an int's range.
pub fn encode(value: f64, dtype: DType) -> u64 {
    match dtype {
        DType::F64 => value.to_bits(),
        DType::F32 => (value as f32).to_bits().into(),
        DType::F16 => f16::from_f64(value).to_bits().into(),
        DType::BF16 => bf16::from_f64(value).to_bits().into(),
        _ => {
            let signed = (value / 8.0 * i64::MAX as f64) as i64 as u64;
            let offset = if dtype.is_uint() { 1 << 63 } else { 0 };
            (signed ^ offset) >> (64 - 8 * dtype.size())
        }
    }
}

pub fn random_query(rng: &mut Rng, len: usize) -> Query {
    let k = if rng.usize(..8) == 0 {
        len
    } else {
        size(rng, len)
    };
    let nths = [0, k - 1, len / 2, len - k, rng.usize(..len)];
    match rng.usize(..9) {
        6 | 7 => Query::Nth(pick(rng, &nths)),
        8 => Query::Partition(pick(rng, &nths)),
        0 => Query::ArgMax { last: rng.bool() },
        1 => Query::ArgMin { last: rng.bool() },
        2 | 3 => Query::Largest(k),
        _ => Query::Smallest(k),
    }
}
