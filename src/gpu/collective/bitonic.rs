use cubecl::prelude::*;

use super::beats;

/// Sorts the first `count` candidates in shared memory. `count` must be uniform over the cube.
///
/// This is the bitonic network whose comparators all point one way. Places past `count` would only
/// ever lose, so their comparisons are skipped and nothing is padded.
#[cube]
pub fn sort_best_first<K: Int>(keys: &mut [K], positions: &mut [u32], count: u32) {
    let mut run = 1u32;
    while run < count {
        let mut stride = run;
        while stride > 0 {
            let partner = select(stride == run, 2 * run - 1, stride);
            for pair in range_stepped(UNIT_POS, (count + stride) / 2, CUBE_DIM) {
                let first = 2 * pair - (pair & (stride - 1));
                let second = first ^ partner;
                if second < count {
                    let first_key = keys[first as usize];
                    let second_key = keys[second as usize];
                    let first_position = positions[first as usize];
                    let second_position = positions[second as usize];
                    if beats::<K>(second_key, second_position, first_key, first_position) {
                        keys[first as usize] = second_key;
                        keys[second as usize] = first_key;
                        positions[first as usize] = second_position;
                        positions[second as usize] = first_position;
                    }
                }
            }
            sync_cube();
            stride /= 2;
        }
        run *= 2;
    }
}
