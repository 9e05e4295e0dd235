//! The same bits on every run and from every thread, with no memory left behind.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use burn::prelude::*;
use burn::tensor::DType;
use burn_select::prelude::*;
use fastrand::Rng;

use crate::devices::in_own_process;
use crate::support::array::Array;
use crate::support::inputs::{Pattern, generate};

on_every_device!(
    a_hundred_repeats_give_the_same_bits,
    eight_threads_share_a_device,
    memory_is_flat_over_ten_thousand_calls,
);

/// The host's bytes in use.
static IN_USE: AtomicIsize = AtomicIsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        IN_USE.fetch_add(layout.size() as isize, Relaxed);
        // SAFETY: the caller's promises are those that the system's allocator asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size() as isize, Relaxed);
        // SAFETY: as above, and the pointer came from it.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Many ties, which is where a race would show.
fn input(seed: u64, shape: [usize; 2], device: &Device) -> Tensor<2> {
    generate(&mut Rng::with_seed(seed), Pattern::Zipf, DType::F32, &shape).tensor(device)
}

/// Those of our methods that settle things by atomics on a GPU, and one of each other family.
const CALLS: [fn(Tensor<2>) -> Vec<Array>; 5] = [
    |x| {
        let (values, indices) = x.top_k(20);
        vec![Array::of(values), Array::of(indices)]
    },
    |x| vec![Array::of(x.arg_min(1))],
    |x| vec![Array::of(x.partition(19, 1).1)],
    |x| vec![Array::of(x.clone().masked_select(x.greater_elem(9.0)))],
    |x| {
        let all = x.unique_all();
        vec![
            Array::of(all.indices),
            Array::of(all.inverse),
            Array::of(all.counts),
        ]
    },
];

fn results(x: &Tensor<2>) -> Vec<Array> {
    CALLS.iter().flat_map(|call| call(x.clone())).collect()
}

fn a_hundred_repeats_give_the_same_bits(device: &Device) {
    let x = input(110, [2, 1500], device);
    let first = results(&x);
    assert!((0..100).all(|_| results(&x) == first));
}

fn eight_threads_share_a_device(device: &Device) {
    let shared = input(111, [2, 700], device);
    let expected = |seed| results(&input(seed, [2, 700], &Device::flex()));
    std::thread::scope(|scope| {
        for seed in 0..8 {
            let shared = &shared;
            scope.spawn(move || {
                for _ in 0..3 {
                    for (x, seed) in [(input(seed, [2, 700], device), seed), (shared.clone(), 111)]
                    {
                        results(&x)
                            .iter()
                            .zip(expected(seed))
                            .for_each(|(got, expected)| {
                                got.assert_same(&expected, "a thread's result")
                            });
                    }
                }
            });
        }
    });
}

fn memory_is_flat_over_ten_thousand_calls(device: &Device) {
    in_own_process(|| {
        let x = input(112, [1, 40], device);
        let in_use_after = |calls: usize| {
            for call in 0..calls {
                match call % 100 {
                    family @ 0..5 => drop(CALLS[family](x.clone())),
                    _ => drop(x.clone().top_k(1 + call % 2)),
                }
            }
            device.sync().unwrap();
            (
                IN_USE.load(Relaxed),
                device.memory_pool_usage().map(|usage| usage.bytes_in_use),
            )
        };
        let ((host, pools), (host_later, pools_later)) = (in_use_after(1000), in_use_after(10_000));
        assert_eq!(pools_later, pools);
        // The smallest allocation, leaked on every call, would show.
        assert!(
            host_later - host < 80_000,
            "{host} bytes, then {host_later}"
        );
    });
}
