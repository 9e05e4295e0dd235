//! The unique methods against the oracle.

use burn::prelude::*;
use burn::tensor::kind::Basic;
use burn::tensor::{DType, read_sync};
use burn_select::prelude::*;
use fastrand::Rng;

use crate::devices::{dtypes, is_cube};
use crate::support::array::Array;
use crate::support::cases::{for_arrays, shapes};
use crate::support::groups::{Groups, Rules, groups, list};
use crate::support::inputs::{PATTERNS, Pattern, encode, generate, pick, size};
use crate::support::masks::{DENSITIES, flags, flattened, mask, take};

on_every_device!(
    nans_merge_and_zeros_keep_their_first_bits,
    values_of_every_dtype_and_pattern,
    slices_along_every_dim,
    wide_slices_that_nearly_repeat,
    runs_of_every_dtype,
    runs_of_slices_end_at_any_one_change,
    large_skewed_inputs,
    bools_are_false_then_true,
    empty_inputs,
    async_forms_agree,
    gradients_reach_first_occurrences,
    fill_replaces_the_padding_and_passes_gradients,
);

const RUNS: Rules = Rules {
    first_occurrence: false,
    distinct_nans: false,
    consecutive: true,
};

pub fn options(rules: Rules) -> UniqueOptions {
    let mut options = UniqueOptions::default();
    if rules.first_occurrence {
        options = options.first_occurrence();
    }
    if rules.distinct_nans {
        options = options.distinct_nans();
    }
    options
}

/// Any rules, and any choice of indices, inverse and counts.
fn any_options(rng: &mut Rng) -> (Rules, [bool; 3], UniqueOptions) {
    let rules = Rules {
        first_occurrence: rng.bool(),
        distinct_nans: rng.usize(..3) == 0,
        consecutive: false,
    };
    let asked = [rng.bool(), rng.bool(), rng.bool()];
    let asks = [
        UniqueOptions::indices,
        UniqueOptions::inverse,
        UniqueOptions::counts,
    ];
    let chosen = asks.into_iter().zip(asked).filter(|&(_, asked)| asked);
    (
        rules,
        asked,
        chosen.fold(options(rules), |options, (ask, _)| ask(options)),
    )
}

/// As `I32`, whatever the device's int dtype.
fn narrowed(mut list: Array) -> Array {
    list.bits
        .iter_mut()
        .for_each(|bits| *bits &= u64::from(u32::MAX));
    list
}

/// The oracle's answer, cut or padded to a capacity.
struct Expected {
    values: Array,
    groups: Groups,
    capacity: usize,
    context: String,
}

impl Expected {
    fn new(input: &Array, dim: usize, rules: Rules, capacity: Option<usize>) -> Self {
        let groups = groups(input, dim, rules);
        let context = format!(
            "{rules:?} along {dim} of {:?} {:?} into {capacity:?}",
            input.dtype, input.shape
        );
        let capacity = capacity.unwrap_or(groups.firsts.len());
        Self {
            values: take(input, dim, &groups.firsts, capacity),
            groups,
            capacity,
            context,
        }
    }

    #[track_caller]
    fn values<const D: usize, K: Basic>(&self, values: Tensor<D, K>) {
        assert_eq!(values.dtype(), self.values.dtype, "{}", self.context);
        Array::of(values).assert_same(&self.values, &self.context);
    }

    #[track_caller]
    fn count(&self, count: Tensor<1, Int>, valid: Tensor<1, Bool>) {
        let expected = self.groups.firsts.len();
        assert_eq!(Array::of(count).bits, [expected as u64], "{}", self.context);
        let valid = Array::of(valid).bits.into_iter();
        assert!(
            valid.eq((0..self.capacity).map(|at| u64::from(at < expected))),
            "{}",
            self.context
        );
    }

    #[track_caller]
    fn lists<const D: usize>(
        &self,
        indices: Option<Tensor<1, Int>>,
        inverse: Option<Tensor<D, Int>>,
        counts: Option<Tensor<1, Int>>,
    ) {
        let (groups, capacity) = (&self.groups, self.capacity);
        for (name, got, expected) in [
            (
                "indices",
                indices.map(Array::of),
                list(&groups.firsts, capacity, -1),
            ),
            (
                "inverse",
                inverse.map(Array::of),
                list(&groups.inverse, groups.inverse.len(), 0),
            ),
            (
                "counts",
                counts.map(Array::of),
                list(&groups.counts, capacity, 0),
            ),
        ] {
            got.map(narrowed).inspect(|got| {
                flattened(got).assert_same(&expected, &format!("{name}: {}", self.context))
            });
        }
    }

