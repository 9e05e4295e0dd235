use std::marker::PhantomData;

use cubecl::prelude::*;

use crate::gpu::input::flat::Flat;
use crate::gpu::input::keys::Keys;

/// 2^32 over the golden ratio. Multiplying by it gives the keys of a narrow range a slot each.
const GOLDEN: u32 = 0x9e37_79b9;

/// What a unique compares: single values, or the slices of `[outer, len, inner]`. Their keys are
/// those of the smallest-first order. A wide slice is several items, each a piece of it.
#[derive(CubeLaunch, CubeType)]
pub struct Items<K: Int> {
    values: Flat,
    keys: Keys,
    pub len: usize,
    inner: usize,
    /// The values between a slice's end in one slab and its start in the next.
    slab_gap: usize,
    /// Values in an item, and in a slice.
    width: usize,
    slice_width: usize,
    /// Items in a slice. They may reach past its end.
    pub pieces: usize,
    /// Not zero if an item with a NaN equals no other.
    lone_nans: u32,
    #[cube(comptime)]
    pub sliced: bool,
    #[cube(comptime)]
    _key: PhantomData<K>,
}

#[cube]
impl<K: Int> Items<K> {
    fn width(&self) -> usize {
        if comptime!(self.sliced) {
            self.width
        } else {
            1usize.runtime()
        }
    }

    pub fn key(&self, item: usize, column: usize) -> K {
        let mut key = K::max_value();
        if comptime!(self.sliced) {
            let slice = item / self.pieces;
            let column = (item - slice * self.pieces) * self.width + column;
            if column < self.slice_width {
                let at = slice * self.inner + column + column / self.inner * self.slab_gap;
                key = self.keys.of::<K>(self.values.scalar(at), 0u32);
            }
        } else {
            key = self.keys.of::<K>(self.values.scalar(item), 0u32);
        }
        key
    }

    /// For a float dtype.
    pub fn has_nan(&self, item: usize) -> bool {
        let mut found = false;
        for column in 0..self.width() {
            found = found || self.key(item, column) == self.nan();
        }
        found
    }

    fn nan(&self) -> K {
        self.keys.canonical::<K>(K::cast_from(0u32))
    }

    pub fn hash(&self, item: usize) -> u32 {
        let key_bits = K::size_bits();
        let mut hash = 0u32;
        for column in 0..self.width() {
            let key = self.key(item, column);
            if comptime!(key_bits == 64) {
                hash = mix(hash, u32::cast_from(key >> K::cast_from(32u32)));
            }
            hash = mix(hash, u32::cast_from(key));
        }
        hash
    }

    pub fn same_keys(&self, first: K, second: K) -> bool {
        first == second && (self.lone_nans == 0 || first != self.nan())
    }

    pub fn same(&self, first: usize, second: usize) -> bool {
        let mut same = true;
        if comptime!(self.sliced) {
            let mut column = 0usize;
            while same && column < self.width {
                same = self.same_keys(self.key(first, column), self.key(second, column));
                column += 1;
            }
        } else {
            same = self.same_keys(self.key(first, 0usize), self.key(second, 0usize));
        }
        same
    }

    /// Whether `first` sorts strictly before `second`.
    pub fn precedes(&self, first: usize, second: usize) -> bool {
        let mut column = 0usize;
        let mut first_key = K::cast_from(0u32);
        let mut second_key = K::cast_from(0u32);
        while first_key == second_key && column < self.width() {
            first_key = self.key(first, column);
            second_key = self.key(second, column);
            column += 1;
        }
        first_key > second_key
    }
}

#[cube]
fn mix(hash: u32, word: u32) -> u32 {
    ((hash ^ (hash >> 15)) + word) * GOLDEN
}
