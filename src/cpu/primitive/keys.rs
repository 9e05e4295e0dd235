//! The order's keys in SIMD lanes. They are signed here, because x86 compares signed lanes.

use fearless_simd::prelude::*;

use super::lane::{Lane, Vector, splat};
use crate::spec::KeyMap;

/// A [`KeyMap`] for lanes of `K`.
#[derive(Clone, Copy)]
pub(crate) struct Keys<K> {
    flip_positive: K,
    flip_negative: K,
    bias: K,
    floor: K,
    ceiling: K,
    low_zero: K,
    high_zero: K,
}

impl<K: Lane> Keys<K> {
    #[inline(always)]
    pub fn new(map: &KeyMap) -> Self {
        let top = |word: u64| K::low_bits((word >> (64 - K::BITS)) as i64);
        let signed = |word: u64| top(word) ^ K::MIN;
        Self {
            flip_positive: signed(map.flip_positive),
            flip_negative: signed(map.flip_negative),
            bias: top(map.bias),
            floor: signed(map.floor),
            ceiling: signed(map.ceiling),
            low_zero: signed(map.low_zero),
            high_zero: signed(map.high_zero),
        }
    }

    #[inline(always)]
    pub fn raw<S: Simd>(self, simd: S, bits: Vector<K, S>) -> Vector<K, S> {
        let flip = bits.simd_lt(splat(simd, K::default())).select(
            splat(simd, self.flip_negative),
            splat(simd, self.flip_positive),
        );
        (bits ^ flip) + self.bias
    }

    /// For an int dtype, what to XOR a value with: all that its raw key needs.
    #[inline(always)]
    pub fn plain_flip(self) -> Option<K> {
        (self.flip_positive == self.flip_negative).then_some(self.flip_positive)
    }

    /// For a float dtype, whether NaN is the best key rather than the worst.
    #[inline(always)]
    pub fn nan_wins(self) -> bool {
        self.floor == K::MIN
    }

    #[inline(always)]
    pub fn canonical<S: Simd>(self, simd: S, raw: Vector<K, S>) -> Vector<K, S> {
        let key = raw
            .max(splat(simd, self.floor))
            .min(splat(simd, self.ceiling));
        key.simd_eq(splat(simd, self.low_zero))
            .select(splat(simd, self.high_zero), key)
    }

    /// The canonical key of one value. A loop over this vectorizes.
    #[inline(always)]
    pub fn of(self, bits: K) -> K {
        let flip = if bits < K::default() {
            self.flip_negative
        } else {
            self.flip_positive
        };
        let raw = K::low_bits((bits ^ flip).extend().wrapping_add(self.bias.extend()));
        let key = raw.max(self.floor).min(self.ceiling);
        if key == self.low_zero {
            self.high_zero
        } else {
            key
        }
    }

    /// For [`Order::Largest`](crate::spec::Order), the bits of a value that has this key.
    #[inline(always)]
    pub fn value(self, key: K) -> K {
        let flipped = K::low_bits(key.extend().wrapping_sub(self.bias.extend()));
        flipped
            ^ if flipped < K::default() {
                self.flip_negative
            } else {
                self.flip_positive
            }
    }

    /// For [`Order::Largest`](crate::spec::Order), the keys of zero and of NaN, if values have them.
    pub fn zero_and_nan(self) -> Option<[K; 2]> {
        self.plain_flip()
            .is_none()
            .then_some([self.high_zero, self.ceiling])
    }

    /// The bits of the value whose [`lowest_tie`](Self::lowest_tie) is `raw`, unless several tie there.
    #[inline(always)]
    pub fn only_value(self, raw: K) -> Option<K> {
        let tied = raw <= self.floor || raw >= self.ceiling || raw == self.low_zero;
        let flipped = K::low_bits(raw.extend().wrapping_sub(self.bias.extend()));
        let positive = flipped ^ self.flip_positive;
        (!tied).then_some(if positive < K::default() {
            flipped ^ self.flip_negative
        } else {
            positive
        })
    }

    /// The lowest raw key that ties with `raw`.
    #[inline(always)]
    pub fn lowest_tie(self, raw: K) -> K {
        match raw {
            _ if raw <= self.floor => K::MIN,
            _ if self.low_zero <= raw && raw <= self.high_zero => self.low_zero,
            _ => raw.min(self.ceiling),
        }
    }

    /// The lowest raw key that beats `raw`, if any does.
    #[inline(always)]
    pub fn lowest_better(self, raw: K) -> Option<K> {
        let highest_tie = match raw {
            _ if raw >= self.ceiling => return None,
            _ if raw == self.low_zero => self.high_zero,
            _ => raw.max(self.floor),
        };
        Some(highest_tie + K::from(true))
    }
}