    #[track_caller]
    fn parts<const V: usize, const I: usize, K: Basic>(
        &self,
        parts: UniqueParts<V, I, K>,
        asked: [bool; 3],
    ) {
        assert_eq!(
            [
                parts.indices.is_some(),
                parts.inverse.is_some(),
                parts.counts.is_some()
            ],
            asked
        );
        self.count(parts.count.clone(), parts.valid_mask());
        self.values(parts.values);
        self.lists(parts.indices, parts.inverse, parts.counts);
    }

    #[track_caller]
    fn all<const D: usize, K: Basic>(&self, all: Unique<D, K>, shape: [usize; D]) {
        assert_eq!(all.inverse.dims(), shape);
        self.count(all.count.clone(), all.valid_mask());
        self.values(all.values);
        self.lists(Some(all.indices), Some(all.inverse), Some(all.counts));
    }

    #[track_caller]
    fn runs<const D: usize, K: Basic>(&self, runs: Runs<D, K>, shape: [usize; D]) {
        assert_eq!(runs.inverse.dims(), shape);
        self.count(runs.count.clone(), runs.valid_mask());
        self.values(runs.values);
        self.lists(Some(runs.offsets), Some(runs.inverse), Some(runs.lengths));
    }
}

/// Calls `$check(rng, tensor)` with `$input` as a tensor of its kind, at times transposed.
macro_rules! check_array {
    ($check:ident, $rng:expr, $input:expr, $device:expr) => {{
        let dim = if $rng.usize(..4) == 0 { 0 } else { 2 };
        match $input.dtype.is_float() {
            true => $check($rng, $input.tensor::<3, Float>($device).swap_dims(dim, 2)),
            false => $check($rng, $input.tensor::<3, Int>($device).swap_dims(dim, 2)),
        }
    }};
}

fn any_capacity(rng: &mut Rng, items: usize) -> usize {
    size(rng, items + 9) - 1
}

fn check_values<K: Basic>(rng: &mut Rng, tensor: Tensor<3, K>) {
    let (input, shape) = (flattened(&Array::of(tensor.clone())), tensor.dims());
    let capacity = rng.bool().then(|| any_capacity(rng, input.bits.len()));
    let (rules, asked, options) = any_options(rng);
    let [plain, ruled] =
        [Rules::default(), rules].map(|rules| Expected::new(&input, 0, rules, capacity));
    if let Some(capacity) = capacity {
        let padded = tensor.clone().unique_padded(capacity);
        plain.count(padded.count.clone(), padded.valid_mask());
        plain.values(padded.values);
        plain.all(tensor.clone().unique_all_padded(capacity), shape);
        ruled.parts(tensor.unique_with_padded(options, capacity), asked);
    } else {
        plain.values(tensor.clone().unique());
        plain.all(tensor.clone().unique_all(), shape);
        ruled.parts(tensor.unique_with(options), asked);
    }
}

fn check_slices<K: Basic>(rng: &mut Rng, tensor: Tensor<3, K>) {
    let input = Array::of(tensor.clone());
    for dim in 0..3 {
        let capacity = rng.bool().then(|| any_capacity(rng, input.shape[dim]));
        let (rules, asked, options) = any_options(rng);
        let parts = match capacity {
            Some(capacity) => tensor.clone().unique_slices_padded(dim, options, capacity),
            None => tensor.clone().unique_slices(dim as isize - 3, options),
        };
        Expected::new(&input, dim, rules, capacity).parts(parts, asked);
        let runs = match (tensor.clone(), capacity) {
            (x, Some(capacity)) => x.unique_consecutive_slices_padded(dim, options, capacity),
            (x, None) if rng.bool() => read_sync(x.unique_consecutive_slices_async(dim, options)),
            (x, None) => x.unique_consecutive_slices(dim as isize - 3, options),
        };
        Expected::new(&input, dim, RUNS, capacity).parts(runs, asked);
    }
}

