//! `burn_select::cube`, which skips Burn's dispatch and fusion and reads nothing back.

use burn::backend::DispatchDevice;
use burn::prelude::*;
use burn::tensor::IntDType;
use burn::tensor::kind::Ordered;
use burn_select::cube::{self, CubeTensor, Outputs, Rest, Scan, Tuning};
use burn_select::{Grouping, Selection, TopKOptions};
use cubecl::client::Client;

use super::methods::unique_options;
use super::{Call, Results, upload};
use crate::case::{Case, Input, Layout, MaskOp, UniqueOp, Work};
use crate::support::array::Array;
use crate::support::masks::mask;
use crate::support::oracle::Query;

impl Results for CubeTensor {
    fn read(self) -> Vec<Array> {
        let bytes = self
            .client
            .read_one(self.handle)
            .expect("the device failed");
        vec![Array::from_bytes(self.dtype, self.meta.shape(), &bytes)]
    }
}

pub fn client(device: &Device) -> Option<Client> {
    match device.as_dispatch() {
        DispatchDevice::Cube(device) => Some(device.client()),
        _ => None,
    }
}

/// A case's tensors on a CubeCL device.
pub struct Uploaded {
    case: Case,
    values: CubeTensor,
    flags: Option<CubeTensor>,
    kept: usize,
}

impl Uploaded {
    pub fn new(case: &Case, input: &Input, device: &Device) -> Option<Self> {
        client(device).filter(|_| !case.backward)?;
        let upload = match (case.dims().len(), case.dtype.is_float()) {
            (1, true) => upload_cube::<1, Float>,
            (2, true) => upload_cube::<2, Float>,
            (_, true) => upload_cube::<3, Float>,
            (1, false) => upload_cube::<1, Int>,
            (2, false) => upload_cube::<2, Int>,
            (_, false) => upload_cube::<3, Int>,
        };
        let flags = &input.flags;
        let upload_flags = || cube::from_tensor(mask::<1>(flags, &[flags.len()], device)).unwrap();
        Some(Self {
            case: *case,
            values: upload(&input.values, case.layout, device),
            flags: (!flags.is_empty()).then(upload_flags),
            kept: flags.iter().filter(|&&flag| flag).count(),
        })
    }

    /// Gives nothing for an op that has no such form. A unique gives its inverse alone.
    pub fn call(&self, tuning: Tuning) -> Option<Box<dyn Call>> {
        let (x, flags, kept) = (self.values.clone(), self.flags.clone(), self.kept);
        let shape = &x.meta.shape().clone();
        match self.case.work {
            Work::Rank(query) => {
                let (selection, outputs) = selection(shape, query);
                Some(Box::new(move || {
                    let selected =
                        cube::top_k_tuned(x.clone(), selection, outputs, &tuning).unwrap();
                    (selected.values, selected.indices)
                }))
            }
            Work::Mask(op @ (MaskOp::Padded | MaskOp::Partition | MaskOp::Compress), _) => {
                let flags = flags?;
                Some(Box::new(move || {
                    let scan = Scan::of_flags_tuned(&flags, &tuning).unwrap();
                    match op {
                        MaskOp::Padded => scan.select(&x, kept),
                        MaskOp::Partition => scan.partition(&x, Rest::InOrder),
                        _ => scan.select_slices(&x, 1, kept),
                    }
                    .unwrap()
                }))
            }
            Work::Unique(op @ UniqueOp::Inverse) if shape.len() < 3 => {
                let grouping = Grouping::values(shape, unique_options(op)).unwrap();
                Some(Box::new(move || {
                    cube::group_tuned(&x, grouping, &tuning).unwrap().inverse
                }))
            }
            _ => None,
        }
    }
}

fn upload_cube<const D: usize, K: Ordered>(
    values: &Array,
    layout: Layout,
    device: &Device,
) -> CubeTensor {
    cube::from_tensor(upload::<D, K>(values, layout, device)).unwrap()
}

fn selection(shape: &Shape, query: Query) -> (Selection, Outputs) {
    let along = TopKOptions::default().dim(1);
    let (both, indices) = (
        Outputs::Both(IntDType::I32),
        Outputs::Indices(IntDType::I32),
    );
    let (selection, outputs) = match query {
        Query::Largest(k) => (Selection::top_k(shape, k, along), both),
        Query::Smallest(k) => (Selection::top_k(shape, k, along.smallest()), both),
        Query::ArgMax { last } => (Selection::arg_max(shape, 1, last), indices),
        Query::ArgMin { last } => (Selection::arg_min(shape, 1, last), indices),
        Query::Nth(nth) => (Selection::nth_value(shape, nth, 1), both),
        Query::Partition(nth) => (Selection::partition(shape, nth, 1), both),
    };
    (selection.unwrap(), outputs)
}
