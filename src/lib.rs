#![doc = include_str!("../README.md")]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod backend;
mod cpu;
#[cfg(feature = "cube")]
mod gpu;
mod install;
mod ops;
mod path;
#[cfg(feature = "remote")]
pub mod remote;
mod spec;
mod tensor;

#[cfg(test)]
#[path = "../tests/support/mod.rs"]
mod support;

pub use install::{InstallError, install};
pub use ops::SelectOps;
pub use path::{Engine, Hook, Path, path};
pub use spec::{Compaction, Error, Grouping, Locations, Selection, TopKOptions, UniqueOptions};
pub use tensor::{
    MaskLocations, Padded, Partitioned, Runs, TensorMasked, TensorRank, TensorRuns, TensorTopK,
    TensorUnique, Unique, UniqueParts,
};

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
    pub use crate::backend::bridge::{from_tensor, into_tensor};
    pub use crate::gpu::{
        Equality, EqualityExpand, Groups, Outputs, Predicate, PredicateExpand, Rest, Scan,
        Selected, Tuning, group, group_tuned, top_k, top_k_tuned,
    };
    pub use burn_cubecl::tensor::CubeTensor;
}
