//! A [`Selection`] of each row: top-k, an arg-extreme, an nth value or a partition by rank.

use super::Spread;
use super::prelude::*;
use crate::spec::{Goal, KeyMap, Order, Outputs, Rows, Selection};

pub(crate) const BOTH: &str = "burn_select::select";
pub(crate) const VALUES: &str = "burn_select::select_values";
pub(crate) const INDICES: &str = "burn_select::select_indices";

/// `[tensor]` to its values, its indices, or both in that order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rank {
    pub selection: Selection,
    pub outputs: Outputs,
}

impl Op<1> for Rank {
    const IDS: &[&str] = &[BOTH, VALUES, INDICES];

    fn id(&self) -> &'static str {
        match self.outputs {
            Outputs::Both(_) => BOTH,
            Outputs::Values => VALUES,
            Outputs::Indices(_) => INDICES,
        }
    }

    fn to_words(&self) -> Vec<usize> {
        let it = self.selection;
        let (order, goal) = (it.order as usize, it.goal as usize);
        vec![it.dim, it.k, order, it.sorted.into(), it.last.into(), goal]
    }

    fn from_wire(wire: Wire) -> Option<Self> {
        let outputs = match wire.id {
            VALUES => Outputs::Values,
            id => Outputs::new(id == BOTH, Some(wire.int_dtype()?)),
        };
        let selection = selection(wire.words)?;
        Some(Self { selection, outputs })
    }

    fn outputs(&self, [input]: &[Meta; 1]) -> Result<Many<Meta>, Error> {
        self.selection
            .check(&input.shape, self.outputs.index_dtype())?;
        let shape = self.selection.output_shape(&input.shape);
        Ok(match self.outputs {
            Outputs::Values => many([Meta::new(shape, input.dtype)]),
            Outputs::Indices(dtype) => many([Meta::new(shape, dtype)]),
            Outputs::Both(dtype) => many([
                Meta::new(shape.clone(), input.dtype),
                Meta::new(shape, dtype),
            ]),
        })
    }

    /// The radix sort's keys and positions.
    fn scratch(&self, [input]: &[Meta; 1]) -> Many<Meta> {
        let shape = self.selection.output_shape(&input.shape);
        many([Meta::new(shape, unsigned(input.dtype.size().max(4)))])
    }

    fn on_cpu(&self, [tensor]: [FlexTensor; 1]) -> Result<Many<FlexTensor>, Error> {
        let (selection, layout, dtype) = (self.selection, tensor.layout(), tensor.dtype());
        let map = KeyMap::new(dtype, selection.order)?;
        let (shape, strides) = (layout.shape(), layout.strides().iter().copied());
        let rows = Rows::new(shape, strides, layout.start_offset(), selection.dim);

        let (mut outputs, with_values) = (Many::new(), self.outputs.has_values());
        let positions = with_lane!(dtype.size(), T => {
            let selected = cpu::select::<T>(host::lanes(&tensor), &rows, selection, &map, with_values);
            if with_values {
                outputs.push(self.result(selected.values, shape, dtype));
            }
            selected.positions
        });
        if let Some(dtype) = self.outputs.index_dtype().map(DType::from) {
            outputs.push(match dtype.size() {
                4 => self.result::<i32>(bytemuck::cast_vec(positions), shape, dtype),
                size => with_lane!(size, P => {
                    let indices = positions.iter().map(|&position| P::low_bits(position.into()));
                    self.result(indices.collect(), shape, dtype)
                }),
            });
        }
        Ok(outputs)
    }

    #[cfg(feature = "cube")]
    fn on_gpu(&self, [tensor]: [CubeTensor; 1]) -> Result<Many<CubeTensor>, Error> {
        let selected = gpu::top_k(tensor, self.selection, self.outputs)?;
        Ok(selected
            .values
            .into_iter()
            .chain(selected.indices)
            .collect())
    }

    /// Only the values are composed. The ranking cannot be left to Burn's sorts: they are unstable,
    /// Burn has no bitcast, and repairing their ties with float comparisons goes wrong wherever
    /// subnormals are flushed.
    fn composed(&self, [tensor]: &[DispatchTensor; 1], runner: &impl Runner) -> Composed {
        self.outputs.has_values().then(|| {
            let outputs = Outputs::Indices(self.index_dtype());
            let [indices] = exactly(runner.run(Self { outputs, ..*self }, [tensor.clone()]));
            let values = compose::gather(tensor.clone(), self.selection.dim, indices.clone());
            self.asked_of(values, indices)
        })
    }

    /// Keeping k indices is cheaper than selecting again.
    fn differentiated<B: SelectOps>(self, [tensor]: [BackendTensor<B>; 1]) -> Differentiated<B> {
        if !self.outputs.has_values() {
            return (run(self, [tensor]), None);
        }
        let (dim, outputs) = (self.selection.dim, Outputs::Both(self.index_dtype()));
        let spread = Spread::new(dim, tensor.shape()[dim]);
        let [values, indices] = exactly(run(Self { outputs, ..self }, [tensor]));
        let results = self.asked_of(values, indices.clone());
        (results, pullback(spread, indices))
    }
}

impl Rank {
    fn index_dtype(&self) -> IntDType {
        self.outputs.index_dtype().unwrap_or(INTERNAL_INDEX)
    }

    fn asked_of<T>(&self, values: T, indices: T) -> Many<T> {
        match self.outputs {
            Outputs::Values => many([values]),
            _ => many([values, indices]),
        }
    }

    /// A contiguous result for an input of `shape`, from data that is laid out a row at a time.
    fn result<T: Lane>(&self, mut data: Vec<T>, shape: &Shape, dtype: DType) -> FlexTensor {
        let (shape, dim) = (self.selection.output_shape(shape), self.selection.dim);
        let inner: usize = shape[dim + 1..].iter().product();
        if inner > 1 && shape[dim] > 1 && !data.is_empty() {
            data = cpu::transpose(&data, shape[dim], inner);
        }
        host::dense(data, shape, dtype)
    }
}

pub(crate) fn selection(words: &[usize]) -> Option<Selection> {
    let [dim, k, order, sorted, last, goal] = words.try_into().ok()?;
    let selection = Selection {
        dim,
        k,
        order: *[Order::Largest, Order::Smallest, Order::SmallestOrNan].get(order)?,
        sorted: sorted != 0,
        last: last != 0,
        goal: *[Goal::Best, Goal::Nth, Goal::Partition].get(goal)?,
    };
    let is_best = selection.goal == Goal::Best;
    ((is_best || k > 0) && (last == 0 || (is_best && k == 1))).then_some(selection)
}
