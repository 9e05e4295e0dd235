use std::marker::PhantomData;

use cubecl::prelude::*;

use crate::gpu::kernel::compact::flat::Flat;
use crate::gpu::kernel::keys::Keys;

/// 2^32 over the golden ratio. Multiplying by it gives the keys of a narrow range a slot each.
const GOLDEN: u32 = 0x9e37_79b9;

/// What a unique compares: single values, or the slices of `[outer, len, inner]`. Their keys are
/// those of the smallest-first order.
#[derive(CubeLaunch, CubeType)]
pub struct Items<K: Int> {
    values: Flat,
    keys: Keys,
    pub len: usize,
    inner: usize,
    /// Values in a slice.
    width: usize,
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
        let mut index = item;
        if comptime!(self.sliced) {
            index = (column / self.inner * self.len + item) * self.inner + column % self.inner;
        }
        self.keys.of::<K>(self.values.scalar(index), 0u32)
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
        first == second
            && (self.lone_nans == 0 || first != self.keys.canonical::<K>(K::cast_from(0u32)))
    }

    pub fn same(&self, first: usize, second: usize) -> bool {
        let mut column = 0usize;
        let mut same = true;
        while same && column < self.width() {
            same = self.same_keys(self.key(first, column), self.key(second, column));
            column += 1;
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
