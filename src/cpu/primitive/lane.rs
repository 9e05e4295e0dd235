//! Values as signed integers of their width, alone and in SIMD vectors.

use fearless_simd::{SimdIntElement, prelude::*};

/// The native vector of `T`.
pub(crate) type Vector<T, S> = <T as SimdIntElement>::Native<S>;

pub(crate) type Mask<T, S> = <Vector<T, S> as SimdBase<S>>::Mask;

/// The most lanes that any vector of [`Lane::Wide`] has.
pub(crate) const MAX_WIDE_LANES: usize = 16;

/// A signed integer that holds a value's bits, a key, or a position.
pub(crate) trait Lane:
    SimdIntElement<Signed = Self, Unsigned: SimdIntElement<Signed = Self>> + bytemuck::Pod + Send + Sync
{
    /// The lane that is also wide enough for a position.
    type Wide: Lane;
    const MIN: Self;
    const MAX: Self;

    /// The low bits of `word`.
    fn low_bits(word: i64) -> Self;
    fn extend(self) -> i64;

    /// These bits at the top of the wider lane, where a [`KeyMap`](crate::spec::KeyMap) expects them.
    #[inline(always)]
    fn widen(self) -> Self::Wide {
        Self::Wide::low_bits(self.extend() << (Self::Wide::BITS - Self::BITS))
    }

    #[inline(always)]
    fn from_index(index: usize) -> Self {
        Self::low_bits(index as i64)
    }

    #[inline(always)]
    fn index(self) -> usize {
        self.extend() as usize
    }
}

macro_rules! lanes {
    ($($lane:ty => $wide:ty),*) => {$(
        impl Lane for $lane {
            type Wide = $wide;
            const MIN: Self = <$lane>::MIN;
            const MAX: Self = <$lane>::MAX;

            #[inline(always)]
            fn low_bits(word: i64) -> Self {
                word as Self
            }

            #[inline(always)]
            fn extend(self) -> i64 {
                self as i64
            }
        }
    )*};
}
lanes!(i8 => i32, i16 => i32, i32 => i32, i64 => i64);

#[inline(always)]
pub(crate) fn lanes<T: Lane, S: Simd>() -> usize {
    <Vector<T, S> as SimdBase<S>>::LEN
}

#[inline(always)]
pub(crate) fn splat<T: Lane, S: Simd>(simd: S, value: T) -> Vector<T, S> {
    SimdBase::splat(simd, value)
}

/// The first vector of `slice`.
#[inline(always)]
pub(crate) fn load<T: Lane, S: Simd>(simd: S, slice: &[T]) -> Vector<T, S> {
    SimdBase::from_slice(simd, &slice[..lanes::<T, S>()])
}

/// The first wide vector of `slice`.
#[inline(always)]
pub(crate) fn load_wide<T: Lane, S: Simd>(simd: S, slice: &[T]) -> Vector<T::Wide, S> {
    if T::BITS == T::Wide::BITS {
        return load::<T::Wide, S>(simd, bytemuck::cast_slice(slice));
    }
    let slice = &slice[..lanes::<T::Wide, S>()];
    let mut wide = [T::Wide::default(); MAX_WIDE_LANES];
    for (wide, narrow) in wide.iter_mut().zip(slice) {
        *wide = narrow.widen();
    }
    load(simd, &wide)
}

#[inline(always)]
pub(crate) fn store<T: Lane, S: Simd>(vector: Vector<T, S>, slice: &mut [T]) {
    vector.store_slice(&mut slice[..lanes::<T, S>()]);
}

/// `0, 1, 2, ...`
#[inline(always)]
pub(crate) fn lane_numbers<T: Lane, S: Simd>(simd: S) -> Vector<T, S> {
    SimdBase::from_fn(simd, T::from_index)
}

/// Evaluates `$body` with `$lane` as the [`Lane`] that is `$size` bytes wide.
macro_rules! with_lane {
    ($size:expr, $lane:ident => $body:expr) => {
        match $size {
            1 => {
                type $lane = i8;
                $body
            }
            2 => {
                type $lane = i16;
                $body
            }
            4 => {
                type $lane = i32;
                $body
            }
            8 => {
                type $lane = i64;
                $body
            }
            size => unreachable!("no dtype is {size} bytes wide"),
        }
    };
}
pub(crate) use with_lane;
