//! Device time with one threshold of the `Tuning` changed at a time.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use burn_select::cube::Tuning;

use crate::answers::Answers;
use crate::calls::cube::{Uploaded, client};
use crate::case::Case;
use crate::clock::Clock;
use crate::record::Outcome;

type Setter = fn(&mut Tuning, usize);

macro_rules! thresholds {
    ($($field:ident: $values:expr,)*) => {
        &[$((stringify!($field), |tuning, value| tuning.$field = value as _, &$values)),*]
    };
}

/// Each threshold, with the values to try unless others are given.
const THRESHOLDS: &[(&str, Setter, &[usize])] = thresholds! {
    max_units: [128, 512],
    shared_bytes: [24 << 10],
    resident_units: [1 << 16, 1 << 20],
    min_unit_chunks: [2, 32],
    lists_max_k: [1, 4],
    lists_max_len: [64, 4096],
    window_max_k: [256],
    window_max_len: [4096, 1 << 18],
    small_input_max_len: [0, 1 << 18],
    small_input_bytes: [0, 64 << 20],
    unit_rank_max_len: [4, 64],
    unique_in_cube_max_len: [0],
    unique_max_slots: [1 << 18, 1 << 24],
};

/// `NAME=VALUE`.
#[derive(Clone)]
pub struct Setting {
    name: &'static str,
    set: Setter,
    value: usize,
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, value) = text.split_once('=').context("expected NAME=VALUE")?;
        let names = || THRESHOLDS.iter().map(|it| it.0).collect::<Vec<_>>();
        let found = THRESHOLDS.iter().find(|it| it.0 == name);
        let &(name, set, _) = found.with_context(|| format!("the names are {:?}", names()))?;
        Ok(Self {
            name,
            set,
            value: value.parse()?,
        })
    }
}

pub fn run(case: &Case, clock: &Clock, settings: &[Setting]) -> Result<Outcome> {
    let default = Tuning::new(&client(&clock.device).context("a sweep needs a CubeCL device")?);
    let input = case.input();
    let uploaded = Uploaded::new(case, &input, &clock.device);
    let Some(uploaded) = uploaded.filter(|it| it.call(default.clone()).is_some()) else {
        return Ok(Outcome::Skipped);
    };
    let answers = Answers::of(case, &input);
    let time = |tuning| {
        let call = uploaded.call(tuning).expect("the default has this form");
        answers.check(call.read());
        clock.on_device(&*call).expect("this is a GPU")
    };

    let usual = THRESHOLDS.iter().flat_map(|&(name, set, values)| {
        values
            .iter()
            .map(move |&value| Setting { name, set, value })
    });
    let settings = if settings.is_empty() {
        usual.collect()
    } else {
        settings.to_vec()
    };
    let (mut times, before) = (BTreeMap::new(), time(default.clone()));
    for Setting { name, set, value } in settings {
        let mut tuning = default.clone();
        set(&mut tuning, value);
        times.insert(format!("{name}={value}"), time(tuning));
    }
    // A card that was still speeding up would make every setting look better.
    times.insert("default".to_owned(), before.min(time(default)));
    Ok(Outcome::Swept(times))
}
