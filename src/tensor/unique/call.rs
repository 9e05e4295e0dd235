//! One checked call: group the items, settle on a capacity, then take what was asked for.

use burn::backend::{Dispatch, DispatchAutodiffContext, DispatchTensor};
use burn_tensor::kind::{Basic, Kind, Ordered};
use burn_tensor::{DType, Device, Int, Shape, Tensor};

use super::UniqueParts;
use super::fallback::{self, HostGroups, upload};
use crate::spec::{Arrangement, accept, check_count, check_index};
use crate::tensor::masked::{self, Padded};
use crate::tensor::route::{
    INTERNAL_INDEX, Route, cast_indices, check_addressable, check_buffer, context_of, dequantized,
    in_context, is_tracked, read_count, read_count_async, untracked,
};
use crate::{Error, Grouping, SelectOps, UniqueOptions};

pub(super) struct Call<const D: usize, K: Ordered> {
    name: &'static str,
    tensor: Tensor<D, K>,
    shape: Shape,
    device: Device,
    context: DispatchAutodiffContext,
    route: Route,
    grouping: Grouping,
    /// Whether the first positions are returned, and not just needed.
    with_indices: bool,
}

/// A call whose items are grouped, and the size of its results.
pub(super) struct Grouped<const D: usize, K: Ordered> {
    call: Call<D, K>,
    lists: Lists,
    count: Tensor<1, Int>,
    capacity: usize,
}

// One is on the stack at a time, and boxing would cost a small call an allocation.
#[allow(clippy::large_enum_variant)]
enum Lists {
    Native {
        firsts: DispatchTensor,
        inverse: DispatchTensor,
        counts: DispatchTensor,
    },
    Host(HostGroups),
}

impl<const D: usize, K: Ordered> Call<D, K> {
    #[track_caller]
    pub fn new(
        name: &'static str,
        tensor: Tensor<D, K>,
        options: UniqueOptions,
        describe: impl FnOnce(&Shape, UniqueOptions) -> Result<Grouping, Error>,
    ) -> Self {
        let (shape, device) = (tensor.shape(), tensor.device());
        let mut grouping = accept(name, describe(&shape, options));
        let ((tensor, context), route) = (context_of(dequantized(tensor)), Route::of(&device));
        grouping.firsts |= route != Route::Native || is_tracked(&tensor);

        let (items, int_dtype) = (grouping.items(&shape), device.settings().int_dtype);
        if options.indices || options.inverse {
            accept(name, check_index(items, int_dtype));
        }
        accept(name, check_addressable(&device, &shape));
        let call = Self {
            name,
            tensor,
            shape,
            device,
            context,
            route,
            grouping,
            with_indices: options.indices,
        };
        call.check_scratch();
        call
    }

    #[track_caller]
    fn check_scratch(&self) {
        let (grouping, shape) = (self.grouping, &self.shape);
        let items = grouping.items(shape);
        let sorts_keys =
            grouping.arrangement != Arrangement::Consecutive && grouping.width(shape) == 1;
        let lists = [
            (
                !grouping.is_compaction(),
                items.saturating_mul(grouping.pieces(shape)),
                INTERNAL_INDEX.into(),
            ),
            (sorts_keys, items, self.tensor.dtype()),
            (
                grouping.inverse,
                items,
                self.device.settings().int_dtype.into(),
            ),
        ];
        for (_, len, dtype) in lists.into_iter().filter(|&(needed, ..)| needed) {
            accept(self.name, check_buffer(&self.device, &[len], dtype));
        }
    }

    /// For a result that includes the count.
    #[track_caller]
    pub fn counted(self) -> Self {
        let items = self.grouping.items(&self.shape);
        accept(
            self.name,
            check_count(items, self.device.settings().int_dtype),
        );
        self
    }

    /// For taking from another tensor too.
    #[track_caller]
    pub fn with_firsts(mut self) -> Self {
        self.grouping.firsts = true;
        self.check_scratch();
        self
    }

    #[track_caller]
    pub fn exact(self) -> Grouped<D, K> {
        let mut grouped = self.group();
        if let Lists::Native { .. } = grouped.lists {
            grouped.capacity = read_count(&grouped.count);
        }
        grouped
    }

    pub async fn exact_async(self) -> Grouped<D, K> {
        if self.route == Route::Fallback {
            return match self.tensor.clone().into_data_async().await {
                Ok(data) => self.group_on_host(&data),
                Err(error) => panic!("{}: reading the input failed: {error}", self.name),
            };
        }
        let mut grouped = self.group();
        grouped.capacity = read_count_async(grouped.call.name, &grouped.count).await;
        grouped
    }

    #[track_caller]
    pub fn padded(self, capacity: usize) -> Grouped<D, K> {
        let int_dtype = DType::from(self.device.settings().int_dtype);
        if self.with_indices && int_dtype.is_uint() {
            accept::<()>(self.name, Err(Error::UnsignedPadding(int_dtype)));
        }
        self.check_capacity(capacity, self.tensor.dtype());
        let grouped = self.counted().group();
        Grouped {
            capacity,
            ..grouped
        }
    }

