//! Options as a release stored them. `tests/samples` has a folder for each, named by its commit.

use burn_select::{TopKOptions, UniqueOptions};
use serde::{Serialize, de::DeserializeOwned};

fn assert_stored_as<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(
    options: T,
    stored: &str,
) {
    assert_eq!(serde_json::from_str::<T>(stored).unwrap(), options);
    assert_eq!(serde_json::to_string(&options).unwrap(), stored.trim());
}

#[test]
fn options_of_version_1_open() {
    assert_stored_as(
        TopKOptions::default().dim(-2).smallest().unsorted(),
        include_str!("../samples/384bf95/top-k-options.json"),
    );
    assert_stored_as(
        UniqueOptions::default().inverse().counts().distinct_nans(),
        include_str!("../samples/384bf95/unique-options.json"),
    );
}
