//! A cube per row: narrow a window round the k-th best key until what reaches it fits in shared
//! memory, then sort that.
//!
//! At least k values always reach the window's low end. The first guess is the k-th best of the
//! units' own maxima, so most rows are read twice. A pass that overflows has also made a histogram
//! of the window, which shrinks to one bin; once it is a single key, it narrows by position
//! instead. So nothing is ever truncated, and the worst case is a pass per digit of key and position.
//!
//! A fused producer may round differently in each place that evaluates it. A pass that finds the
//! k-th best outside the window starts again from all keys.

use cubecl::prelude::*;

use super::sink::Sink;
use super::source::{Row, Source, filled};
use crate::gpu::collective::{CubeShape, NO_BIN, Team, clear_bins, find_bin, sort_best_first};

/// Maxima that a unit keeps for the first guess.
const MAXIMA_PER_UNIT: u32 = 4;

/// Loads in flight per unit in the first pass. The later ones read from the cache.
const LOADS: usize = 4;

/// Narrowing from all keys to one position takes at most 22 passes. This allows for a few fresh starts.
const MOST_PASSES: u32 = 96;

/// Bins in the histogram of a cube with this many units.
pub fn bins(units: u32) -> u32 {
    units.max(64)
}

#[derive(CubeType)]
struct Window<K: Int> {
    low: K,
    high: K,
    /// A bin spans `1 << shift` values.
    shift: u32,
    /// Whether the bounds are distances from the row's end, among the ties with `pivot`.
    by_position: bool,
    pivot: K,
}

#[cube]
impl<K: Int> Window<K> {
    /// Bin 0 is `low` alone, which is where runs of ties collect, and the top bin is all above `high`.
    fn bin(&self, value: K, #[comptime] bins: u32) -> u32 {
        let inside =
            u32::cast_from((value - self.low - K::cast_from(1u32)) >> K::cast_from(self.shift)) + 1;
        select(
            value > self.high,
            bins - 1,
            select(value == self.low, 0u32, inside),
        )
    }

    fn set(&mut self, low: K, high: K, #[comptime] bins: u32) {
        self.low = low;
        self.high = high;
        let mut shift = 0u32;
        while (high - low) >> K::cast_from(shift) > K::cast_from(bins - 3) {
            shift += 1;
        }
        self.shift = shift;
    }

    fn set_or_turn_to_positions(&mut self, low: K, high: K, len: u32, #[comptime] bins: u32) {
        let turns = low == high && !self.by_position;
        self.pivot = select(turns, low, self.pivot);
        self.by_position = self.by_position || turns;
        self.set(
            select(turns, K::cast_from(0u32), low),
            select(turns, K::cast_from(len - 1), high),
            bins,
        );
    }

    /// The lowest and highest value in `bin`. Bin 0 need not have been counted.
    fn bounds(&self, bin: u32) -> (K, K) {
        let one = K::cast_from(1u32);
        let mut low = self.low;
        let mut high = self.low;
        if bin != NO_BIN && bin > 0 {
            low += one + (K::cast_from(bin - 1) << K::cast_from(self.shift));
            high = low + min(self.high - low, (one << K::cast_from(self.shift)) - one);
        }
        (low, high)
    }
}

#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn select_by_window<K: Int, E: Numeric, I: Numeric>(
    source: &Source,
    sink: &mut Sink<E, I>,
    k: u32,
    #[comptime] capacity: u32,
    #[comptime] cube: CubeShape,
    #[define(K, E, I)] _types: [ElemType; 3],
) {
    if CUBE_POS >= source.rows {
        terminate!();
    }
    select_in_row::<K, E, I>(source, source, sink, k, capacity, cube);
}