    /// Whether every list fits, and the values if they are of `dtype`.
    #[track_caller]
    pub fn check_capacity(&self, capacity: usize, dtype: DType) {
        let shape = self.grouping.compaction(capacity).output_shape(&self.shape);
        accept(self.name, check_buffer(&self.device, &shape, dtype));
        if self.grouping.firsts || self.grouping.counts {
            for dtype in [INTERNAL_INDEX, self.device.settings().int_dtype] {
                accept(
                    self.name,
                    check_buffer(&self.device, &[capacity], dtype.into()),
                );
            }
        }
    }

    /// The capacity is the count where that is known, which is on the host.
    fn group(self) -> Grouped<D, K> {
        if self.route == Route::Fallback {
            let data = self.tensor.to_data();
            return self.group_on_host(&data);
        }
        let tensor = untracked(self.tensor.clone());
        let (firsts, inverse, counts, count) = match K::KIND {
            Kind::Float => Dispatch::float_group(tensor, self.grouping),
            _ => Dispatch::int_group(tensor, self.grouping),
        };
        Grouped {
            lists: Lists::Native {
                firsts,
                inverse,
                counts,
            },
            count: in_context(count, self.context),
            capacity: 0,
            call: self,
        }
    }

    fn group_on_host(self, data: &burn_tensor::TensorData) -> Grouped<D, K> {
        let groups = fallback::group(data, self.grouping);
        let capacity = groups.firsts.len();
        Grouped {
            lists: Lists::Host(groups),
            count: upload(&[capacity as u32], Shape::new([1]), 0, &self.device),
            capacity,
            call: self,
        }
    }
}

impl<const D: usize, K: Ordered> Grouped<D, K> {
    #[track_caller]
    pub fn values<const V: usize>(&self) -> Tensor<V, K> {
        self.take(self.call.tensor.clone())
    }

    /// The items of `tensor`, which has the grouped one's shape, where each group first occurs.
    #[track_caller]
    pub fn take<const V: usize, Other: Basic>(&self, tensor: Tensor<D, Other>) -> Tensor<V, Other> {
        let (call, capacity) = (&self.call, self.capacity);
        call.check_capacity(capacity, tensor.dtype());
        let (Lists::Native { firsts, .. }, Route::Native) =
            (&self.lists, Route::of(&tensor.device()))
        else {
            let taken = capacity.min(call.grouping.items(&call.shape));
            let order = (self.firsts(taken, 0), self.count.clone());
            return masked::fallback::compact(tensor, order, call.grouping.compaction(capacity));
        };
        let take = match Other::KIND {
            Kind::Float => Dispatch::float_take,
            Kind::Int => Dispatch::int_take,
            Kind::Bool => Dispatch::bool_take,
        };
        let (tensor, count) = (tensor.into_dispatch(), untracked(self.count.clone()));
        Tensor::from_dispatch(take(tensor, firsts.clone(), count, call.grouping, capacity))
    }

    pub fn pad<Other: Basic>(&self, values: Tensor<1, Other>) -> Padded<1, Other> {
        Padded {
            values,
            count: self.returned(self.count.clone()),
            capacity: self.capacity,
        }
    }

    #[track_caller]
    pub fn parts<const V: usize, const I: usize>(self) -> UniqueParts<V, I, K> {
        let (call, capacity) = (&self.call, self.capacity);
        let inverse = || match &self.lists {
            Lists::Native { inverse, .. } => in_context(inverse.clone(), call.context),
            Lists::Host(groups) => {
                let shape = call.grouping.inverse_shape(&call.shape);
                upload(&groups.inverse, shape, 0, &call.device)
            }
        };
        let counts = || match &self.lists {
            Lists::Native { counts, .. } => self.prefix(counts, capacity, 0),
            Lists::Host(groups) => upload(&groups.counts, Shape::new([capacity]), 0, &call.device),
        };
        UniqueParts {
            values: self.values(),
            indices: (call.with_indices).then(|| self.returned(self.firsts(capacity, -1))),
            inverse: call.grouping.inverse.then(|| self.returned(inverse())),
            counts: call.grouping.counts.then(|| self.returned(counts())),
            count: self.returned(self.count.clone()),
            capacity,
        }
    }

    fn firsts(&self, len: usize, padding: i32) -> Tensor<1, Int> {
        match &self.lists {
            Lists::Native { firsts, .. } => self.prefix(firsts, len, padding),
            Lists::Host(groups) => upload(
                &groups.firsts,
                Shape::new([len]),
                padding,
                &self.call.device,
            ),
        }
    }

    fn prefix(&self, list: &DispatchTensor, len: usize, padding: i32) -> Tensor<1, Int> {
        let count = untracked(self.count.clone());
        in_context(
            Dispatch::prefix(list.clone(), count, len, padding),
            self.call.context,
        )
    }

    fn returned<const R: usize>(&self, list: Tensor<R, Int>) -> Tensor<R, Int> {
        let items = self.call.grouping.items(&self.call.shape);
        cast_indices(list, items, self.call.device.settings().int_dtype)
    }
}