fn check_runs<K: Basic>(rng: &mut Rng, keys: Tensor<3, K>) {
    let (input, shape) = (flattened(&Array::of(keys.clone())), keys.dims());
    let capacity = rng.bool().then(|| any_capacity(rng, input.bits.len()));
    let expected = Expected::new(&input, 0, RUNS, capacity);
    let payload = generate(rng, Pattern::Normal, DType::F32, &shape);
    let values = payload.tensor::<3, Float>(&keys.device());
    let (first_keys, first_values) = if let Some(capacity) = capacity {
        expected.values(keys.clone().unique_consecutive_padded(capacity).values);
        expected.runs(keys.clone().unique_consecutive_all_padded(capacity), shape);
        let (keys, values) = keys.unique_consecutive_by_key_padded(values, capacity);
        expected.count(keys.count.clone(), values.valid_mask());
        (keys.values, values.values)
    } else {
        expected.values(keys.clone().unique_consecutive());
        expected.runs(keys.clone().unique_consecutive_all(), shape);
        keys.unique_consecutive_by_key(values)
    };
    expected.values(first_keys);
    let firsts = take(
        &flattened(&payload),
        0,
        &expected.groups.firsts,
        expected.capacity,
    );
    Array::of(first_values).assert_same(&firsts, &expected.context);
}

fn nans_merge_and_zeros_keep_their_first_bits(device: &Device) {
    let nan = f32::from_bits(0xffc0_0001);
    let tensor = Tensor::<1>::from_data([0.0, nan, 2.0, f32::NAN, 2.0, -0.0], device);
    let all = tensor.clone().unique_all();
    let bits = [0.0, 2.0, nan].map(|value: f32| u64::from(value.to_bits()));
    assert_eq!(Array::of(all.values).bits, bits);
    assert_eq!(Array::of(all.indices).bits, [0, 2, 1]);
    assert_eq!(Array::of(all.inverse).bits, [0, 2, 1, 2, 1, 0]);
    assert_eq!(Array::of(all.counts).bits, [2, 2, 2]);
    assert_eq!(Array::of(tensor.clone().unique()).bits, bits);

    let apart = tensor.unique_with(UniqueOptions::default().distinct_nans().inverse());
    assert_eq!(Array::of(apart.inverse.unwrap()).bits, [0, 2, 1, 3, 1, 0]);
}

fn for_every_dtype(device: &Device, most: [usize; 3], check: impl Fn(&mut Rng, Array)) {
    let dtypes = dtypes(device);
    let cases = (if is_cube(device) { 40 } else { 400_u32 }).div_ceil(dtypes.len() as u32);
    for dtype in dtypes {
        for_arrays(cases, &[dtype], &PATTERNS, shapes(most), &check);
    }
}

fn values_of_every_dtype_and_pattern(device: &Device) {
    for_every_dtype(device, [3, 30, 300], |rng, input| {
        check_array!(check_values, rng, input, device)
    });
}

fn slices_along_every_dim(device: &Device) {
    for_every_dtype(device, [2, 40, 12], |rng, few| {
        let picks = Vec::from_iter((0..size(rng, 150)).map(|_| rng.usize(..few.shape[1])));
        let input = take(&few, 1, &picks, picks.len());
        check_array!(check_slices, rng, input, device);
    });
}

fn wide_slices_that_nearly_repeat(device: &Device) {
    let rng = &mut Rng::with_seed(87);
    for (dtype, width) in dtypes(device)
        .into_iter()
        .zip([5000, 33, 64, 1025, 70].into_iter().cycle())
    {
        let pattern = pick(rng, &[Pattern::Special, Pattern::AnyBits]);
        let few = generate(rng, pattern, dtype, &[2, 3, width / 2 + 1]);
        let picks: Vec<usize> = (0..24).map(|_| rng.usize(..3)).collect();
        let mut input = take(&few, 1, &picks, picks.len());
        for _ in 0..12 {
            let at = rng.usize(..input.bits.len());
            input.bits[at] ^= 1;
        }
        for distinct_nans in [false, true] {
            let rules = Rules {
                distinct_nans,
                ..Rules::default()
            };
            let (expected, options) = (
                Expected::new(&input, 1, rules, None),
                options(rules).inverse(),
            );
            let asked = [false, true, false];
            match dtype.is_float() {
                true => expected.parts(
                    input.tensor::<3, Float>(device).unique_slices(1, options),
                    asked,
                ),
                false => expected.parts(
                    input.tensor::<3, Int>(device).unique_slices(1, options),
                    asked,
                ),
            }
        }
    }
}

