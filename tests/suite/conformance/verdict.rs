//! Compares answers with what cases expect, and accounts for every case.

use std::collections::BTreeMap;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::tensor::Device;

use super::answer::{Outputs, answer};
use super::case::{Case, Outcome};
use crate::support::array::Array;

/// Runs every case whose dtype the device holds, and prints how many it does not.
pub fn check_all(cases: &[Case], device: &Device) {
    let (mut passed, mut failures) = (0, Vec::new());
    let mut unheld = BTreeMap::<String, usize>::new();
    for case in cases {
        let dtype = case.input.0.dtype;
        if !dtype.is_bool() && !device.supports_dtype(dtype) {
            *unheld.entry(format!("{dtype:?}")).or_default() += 1;
        } else if let Some(fault) = fault(case, device) {
            failures.push(format!("{}: {fault}", case.name));
        } else {
            passed += 1;
        }
    }
    let tally = format!(
        "{}: {passed} of {} passed, {} failed; not run, for a dtype the device lacks: {unheld:?}\n",
        std::thread::current().name().unwrap(),
        cases.len(),
        failures.len(),
    );
    // Not `eprint!`, which the harness hides when a test passes.
    std::io::stderr().write_all(tally.as_bytes()).unwrap();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(passed > 0, "no case ran");
}

/// The result of `call`, or the message of its panic.
pub fn attempt<T>(call: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|panic| match panic.downcast::<String>() {
        Ok(message) => *message,
        Err(panic) => panic.downcast_ref::<&str>().unwrap_or(&"?").to_string(),
    })
}

fn fault(case: &Case, device: &Device) -> Option<String> {
    let ours = attempt(|| answer(case, device));
    mismatch(&ours, &case.expected).or_else(|| {
        let theirs = &case.difference.as_ref()?.theirs;
        let agrees = mismatch(&ours, theirs).is_none();
        agrees.then(|| "the peer now agrees, so update docs/migrating.md".to_owned())
    })
}

fn mismatch(ours: &Result<Outputs, String>, outcome: &Outcome) -> Option<String> {
    match (ours, outcome) {
        (Ok(ours), Outcome::Outputs(expected)) => {
            assert!(!expected.is_empty(), "a case expects nothing");
            expected.iter().find_map(|(name, expected)| {
                let got = ours.get(name.as_str());
                let got = got.unwrap_or_else(|| panic!("no output is called {name}"));
                first_difference(got, &expected.0).map(|place| format!("{name} {place}"))
            })
        }
        (Ok(_), Outcome::Refusal(phrase)) => Some(format!("did not panic with {phrase:?}")),
        (Err(message), Outcome::Refusal(phrase)) if message.contains(phrase) => None,
        (Err(message), _) => Some(format!("panicked: {message}")),
    }
}

fn first_difference(got: &Array, expected: &Array) -> Option<String> {
    // Devices store flags in different widths.
    let same_dtype = got.dtype == expected.dtype || got.dtype.is_bool() && expected.dtype.is_bool();
    if !same_dtype || got.shape != expected.shape || got.bits.len() != expected.bits.len() {
        return Some(format!(
            "is {:?} {:?}, not {:?} {:?}",
            got.dtype, got.shape, expected.dtype, expected.shape
        ));
    }
    let at = (0..got.bits.len()).find(|&at| got.bits[at] != expected.bits[at])?;
    let (got, expected) = (got.bits[at], expected.bits[at]);
    Some(format!("at {at} is {got:#x}, not {expected:#x}"))
}
