//! `cube::group` and adjacent unique, on raw buffers with padded rows and with crowded tables.

use burn::tensor::{DType, Shape};
use burn_select::cube::{Scan, Tuning, group_tuned};
use burn_select::{Error, Grouping, UniqueOptions};
use fastrand::Rng;

use crate::devices;
use crate::plans::{cube_device, download, has_planes, upload};
use crate::support::array::Array;
use crate::support::groups::{Rules, groups, list};
use crate::support::inputs::{PATTERNS, Pattern, generate, pick, size};
use crate::support::masks::{flattened, take};
use crate::unique::options;

use equalities::{Within, WithinLaunch};

mod equalities {
    use burn_select::cube::{Equality, EqualityExpand};
    use cubecl::prelude::*;

    #[derive(CubeLaunch, CubeType)]
    pub struct Within {
        rise: i32,
    }

    #[cube]
    impl Equality<i32> for Within {
        fn same(&self, previous: i32, value: i32) -> bool {
            value - previous <= self.rise
        }
    }
}

#[test]
fn any_table_and_cube_give_the_same_groups() {
    let (rng, client) = (&mut Rng::with_seed(90), cube_device().client());
    let (dtypes, mut tuning) = (devices::dtypes(&devices::cube()), Tuning::new(&client));
    tuning.min_unit_chunks = 1;
    for case in 0..60 {
        tuning.plane_ops = case % 2 == 0 && has_planes(&client);
        // With one unit every address is uniform, and lavapipe loads those even in code that is skipped.
        tuning.max_units = if case % 10 == 9 { 2 } else { 256 };
        tuning.unique_max_slots = pick(rng, &[0, 16, 1 << 20]);
        tuning.unique_in_cube_max_len = if case % 4 < 2 { 0 } else { 4096 };
        let (dtype, pattern) = (pick(rng, &dtypes), PATTERNS[case % PATTERNS.len()]);
        tuning.wide_addresses = dtype.size() == 8 && case % 2 == 1;
        let most = if tuning.unique_in_cube_max_len > 0 {
            700
        } else {
            3000
        };
        let shape = [size(rng, 2), rng.usize(1..most), size(rng, 3)];
        let input = generate(rng, pattern, dtype, &shape);
        let rules = Rules {
            first_occurrence: rng.bool(),
            distinct_nans: rng.bool(),
            consecutive: false,
        };
        let (all, shape) = (
            options(rules).indices().inverse().counts(),
            Shape::new(shape),
        );
        let (grouping, expected) = match case % 3 {
            0 => (Grouping::slices(&shape, 1, all), groups(&input, 1, rules)),
            _ => (
                Grouping::values(&shape, all),
                groups(&flattened(&input), 0, rules),
            ),
        };
        let padding = pick(rng, &[0, 1, 13]);
        let got = group_tuned(&upload(rng, &input, padding), grouping.unwrap(), &tuning).unwrap();

        let context = format!(
            "{grouping:?} of {pattern:?} {dtype:?} {shape:?} with {tuning:?}",
            grouping = (case % 3, rules)
        );
        assert_eq!(
            download(got.count).bits,
            [expected.firsts.len() as u64],
            "{context}"
        );
        for (got, expected) in [
            (got.firsts, expected.firsts),
            (got.inverse, expected.inverse),
            (got.counts, expected.counts),
        ] {
            let mut got = download(got);
            got.bits.truncate(expected.len());
            flattened(&got).assert_same(&list(&expected, expected.len(), 0), &context);
        }
    }
}

#[test]
fn adjacent_unique_by_key_and_in_place_under_an_equality() {
    let rng = &mut Rng::with_seed(91);
    for (rise, padding) in [(0, 0), (5, 3), (-30, 1), (30, 0)] {
        let shape = [2, 7, rng.usize(100..700)];
        let keys = generate(rng, Pattern::Labels, DType::I32, &shape);
        let values = generate(rng, Pattern::AnyBits, DType::F32, &shape);
        let starts_run =
            |&at: &usize| at == 0 || keys.bits[at] as i32 - keys.bits[at - 1] as i32 > rise;
        let heads: Vec<usize> = (0..keys.bits.len()).filter(starts_run).collect();
        let expected = |input: &Array, len| take(&flattened(input), 0, &heads, len);

        let (mut on_device, values_on_device) =
            (upload(rng, &keys, padding), upload(rng, &values, 2));
        let scan = Scan::of_runs_by::<i32, Within>(&on_device, WithinLaunch::new(rise)).unwrap();
        assert_eq!(download(scan.counts()).bits, [heads.len() as u64]);
        download(scan.select(&values_on_device, heads.len()).unwrap())
            .assert_same(&expected(&values, heads.len()), "values");
        scan.select_in_place(&mut on_device).unwrap();
        flattened(&download(on_device)).assert_same(&expected(&keys, keys.bits.len()), "keys");
    }
}

#[test]
fn adjacent_unique_in_the_crates_order() {
    let rng = &mut Rng::with_seed(92);
    for dtype in devices::dtypes(&devices::cube()) {
        let input = generate(rng, Pattern::Special, dtype, &[1, 5, 901]);
        let (tensor, flat) = (upload(rng, &input, 3), flattened(&input));
        let rules = Rules {
            consecutive: true,
            ..Rules::default()
        };
        let heads = groups(&flat, 0, rules).firsts;
        let got = Scan::of_runs(&tensor)
            .unwrap()
            .select(&tensor, heads.len() + 2)
            .unwrap();
        download(got).assert_same(&take(&flat, 0, &heads, heads.len() + 2), dtype.name());
    }
}

#[test]
fn misuse_is_an_error() {
    let rng = &mut Rng::with_seed(93);
    let floats = generate(rng, Pattern::Normal, DType::F32, &[1, 2, 3]);
    let floats = upload(rng, &floats, 0);
    let scan = Scan::of_runs_by::<i32, Within>(&floats, WithinLaunch::new(0));
    assert!(matches!(scan, Err(Error::DTypeMismatch { .. })));
    let of_rank_4 = Grouping::slices(&Shape::new([1; 4]), 3, UniqueOptions::default()).unwrap();
    assert!(matches!(
        burn_select::cube::group(&floats, of_rank_4),
        Err(Error::Dim { .. })
    ));
}
