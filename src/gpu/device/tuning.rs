//! Every threshold that chooses between plans, with its reason. None changes a result.
//!
//! The values are reasoned from bytes moved and instructions issued. No GPU has measured them yet.

use cubecl::client::Client;

use super::hardware;

/// The thresholds that pick a plan. Any values give the same bits: those that the device cannot
/// meet are lowered to what it can.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tuning {
    /// Whether kernels use plane ops. The device must be able to run them, in full planes.
    pub plane_ops: bool,
    /// Whether to use 64-bit addresses even where 32 would do, if the device has them.
    pub wide_addresses: bool,
    /// The most units in a cube.
    pub max_units: u32,
    /// The most shared memory for a cube, in bytes.
    pub shared_bytes: usize,
    /// About how many units fill the device. Rows are split until there are this many.
    pub resident_units: usize,
    /// The fewest chunks that a unit reads when a row is split between cubes.
    pub min_unit_chunks: usize,
    /// The largest k kept in register lists, which cost k per value. At most 16.
    pub lists_max_k: usize,
    /// The longest contiguous row for register lists when k is above 1.
    pub lists_max_len: usize,
    /// The largest k that one cube sorts in shared memory. Larger ones take the radix sort.
    pub window_max_k: usize,
    /// The longest row that one cube always takes whole: its second read still hits the cache.
    pub window_max_len: usize,
    /// The longest row that one cube takes whole in a small input, where launches cost the most.
    pub small_input_max_len: usize,
    /// The size of a small input, in bytes: one that a GPU's L2 cache holds.
    pub small_input_bytes: usize,
    /// The longest row in which one unit finds a rank, by comparing all pairs.
    pub unit_rank_max_len: usize,
    /// The most values that one cube deduplicates by itself, in one launch in place of sixteen.
    pub unique_in_cube_max_len: usize,
    /// The most slots in the table that drops repeats before a unique sorts. It should fit the L2 cache.
    pub unique_max_slots: usize,
}

impl Tuning {
    /// The default thresholds for a device. [`top_k_tuned`](super::top_k_tuned) has an example.
    pub fn new(client: &Client) -> Self {
        let properties = hardware::properties(client);
        let multiprocessors = properties.hardware.num_streaming_multiprocessors;
        Self {
            plane_ops: hardware::has_full_planes(client),
            wide_addresses: false,
            // Graphics APIs may grant a register-hungry pipeline fewer units than they advertise.
            max_units: if hardware::is_cuda_or_hip(properties) {
                1024
            } else {
                512
            },
            // More than this needs an opt-in on CUDA and leaves room for few cubes.
            shared_bytes: 48 << 10,
            resident_units: multiprocessors.unwrap_or(32) as usize * 2048,
            min_unit_chunks: 8,
            lists_max_k: 16,
            lists_max_len: 512,
            window_max_k: 4096,
            window_max_len: 16 << 10,
            small_input_max_len: 64 << 10,
            small_input_bytes: 8 << 20,
            unit_rank_max_len: 32,
            unique_in_cube_max_len: 4096,
            unique_max_slots: 4 << 20,
        }
    }
}
