//! The one order, as a map from a value's bits to an unsigned key. A larger key wins.
//!
//! No float is ever compared, so a device that flushes subnormals ranks like any other.

use burn_tensor::DType;

use super::{Error, unsigned};

/// Which end of the order wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Order {
    Largest,
    Smallest,
    /// `Smallest`, except that NaN wins, as `argmin` has it in Burn and PyTorch.
    SmallestOrNan,
}

/// The constants that turn bits into keys, in two steps.
///
/// The *raw* key is `(bits ^ flip) + bias`, where `flip` depends on the sign bit. The flip sorts the
/// numbers, and the wrapping bias rotates the NaNs of both signs to one end. The *canonical* key
/// clamps the raw one to `floor..=ceiling`, which merges the NaNs, and replaces `low_zero` with
/// `high_zero`. That second step never reverses two keys, so a scan can take maxima of raw keys
/// and pay for it only on the winners.
///
/// Bits and constants sit at the top of the word with zeros below, so one map serves any word at
/// least as wide as the dtype.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KeyMap {
    pub flip_positive: u64,
    pub flip_negative: u64,
    pub bias: u64,
    pub floor: u64,
    pub ceiling: u64,
    pub low_zero: u64,
    pub high_zero: u64,
}

const SIGN: u64 = 1 << 63;

impl KeyMap {
    /// Bool has no rank, but a unique puts false before true.
    pub fn for_unique(dtype: DType, order: Order) -> Result<Self, Error> {
        Self::new(
            if dtype.is_bool() {
                unsigned(dtype.size())
            } else {
                dtype
            },
            order,
        )
    }

    pub fn new(dtype: DType, order: Order) -> Result<Self, Error> {
        let mantissa_bits = match dtype {
            DType::F64 => Some(52),
            DType::F32 | DType::Flex32 => Some(23),
            DType::F16 => Some(10),
            DType::BF16 => Some(7),
            _ if dtype.is_int() || dtype.is_uint() => None,
            _ => return Err(Error::DType(dtype)),
        };
        let unit = 1u64 << (64 - 8 * dtype.size());
        let ones = unit.wrapping_neg();
        let reverse = if order == Order::Largest { 0 } else { ones };
        let flip = reverse ^ if dtype.is_uint() { 0 } else { SIGN };
        let integer = Self {
            flip_positive: flip,
            flip_negative: flip,
            bias: 0,
            floor: 0,
            ceiling: ones,
            low_zero: 0,
            high_zero: 0,
        };
        let Some(mantissa_bits) = mantissa_bits else {
            return Ok(integer);
        };

        let nans_per_sign = (unit << mantissa_bits) - unit;
        let (bias, floor, ceiling) = match order {
            Order::Smallest => (nans_per_sign, 2 * nans_per_sign - unit, ones),
            Order::Largest | Order::SmallestOrNan => (
                nans_per_sign.wrapping_neg(),
                0,
                ones - 2 * nans_per_sign + unit,
            ),
        };
        let high_zero = SIGN.wrapping_add(bias);
        Ok(Self {
            flip_negative: reverse ^ ones,
            bias,
            floor,
            ceiling,
            low_zero: high_zero - unit,
            high_zero,
            ..integer
        })
    }
}
