//! Top-k for small k with a row in each SIMD lane: every lane keeps a sorted list and inserts.
//!
//! This serves rows that lie side by side in memory, and short rows, which are transposed in registers.
//! A value displaces its equals, and rows are walked from the end that loses ties. So an empty slot
//! needs no mark: it holds the worst key.

use fearless_simd::prelude::*;

use crate::cpu::primitive::keys::Keys;
use crate::cpu::primitive::lane::{
    Lane, MAX_WIDE_LANES, Vector, lanes, load, load_wide, splat, store,
};
use crate::cpu::primitive::transpose::transposed;
use crate::cpu::primitive::{gather, prefetch};
use crate::spec::Rows;

/// Slots that are held in registers at once. A longer list is a cascade of these.
const STAGE_SLOTS: usize = 4;

/// How far ahead to prefetch along each run of side-by-side values.
const AHEAD_BYTES: usize = 512;

/// A vector for each of some consecutive positions, of which the first `lanes` are used.
type Block<K, S> = [Vector<K, S>; MAX_WIDE_LANES];

/// Working memory for the tiles of one task.
#[derive(Default)]
pub(super) struct ColumnSelector<K> {
    /// For each vector of rows and each slot, best first: a vector of keys, then one of positions.
    lists: Vec<K>,
}

/// Rows that are selected together.
pub(super) struct Tile<'a, T> {
    pub data: &'a [T],
    pub rows: &'a Rows,
    /// Where the first row starts.
    pub start: usize,
    /// The distance between rows.
    pub stride: isize,
    pub width: usize,
    /// Whether the last of equals wins.
    pub last: bool,
}

impl<K: Lane> ColumnSelector<K> {
    /// Fills `best` with `k` positions for each row of the tile, best first.
    #[inline(always)]
    pub fn select<T: Lane<Wide = K>, S: Simd>(
        &mut self,
        simd: S,
        tile: Tile<T>,
        keys: Keys<K>,
        k: usize,
        best: &mut [u32],
    ) {
        let (lanes, len) = (lanes::<K, S>(), tile.rows.len);
        let slots = if k <= 2 {
            k
        } else {
            k.next_multiple_of(STAGE_SLOTS)
        };
        let list_len = 2 * slots * lanes;
        self.lists.clear();
        self.lists
            .resize(tile.width.div_ceil(lanes) * list_len, K::MIN);

        let zeros = [splat(simd, K::default()); MAX_WIDE_LANES];
        let (mut block, mut carried) = (zeros, [zeros; 2]);
        let (blocks, step) = (len.div_ceil(lanes), tile.rows.step);
        let ahead = match tile.width * size_of::<T>() >= 2 * AHEAD_BYTES {
            true => (AHEAD_BYTES / size_of::<T>()) as isize,
            false if tile.last => lanes as isize * step,
            false => -(lanes as isize) * step,
        };
        for number in 0..blocks {
            let first = lanes
                * if tile.last {
                    number
                } else {
                    blocks - 1 - number
                };
            let span = Span {
                first,
                count: lanes.min(len - first),
                last: tile.last,
                keys,
            };
            for (vector, list) in self.lists.chunks_exact_mut(list_len).enumerate() {
                let row = vector * lanes;
                let start = tile.rows.locate(
                    tile.start.wrapping_add_signed(row as isize * tile.stride),
                    first,
                );
                if tile.stride == 1
                    && let Some(run) = gather::runs(tile.data, start, step, [span.count, lanes])
                {
                    span.insert(
                        simd,
                        list,
                        &mut carried,
                        #[inline(always)]
                        |at| {
                            prefetch::at(run(at).as_ptr().wrapping_offset(ahead));
                            load_wide(simd, run(at))
                        },
                    );
                } else {
                    tile.turn(simd, start, tile.width - row, span.count, &mut block);
                    span.insert(
                        simd,
                        list,
                        &mut carried,
                        #[inline(always)]
                        |at| block[at % MAX_WIDE_LANES],
                    );
                }
            }
        }

        for (best, list) in best
            .chunks_mut(k * lanes)
            .zip(self.lists.chunks_exact(list_len))
        {
            let positions = list.chunks_exact(2 * lanes).map(|slot| &slot[lanes..]);
            if k == 1 {
                best.iter_mut()
                    .zip(&list[lanes..])
                    .for_each(|(best, at)| *best = at.index() as u32);
                continue;
            }
            for (slot, positions) in positions.take(k).enumerate() {
                for (row, position) in best.chunks_exact_mut(k).zip(positions) {
                    row[slot] = position.index() as u32;
                }
            }
        }
    }
}

