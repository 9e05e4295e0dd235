//! Long rows: the best key of each contiguous group of chunks, in one streaming read.
//!
//! Take the k best groups, the lower group winning ties. Any value outside them loses to their k
//! maxima, so for every input the answer lies inside them.

use cubecl::prelude::*;

use super::source::{Source, filled};
use crate::gpu::collective::Team;

/// Writes `maxima` as `[rows, groups]`. A group past the end of its row gets the worst key.
#[cube(launch_unchecked, create_dummy_kernel, address_type = "dynamic")]
pub fn group_maxima<K: Int>(
    source: &Source,
    maxima: &mut [K],
    groups: usize,
    group_chunks: u32,
    team: &Team,
    #[comptime] loads: usize,
    #[comptime] rows_side_by_side: bool,
    #[define(K)] _key: ElemType,
) {
    // Teams past the end repeat the last group without writing, so that all reach the barriers.
    let total = source.rows * groups;
    let number = team.number().min(total - 1);
    // Neighbouring teams take what is neighbouring in memory.
    let (row_number, group) = if rows_side_by_side {
        (number % source.rows, number / source.rows)
    } else {
        (number / groups, number % groups)
    };
    let row = source.row(row_number);

    let begin = group as u32 * group_chunks;
    let end = begin + group_chunks;
    let mut maximum = filled::<K>(K::cast_from(0u32), 1usize);
    let stride = team.size * comptime!(loads as u32);
    for first in range_stepped(begin + team.member(), end, stride) {
        let chunks = source.visit_several(&row, first, team.size, end, loads);
        #[unroll]
        for load in 0..loads {
            source.raise::<K>(&chunks[load], &mut maximum, 1u32);
        }
    }

    let mut team_keys = Shared::<[K]>::new_slice(comptime!(team.cube.units as usize));
    let mut team_ties = Shared::<[u32]>::new_slice(comptime!(team.cube.units as usize));
    let (best, _) = team.best::<K>(maximum[0], 0u32, &mut team_keys, &mut team_ties);
    if team.member() == 0 && team.number() < total {
        maxima[row_number * groups + group] = source.canonical::<K>(best);
    }
}
