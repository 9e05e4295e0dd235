//! Stray writes and stale reads. In this build every buffer starts dirty and has a canary after it.
//!
//! The canary is part of the binding, because some drivers drop a write past one without a sign.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use burn_cubecl::tensor::CubeTensor;
use burn_tensor::{DType, IntDType, Shape};
use cubecl::client::Client;
use cubecl::logging::{LaunchObservation, LaunchObserver};
use cubecl::server::Handle;
use fastrand::Rng;

use super::every_kernel::{self, device, groupings, short_name, upload};
use crate::gpu::{Rest, Scan, Tuning, below_count, group_tuned, prefix, spread, take, top_k_tuned};
use crate::spec::{Outputs, ScanLayout};
use crate::support::array::Array;
use crate::support::inputs::{Pattern, generate};
use crate::{Compaction, Error, Locations, Selection, TopKOptions};

/// More than a cube's units could overshoot by.
const CANARY_BYTES: usize = 16 << 10;

thread_local! {
    static DIRT: Cell<u8> = Cell::default();
    /// Each buffer, and where its canary starts.
    static GUARDED: RefCell<Vec<(Handle, usize)>> = RefCell::default();
}

pub(crate) fn allocate(client: &Client, bytes: usize) -> Handle {
    guarded(client, vec![DIRT.get(); bytes])
}

/// A stray read of it shows too, as a result that changes with the dirt.
pub(crate) fn guarded(client: &Client, mut bytes: Vec<u8>) -> Handle {
    let len = bytes.len();
    bytes.resize(len.next_multiple_of(16) + CANARY_BYTES, DIRT.get());
    let handle = client.create_from_slice(&bytes);
    GUARDED.with_borrow_mut(|guarded| guarded.push((handle.clone(), len)));
    handle
}

fn check_canaries() {
    for (handle, start) in GUARDED.take() {
        let bytes = device().client().read_one(handle).unwrap();
        assert!(
            bytes[start..][..CANARY_BYTES]
                .iter()
                .all(|&byte| byte == DIRT.get()),
            "a write past a buffer of {start} bytes"
        );
    }
}

fn read(tensor: CubeTensor) -> Vec<u8> {
    let len = tensor.meta.num_elements() * tensor.dtype.size();
    tensor.client.read_one(tensor.handle).unwrap()[..len].to_vec()
}

fn tensor(rng: &mut Rng, pattern: Pattern, dtype: DType, shape: [usize; 2]) -> CubeTensor {
    upload(&generate(rng, pattern, dtype, &shape))
}

fn rank(rng: &mut Rng, tuning: &Tuning, results: &mut Vec<CubeTensor>) {
    for (shape, k) in [
        ([37, 61], 5),
        ([3, 901], 40),
        ([2, 9001], 3),
        ([1, 9001], 1),
        ([3, 2001], 777),
    ] {
        let (input, shape) = (
            tensor(rng, Pattern::Zipf, DType::F32, shape),
            Shape::new(shape),
        );
        for selection in [
            Selection::top_k(&shape, k, TopKOptions::default()),
            Selection::partition(&shape, k, 1),
            Selection::lower_median(&shape, 0),
        ] {
            let selected = top_k_tuned(
                input.clone(),
                selection.unwrap(),
                Outputs::Both(IntDType::I32),
                tuning,
            )
            .unwrap();
            results.extend([selected.values.unwrap(), selected.indices.unwrap()]);
        }
    }
    let [values, indices] = [0, 1].map(|at| results[at].clone());
    results.push(spread(Some(values), indices, 1, 61, DType::F32).unwrap());
}

fn compact(rng: &mut Rng, tuning: &Tuning, results: &mut Vec<CubeTensor>) {
    let (shape, len) = (Shape::new([5, 1001]), 5005);
    let [flags, values] =
        [Pattern::Relu, Pattern::Normal].map(|pattern| tensor(rng, pattern, DType::F32, [5, 1001]));
    let (scan, rows) = (
        Scan::of_flags_tuned(&flags, tuning).unwrap(),
        tensor(rng, Pattern::Normal, DType::F32, [len, 3]),
    );
    for capacity in [7, 9001] {
        let selected = scan.select(&values, capacity).unwrap();
        let back = scan.uncompact(&selected, Compaction::Values { capacity }, shape.clone());
        let coordinates = scan.locate(
            &Locations::coordinates(shape.clone(), capacity),
            IntDType::I32,
        );
        let valid = below_count(scan.counts(), capacity, DType::U32);
        results.extend(
            [
                Ok(selected),
                back,
                coordinates,
                valid,
                scan.select_slices(&rows, 0, capacity),
            ]
            .map(Result::unwrap),
        );
    }
    results
        .extend([Rest::InOrder, Rest::Reversed].map(|rest| scan.partition(&values, rest).unwrap()));
}