fn runs_of_every_dtype(device: &Device) {
    for_every_dtype(device, [3, 30, 300], |rng, mut input| {
        let run = size(rng, 3000);
        for at in (1..input.bits.len()).filter(|_| rng.usize(..run) > 0) {
            input.bits[at] = input.bits[at - 1];
        }
        check_array!(check_runs, rng, input, device);
    });
}

/// Zeros of either sign are equal, so only the ones end a run.
fn runs_of_slices_end_at_any_one_change(device: &Device) {
    let rng = &mut Rng::with_seed(89);
    for shape in [[1, 300_000, 2], [3, 9, 20_001], [700, 50, 1]] {
        let mut input = generate(rng, Pattern::Zeros, DType::F32, &shape);
        let len = input.bits.len();
        for at in [0, len / 2, rng.usize(..len), len - 1] {
            input.bits[at] = encode(1.0, DType::F32);
        }
        let x = input
            .tensor::<3, Float>(&device.clone().autodiff())
            .require_grad();
        let runs = x
            .clone()
            .unique_consecutive_slices(1, UniqueOptions::default().counts());
        let (gradients, expected) = (
            runs.values.clone().sum().backward(),
            Expected::new(&input, 1, RUNS, None),
        );
        expected.parts(runs, [false, false, true]);
        let is_first = |at: usize| expected.groups.firsts.contains(&(at / shape[2] % shape[1]));
        let gradient = x.grad(&gradients).unwrap().into_data();
        assert!(
            gradient
                .iter::<f32>()
                .eq((0..len).map(|at| f32::from(is_first(at))))
        );
    }
}

fn large_skewed_inputs(device: &Device) {
    use Pattern::{AnyBits, HotKey, Labels, Normal, Outlier, Repeats, Voxels};
    let rng = &mut Rng::with_seed(83);
    let dtypes: Vec<DType> = dtypes(device)
        .into_iter()
        .filter(|it| it.size() >= 4)
        .collect();
    for pattern in [Outlier, Voxels, Labels, Repeats, HotKey, AnyBits, Normal] {
        let dtype = pick(rng, &dtypes);
        let input = generate(rng, pattern, dtype, &[1, 50_001, 3]);
        check_array!(check_values, rng, input, device);
        check_array!(check_runs, rng, input, device);
    }
    let voxels = generate(rng, Labels, DType::I32, &[1, 50_001, 3]);
    let parts = voxels
        .tensor::<3, Int>(device)
        .unique_slices(1, UniqueOptions::default().inverse());
    Expected::new(&voxels, 1, Rules::default(), None).parts(parts, [false, true, false]);
}

fn bools_are_false_then_true(device: &Device) {
    let rng = &mut Rng::with_seed(88);
    for (shape, density) in [[1, 1, 5], [2, 90, 3], [3, 40, 70]]
        .into_iter()
        .cycle()
        .zip(DENSITIES)
    {
        let tensor = mask(&flags(rng, density, shape.iter().product()), &shape, device);
        check_values(rng, tensor.clone());
        check_slices(rng, tensor.clone());
        check_runs(rng, tensor);
    }
}

fn empty_inputs(device: &Device) {
    let rng = &mut Rng::with_seed(84);
    for shape in [[0, 3, 2], [2, 0, 1], [1, 3, 0], [1, 1, 1]].repeat(4) {
        let tensor = Tensor::<3>::ones(shape, device);
        check_values(rng, tensor.clone());
        check_slices(rng, tensor.clone());
        check_runs(rng, tensor);
    }
}

fn async_forms_agree(device: &Device) {
    let input = generate(
        &mut Rng::with_seed(85),
        Pattern::Labels,
        DType::I32,
        &[90, 1],
    );
    let (tensor, counts) = (
        || input.tensor::<2, Int>(device),
        UniqueOptions::default().counts(),
    );
    let [sorted, runs] =
        [Rules::default(), RUNS].map(|rules| Expected::new(&flattened(&input), 0, rules, None));
    sorted.values(read_sync(tensor().unique_async()));
    sorted.all(read_sync(tensor().unique_all_async()), [90, 1]);
    sorted.parts(
        read_sync(tensor().unique_with_async(counts)),
        [false, false, true],
    );
    Expected::new(&input, 0, Rules::default(), None).parts(
        read_sync(tensor().unique_slices_async(0, counts)),
        [false, false, true],
    );
    runs.values(read_sync(tensor().unique_consecutive_async()));
    runs.runs(read_sync(tensor().unique_consecutive_all_async()), [90, 1]);

    let (keys, flags) =
        read_sync(tensor().unique_consecutive_by_key_async(tensor().greater_elem(9)));
    runs.values(keys);
    assert!(
        Array::of(flags).bits.into_iter().eq(runs
            .values
            .bits
            .iter()
            .map(|&key| u64::from(key > 9)))
    );
}

