//! The input of the ranking kernels: rows of keys, read a chunk at a time.
//!
//! A chunk is an aligned 16 bytes, or one value where rows are strided. An unaligned row starts
//! partway into its first chunk, and the lanes outside a row are known by their position.

use cubecl::prelude::*;

use crate::gpu::input::extent::{Bounds, Span};
use crate::gpu::input::keys::Keys;
use crate::gpu::input::strided::{Strided, Words};

#[derive(CubeLaunch, CubeType)]
pub struct Source {
    pub values: Strided,
    pub rows: usize,
    /// The most that a row holds. A kernel that goes by this, and not by [`Row::span`], takes only
    /// even rows.
    pub len: u32,
    bounds: Bounds,

    /// For each row, the only groups of chunks to visit.
    shortlist: ComptimeOption<Box<[u32]>>,
    shortlist_len: u32,
    group_bits: u32,
    keys: Keys,

    /// Values in a chunk.
    #[cube(comptime)]
    pub lanes: u32,
}

#[derive(CubeType)]
pub struct Row {
    number: usize,
    #[allow(dead_code)] // No op has uneven rows yet.
    pub span: Span,
    pub start: usize,
    /// Lanes of the first chunk that come before the row.
    skipped: u32,
    last_chunk: u32,
    /// How many chunks there are to visit.
    pub visits: u32,
}

#[derive(CubeType)]
pub struct Chunk {
    pub words: Words,
    /// The position of lane 0. It wraps below zero, so a lane is in the row if it is below `len`.
    pub position: u32,
}

#[cube]
impl Source {
    pub fn row(&self, number: usize) -> Row {
        let span = self.bounds.span(number, self.len);
        let start = self.values.start(span.parent) + span.first as usize * self.values.step;
        let skipped = (start % comptime!(self.lanes as usize)) as u32;
        let mut loaded = span.len;
        if self.bounds.is_uneven() {
            loaded = max(loaded, 1u32);
        }
        let last_chunk = (skipped + loaded - 1) / self.lanes;
        let mut visits = last_chunk + 1;
        if self.shortlist.is_some() {
            visits = self.shortlist_len << self.group_bits;
        }
        Row {
            number,
            span,
            start,
            skipped,
            last_chunk,
            visits,
        }
    }

    /// The chunk of `row` for this `visit`, or one with no lanes in the row from `end` on. Nothing
    /// here waits for the load, so several can be in flight.
    pub fn visit(&self, row: &Row, visit: u32, end: u32) -> Chunk {
        let mut chunk = visit;
        #[comptime]
        if let ComptimeOption::Some(shortlist) = &self.shortlist {
            let entry = (visit >> self.group_bits).min(self.shortlist_len - 1);
            let group = shortlist[row.number * self.shortlist_len as usize + entry as usize];
            chunk = (group << self.group_bits) | (visit & ((1u32 << self.group_bits) - 1));
        }
        let mut offset = (chunk.min(row.last_chunk) * self.lanes) as usize;
        if comptime!(self.lanes == 1) {
            offset *= self.values.step;
        }
        Chunk {
            words: self.load(row.start - row.skipped as usize + offset),
            position: select(visit < end, chunk * self.lanes - row.skipped, self.len),
        }
    }

    /// The chunk that begins with the value at `address`.
    pub fn load(&self, address: usize) -> Words {
        if comptime!(self.lanes > 1) {
            self.values.vector(address / comptime!(self.lanes as usize))
        } else {
            self.values.scalar(address)
        }
    }

    pub fn canonical<K: Int>(&self, raw: K) -> K {
        self.keys.canonical::<K>(raw)
    }

    pub fn key<K: Int>(&self, words: Words, #[comptime] lane: u32) -> K {
        self.keys.of::<K>(words, lane)
    }

    /// Raises `maxima[lane % slots]` to each lane's raw key.
    pub fn raise<K: Int>(&self, chunk: &Chunk, maxima: &mut Array<K>, #[comptime] slots: u32) {
        if chunk.position < self.len && self.len - chunk.position >= self.lanes {
            #[unroll]
            for lane in 0..self.lanes {
                let slot = comptime!((lane % slots) as usize);
                maxima[slot] = max(maxima[slot], self.keys.raw::<K>(chunk.words, lane));
            }
        } else {
            #[unroll]
            for lane in 0..self.lanes {
                let slot = comptime!((lane % slots) as usize);
                let raised = max(maxima[slot], self.keys.raw::<K>(chunk.words, lane));
                maxima[slot] = select(chunk.position + lane < self.len, raised, maxima[slot]);
            }
        }
    }

    /// How many of the chunk's keys are above `threshold`, and how many equal it.
    pub fn count_reaching<K: Int>(&self, chunk: &Chunk, threshold: K) -> (u32, u32) {
        let mut counts = 0u32;
        #[unroll]
        for lane in 0..self.lanes {
            let key = self.key::<K>(chunk.words, lane);
            if key >= threshold && chunk.position + lane < self.len {
                counts += select(key == threshold, 0x1_0000u32, 1u32);
            }
        }
        (counts & 0xffff, counts >> 16)
    }

    /// The chunks of `count` visits, `stride` apart, with all their loads issued first.
    pub fn visit_several(
        &self,
        row: &Row,
        first: u32,
        stride: u32,
        end: u32,
        #[comptime] count: usize,
    ) -> Sequence<Chunk> {
        let mut chunks = Sequence::<Chunk>::new();
        #[unroll]
        for number in 0..count {
            chunks.push(self.visit(row, first + comptime!(number as u32) * stride, end));
        }
        chunks
    }
}

/// An array of `len` copies of `value`. Indexed only at compile time, it stays in registers.
#[cube]
pub fn filled<T: Int>(value: T, #[comptime] len: usize) -> Array<T> {
    let mut array = Array::<T>::new(len);
    #[unroll]
    for at in 0..len {
        array[at] = value;
    }
    array
}
