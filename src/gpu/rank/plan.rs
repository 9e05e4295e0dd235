//! Choosing the ranking kernels and their sizes: a pure function of the problem, the tuning and the hardware.

use super::kernel::lists::ListShape;
use super::kernel::window;
use crate::gpu::collective::CubeShape;
use crate::gpu::device::planner::{Planner, SHARED_MARGIN, STREAMING_UNITS};
use crate::spec::{Goal, Rows};

const CHUNK_BYTES: usize = 16;

/// More list slots than this in one unit would spill its registers.
const MAX_SLOTS: usize = 16;

/// One team merges the winners of a row's parts.
const MAX_WINNERS: usize = 1024;

/// A histogram of wide digits takes 8 KiB of shared memory. One of narrow digits has a bin per unit.
const WIDE_DIGIT_BITS: u32 = 11;
const NARROW_DIGIT_BITS: u32 = 8;

/// Levels of group maxima. Two shrink any row enough, and keep k <= 2,048 within five launches.
const MAX_GROUP_LEVELS: usize = 2;

pub(super) struct Problem<'a> {
    pub rows: &'a Rows,
    pub k: usize,
    pub value_bytes: usize,
    /// Whether the buffer is long enough to bind as vectors.
    pub has_vector: bool,
    pub stage: Stage,
}

/// What the rows are, which limits the plans that may follow.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// The input, or the maxima of its groups at this depth.
    Whole { level: usize },
    /// The winners of a row's parts.
    Winners,
    /// Only this many chunks of each row.
    Shortlist { chunks: usize },
}

impl Stage {
    pub fn next_level(self) -> Self {
        match self {
            Self::Whole { level } => Self::Whole { level: level + 1 },
            other => other,
        }
    }
}

pub(super) enum Plan {
    Lists(ListsPlan),
    Window(WindowPlan),
    Maxima(MaximaPlan),
    Radix,
}

/// How to find one rank of each row.
pub(super) enum RankPlan {
    InUnit,
    InCube { cube: CubeShape, digit_bits: u32 },
    AcrossCubes,
}

/// How a plan reads its input.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "fusion"), allow(dead_code))]
pub(crate) struct Reading {
    /// About how often it reads each value.
    pub passes: usize,
    /// How many neighbouring values it reads at once.
    pub lanes: usize,
    /// Whether it copes with two reads of a value that disagree.
    pub forgiving: bool,
}

pub(super) struct ListsPlan {
    pub shape: ListShape,
    pub cube: CubeShape,
    pub lanes: usize,
    pub columns: usize,
    pub bundles: usize,
    pub team: u32,
    pub spacing: u32,
    pub parts: usize,
    pub part_len: usize,
}

pub(super) struct WindowPlan {
    pub cube: CubeShape,
    pub capacity: u32,
}

pub(super) struct MaximaPlan {
    pub cube: CubeShape,
    pub groups: usize,
    /// A power of two.
    pub group_chunks: usize,
    pub team: u32,
    pub loads: usize,
}

impl Problem<'_> {
    pub fn key_bytes(&self) -> usize {
        self.value_bytes.max(4)
    }

    /// Values in a chunk, when reading along a row.
    pub fn lanes(&self) -> usize {
        match self.rows.step {
            1 if self.has_vector => CHUNK_BYTES / self.value_bytes,
            _ => 1,
        }
    }

    /// The most chunks that a row has to visit, whatever its alignment.
    pub fn visits(&self) -> usize {
        match self.stage {
            Stage::Shortlist { chunks } => chunks,
            _ => (self.rows.len + self.lanes() - 1).div_ceil(self.lanes()),
        }
    }
}

