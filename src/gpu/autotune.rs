//! Under the `autotune` feature, CubeCL's tuner picks one of a few [`Tuning`]s for each kind of ranking.
//!
//! The planner lowers any tuning to what the device can run, so a stored choice is never infeasible.

use std::fmt;

use burn_cubecl::CubeTuneId;
use burn_cubecl::kernel::untile;
use burn_cubecl::tensor::CubeTensor;
use cubecl::tune::{AutotuneKey, LocalTuner, Tunable, TunableSet, TuneGroup, local_tuner};
use serde::{Deserialize, Serialize};

use crate::gpu::device::tuning::Tuning;
use crate::gpu::rank::{Selected, top_k_tuned};
use crate::spec::{Error, Goal, Outputs, Selection};

static TUNER: LocalTuner<Key, CubeTuneId> = local_tuner!("ranking");

type Input = (CubeTensor, Selection, Outputs);

/// Sizes are rounded up to powers of two.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Key {
    rows: usize,
    len: usize,
    /// None for an nth value or a partition, whose plans do not depend on it.
    k: Option<usize>,
    partition: bool,
    sorted: bool,
    contiguous: bool,
    value_bytes: usize,
}

impl AutotuneKey for Key {}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl Key {
    fn of((tensor, selection, _): &Input) -> Self {
        let len = tensor.meta.shape()[selection.dim];
        Self {
            rows: (tensor.meta.num_elements() / len).next_power_of_two(),
            len: len.next_power_of_two(),
            k: (selection.goal == Goal::Best).then(|| selection.k.next_power_of_two()),
            partition: selection.goal == Goal::Partition,
            sorted: selection.sorted,
            contiguous: tensor.meta.strides()[selection.dim] == 1,
            value_bytes: tensor.dtype.size(),
        }
    }
}

/// A change to the default tuning.
#[derive(Clone, Copy)]
struct Variant {
    name: &'static str,
    /// Whether it could change the plan. Trying it costs a compilation.
    matters: fn(&Key) -> bool,
    change: fn(&mut Tuning),
}

/// An unsorted result is in another order after the radix plan, so nothing moves it to or from that.
const VARIANTS: [Variant; 10] = [
    Variant {
        name: "default",
        matters: |_| true,
        change: |_| {},
    },
    Variant {
        name: "no lists",
        matters: |key| matches!(key.k, Some(2..=16)) && (key.len <= 512 || !key.contiguous),
        change: |tuning| tuning.lists_max_k = 1,
    },
    Variant {
        name: "long lists",
        matters: |key| matches!((key.k, key.len), (Some(2..=16), 1024..=4096)),
        change: |tuning| tuning.lists_max_len = 4096,
    },
    Variant {
        name: "whole rows",
        matters: |key| key.k != Some(1) && (32 << 10..=256 << 10).contains(&key.len),
        change: |tuning| tuning.window_max_len = 256 << 10,
    },
    Variant {
        name: "split rows",
        matters: |key| key.k != Some(1) && (4 << 10..=64 << 10).contains(&key.len),
        change: |tuning| (tuning.window_max_len, tuning.small_input_max_len) = (2 << 10, 0),
    },
    Variant {
        name: "fewer cubes",
        matters: |key| key.rows * key.len >= 64 << 10,
        change: |tuning| tuning.resident_units /= 4,
    },
    Variant {
        name: "more cubes",
        matters: |key| key.rows * key.len >= 64 << 10,
        change: |tuning| {
            (tuning.resident_units, tuning.min_unit_chunks) = (4 * tuning.resident_units, 2)
        },
    },
    Variant {
        name: "small cubes",
        matters: |key| key.sorted && key.k != Some(1) && key.len > 1024,
        change: |tuning| tuning.max_units = 256,
    },
    Variant {
        name: "radix sort",
        matters: |key| key.sorted && matches!(key.k, Some(1024..=4096)),
        change: |tuning| tuning.window_max_k = 512,
    },
    Variant {
        name: "rank in a cube",
        matters: |key| key.k.is_none() && (16..=32).contains(&key.len),
        change: |tuning| tuning.unit_rank_max_len = 8,
    },
];

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Variant {
    /// Where its scratch does not fit the device, the default's may.
    fn run(self, (tensor, selection, outputs): Input) -> Result<Selected, Error> {
        let default = Tuning::new(&tensor.client);
        let mut tuning = default.clone();
        (self.change)(&mut tuning);
        top_k_tuned(tensor.clone(), selection, outputs, &tuning)
            .or_else(|_| top_k_tuned(tensor, selection, outputs, &default))
    }
}

fn variants() -> TunableSet<Key, Input, (), Variant> {
    let group = TuneGroup::new("variants", |_| 1);
    let tunable = |variant: Variant| {
        let run = move |input| {
            variant
                .run(input)
                .map(drop)
                .map_err(|error| error.to_string())
        };
        let priority = move |key: &Key| if (variant.matters)(key) { 1 } else { -1 };
        Tunable::identified(variant, run).group(&group, priority)
    };
    VARIANTS
        .into_iter()
        .map(tunable)
        .fold(TunableSet::new_cloning_inputs(Key::of), TunableSet::with)
}

fn choice(input: &Input) -> Option<Variant> {
    let id = CubeTuneId::new(&input.0.client, &input.0.device);
    TUNER.fastest_identity(&id, &TUNER.init(&id, variants), &Key::of(input))
}

/// Runs `selection` on `tensor`, which is read in place whatever its strides. Nothing is read back.
///
/// ```
#[doc = include_str!("../doc_setup/cube.txt")]
/// let selection = Selection::top_k(&Shape::new([4]), 2, TopKOptions::default())?;
/// let selected = cube::top_k(up([5, 9, 7, 8])?, selection, Outputs::Values)?;
/// assert_eq!(down(selected.values.unwrap())?, [9, 8]);
/// # Ok::<(), Error>(())
/// ```
pub fn top_k(
    tensor: CubeTensor,
    selection: Selection,
    outputs: Outputs,
) -> Result<Selected, Error> {
    if !cfg!(feature = "autotune") {
        let tuning = Tuning::new(&tensor.client);
        return top_k_tuned(tensor, selection, outputs, &tuning);
    }
    tuned((tensor, selection, outputs))
}

fn tuned((tensor, selection, outputs): Input) -> Result<Selected, Error> {
    let input = (untile(tensor), selection, outputs);
    let tensor = &input.0;
    selection.check(tensor.meta.shape(), None)?;
    if tensor.meta.num_elements() == 0 || selection.k == 0 {
        return VARIANTS[0].run(input);
    }
    if let Some(variant) = choice(&input) {
        return variant.run(input);
    }
    // The tuner panics on an error, so the default goes first.
    let selected = VARIANTS[0].run(input.clone())?;
    if !tensor.client.is_capturing() {
        let id = CubeTuneId::new(&tensor.client, &tensor.device);
        TUNER.execute(
            &id,
            &tensor.client,
            TUNER.init(&id, variants),
            input.clone(),
        );
    }
    Ok(selected)
}

#[cfg(test)]
#[path = "../../tests/internal/gpu/autotune.rs"]
mod tests;
