//! What one stage of a selection reads and writes, and its kernel arguments.

use burn::backend::cubecl::dtype_to_storage_type;
use burn_tensor::DType;
use cubecl::prelude::*;
use cubecl::server::Handle;

use crate::Error;
use crate::gpu::kernel::{OriginLaunch, SinkLaunch, SourceLaunch};
use crate::gpu::launch::{Gpu, buffer, key_type, keys, strided, unsigned};
use crate::gpu::plan::{Problem, Stage};
use crate::spec::{KeyMap, Order, Rows};

#[derive(Clone)]
pub(super) struct Input {
    handle: Handle,
    map: KeyMap,
    pub dtype: DType,
    pub rows: Rows,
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
    pub fn new(handle: Handle, dtype: DType, rows: Rows, order: Order) -> Result<Self, Error> {
        Ok(Self {
            handle,
            map: KeyMap::new(dtype, order)?,
            dtype,
            rows,
            stage: Stage::Whole { level: 0 },
            shortlist: None,
            positions: None,
        })
    }

    pub fn problem(&self, k: usize) -> Problem<'_> {
        Problem {
            rows: &self.rows,
            k,
            value_bytes: self.dtype.size(),
            has_vector: self.handle.size_in_used() >= 16,
            stage: self.stage,
        }
    }

    pub fn key_type(&self) -> ElemType {
        key_type(self.dtype)
    }

    pub fn source(&self, lanes: usize) -> SourceLaunch {
        let shortlist = self.shortlist.as_ref();
        SourceLaunch::new(
            strided(&self.handle, self.dtype, &self.rows, lanes > 1),
            self.rows.count(),
            self.rows.len as u32,
            shortlist.map(|list| buffer(&list.groups, 4)).into(),
            shortlist.map_or(0, |list| list.len),
            shortlist.map_or(0, |list| list.group_bits),
            keys(&self.map, self.dtype),
            lanes as u32,
        )
    }

    pub fn origin<E: Numeric>(&self, output: &Output) -> OriginLaunch<E> {
        let values = output.values.as_ref().map(|_| &self.handle);
        let positions = output.indices.as_ref().and(self.positions.as_ref());
        OriginLaunch::new(
            values
                .map(|handle| buffer(handle, self.dtype.size()))
                .into(),
            positions.map(|handle| buffer(handle, 4)).into(),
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

    /// For `len` results in each row.
    pub fn sink<E: Numeric, I: Numeric>(&self, len: usize) -> SinkLaunch<E, I> {
        let bind = |handle: &Option<Handle>, size| handle.as_ref().map(|it| buffer(it, size));
        SinkLaunch::new(
            bind(&self.values, self.value_type.size()).into(),
            bind(&self.indices, self.index_dtype.size()).into(),
            len,
            self.inner,
        )
    }
}
