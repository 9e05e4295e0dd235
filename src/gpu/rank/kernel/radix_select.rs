//! Any k: find the k-th best key a digit at a time across cubes, then copy out what reaches it, in
//! input order.
//!
//! A cube takes one contiguous part of a row. Each launch works out the digits so far from the
//! earlier launches' histograms, so none is spent only on that. The row is read once per digit and
//! twice more, whatever the data.

use cubecl::prelude::*;

use super::sink::Sink;
use super::source::{Chunk, Row, Source};
use crate::gpu::collective::{Counter, CubeShape, clear_bins, exclusive_sum, find_bin, unit};

/// Loads in flight per unit.
const LOADS: usize = 2;

#[derive(CubeLaunch, CubeType)]
pub struct Search<C: Counter> {
    /// `[rows, digits, bins]`, zero at first.
    histograms: Box<[C]>,
    /// With none, the threshold is the worst key, which is right when every value is wanted.
    digits: u32,
    pub k: u32,
    pub parts: u32,
    /// Visits in a part.
    part_len: u32,
    #[cube(comptime)]
    digit_bits: u32,
}

/// The visits of a row that one cube makes.
#[derive(CubeType)]
pub struct Part {
    pub row_number: usize,
    pub row: Row,
    pub number: u32,
    pub begin: u32,
    pub end: u32,
}

/// A walk along a row in input order, once its k-th best key is known.
#[derive(CubeType)]
pub struct Walk<K: Int> {
    pub threshold: K,
    /// How many of the ties with the threshold are among the best k.
    pub wanted_ties: u32,
    /// How many keys above the threshold, and how many at it, have been passed.
    pub above: u32,
    pub ties: u32,
}

#[cube]
impl<K: Int> Walk<K> {
    /// Passes a chunk from each [`unit`] in turn, and gives the two counts before this unit's.
    pub fn pass(
        &mut self,
        source: &Source,
        chunk: &Chunk,
        scratch: &mut [u32],
        #[comptime] cube: CubeShape,
    ) -> (u32, u32) {
        let (own_above, own_ties) = source.count_reaching::<K>(chunk, self.threshold);
        // A round has at most 16 values per unit, so both counts fit in one sum.
        let (before, total) = exclusive_sum(own_above | (own_ties << 16), scratch, cube);
        let above = self.above + (before & 0xffff);
        let ties = self.ties + (before >> 16);
        self.above += total & 0xffff;
        self.ties += total >> 16;
        (above, ties)
    }
}

/// Where `digit` sits in a key, counting from the top. The last may overlap the one before.
#[cube]
pub fn digit_shift<K: Int>(digit: u32, #[comptime] digit_bits: u32) -> K {
    let bits = K::size_bits();
    let bits = comptime!(bits as u32).runtime();
    K::cast_from(bits - bits.min((digit + 1) * digit_bits))
}

#[cube]
impl<C: Counter> Search<C> {
    pub fn part(&self, source: &Source) -> Part {
        let row_number = CUBE_POS / self.parts as usize;
        let number = (CUBE_POS % self.parts as usize) as u32;
        let row = source.row(row_number);
        let begin = number * self.part_len;
        let end = row.visits.min(begin + self.part_len);
        Part {
            row_number,
            row,
            number,
            begin,
            end,
        }
    }

    fn histogram_start(&self, row: usize, digit: u32) -> usize {
        (row * self.digits as usize + digit as usize) * comptime!(1usize << self.digit_bits)
    }

    /// The top `known` digits of the row's k-th best key.
    fn prefix<K: Int>(
        &self,
        row: usize,
        known: u32,
        scratch: &mut [u32],
        #[comptime] cube: CubeShape,
    ) -> K {
        let mut found = Shared::<[u32]>::new_slice(2usize);
        let mut prefix = K::cast_from(0u32);
        let mut rank = self.k;
        for digit in 0..known {
            let start = self.histogram_start(row, digit);
            let (bin, above) = find_bin::<C>(
                &self.histograms,
                start,
                rank,
                scratch,
                &mut found,
                comptime!(1u32 << self.digit_bits),
                cube,
            );
            prefix |= K::cast_from(bin) << digit_shift::<K>(digit, self.digit_bits);
            rank -= above;
        }
        prefix
    }

