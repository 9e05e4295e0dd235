//! What decides the class of each place of a scan.

// `#[cube]` adds undocumented methods to a trait.
#![allow(missing_docs)]

use std::marker::PhantomData;

use cubecl::prelude::*;

use crate::gpu::input::flat::Flat;
use crate::gpu::input::keys::Keys;
use crate::gpu::input::strided::{Words, top_word};

/// A test of one value, run on the device.
///
/// It is a launch argument, so its fields are run-time values and changing them compiles nothing.
/// See [`Scan::of_predicate`](crate::cube::Scan::of_predicate) and `examples/predicate.rs`.
#[cube]
pub trait Predicate<T: Numeric>: CubeType + LaunchArg + Send + Sync {
    /// Whether `value` is kept.
    fn keep(&self, value: T) -> bool;
}

/// A test of two neighbouring values, run on the device. It is a launch argument too.
///
/// See [`Scan::of_runs_by`](crate::cube::Scan::of_runs_by).
#[cube]
pub trait Equality<T: Numeric>: CubeType + LaunchArg + Send + Sync {
    /// Whether `value` continues the run of `previous`, the value just before it.
    fn same(&self, previous: T, value: T) -> bool;
}

#[cube]
pub trait Classifier: CubeType + LaunchArg + Send + Sync {
    /// What is needed of the chunk of places from `first` on. Several loads can be in flight.
    fn load(&self, first: usize) -> Words;

    /// Bit `c` is set if place `first + lane` is of class `c`. At most one is. A lane may be past
    /// the last place, and its class is then ignored.
    fn class(&self, words: Words, first: usize, #[comptime] lane: u32) -> u32;
}

/// One class: the flags that are not zero.
#[derive(CubeLaunch, CubeType)]
pub struct Nonzero {
    flags: Flat,
    /// The bits of the top word that count: all, but for a float's sign.
    magnitude: u32,
}

#[cube]
impl Classifier for Nonzero {
    fn load(&self, first: usize) -> Words {
        self.flags.chunk(first)
    }

    fn class(&self, words: Words, _first: usize, #[comptime] lane: u32) -> u32 {
        let value_bits = comptime!(self.flags.values.value_bits);
        let mut bits = top_word(words, lane, value_bits) & self.magnitude;
        if comptime!(value_bits == 64) {
            bits |= words.extract(comptime!(2 * lane as usize));
        }
        u32::cast_from(bits != 0)
    }
}

/// Class 0 is what `first` keeps. Class 1 is what `second`, if any, keeps of the rest.
#[derive(CubeLaunch, CubeType)]
pub struct ByPredicates<T: Numeric, P: Predicate<T>, Q: Predicate<T>> {
    values: Flat,
    first: P,
    second: ComptimeOption<Q>,
    #[cube(comptime)]
    _value: PhantomData<T>,
}

#[cube]
impl<T: Numeric, P: Predicate<T>, Q: Predicate<T>> Classifier for ByPredicates<T, P, Q> {
    fn load(&self, first: usize) -> Words {
        self.values.chunk(first)
    }

    fn class(&self, words: Words, first: usize, #[comptime] lane: u32) -> u32 {
        let mut class = 0u32;
        // A user's code sees only real values.
        if first + comptime!(lane as usize) < self.values.len {
            let value = self
                .values
                .value::<T>(words, lane, first + comptime!(lane as usize));
            class = u32::cast_from(self.first.keep(value));
            #[comptime]
            if let ComptimeOption::Some(second) = &self.second {
                class = select(class == 0, u32::cast_from(second.keep(value)) << 1, class);
            }
        }
        class
    }
}

/// Words with the value before that of `lane`, one lane lower or in lane 0. Place 0 gets itself.
#[cube]
fn before(values: &Flat, words: Words, first: usize, #[comptime] lane: u32) -> Words {
    if comptime!(lane == 0) {
        values.scalar(first.max(1) - 1)
    } else {
        words
    }
}

/// One class: the first of each run under an equality.
#[derive(CubeLaunch, CubeType)]
pub struct RunsBy<T: Numeric, E: Equality<T>> {
    values: Flat,
    equality: E,
    #[cube(comptime)]
    _value: PhantomData<T>,
}

#[cube]
impl<T: Numeric, E: Equality<T>> Classifier for RunsBy<T, E> {
    fn load(&self, first: usize) -> Words {
        self.values.chunk(first)
    }

    fn class(&self, words: Words, first: usize, #[comptime] lane: u32) -> u32 {
        let place = first + comptime!(lane as usize);
        let mut same = false;
        if place > 0 && place < self.values.len {
            let earlier = before(&self.values, words, first, lane);
            let previous =
                self.values
                    .value::<T>(earlier, comptime!(lane.saturating_sub(1)), place - 1);
            same = self
                .equality
                .same(previous, self.values.value::<T>(words, lane, place));
        }
        u32::cast_from(!same)
    }
}

/// One class: the first of each run of equal keys.
#[derive(CubeLaunch, CubeType)]
pub struct KeyRuns<K: Int> {
    values: Flat,
    keys: Keys,
    #[cube(comptime)]
    _key: PhantomData<K>,
}

#[cube]
impl<K: Int> Classifier for KeyRuns<K> {
    fn load(&self, first: usize) -> Words {
        self.values.chunk(first)
    }

    fn class(&self, words: Words, first: usize, #[comptime] lane: u32) -> u32 {
        let earlier = before(&self.values, words, first, lane);
        let previous = self
            .keys
            .of::<K>(earlier, comptime!(lane.saturating_sub(1)));
        u32::cast_from(
            previous != self.keys.of::<K>(words, lane) || first + comptime!(lane as usize) == 0,
        )
    }
}
