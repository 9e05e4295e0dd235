//! Small k: each unit keeps a sorted list in registers, and a team merges its lists head by head.
//!
//! This serves short rows, arg-extremes of any length, and rows that lie side by side. A row can be
//! cut into parts, each of which gives its own k winners. A value costs at most one pass over a list.

use cubecl::prelude::*;

use super::sink::Sink;
use super::source::{Row, Source, filled};
use crate::gpu::collective::{Team, beats};
use crate::gpu::input::strided::Words;

/// The tie-breaker of an empty slot, which every value beats.
const EMPTY: u32 = u32::MAX;

/// Loads in flight per unit, where there is too little arithmetic to hide one.
const STREAMING_LOADS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ListShape {
    /// At least k.
    pub slots: usize,
    /// Lists per unit. With more than one, the lanes of a chunk belong to neighbouring rows.
    pub lists: usize,
}

#[derive(CubeLaunch, CubeType)]
pub struct ListWork {
    k: u32,
    /// All ones to prefer the last of equals, else zero.
    tie_flip: u32,
    /// Rows that lie side by side, when a unit has several lists. Otherwise 1.
    columns: usize,
    /// Sets of rows that a unit takes together.
    bundles: usize,
    parts: u32,
    /// Visits in each part but the last, which takes the rest.
    part_len: u32,
}

#[derive(CubeType)]
struct Lists<K: Int> {
    keys: Array<K>,
    ties: Array<u32>,
    #[cube(comptime)]
    slots: usize,
}

#[cube]
impl<K: Int> Lists<K> {
    fn insert(&mut self, #[comptime] list: usize, key: K, tie: u32) {
        let first = comptime!(list * self.slots);
        let last = comptime!(first + self.slots - 1);
        if beats::<K>(key, tie, self.keys[last], self.ties[last]) {
            self.keys[last] = key;
            self.ties[last] = tie;
            #[unroll]
            for step in 1..self.slots {
                let slot = comptime!(last - step);
                let held_key = self.keys[slot];
                let held_tie = self.ties[slot];
                let rises = beats::<K>(key, tie, held_key, held_tie);
                self.keys[slot + 1] = select(rises, held_key, self.keys[slot + 1]);
                self.ties[slot + 1] = select(rises, held_tie, self.ties[slot + 1]);
                self.keys[slot] = select(rises, key, held_key);
                self.ties[slot] = select(rises, tie, held_tie);
            }
        }
    }

    fn pop(&mut self, #[comptime] list: usize) {
        let first = comptime!(list * self.slots);
        let last = comptime!(first + self.slots - 1);
        #[unroll]
        for slot in first..last {
            self.keys[slot] = self.keys[slot + 1];
            self.ties[slot] = self.ties[slot + 1];
        }
        self.keys[last] = K::cast_from(0u32);
        self.ties[last] = EMPTY;
    }

    fn insert_chunk(&mut self, source: &Source, row: &Row, visit: u32, end: u32, tie_flip: u32) {
        let chunk = source.visit(row, visit, end);
        #[unroll]
        for lane in 0..source.lanes {
            let position = chunk.position + lane;
            if position < source.len {
                self.insert(
                    0usize,
                    source.key::<K>(chunk.words, lane),
                    position ^ tie_flip,
                );
            }
        }
    }
}

#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn select_by_lists<K: Int, E: Numeric, I: Numeric>(
    source: &Source,
    sink: &mut Sink<E, I>,
    work: &ListWork,
    team: &Team,
    #[comptime] shape: ListShape,
    #[define(K, E, I)] _types: [ElemType; 3],
) {
    // Teams past the end repeat the last part without writing, so that all reach the barriers.
    let number = team.number();
    let active = number / work.bundles < work.parts as usize;
    let part = ((number / work.bundles) as u32).min(work.parts - 1);
    let bundle = number % work.bundles;
    let bundles_per_run = work.columns.div_ceil(shape.lists);
    let column = bundle % bundles_per_run * shape.lists;
    let first_row = bundle / bundles_per_run * work.columns + column;
    let row = source.row(first_row);

    let visits = if comptime!(shape.lists > 1) {
        source.len
    } else {
        row.visits
    };
    let begin = part * work.part_len + team.member();
    let end = select(part + 1 == work.parts, visits, (part + 1) * work.part_len);
    let mut lists = Lists::<K> {
        keys: filled::<K>(K::cast_from(0u32), comptime!(shape.lists * shape.slots)),
        ties: filled::<u32>(EMPTY, comptime!(shape.lists * shape.slots)),
        slots: shape.slots,
    };

    if comptime!(shape.lists > 1) {
        let loads = comptime!(if shape.slots == 1 { STREAMING_LOADS } else { 1 });
        for first in range_stepped(begin, end, team.size * comptime!(loads as u32)) {
            let mut chunks = Sequence::<Words>::new();
            #[unroll]
            for load in 0..loads {
                let position = (first + comptime!(load as u32) * team.size).min(end - 1);
                chunks.push(source.load(row.start + position as usize * source.values.step));
            }
            #[unroll]
            for load in 0..loads {
                // A list of one is not changed by seeing the last position again.
                let position = (first + comptime!(load as u32) * team.size).min(end - 1);
                #[unroll]
                for list in 0..shape.lists {
                    let key = source.key::<K>(chunks[load], comptime!(list as u32));
                    lists.insert(list, key, position ^ work.tie_flip);
                }
            }
        }
    } else if comptime!(shape.slots == 1) {
        let best = best_visit::<K>(source, &row, begin, end, team.size, work.tie_flip);
        lists.insert_chunk(source, &row, best, end, work.tie_flip);
    } else {
        for visit in range_stepped(begin, end, team.size) {
            lists.insert_chunk(source, &row, visit, end, work.tie_flip);
        }
    }

    let mut team_keys = Shared::<[K]>::new_slice(comptime!(team.cube.units as usize));
    let mut team_ties = Shared::<[u32]>::new_slice(comptime!(team.cube.units as usize));
    let writes = active && team.member() == 0;
    let columns = select(writes, work.columns - column, 0usize);
    for rank in 0..work.k {
        #[unroll]
        for list in 0..shape.lists {
            let head = comptime!(list * shape.slots);
            let tie = lists.ties[head];
            let (_, best) = team.best::<K>(lists.keys[head], tie, &mut team_keys, &mut team_ties);
            if tie == best {
                lists.pop(list);
            }
            if list < columns {
                let position = best ^ work.tie_flip;
                sink.write(source, first_row + list, part * work.k + rank, position);
            }
        }
    }
}

/// The visit whose chunk holds this unit's best value. One maximum per chunk is much cheaper than
/// tracking each lane's position.
#[cube]
fn best_visit<K: Int>(
    source: &Source,
    row: &Row,
    begin: u32,
    end: u32,
    stride: u32,
    tie_flip: u32,
) -> u32 {
    let mut best_key = K::cast_from(0u32);
    let mut best = begin;
    for first in range_stepped(begin, end, stride * comptime!(STREAMING_LOADS as u32)) {
        let chunks = source.visit_several(row, first, stride, end, STREAMING_LOADS);
        #[unroll]
        for load in 0..STREAMING_LOADS {
            let visit = first + comptime!(load as u32) * stride;
            let mut maximum = filled::<K>(K::cast_from(0u32), 1usize);
            source.raise::<K>(&chunks[load], &mut maximum, 1u32);
            let key = source.canonical::<K>(maximum[0]);
            let wins = beats::<K>(key, visit ^ tie_flip, best_key, best ^ tie_flip);
            if wins && visit < end {
                best_key = key;
                best = visit;
            }
        }
    }
    best
}
