use cubecl::prelude::*;

use super::{CubeShape, converge_plane, unit};

/// How many members meet in one exchange through shared memory.
const EXCHANGE_WIDTH: u32 = 8;

/// Whether one candidate ranks above another: the higher key, then the lower tie-breaker.
#[cube]
pub fn beats<K: Int>(key: K, tie: u32, other_key: K, other_tie: u32) -> bool {
    select(key == other_key, tie < other_tie, key > other_key)
}

/// A split of the cube into teams of `size` [`unit`]s that are `spacing` apart. Both are powers of two.
#[derive(CubeLaunch, CubeType)]
pub struct Team {
    pub size: u32,
    pub spacing: u32,
    #[cube(comptime)]
    pub cube: CubeShape,
}

#[cube]
impl Team {
    /// This unit's place in its team.
    pub fn member(&self) -> u32 {
        (unit(self.cube) / self.spacing) & (self.size - 1)
    }

    /// This team's number among all those of the launch.
    pub fn number(&self) -> usize {
        let in_cube = unit(self.cube) / (self.spacing * self.size) * self.spacing
            + (unit(self.cube) & (self.spacing - 1));
        CUBE_POS * (CUBE_DIM / self.size) as usize + in_cube as usize
    }

    /// The team's best candidate, for every member.
    pub fn best<K: Int>(&self, key: K, tie: u32, keys: &mut [K], ties: &mut [u32]) -> (K, u32) {
        let cube = comptime!(self.cube);
        let mut best_key = key;
        let mut best_tie = tie;
        let mut distance = self.spacing;
        let end = self.spacing * self.size;

        if comptime!(cube.plane > 1) {
            converge_plane(cube);
            while distance < end.min(cube.plane) {
                let other_key = shuffle_key::<K>(best_key, distance);
                let other_tie = plane_shuffle_xor(best_tie, distance);
                let better = beats::<K>(other_key, other_tie, best_key, best_tie);
                best_key = select(better, other_key, best_key);
                best_tie = select(better, other_tie, best_tie);
                distance *= 2;
            }
        }
        while distance < end {
            keys[unit(self.cube) as usize] = best_key;
            ties[unit(self.cube) as usize] = best_tie;
            sync_cube();
            let reach = end.min(distance * EXCHANGE_WIDTH);
            for offset in range_stepped(distance, reach, distance) {
                let other_key = keys[(unit(self.cube) ^ offset) as usize];
                let other_tie = ties[(unit(self.cube) ^ offset) as usize];
                let better = beats::<K>(other_key, other_tie, best_key, best_tie);
                best_key = select(better, other_key, best_key);
                best_tie = select(better, other_tie, best_tie);
            }
            sync_cube();
            distance = reach;
        }
        (best_key, best_tie)
    }
}

/// Not every device that has 64-bit ints can shuffle them.
#[cube]
fn shuffle_key<K: Int>(key: K, distance: u32) -> K {
    let mut shuffled = K::cast_from(plane_shuffle_xor(u32::cast_from(key), distance));
    let bits = K::size_bits();
    if comptime!(bits == 64) {
        let half = K::cast_from(32u32);
        shuffled |= K::cast_from(plane_shuffle_xor(u32::cast_from(key >> half), distance)) << half;
    }
    shuffled
}
