//! What one stage of a selection reads and writes, and its kernel arguments.

use burn::backend::cubecl::dtype_to_storage_type;
use burn_tensor::DType;
use cubecl::prelude::*;
use cubecl::server::Handle;

use super::kernel::sink::SinkLaunch;
use super::kernel::source::SourceLaunch;
use super::plan::{Problem, Stage};
use crate::gpu::device::launch::{Gpu, buffer};
use crate::gpu::input::data::Data;
use crate::gpu::input::extent::bounds;
use crate::gpu::input::keys::{key_type, keys};
use crate::spec::{Error, Geometry, KeyMap, Order, Rows, unsigned};

#[derive(Clone)]
pub(super) struct Input {
    pub data: Data,
    map: KeyMap,
    pub dtype: DType,
    pub geometry: Geometry<Handle>,
    pub stage: Stage,
    pub shortlist: Option<Shortlist>,
    /// The indices to report, laid out like the values, if not their own positions.
    pub positions: Option<Handle>,
}

#[derive(Clone)]
pub(super) struct Shortlist {
    /// `[rows, len]` group numbers.
    pub groups: Handle,
    pub len: u32,
    pub group_bits: u32,
}

impl Input {
    pub fn new(data: Data, dtype: DType, rows: Rows, order: Order) -> Result<Self, Error> {
        Ok(Self {
            data,
            map: KeyMap::new(dtype, order)?,
            dtype,
            geometry: Geometry::even(rows),
            stage: Stage::Whole { level: 0 },
            shortlist: None,
            positions: None,
        })
    }

    pub fn problem(&self, k: usize) -> Problem<'_> {
        Problem {
            rows: &self.geometry.rows,
            k,
            value_bytes: self.dtype.size(),
            has_vector: self.data.has_vector(),
            stage: self.stage,
        }
    }

    /// Words, values and scratch are all counted in at most this many items.
    pub fn extent(&self) -> usize {
        let rows = &self.geometry.rows;
        self.data.extent(self.dtype).max(rows.count() * rows.len)
    }

    pub fn key_type(&self) -> ElemType {
        key_type(self.dtype)
    }

    pub fn source(&self, lanes: usize) -> SourceLaunch {
        self.bound_as(self.dtype, lanes)
    }

    /// For a kernel that moves no value. That spares `f16` a binding, of WebGPU's eight.
    pub fn keys(&self, lanes: usize) -> SourceLaunch {
        self.bound_as(unsigned(self.dtype.size()), lanes)
    }

    fn bound_as(&self, dtype: DType, lanes: usize) -> SourceLaunch {
        let shortlist = self.shortlist.as_ref();
        SourceLaunch::new(
            self.data.strided(dtype, &self.geometry.rows, lanes > 1),
            self.geometry.count(),
            self.geometry.rows.len as u32,
            bounds(&self.geometry.extent),
            shortlist.map(|list| buffer(&list.groups, 4)).into(),
            shortlist.map_or(0, |list| list.len),
            shortlist.map_or(0, |list| list.group_bits),
            keys(&self.map, self.dtype),
            lanes as u32,
        )
    }
}

pub(super) struct Output {
    pub values: Option<Handle>,
    pub indices: Option<Handle>,
    pub value_type: ElemType,
    pub index_dtype: DType,
    /// The product of the dims after the selected one.
    inner: usize,
}

impl Output {
    pub fn new(
        gpu: &Gpu,
        elements: usize,
        inner: usize,
        dtype: DType,
        with_values: bool,
        index_dtype: Option<DType>,
    ) -> Result<Self, Error> {
        let allocate = |dtype: DType| {
            gpu.carrier(dtype)?;
            gpu.empty(elements, dtype.size())
        };
        Ok(Self {
            values: with_values.then(|| allocate(dtype)).transpose()?,
            indices: index_dtype.map(allocate).transpose()?,
            value_type: gpu.carrier(if with_values { dtype } else { DType::U32 })?,
            index_dtype: index_dtype.unwrap_or(DType::U32),
            inner,
        })
    }

    /// Indices are never negative, so signed and unsigned ones share a kernel.
    pub fn index_type(&self) -> ElemType {
        dtype_to_storage_type(unsigned(self.index_dtype.size()))
    }

    /// For `len` results in each row of `input`.
    pub fn sink<E: Numeric, I: Numeric>(&self, input: &Input, len: usize) -> SinkLaunch<E, I> {
        let bind = |handle: &Option<Handle>, size| handle.as_ref().map(|it| buffer(it, size));
        SinkLaunch::new(
            bind(&self.values, self.value_type.size()).into(),
            bind(&self.indices, self.index_dtype.size()).into(),
            bind(&input.positions, 4)
                .filter(|_| self.indices.is_some())
                .into(),
            len,
            self.inner,
        )
    }
}