fn gradients_reach_first_occurrences(device: &Device) {
    let rng = &mut Rng::with_seed(86);
    for case in 0..32 {
        let mut device = device.clone().autodiff();
        if rng.bool() {
            device = device.gradient_checkpointing();
        }
        let shape = [size(rng, 2), size(rng, 60), size(rng, 2)];
        let input = generate(rng, Pattern::Labels, DType::F32, &shape);
        let leaf = input.tensor::<3, Float>(&device).require_grad();
        let (x, (rules, _, options)) = (leaf.clone() * 1.0, any_options(rng));
        let capacity = [None, Some(0), Some(7), Some(300)][case / 4 % 4];
        let (flat, keys) = (flattened(&input), || x.clone().int());
        let (items, dim, rules, output) = match (case % 4, capacity) {
            (0, None) => (&flat, 0, rules, x.unique_with(options).values),
            (0, Some(len)) => (&flat, 0, rules, x.unique_with_padded(options, len).values),
            (1, None) => (
                &input,
                1,
                rules,
                x.unique_slices(1, options).values.flatten(0, 2),
            ),
            (1, Some(len)) => (
                &input,
                1,
                rules,
                x.unique_slices_padded(1, options, len).values.flatten(0, 2),
            ),
            (2, None) => (&flat, 0, RUNS, x.unique_consecutive()),
            (2, Some(len)) => (&flat, 0, Rules::default(), x.unique_padded(len).values),
            (_, None) => (&flat, 0, RUNS, keys().unique_consecutive_by_key(x).1),
            (_, Some(len)) => (
                &flat,
                0,
                RUNS,
                keys().unique_consecutive_by_key_padded(x, len).1.values,
            ),
        };
        let weights = generate(rng, Pattern::Periodic, DType::F32, &output.dims());
        let gradients = (output * weights.tensor(&device)).sum().backward();

        // Each input's place, from 1, taken as its value was.
        let places = Array {
            bits: (1..=items.bits.len() as u64).collect(),
            ..items.clone()
        };
        let expected = Expected::new(items, dim, rules, capacity);
        let taken = take(&places, dim, &expected.groups.firsts, expected.capacity);
        let mut bits = vec![encode(0.0, DType::F32); input.bits.len()];
        for (&place, &weight) in taken
            .bits
            .iter()
            .zip(&weights.bits)
            .filter(|(place, _)| **place > 0)
        {
            bits[place as usize - 1] = weight;
        }
        Array::of(leaf.grad(&gradients).unwrap()).assert_same(
            &Array {
                bits,
                ..input.clone()
            },
            &expected.context,
        );
    }
}

fn fill_replaces_the_padding_and_passes_gradients(device: &Device) {
    let floats = |tensor: Tensor<2>| tensor.into_data().iter::<f32>().collect::<Vec<_>>();
    let x = Tensor::<2>::from_data(
        [[5.0, 5.0, 3.0], [1.0, 1.0, 2.0]],
        &device.clone().autodiff(),
    );
    let (x, low) = (x.require_grad(), f32::NEG_INFINITY);
    let columns = x
        .clone()
        .unique_slices_padded(1, UniqueOptions::default(), 3)
        .fill(low);
    assert_eq!(floats(columns.clone()), [3.0, 5.0, low, 2.0, 1.0, low]);
    let gradients = columns.sum().backward();
    assert_eq!(
        floats(x.grad(&gradients).unwrap()),
        [1.0, 0.0, 1.0, 1.0, 0.0, 1.0]
    );

    let distinct = x.clone().unique_all_padded(5).fill(9.0);
    assert_eq!(floats(distinct.unsqueeze()), [1.0, 2.0, 3.0, 5.0, 9.0]);
    let heads = x.unique_consecutive_all_padded(5).fill(9.0);
    assert_eq!(floats(heads.unsqueeze()), [5.0, 3.0, 1.0, 2.0, 9.0]);
}