impl Planner<'_> {
    pub(super) fn plan(&self, problem: &Problem) -> Plan {
        let (tuning, rows) = (self.tuning, problem.rows);
        let use_lists = match problem.stage {
            Stage::Winners => true,
            Stage::Shortlist { .. } => false,
            Stage::Whole { .. } if problem.k == 1 => true,
            // Lists give groups by rank, and a radix select must read its shortlist in order.
            Stage::Whole { level: 1.. } if self.window(problem).is_none() => false,
            Stage::Whole { .. } => {
                problem.k <= tuning.lists_max_k.min(MAX_SLOTS)
                    && (rows.len <= tuning.lists_max_len || self.side_by_side(rows))
            }
        };
        if use_lists {
            return Plan::Lists(self.lists(problem));
        }
        let window = self.window(problem);
        match (self.groups(problem, window.is_some()), window) {
            (Some(groups), _) => Plan::Maxima(groups),
            (None, Some(window)) => Plan::Window(window),
            (None, None) => Plan::Radix,
        }
    }

    pub(super) fn rank(&self, problem: &Problem) -> RankPlan {
        let (tuning, rows) = (self.tuning, problem.rows);
        if rows.len <= tuning.unit_rank_max_len {
            return RankPlan::InUnit;
        }
        let small = rows.count() * rows.len * problem.value_bytes <= tuning.small_input_bytes;
        let longest = tuning
            .window_max_len
            .max(if small { tuning.small_input_max_len } else { 0 });
        let busy = rows.count() * STREAMING_UNITS as usize >= tuning.resident_units;
        if rows.len > longest && !busy {
            return RankPlan::AcrossCubes;
        }
        // A histogram has at least a bin for each unit, and is no longer than its row.
        let (units, digit_bits) = match rows.len {
            ..=1024 => (64, NARROW_DIGIT_BITS),
            1025..=8192 => (STREAMING_UNITS, NARROW_DIGIT_BITS),
            _ if busy => (STREAMING_UNITS, WIDE_DIGIT_BITS),
            _ => (1024, WIDE_DIGIT_BITS),
        };
        RankPlan::InCube {
            cube: self.cube(units),
            digit_bits,
        }
    }

    pub(super) fn reading(&self, problem: &Problem, goal: Goal) -> Reading {
        let digits = |bits: u32| (8 * problem.value_bytes).div_ceil(bits as usize);
        let (across_cubes, lanes) = (digits(self.digit_bits(problem)) + 2, problem.lanes());
        let (passes, lanes, forgiving) = match goal {
            Goal::Best => match self.plan(problem) {
                Plan::Lists(plan) => (1, plan.lanes, true),
                Plan::Maxima(_) => (1, lanes, self.window(problem).is_some()),
                Plan::Window(_) => (2, lanes, true),
                Plan::Radix => (across_cubes, lanes, false),
            },
            _ => match self.rank(problem) {
                RankPlan::InUnit => (problem.rows.len, 1, false),
                RankPlan::InCube { digit_bits, .. } => (digits(digit_bits) + 1, lanes, false),
                RankPlan::AcrossCubes => (across_cubes, lanes, false),
            },
        };
        Reading {
            passes,
            lanes,
            forgiving,
        }
    }

    /// The radix select's digit. Wide ones save a read, but for a short row their histograms would
    /// outgrow it. Narrow ones take less room than the candidates.
    pub(super) fn digit_bits(&self, problem: &Problem) -> u32 {
        let digits = (8 * problem.value_bytes).div_ceil(WIDE_DIGIT_BITS as usize);
        let histogram_bytes = digits * (4 << WIDE_DIGIT_BITS);
        let row_bytes = problem.visits() * problem.lanes() * problem.value_bytes;
        match 4 * histogram_bytes <= row_bytes && self.fits(problem.rows.count() * histogram_bytes)
        {
            true => WIDE_DIGIT_BITS,
            false => NARROW_DIGIT_BITS,
        }
    }

    /// Whether neighbouring rows are closer in memory than a row's own values.
    pub fn side_by_side(&self, rows: &Rows) -> bool {
        rows.batch[0].size > 1 && rows.batch[0].stride < rows.step && rows.step > 1
    }

    /// The largest team that merges without a barrier, or with one exchange where none can.
    fn cheap_team(cube: CubeShape) -> usize {
        cube.plane.max(8).min(cube.units) as usize
    }

    fn lists(&self, problem: &Problem) -> ListsPlan {
        let (rows, cube) = (problem.rows, self.streaming_cube());
        let (units, slots) = (cube.units as usize, problem.k.next_power_of_two());
        let side_by_side = self.side_by_side(rows);

        let across = CHUNK_BYTES / problem.value_bytes;
        let aligned = |stride: isize| (stride as usize).is_multiple_of(across);
        let vectors_across = side_by_side
            && problem.has_vector
            && across * slots <= MAX_SLOTS
            && rows.batch[0].stride == 1
            && aligned(rows.step)
            && rows.batch[1..].iter().all(|axis| aligned(axis.stride));
        let (lists, lanes, columns) = match vectors_across {
            true => (across, across, rows.batch[0].size),
            false => (1, problem.lanes(), 1),
        };
        let bundles = rows.count() / columns * columns.div_ceil(lists);
        let visits = match vectors_across {
            true => rows.len,
            false => rows.len.div_ceil(lanes),
        };

        // A team grows until its loads coalesce, and further while the device has idle units.
        let idle = self.tuning.resident_units.div_ceil(bundles);
        let (coalescing, largest) = if side_by_side {
            let neighbours = rows.batch[0].size.div_ceil(lists);
            (1, units / neighbours.next_power_of_two().min(32).min(units))
        } else if slots == 1 {
            (Self::cheap_team(cube), units)
        } else {
            (Self::cheap_team(cube), Self::cheap_team(cube))
        };
        let team = (coalescing.min(visits / 4).max(idle.min(visits / 2)))
            .clamp(1, largest)
            .next_power_of_two();

        // Every part must hold k values, even the first one of an unaligned row.
        let shortest = (team * self.tuning.min_unit_chunks * slots).max(slots + 1);
        let parts = match problem.stage {
            // Below four parts, the second launch costs more than the split saves.
            Stage::Whole { .. }
                if visits >= 4 * shortest && rows.len > self.tuning.lists_max_len =>
            {
                idle.div_ceil(team)
                    .min(visits / shortest)
                    .min(MAX_WINNERS / slots)
            }
            _ => 1,
        }
        .max(1);
        ListsPlan {
            shape: ListShape { slots, lists },
            cube,
            lanes,
            columns,
            bundles,
            team: team as u32,
            spacing: if side_by_side {
                (units / team) as u32
            } else {
                1
            },
            parts,
            part_len: visits / parts,
        }
    }

    /// The sizes for a cube per row, if k fits in its shared memory.
    fn window(&self, problem: &Problem) -> Option<WindowPlan> {
        let shared = self.shared_bytes();
        let room = |cube: CubeShape| {
            let fixed = 4 * window::bins(cube.units) as usize + SHARED_MARGIN;
            shared.saturating_sub(fixed) / (problem.key_bytes() + 4)
        };
        // Judged on the largest cube, so that every stage of one selection gets the same verdict.
        let largest = self.cube(1024);
        if problem.k > self.tuning.window_max_k
            || problem.k.max(largest.units as usize) > room(largest)
        {
            return None;
        }

        // A unit per wanted value keeps the first guess tight. A few sizes keep compiling rare.
        let busy = problem.rows.count() * STREAMING_UNITS as usize >= self.tuning.resident_units;
        let chunks_per_unit = if busy { 16 } else { 4 };
        let cube = self.cube(match problem.k.max(problem.visits() / chunks_per_unit) {
            // In the smaller cube, `ptxas` spills wide keys to fit more cubes.
            ..=64 => 16 * problem.key_bytes() as u32,
            65..=256 => 256,
            _ => 1024,
        });
        let wanted = (2 * problem.k.next_power_of_two()).max(2 * cube.units as usize);
        let capacity = wanted.min(room(cube)) as u32;
        Some(WindowPlan { cube, capacity })
    }

    /// The groups to shortlist from, if the row is long enough to gain by it.
    fn groups(&self, problem: &Problem, fits_window: bool) -> Option<MaximaPlan> {
        let (tuning, rows, k) = (self.tuning, problem.rows, problem.k);
        let Stage::Whole { level } = problem.stage else {
            return None;
        };
        let bytes = rows.count() * rows.len * problem.value_bytes;
        let small = bytes <= tuning.small_input_bytes;
        let side_by_side = self.side_by_side(rows);
        let longest_whole = match fits_window {
            // A second radix select adds seven launches, to save four reads.
            false if small || level > 0 => usize::MAX,
            true if small || level > 0 => tuning.small_input_max_len.max(tuning.window_max_len),
            // A cube per row would use one value of each cache line that it loads.
            true if side_by_side => tuning.lists_max_len,
            _ => tuning.window_max_len,
        };
        if rows.len <= longest_whole || level >= MAX_GROUP_LEVELS {
            return None;
        }

        // This size makes the maxima and the shortlist about equally long. The least fills a
        // 32-byte sector, and keeps the maxima within a quarter of the input.
        let lanes = problem.lanes();
        let least = (2 * CHUNK_BYTES / problem.value_bytes).max(8) / lanes;
        let balanced = (rows.len / k).isqrt().div_ceil(lanes).next_power_of_two();
        let group_chunks = balanced.max(least);
        let groups = problem.visits().div_ceil(group_chunks);
        if groups <= 2 * k || !self.fits(rows.count() * groups * problem.key_bytes()) {
            return None;
        }
        let cube = self.streaming_cube();
        let loads = if group_chunks > 8 { 4 } else { 2 };
        let team = match side_by_side {
            true => 1,
            false => (group_chunks / loads).min(Self::cheap_team(cube)),
        };
        Some(MaximaPlan {
            cube,
            groups,
            group_chunks,
            team: team as u32,
            loads,
        })
    }
}
