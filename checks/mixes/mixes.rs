//! Whichever of Burn's features burn-select was also given, it says so and gives the same answers.

use burn::prelude::*;
use burn_select::prelude::*;
use burn_select::{Engine, Hook};

#[test]
fn flex() {
    let engine = if cfg!(feature = "flex") {
        Engine::Simd
    } else {
        Engine::Fallback
    };
    check(Device::flex(), engine, Hook::NoKernels);
}

#[test]
fn vulkan() {
    burn_select::install().unwrap();
    let (engine, hook) = match (cfg!(feature = "vulkan"), cfg!(feature = "fusion")) {
        (true, true) => (Engine::Kernels, Hook::Installed),
        (true, false) => (Engine::Kernels, Hook::NoFusion),
        (false, _) => (Engine::Fallback, Hook::NoKernels),
    };
    check(Device::vulkan(Default::default()), engine, hook);
}

fn check(device: Device, engine: Engine, hook: Hook) {
    let device = device.autodiff();
    let path = burn_select::path(&device);
    let composed = engine != Engine::Fallback && !cfg!(feature = "autodiff");
    assert_eq!(
        (path.engine, path.hook, path.composed_gradients),
        (engine, hook, composed),
        "{path}"
    );

    let leaf =
        Tensor::<1>::from_data([1.0, 6.0, 5.0, 5.0, f32::NEG_INFINITY], &device).require_grad();
    let x = || leaf.clone() * 2.0;
    let gives = |output: Tensor<1>, values: &[f32], gradient: [f32; 5]| {
        assert_eq!(
            output.to_data().as_slice::<f32>().unwrap(),
            values,
            "{path}"
        );
        let got = leaf.grad(&output.sum().backward()).unwrap().to_data();
        assert_eq!(got.as_slice::<f32>().unwrap(), gradient, "{path}");
    };
    let (best, low) = ([0.0, 2.0, 2.0, 0.0, 0.0], f32::NEG_INFINITY);
    gives(x().top_k(2).0, &[12.0, 10.0], best);
    gives(x().lower_median(0).0, &[10.0], [0.0, 0.0, 2.0, 0.0, 0.0]);
    gives(
        x().partition(2, 0).0,
        &[2.0, low, 10.0, 12.0, 10.0],
        [2.0; 5],
    );
    gives(
        x().masked_select_padded(x().greater_elem(3.0), 2).values,
        &[12.0, 10.0],
        best,
    );
    gives(
        x().unique(),
        &[low, 2.0, 10.0, 12.0],
        [2.0, 2.0, 2.0, 0.0, 2.0],
    );
    gives(
        x().unique_consecutive(),
        &[2.0, 12.0, 10.0, low],
        [2.0, 2.0, 2.0, 0.0, 2.0],
    );
    assert_eq!(x().arg_min(0).into_scalar::<i32>(), 4);
    let counts = x().unique_all_padded(5).counts.to_data();
    assert_eq!(counts.as_slice::<i32>().unwrap(), [1, 1, 2, 1, 0]);
}
