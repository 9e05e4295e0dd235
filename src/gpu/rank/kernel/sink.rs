use cubecl::prelude::*;

use super::source::{Chunk, Source};

/// Where results go: dense `[outer, len, inner]` outputs, either of which may be left out.
#[derive(CubeLaunch, CubeType)]
pub struct Sink<E: Numeric, I: Numeric> {
    values: ComptimeOption<Box<[E]>>,
    indices: ComptimeOption<Box<[I]>>,
    /// When the source holds an earlier launch's winners, the positions that they came from.
    origins: ComptimeOption<Box<[u32]>>,
    len: usize,
    inner: usize,
}

#[cube]
impl<E: Numeric, I: Numeric> Sink<E, I> {
    /// Records that `position` of `row` has this `rank`. The value is read again, with its own bits.
    pub fn write(&mut self, source: &Source, row: usize, rank: u32, position: u32) {
        // Neither this bound nor that on the rank is reached unless two reads of a value disagree.
        // That must not become a stray access.
        let position = position.min(source.len - 1);
        let from = source.values.start(row) + position as usize * source.values.step;
        let chunk = Chunk {
            words: source.values.scalar(from),
            position,
        };
        self.write_lane(source, row, rank, &chunk, 0u32);
    }

    /// The same for a `lane` of the row that is already loaded.
    pub fn write_lane(
        &mut self,
        source: &Source,
        row: usize,
        rank: u32,
        chunk: &Chunk,
        #[comptime] lane: u32,
    ) {
        let position = chunk.position + lane;
        let rank = rank.min(self.len as u32 - 1);
        let from = source.values.start(row) + position as usize * source.values.step;
        let to = (row / self.inner * self.len + rank as usize) * self.inner + row % self.inner;
        #[comptime]
        if let ComptimeOption::Some(values) = &mut self.values {
            values[to] = source.values.value::<E>(chunk.words, lane, from);
        }
        #[comptime]
        if let ComptimeOption::Some(indices) = &mut self.indices {
            let mut index = position;
            #[comptime]
            if let ComptimeOption::Some(origins) = &self.origins {
                index = origins[from];
            }
            indices[to] = I::cast_from(index);
        }
    }
}
