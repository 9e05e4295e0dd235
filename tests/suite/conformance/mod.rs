//! Conformance with ONNX, PyTorch and NumPy, on cases that `scripts/conformance` makes at test time.
//!
//! These need a Python with `onnx`, `torch` and `numpy`, named by `BURN_SELECT_PYTHON`:
//! `cargo test --test suite -- conformance --include-ignored`.

mod answer;
mod case;
mod guide;
mod verdict;

use burn::tensor::Device;

use case::{DIFFERENCES, NUMPY, ONNX, PYTORCH};
use verdict::check_all;

/// As `on_every_device!`, for tests that run only when asked for.
macro_rules! with_python {
    ($($test:ident),* $(,)?) => {
        with_python!(@ flex, burn::tensor::Device::flex(), $($test),*);
        with_python!(@ fallback, crate::devices::fallback(), $($test),*);
        #[cfg(feature = "cube")]
        with_python!(@ cube, crate::devices::cube(), $($test),*);
    };
    (@ $module:ident, $device:expr, $($test:ident),*) => {
        mod $module {
            $(
                #[test]
                #[ignore = "needs Python: set BURN_SELECT_PYTHON to one with onnx, torch and numpy"]
                fn $test() { super::$test(&$device) }
            )*
        }
    };
}

with_python!(
    onnx_node_tests_pass,
    pytorch_agrees,
    numpy_agrees,
    deliberate_differences_hold,
);

fn onnx_node_tests_pass(device: &Device) {
    let cases = ONNX.cases();
    assert_eq!(cases.len(), 55, "this onnx has another set of node tests");
    check_all(cases, device);
}

fn pytorch_agrees(device: &Device) {
    check_all(PYTORCH.cases(), device);
}

fn numpy_agrees(device: &Device) {
    check_all(NUMPY.cases(), device);
}

fn deliberate_differences_hold(device: &Device) {
    let cases = DIFFERENCES.cases();
    assert!(cases.iter().all(|case| case.difference.is_some()));
    check_all(cases, device);
}