/// The first guess comes from `glimpse`, which is `source` unless a test makes the two disagree.
#[cube]
pub fn select_in_row<K: Int, E: Numeric, I: Numeric>(
    glimpse: &Source,
    source: &Source,
    sink: &mut Sink<E, I>,
    k: u32,
    #[comptime] capacity: u32,
    #[comptime] cube: CubeShape,
) {
    let bins = comptime!(bins(cube.units));
    let row = source.row(CUBE_POS);
    // Until they hold the final candidates, these two are also the collectives' scratch.
    let mut keys = Shared::<[K]>::new_slice(comptime!(capacity as usize));
    let mut positions = Shared::<[u32]>::new_slice(comptime!(capacity as usize));
    let histogram = Shared::<[Atomic<u32>]>::new_slice(comptime!(bins as usize));
    let reached = Shared::<[Atomic<u32>]>::new_slice(1usize);
    let mut found = Shared::<[u32]>::new_slice(2usize);

    let zero = K::cast_from(0u32);
    let slots = comptime!(source.lanes.min(MAXIMA_PER_UNIT));
    let maxima = unit_maxima::<K>(glimpse, &row, slots);
    // A slot that saw nothing is still zero. One that saw only the worst key is no loss either.
    let mut most = zero;
    let mut least = K::max_value();
    #[unroll]
    for slot in 0..comptime!(slots as usize) {
        let key = source.canonical::<K>(maxima[slot]);
        most = max(most, key);
        least = select(maxima[slot] == zero, least, min(least, key));
    }
    let everyone = Team {
        size: CUBE_DIM,
        spacing: 1u32,
        cube,
    };
    let (best, _) = everyone.best::<K>(most, 0u32, &mut keys, &mut positions);
    let reversed = K::max_value() - least;
    let (reversed, _) = everyone.best::<K>(reversed, 0u32, &mut keys, &mut positions);

    let mut window = Window::<K> {
        low: zero,
        high: zero,
        shift: 0u32,
        by_position: false,
        pivot: zero,
    };
    window.set(min(K::max_value() - reversed, best), best, bins);
    clear_bins(&histogram, bins);
    #[unroll]
    for slot in 0..comptime!(slots as usize) {
        if maxima[slot] != zero {
            let bin = window.bin(source.canonical::<K>(maxima[slot]), bins);
            histogram[bin as usize].fetch_add(1u32);
        }
    }
    sync_cube();
    let (bin, _) = find_bin::<Atomic<u32>>(
        &histogram,
        0usize,
        k,
        &mut positions,
        &mut found,
        bins,
        cube,
    );
    let (guess, _) = window.bounds(bin);
    let guess = select(bin == NO_BIN, source.canonical::<K>(zero), guess);
    window.set_or_turn_to_positions(guess, best, source.len, bins);

    let mut count = 0u32;
    for _ in 0..MOST_PASSES {
        if UNIT_POS == 0 {
            reached[0].store(0u32);
        }
        clear_bins(&histogram, bins);
        let mut full = false;
        let lowest_key = select(window.by_position, window.pivot, window.low);
        for visit in range_stepped(UNIT_POS, row.visits, cube.units) {
            let chunk = source.visit(&row, visit, row.visits);
            #[unroll]
            for lane in 0..source.lanes {
                let key = source.key::<K>(chunk.words, lane);
                let position = chunk.position + lane;
                if key >= lowest_key && position < source.len {
                    let from_end = K::cast_from(source.len - 1 - position);
                    let among_ties = select(key == lowest_key, from_end, K::max_value());
                    let value = select(window.by_position, among_ties, key);
                    if value > window.low {
                        histogram[window.bin(value, bins) as usize].fetch_add(1u32);
                    }
                    if value >= window.low && !full {
                        let slot = reached[0].fetch_add(1u32);
                        full = slot >= capacity;
                        if !full {
                            keys[slot as usize] = key;
                            positions[slot as usize] = position;
                        }
                    }
                }
            }
        }
        sync_cube();
        let reaching = workgroup_uniform_load_atomic(&reached[0]);
        if reaching >= k && reaching <= capacity {
            count = reaching;
            break;
        }
        let (bin, _) = find_bin::<Atomic<u32>>(
            &histogram,
            0usize,
            k,
            &mut positions,
            &mut found,
            bins,
            cube,
        );
        let (low, high) = window.bounds(bin);
        let missed = reaching < k || bin == bins - 1;
        window.by_position = window.by_position && !missed;
        window.set_or_turn_to_positions(
            select(missed, source.canonical::<K>(zero), low),
            select(missed, K::max_value(), high),
            source.len,
            bins,
        );
    }

    sort_best_first::<K>(&mut keys, &mut positions, count);
    for rank in range_stepped(UNIT_POS, k, CUBE_DIM) {
        // Even if no two passes agreed, the indices are distinct and in range.
        let position = select(count == 0, rank, positions[rank as usize]);
        sink.write(source, CUBE_POS, rank, position);
    }
}

/// The best raw key in each of `slots` disjoint shares of this unit's values.
#[cube]
fn unit_maxima<K: Int>(source: &Source, row: &Row, #[comptime] slots: u32) -> Array<K> {
    let mut maxima = filled::<K>(K::cast_from(0u32), comptime!(slots as usize));
    for first in range_stepped(UNIT_POS, row.visits, CUBE_DIM * comptime!(LOADS as u32)) {
        let chunks = source.visit_several(row, first, CUBE_DIM, row.visits, LOADS);
        #[unroll]
        for load in 0..LOADS {
            source.raise::<K>(&chunks[load], &mut maxima, slots);
        }
    }
    maxima
}