fn unique(rng: &mut Rng, tuning: &Tuning, results: &mut Vec<CubeTensor>) {
    let inputs = [[167, 41], [9, 41]].map(|shape| tensor(rng, Pattern::Special, DType::F32, shape));
    let cases = inputs
        .iter()
        .flat_map(|input| groupings(input.meta.shape()).map(|grouping| (input, grouping)));
    for (input, grouping) in cases {
        let groups = group_tuned(input, grouping, tuning).unwrap();
        for capacity in [3, 3001] {
            results.push(
                take(
                    input.clone(),
                    &groups.firsts,
                    &groups.count,
                    grouping.compaction(capacity),
                )
                .unwrap(),
            );
            results.push(prefix(groups.counts.clone(), &groups.count, capacity, 0).unwrap());
        }
        results.push(groups.inverse);
    }
}

/// The bytes of every result, with buffers that start as `dirt`.
fn run_with(dirt: u8) -> Vec<Vec<u8>> {
    DIRT.set(dirt);
    let (client, rng, mut results) = (device().client(), &mut Rng::with_seed(120), Vec::new());
    let mut tuning = Tuning::new(&client);
    (
        tuning.min_unit_chunks,
        tuning.window_max_k,
        tuning.window_max_len,
    ) = (1, 100, 1000);
    (tuning.small_input_bytes, tuning.small_input_max_len) = (0, 0);
    for family in [rank, compact, unique] {
        family(rng, &tuning, &mut results);
    }
    check_canaries();
    results.into_iter().map(read).collect()
}

#[derive(Default)]
struct Launched(Mutex<BTreeSet<&'static str>>);

impl LaunchObserver for Launched {
    fn launched(&self, kernel: &'static str) {
        self.0.lock().unwrap().insert(short_name(kernel));
    }
}

#[test]
fn no_kernel_writes_past_a_buffer_or_reads_what_it_did_not_write() {
    let launched = Arc::new(Launched::default());
    let _observation = LaunchObservation::new(launched.clone());
    let clean = run_with(0);
    // Other tests launch kernels of their own meanwhile.
    assert!(
        launched
            .0
            .lock()
            .unwrap()
            .is_superset(&every_kernel::names())
    );
    for dirt in [0xff, 0x01] {
        assert!(
            run_with(dirt) == clean,
            "results change with buffers that start as {dirt:#x}"
        );
    }
}

fn words(words: impl IntoIterator<Item = u32>) -> CubeTensor {
    let bits: Vec<u64> = words.into_iter().map(u64::from).collect();
    let (dtype, shape) = (DType::I32, vec![bits.len()]);
    upload(&Array { dtype, shape, bits })
}

/// Wrong offsets leave places unwritten, so what lies past the values is a dirt of its own.
#[test]
fn no_kernel_strays_for_a_forged_scan_or_list() {
    const LEN: usize = 3000;
    let rng = &mut Rng::with_seed(121);
    let (layout, shape) = (ScanLayout::new(LEN).unwrap(), Shape::new([LEN]));
    DIRT.set(0xee);
    let [values, rows] = [1, 3].map(|width| {
        let (dtype, shape) = (DType::I32, vec![LEN, width]);
        let bits = vec![0x0707_0707; LEN * width];
        upload(&Array { dtype, shape, bits })
    });
    check_canaries();
    DIRT.set(0x01);
    for _ in 0..12 {
        // Offsets a little past the buffers land in the canaries.
        let bits = Vec::from_iter((0..layout.bit_words()).map(|_| rng.u32(..)));
        let mut near = |len| Vec::from_iter((0..len).map(|_| rng.u32(..LEN as u32 + 900)));
        let forged = words([bits, near(layout.words() - layout.bit_words())].concat());
        let scan = Scan::resume(forged, LEN).unwrap();
        let (firsts, count) = (words(near(99)), words(near(1)));
        let all = Compaction::Values { capacity: LEN };
        let coordinates = Locations::coordinates(shape.clone(), LEN);
        scan.locate(&coordinates, IntDType::I32).unwrap();
        for result in [
            scan.select(&values, LEN),
            scan.partition(&values, Rest::InOrder),
            scan.partition(&values, Rest::Reversed),
            scan.select_slices(&rows, 0, LEN),
            scan.uncompact(
                &words([0x0707_0707; LEN]),
                Compaction::Partition,
                shape.clone(),
            ),
            take(values.clone(), &firsts, &count, all),
            prefix(values.clone(), &count, 2 * LEN, 0),
        ] {
            assert!(
                !read(result.unwrap()).contains(&0xee),
                "a read past the values"
            );
        }
        check_canaries();
    }
}

#[test]
fn a_view_past_its_buffer_is_refused() {
    let (inside, tuning) = (words([1; 8]), Tuning::new(&device().client()));
    let mut outside = inside.clone();
    outside.meta.strides[0] = CANARY_BYTES;
    let shape = Shape::new([8]);
    let best = Selection::arg_max(&shape, 0, false).unwrap();
    let scan = Scan::of_flags(&inside).unwrap();
    for refused in [
        top_k_tuned(outside.clone(), best, Outputs::Values, &tuning).err(),
        group_tuned(&outside, groupings(&shape)[0], &tuning).err(),
        Scan::of_flags(&outside).err(),
        scan.select(&outside, 8).err(),
        spread(None, outside, 0, 8, DType::U32).err(),
    ] {
        assert!(
            matches!(refused, Some(Error::Malformed { .. })),
            "{refused:?}"
        );
    }
}