    fn threshold<K: Int>(&self, row: usize, scratch: &mut [u32], #[comptime] cube: CubeShape) -> K {
        self.prefix::<K>(row, self.digits, scratch, cube)
    }

    /// The walk as it enters `part`, from the `counts` of [`count_selected`].
    pub fn walk<K: Int>(
        &self,
        part: &Part,
        counts: &[u32],
        scratch: &mut [u32],
        #[comptime] cube: CubeShape,
    ) -> Walk<K> {
        let threshold = self.threshold::<K>(part.row_number, scratch, cube);
        let mut all_above = 0u32;
        let mut above = 0u32;
        let mut ties = 0u32;
        for other in range_stepped(UNIT_POS, self.parts, CUBE_DIM) {
            let at = (part.row_number * self.parts as usize + other as usize) * 2;
            all_above += counts[at];
            if other < part.number {
                above += counts[at];
                ties += counts[at + 1];
            }
        }
        let (_, all_above) = exclusive_sum(all_above, scratch, cube);
        let (_, above) = exclusive_sum(above, scratch, cube);
        let (_, ties) = exclusive_sum(ties, scratch, cube);
        Walk::<K> {
            threshold,
            wanted_ties: self.k - all_above,
            above,
            ties,
        }
    }
}

/// Fills the cube's `histogram` of `digit`, among the part's keys that begin with `prefix`.
#[cube]
pub fn count_matching<K: Int>(
    source: &Source,
    part: &Part,
    prefix: K,
    digit: u32,
    histogram: &[Atomic<u32>],
    #[comptime] digit_bits: u32,
) {
    let bins = comptime!(1u32 << digit_bits);
    let unknown = K::max_value() >> K::cast_from(digit * digit_bits);
    let shift = digit_shift::<K>(digit, digit_bits);
    clear_bins(histogram, bins);

    // Runs of one digit are added at once, so that a row of ties does not queue on one counter.
    let mut run_bin = 0u32;
    let mut run = 0u32;
    let stride = CUBE_DIM * comptime!(LOADS as u32);
    for first in range_stepped(part.begin + UNIT_POS, part.end, stride) {
        let chunks = source.visit_several(&part.row, first, CUBE_DIM, part.end, LOADS);
        #[unroll]
        for load in 0..LOADS {
            let chunk = &chunks[load];
            #[unroll]
            for lane in 0..source.lanes {
                let key = source.key::<K>(chunk.words, lane);
                if key ^ prefix <= unknown && chunk.position + lane < source.len {
                    let bin = u32::cast_from(key >> shift) & (bins - 1);
                    if bin != run_bin {
                        histogram[run_bin as usize].fetch_add(run);
                        run_bin = bin;
                        run = 0;
                    }
                    run += 1;
                }
            }
        }
    }
    histogram[run_bin as usize].fetch_add(run);
    sync_cube();
}

/// Counts `digit` among the keys that match the digits before it.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn count_digit<K: Int>(
    source: &Source,
    search: &mut Search<Atomic<u32>>,
    digit: u32,
    #[comptime] cube: CubeShape,
    #[define(K)] _key: ElemType,
) {
    if CUBE_POS >= source.rows * search.parts as usize {
        terminate!();
    }
    let part = search.part(source);
    let mut scratch = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    let bins = comptime!(1u32 << search.digit_bits);
    let histogram = Shared::<[Atomic<u32>]>::new_slice(comptime!(bins as usize));
    let prefix = search.prefix::<K>(part.row_number, digit, &mut scratch, cube);
    count_matching::<K>(source, &part, prefix, digit, &histogram, search.digit_bits);

    let start = search.histogram_start(part.row_number, digit);
    for bin in range_stepped(UNIT_POS, bins, CUBE_DIM) {
        let count = histogram[bin as usize].load();
        if count > 0 {
            search.histograms[start + bin as usize].fetch_add(count);
        }
    }
}

