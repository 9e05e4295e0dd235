//! The second pass of a unique: the first item of each group.

use super::prelude::*;
use super::{Group, Prefix};
use crate::spec::{Compaction, Grouping};

/// `[tensor, firsts, count]` to the first item of each of the first `capacity` groups, then zeros.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Take {
    pub grouping: Grouping,
    pub capacity: usize,
}

impl Take {
    fn compaction(&self) -> Compaction {
        self.grouping.compaction(self.capacity)
    }
}

impl Op<3> for Take {
    const IDS: &[&str] = &["burn_select::take"];

    fn to_words(&self) -> Vec<usize> {
        Group(self.grouping).to_words()
    }

    fn from_wire(wire: Wire) -> Option<Self> {
        let Group(grouping) = Group::from_wire(wire)?;
        let capacity = wire.len(grouping.dim.unwrap_or(0))?;
        Some(Self { grouping, capacity })
    }

    fn outputs(&self, [tensor, ..]: &[Meta; 3]) -> Result<Many<Meta>, Error> {
        let shape = self.compaction().check(&tensor.shape)?;
        Ok(many([Meta::new(shape, tensor.dtype)]))
    }

    fn on_cpu(&self, [tensor, firsts, count]: [FlexTensor; 3]) -> Result<Many<FlexTensor>, Error> {
        let count = host::read_count(&count);
        let shape = tensor.layout().shape();
        let dtype = tensor.dtype();
        if !self.grouping.firsts {
            let is_its_values = firsts.dtype() == unsigned(dtype.size());
            Meta::of(&firsts).check(is_its_values, "list of this tensor's groups")?;
            let values = host::padded(firsts, count, self.capacity, 0);
            return Ok(many([FlexTensor::from_arc(
                values.data_arc(),
                values.layout().clone(),
                dtype,
            )]));
        }
        let (compaction, firsts) = (self.compaction(), firsts.to_contiguous());
        let firsts = &host::lanes::<i32>(&firsts)[..count.min(firsts.layout().num_elements())];
        Ok(many([with_lane!(dtype.size(), T => {
            let output = cpu::compact::listed::<T>(&host::flat(&tensor), firsts, compaction.slabs(shape));
            host::dense(output, compaction.output_shape(shape), dtype)
        })]))
    }

    #[cfg(feature = "cube")]
    fn on_gpu(&self, [tensor, firsts, count]: [CubeTensor; 3]) -> Result<Many<CubeTensor>, Error> {
        match self.grouping.is_compaction() {
            true => super::Compact(self.compaction()).on_gpu([tensor, firsts]),
            false => Ok(many([gpu::take(
                tensor,
                &firsts,
                &count,
                self.compaction(),
            )?])),
        }
    }

    fn composed(
        &self,
        [tensor, firsts, count]: &[DispatchTensor; 3],
        runner: &impl Runner,
    ) -> Composed {
        // Past the count, the list may hold anything.
        let (capacity, padding) = (self.capacity.min(self.grouping.items(&tensor.shape())), 0);
        let [order] = exactly(runner.run(
            Prefix { capacity, padding },
            [firsts.clone(), count.clone()],
        ));
        let lists = [&order, count].map(compose::list);
        let taken = compose::compact(tensor.clone(), lists, self.compaction());
        Some(many([taken]))
    }

    fn differentiated<B: SelectOps>(self, inputs: [BackendTensor<B>; 3]) -> Differentiated<B> {
        assert!(
            self.grouping.firsts,
            "a gradient needs the grouping's indices"
        );
        let (shape, [_, firsts, count]) = (inputs[0].shape(), inputs.clone());
        let outputs = run(self, inputs);
        let firsts = B::prefix(firsts.int(), count.int(), self.capacity, -1);
        let pullback = move |grad: FloatTensor<B>| {
            if grad.shape().contains(&0) || shape.contains(&0) {
                return B::float_zeros(shape.clone(), &grad.device(), grad.dtype().into());
            }
            let Some(dim) = self.grouping.dim else {
                let flat = B::float_spread(grad, firsts.clone(), 0, shape.num_elements());
                return B::float_reshape(flat, shape.clone());
            };
            let mut along_dim = Shape::from(vec![1; shape.num_dims()]);
            along_dim[dim] = self.capacity;
            let indices = B::int_expand(B::int_reshape(firsts.clone(), along_dim), grad.shape());
            B::float_spread(grad, indices, dim, shape[dim])
        };
        (outputs, Some(Arc::new(pullback)))
    }
}
