use std::collections::BTreeSet;

use burn_tensor::{DType, IntDType, Shape};
use fastrand::Rng;

use super::*;
use crate::TopKOptions;
use crate::gpu::tests::every_kernel::upload;
use crate::support::array::Array;
use crate::support::inputs::{Pattern, generate};
use crate::support::oracle::{Answer, Query, answer};

fn read(selected: Result<Selected, Error>) -> Answer {
    let read = |tensor: Option<CubeTensor>| {
        let (tensor, size) = tensor
            .map(|it| (it.clone(), it.meta.num_elements() * it.dtype.size()))
            .unwrap();
        Array::from_bytes(
            tensor.dtype,
            tensor.meta.shape(),
            &tensor.client.read_one(tensor.handle).unwrap()[..size],
        )
    };
    let selected = selected.unwrap();
    Answer {
        values: read(selected.values),
        indices: read(selected.indices),
    }
}

fn case(shape: [usize; 2], query: Query, options: TopKOptions) -> (Input, Answer) {
    let array = generate(&mut Rng::with_seed(130), Pattern::Zipf, DType::F32, &shape);
    let selection = match query {
        Query::Largest(k) => Selection::top_k(&Shape::new(shape), k, options),
        Query::Partition(nth) => Selection::partition(&Shape::new(shape), nth, 1),
        _ => unreachable!("no case asks for it"),
    };
    let input = (
        upload(&array),
        selection.unwrap(),
        Outputs::Both(IntDType::I32),
    );
    (input, answer(&array, 1, query))
}

#[test]
fn every_variant_gives_the_same_bits_even_unsorted() {
    let mut tried = BTreeSet::new();
    for (shape, query) in [
        ([5, 300], Query::Largest(4)),
        ([3, 3000], Query::Largest(4)),
        ([2, 40_000], Query::Largest(900)),
        ([40, 20], Query::Partition(7)),
    ] {
        for options in [TopKOptions::default(), TopKOptions::default().unsorted()] {
            let (input, mut expected) = case(shape, query, options);
            if !input.1.sorted {
                expected = read(VARIANTS[0].run(input.clone()));
            }
            for variant in VARIANTS
                .into_iter()
                .filter(|it| (it.matters)(&Key::of(&input)))
            {
                read(variant.run(input.clone())).assert_same(&expected, variant.name);
                tried.insert(variant.name);
            }
        }
    }
    assert_eq!(tried.len(), VARIANTS.len());
}

#[test]
fn the_first_call_settles_a_choice_for_its_like() {
    let options = TopKOptions::default();
    let [(first, expected), (like, like_expected)] =
        [[6, 200], [7, 130]].map(|shape| case(shape, Query::Largest(3), options));
    read(tuned(first)).assert_same(&expected, "while tuning");
    let chosen = choice(&like).expect("it was tuned").name;
    assert!(["default", "no lists"].contains(&chosen), "{chosen}");
    read(tuned(like)).assert_same(&like_expected, "once tuned");
}

#[test]
fn errors_and_empty_results_pass_the_tuner_by() {
    let ((mut tensor, selection, outputs), _) =
        case([2, 9], Query::Largest(2), TopKOptions::default());
    tensor.dtype = DType::Bool(burn_tensor::BoolStore::U32);
    assert!(matches!(
        tuned((tensor, selection, outputs)),
        Err(Error::DType(_))
    ));
    let (input, _) = case([2, 9], Query::Largest(0), TopKOptions::default());
    assert_eq!(
        tuned(input).unwrap().values.unwrap().meta.shape()[..],
        [2, 0]
    );
}

#[test]
fn keys_of_version_1_stand_for_the_same_calls() {
    let ((tensor, top_k, outputs), _) = case([5, 300], Query::Largest(5), TopKOptions::default());
    let partition = Selection::partition(tensor.meta.shape(), 2, 0).unwrap();
    let keys = [top_k, partition].map(|selection| Key::of(&(tensor.clone(), selection, outputs)));
    let stored = include_str!("../../samples/384bf95/autotune-keys.jsonl").lines();
    assert!(
        stored
            .map(|line| serde_json::from_str::<Key>(line).unwrap())
            .eq(keys)
    );
}
