//! Cases, as the Python scripts print them.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use burn::tensor::{BoolStore, DType};
use burn_select::{TopKOptions, UniqueOptions};
use serde::Deserialize;

use crate::support::array::Array;
use crate::support::inputs::DTYPES;

pub static ONNX: Script = Script::new("onnx_cases.py");
pub static PYTORCH: Script = Script::new("torch_cases.py");
pub static NUMPY: Script = Script::new("numpy_cases.py");
pub static DIFFERENCES: Script = Script::new("differences.py");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub call: Call,
    pub input: Printed,
    pub mask: Option<Printed>,
    /// Asks for the gradient of the flattened values' dot product with these.
    pub weights: Option<Printed>,
    pub expected: Outcome,
    pub difference: Option<Difference>,
}

/// One of this crate's methods, with its arguments other than tensors.
#[derive(Clone, Copy, Deserialize)]
#[serde(tag = "method", rename_all = "snake_case", deny_unknown_fields)]
pub enum Call {
    TopK { k: usize, options: TopKOptions },
    TopKMask { k: usize, options: TopKOptions },
    ArgMax { dim: isize },
    ArgMaxLast { dim: isize },
    ArgMin { dim: isize },
    ArgMinLast { dim: isize },
    NthValue { nth: usize, dim: isize },
    LowerMedian { dim: isize },
    Partition { nth: usize, dim: isize },
    MaskedSelect,
    PartitionBy,
    Compress { dim: isize },
    TrueIndices,
    ArgWhere,
    Unique,
    UniqueAll,
    UniqueWith { options: UniqueOptions },
    UniqueSlices { dim: isize, options: UniqueOptions },
    UniqueConsecutive,
    UniqueConsecutiveAll,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// By name. A peer may define only some of a method's outputs.
    Outputs(BTreeMap<String, Printed>),
    /// A phrase of the error.
    Refusal(String),
}

/// What a peer does instead, and the row of the guide that says so.
#[derive(Deserialize)]
pub struct Difference {
    pub topic: String,
    pub theirs: Outcome,
}

#[derive(Deserialize)]
#[serde(from = "(String, Vec<usize>, Vec<u64>)")]
pub struct Printed(pub Array);

impl From<(String, Vec<usize>, Vec<u64>)> for Printed {
    fn from((name, shape, bits): (String, Vec<usize>, Vec<u64>)) -> Self {
        let dtype = DTYPES
            .into_iter()
            .chain([DType::Bool(BoolStore::Native)])
            .find(|dtype| format!("{dtype:?}").starts_with(&name))
            .unwrap_or_else(|| panic!("no dtype is called {name}"));
        Self(Array { dtype, shape, bits })
    }
}

/// A generator of cases, run once for all devices.
pub struct Script {
    file: &'static str,
    cases: OnceLock<Vec<Case>>,
}

impl Script {
    const fn new(file: &'static str) -> Self {
        Self {
            file,
            cases: OnceLock::new(),
        }
    }

    pub fn cases(&self) -> &[Case] {
        self.cases.get_or_init(|| self.run())
    }

    fn run(&self) -> Vec<Case> {
        let python = std::env::var_os("BURN_SELECT_PYTHON")
            .expect("set BURN_SELECT_PYTHON to a Python with onnx, torch and numpy");
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/conformance");
        let output = Command::new(&python)
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .arg(folder.join(self.file))
            .output()
            .unwrap_or_else(|error| panic!("cannot run BURN_SELECT_PYTHON={python:?}: {error}"));
        assert!(
            output.status.success(),
            "{} failed under {python:?}:\n{}",
            self.file,
            String::from_utf8_lossy(&output.stderr)
        );
        serde_json::from_slice(&output.stdout).unwrap()
    }
}
