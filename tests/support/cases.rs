//! Seeded property tests. A failure shrinks to a small shape, and the first dtype and pattern that
//! still fail.

use burn::tensor::DType;
use fastrand::Rng;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::array::Array;
use super::inputs::{Pattern, generate};

#[track_caller]
fn for_all<S: Strategy>(cases: u32, topic: &str, strategy: S, check: impl Fn(S::Value)) {
    // The seed comes from the test's name and the `topic`, so that each has cases of its own.
    let name = std::thread::current().name().unwrap_or_default().to_owned() + topic;
    let seed = name.bytes().fold(0, |seed: u64, byte| {
        seed.wrapping_mul(31).wrapping_add(byte.into())
    });
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&strategy, |case| {
        check(case);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
}

/// Each size is up to its `most`, and as likely to have few digits as many.
pub fn shapes<const D: usize>(most: [usize; D]) -> impl Strategy<Value = [usize; D]> {
    most.map(|most| (0.0..1.0).prop_map(move |power| ((most + 1) as f64).powf(power) as usize))
}

/// Gives `check` an array, and a generator for the choices that need not shrink.
#[track_caller]
pub fn for_arrays<const D: usize>(
    cases: u32,
    dtypes: &[DType],
    patterns: &[Pattern],
    shapes: impl Strategy<Value = [usize; D]>,
    check: impl Fn(&mut Rng, Array),
) {
    let kinds = (select(dtypes.to_vec()), select(patterns.to_vec()));
    let strategy = (shapes, kinds, any::<u64>().no_shrink());
    for_all(
        cases,
        &format!("{dtypes:?}"),
        strategy,
        |(shape, (dtype, pattern), seed)| {
            let rng = &mut Rng::with_seed(seed);
            let array = generate(rng, pattern, dtype, &shape);
            check(rng, array)
        },
    );
}