/// Writes `counts` as `[rows, parts, 2]`: the keys above the threshold, and those at it.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn count_selected<K: Int>(
    source: &Source,
    search: &Search<u32>,
    counts: &mut [u32],
    #[comptime] cube: CubeShape,
    #[define(K)] _key: ElemType,
) {
    if CUBE_POS >= source.rows * search.parts as usize {
        terminate!();
    }
    let part = search.part(source);
    let mut scratch = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    let threshold = search.threshold::<K>(part.row_number, &mut scratch, cube);

    let mut above = 0u32;
    let mut ties = 0u32;
    let stride = cube.units * comptime!(LOADS as u32);
    for first in range_stepped(part.begin + UNIT_POS, part.end, stride) {
        let chunks = source.visit_several(&part.row, first, CUBE_DIM, part.end, LOADS);
        #[unroll]
        for load in 0..LOADS {
            let (more_above, more_ties) = source.count_reaching::<K>(&chunks[load], threshold);
            above += more_above;
            ties += more_ties;
        }
    }
    let (_, above) = exclusive_sum(above, &mut scratch, cube);
    let (_, ties) = exclusive_sum(ties, &mut scratch, cube);
    if UNIT_POS == 0 {
        counts[CUBE_POS * 2] = above;
        counts[CUBE_POS * 2 + 1] = ties;
    }
}

/// Writes `keys` and `positions` as `[rows, k]`: all above the threshold, and the first ties.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn copy_selected<K: Int>(
    source: &Source,
    search: &Search<u32>,
    counts: &[u32],
    keys: &mut [K],
    positions: &mut [u32],
    #[comptime] cube: CubeShape,
    #[define(K)] _key: ElemType,
) {
    if CUBE_POS >= source.rows * search.parts as usize {
        terminate!();
    }
    let part = search.part(source);
    let mut scratch = Shared::<[u32]>::new_slice(comptime!(cube.units as usize));
    let mut walk = search.walk::<K>(&part, counts, &mut scratch, cube);
    let threshold = walk.threshold;
    let wanted_ties = walk.wanted_ties;

    for first in range_stepped(part.begin, part.end, CUBE_DIM) {
        let chunk = source.visit(&part.row, first + unit(cube), part.end);
        let (above, ties) = walk.pass(source, &chunk, &mut scratch, cube);
        let mut above_before = above;
        let mut ties_before = ties;
        #[unroll]
        for lane in 0..source.lanes {
            let key = source.key::<K>(chunk.words, lane);
            let position = chunk.position + lane;
            if key >= threshold && position < source.len {
                if key > threshold || ties_before < wanted_ties {
                    // Bounded for the reason given in `Sink::write`.
                    let slot = (above_before + ties_before.min(wanted_ties)).min(search.k - 1);
                    let at = part.row_number * search.k as usize + slot as usize;
                    keys[at] = key;
                    positions[at] = position;
                }
                above_before += u32::cast_from(key > threshold);
                ties_before += u32::cast_from(key == threshold);
            }
        }
    }
}

/// Turns `[rows, k]` positions into results.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn write_selected<E: Numeric, I: Numeric>(
    source: &Source,
    sink: &mut Sink<E, I>,
    positions: &[u32],
    k: usize,
    #[define(E, I)] _types: [ElemType; 2],
) {
    if ABSOLUTE_POS < source.rows * k {
        let rank = (ABSOLUTE_POS % k) as u32;
        sink.write(source, ABSOLUTE_POS / k, rank, positions[ABSOLUTE_POS]);
    }
}