impl<T: Lane> Tile<'_, T> {
    /// `count` values of each row from `start` on, a row in each lane. Lanes past `rows` are noise.
    #[inline(always)]
    fn turn<S: Simd>(
        &self,
        simd: S,
        start: usize,
        rows: usize,
        count: usize,
        block: &mut Block<T::Wide, S>,
    ) {
        let lanes = lanes::<T::Wide, S>();
        if self.rows.step == 1
            && let Some(run) = gather::runs(self.data, start, self.stride, [lanes, lanes])
        {
            let mut square = [splat(simd, T::Wide::default()); MAX_WIDE_LANES];
            for (lane, vector) in square[..lanes].iter_mut().enumerate() {
                prefetch::at(
                    run(lane)
                        .as_ptr()
                        .wrapping_offset(self.width as isize * self.stride),
                );
                *vector = load_wide(simd, run(lane));
            }
            // A constant length lets the compiler drop the shuffles that it does not need.
            match count {
                ..=4 => block[..4].copy_from_slice(&transposed::<T::Wide, S>(square)[..4]),
                5..=8 => block[..8].copy_from_slice(&transposed::<T::Wide, S>(square)[..8]),
                _ => *block = transposed::<T::Wide, S>(square),
            }
            return;
        }
        let mut values = [T::default(); MAX_WIDE_LANES];
        for (at, vector) in block[..count].iter_mut().enumerate() {
            gather::strided(
                self.data,
                self.rows.locate(start, at),
                self.stride,
                &mut values[..lanes.min(rows)],
            );
            *vector = load_wide(simd, &values);
        }
    }
}

/// The positions of one block.
#[derive(Clone, Copy)]
struct Span<K> {
    first: usize,
    count: usize,
    last: bool,
    keys: Keys<K>,
}

impl<K: Lane> Span<K> {
    /// Inserts `bits(0..count)` into one vector's `list`.
    #[inline(always)]
    fn insert<S: Simd>(
        self,
        simd: S,
        list: &mut [K],
        carried: &mut [Block<K, S>; 2],
        bits: impl Fn(usize) -> Vector<K, S>,
    ) {
        let entry = {
            #[inline(always)]
            |seen: usize| {
                let at = if self.last {
                    seen
                } else {
                    self.count - 1 - seen
                };
                let key = self.keys.canonical(simd, self.keys.raw(simd, bits(at)));
                [key, splat(simd, K::from_index(self.first + at))]
            }
        };
        match list.len() / (2 * lanes::<K, S>()) {
            1 => insert_all::<K, S, 1>(simd, list, self.count, entry),
            2 => insert_all::<K, S, 2>(simd, list, self.count, entry),
            _ => cascade(simd, list, self.count, entry, carried),
        }
    }
}

/// `SLOTS` places of a list, in registers.
struct Stage<K: Lane, S: Simd, const SLOTS: usize>([[Vector<K, S>; 2]; SLOTS]);

impl<K: Lane, S: Simd, const SLOTS: usize> Stage<K, S, SLOTS> {
    #[inline(always)]
    fn load(simd: S, list: &[K]) -> Self {
        let mut slots = [[splat(simd, K::MIN); 2]; SLOTS];
        for (at, vector) in slots.as_flattened_mut().iter_mut().enumerate() {
            *vector = load(simd, &list[at * lanes::<K, S>()..]);
        }
        Self(slots)
    }

    /// Gives what falls off the end.
    #[inline(always)]
    fn insert(&mut self, [mut key, mut position]: [Vector<K, S>; 2]) -> [Vector<K, S>; 2] {
        for slot in &mut self.0 {
            let [held_key, held_position] = *slot;
            let stays = held_key.simd_gt(key);
            *slot = [held_key.max(key), stays.select(held_position, position)];
            (key, position) = (held_key.min(key), stays.select(position, held_position));
        }
        [key, position]
    }

    #[inline(always)]
    fn store(self, list: &mut [K]) {
        for (at, &vector) in self.0.as_flattened().iter().enumerate() {
            store::<K, S>(vector, &mut list[at * lanes::<K, S>()..]);
        }
    }
}

#[inline(always)]
fn insert_all<K: Lane, S: Simd, const SLOTS: usize>(
    simd: S,
    list: &mut [K],
    count: usize,
    entry: impl Fn(usize) -> [Vector<K, S>; 2],
) {
    let mut stage = Stage::<K, S, SLOTS>::load(simd, list);
    for seen in 0..count {
        stage.insert(entry(seen));
    }
    stage.store(list);
}

/// Drops the entries that no lane wants, then passes the others from stage to stage.
#[inline(always)]
fn cascade<K: Lane, S: Simd>(
    simd: S,
    list: &mut [K],
    count: usize,
    entry: impl Fn(usize) -> [Vector<K, S>; 2],
    [keys, positions]: &mut [Block<K, S>; 2],
) {
    let slot_len = 2 * lanes::<K, S>();
    let (worst, mut wanted) = (load(simd, &list[list.len() - slot_len..]), 0);
    for seen in 0..count {
        let [key, position] = entry(seen);
        (
            keys[wanted % MAX_WIDE_LANES],
            positions[wanted % MAX_WIDE_LANES],
        ) = (key, position);
        wanted += usize::from(key.simd_ge(worst).any_true());
    }
    for slots in list.chunks_exact_mut(STAGE_SLOTS * slot_len) {
        let mut stage = Stage::<K, S, STAGE_SLOTS>::load(simd, slots);
        for (key, position) in keys[..wanted].iter_mut().zip(&mut positions[..wanted]) {
            [*key, *position] = stage.insert([*key, *position]);
        }
        stage.store(slots);
    }
}
