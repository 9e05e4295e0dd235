#![doc = include_str!("../README.md")]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

// Each layer imports only those after it, and the two engines never see each other.
mod api;

mod backend;

mod op;

mod cpu;
#[cfg(feature = "cube")]
mod gpu;

mod spec;

#[cfg(test)]
#[path = "../tests/support/mod.rs"]
mod support;

#[cfg(feature = "remote")]
pub use api::remote;
pub use api::{
    Hook, InstallError, MaskLocations, Padded, Partitioned, Path, Runs, TensorMasked, TensorRank,
    TensorRuns, TensorTopK, TensorUnique, Unique, UniqueParts, install, path,
};
pub use backend::route::Engine;
pub use op::SelectOps;
pub use spec::{Compaction, Error, Grouping, Locations, Selection, TopKOptions, UniqueOptions};

/// The traits and types that a model needs. Nothing here collides with `burn::prelude`.
pub mod prelude {
    pub use crate::{
        MaskLocations, Padded, Partitioned, Runs, SelectOps, TensorMasked, TensorRank, TensorRuns,
        TensorTopK, TensorUnique, TopKOptions, Unique, UniqueOptions, UniqueParts,
    };
}

/// The GPU engine on `CubeTensor`, for kernel authors.
#[cfg(feature = "cube")]
pub mod cube {
    pub use crate::api::bridge::{from_tensor, into_tensor};
    pub use crate::gpu::{
        Equality, EqualityExpand, Groups, Predicate, PredicateExpand, Rest, Scan, Selected, Tuning,
        group, group_tuned, top_k, top_k_tuned,
    };
    pub use crate::spec::Outputs;
    pub use burn_cubecl::tensor::CubeTensor;
}
