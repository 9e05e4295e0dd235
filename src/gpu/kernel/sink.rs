use cubecl::prelude::*;

use super::Source;

/// Where results go: dense `[outer, len, inner]` outputs, either of which may be left out.
#[derive(CubeLaunch, CubeType)]
pub struct Sink<E: Numeric, I: Numeric> {
    values: ComptimeOption<Box<[E]>>,
    indices: ComptimeOption<Box<[I]>>,
    len: usize,
    inner: usize,
}

/// What a [`Sink`] copies from, laid out like the source.
#[derive(CubeLaunch, CubeType)]
pub struct Origin<E: Numeric> {
    values: ComptimeOption<Box<[E]>>,
    /// When the source holds an earlier launch's winners, the positions that they came from.
    positions: ComptimeOption<Box<[u32]>>,
}

#[cube]
impl<E: Numeric, I: Numeric> Sink<E, I> {
    /// Records that `position` of `row` has this `rank`. The value is copied, so it keeps its bits.
    pub fn write(
        &mut self,
        source: &Source,
        origin: &Origin<E>,
        row: usize,
        rank: u32,
        position: u32,
    ) {
        let from = source.values.start(row) + position as usize * source.values.step;
        let to = (row / self.inner * self.len + rank as usize) * self.inner + row % self.inner;
        #[comptime]
        if let ComptimeOption::Some(values) = &mut self.values {
            #[comptime]
            if let ComptimeOption::Some(originals) = &origin.values {
                values[to] = originals[from];
            }
        }
        #[comptime]
        if let ComptimeOption::Some(indices) = &mut self.indices {
            let mut index = position;
            #[comptime]
            if let ComptimeOption::Some(positions) = &origin.positions {
                index = positions[from];
            }
            indices[to] = I::cast_from(index);
        }
    }
}
