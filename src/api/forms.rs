//! The plain, async and padded forms of a method whose result's size depends on the data.
//!
//! Such a method has two passes. The first ends in a count on the device, and the second fills a
//! capacity. The forms differ only in where that capacity comes from.

use burn::backend::DispatchTensor;
use burn_tensor::kind::Basic;
use burn_tensor::{Int, IntDType, Tensor};

use super::call::Call;
use super::results::{Padded, Room};
use crate::op::{Many, Meta, Op, Runner};
use crate::spec::{INTERNAL_INDEX, check_count};

pub(super) trait TwoPasses {
    /// The first pass. Its last result is the count, which it may give in `dtype`.
    fn first(&self, dtype: IntDType) -> impl Op<1> + use<Self>;

    /// The most that the count can be.
    fn items(&self) -> usize;

    /// The dim of the results that the count is along.
    fn dim(&self) -> usize {
        0
    }

    /// Refuses a padded form's capacity, before any launch.
    #[track_caller]
    fn check_padded(&self, call: &Call, capacity: usize);
}

/// A call before its first pass.
pub(super) struct Pending<M> {
    call: Call,
    method: M,
    /// The first pass consumes it, so that a producer of it can be fused.
    input: DispatchTensor,
    count_dtype: IntDType,
}

/// A call between its passes.
pub(super) struct Counted<M> {
    pub call: Call,
    pub method: M,
    /// The first pass's other results.
    pub lists: Many<DispatchTensor>,
    pub count: DispatchTensor,
    pub capacity: usize,
}

impl<M: TwoPasses> Pending<M> {
    #[track_caller]
    pub fn new(call: Call, method: M, input: DispatchTensor) -> Self {
        call.check_ahead(&method.first(INTERNAL_INDEX), Meta::of(&input));
        Self {
            call,
            method,
            input,
            count_dtype: INTERNAL_INDEX,
        }
    }

    /// For a result that includes the count.
    #[track_caller]
    pub fn with_count(mut self) -> Self {
        self.count_dtype = self.call.int_dtype();
        self.call
            .accept(check_count(self.method.items(), self.count_dtype));
        self
    }

    /// Reads the count back.
    #[track_caller]
    pub fn exact(self) -> Counted<M> {
        let mut counted = self.first_pass(0);
        counted.capacity = counted.unread().into_scalar::<i64>() as usize;
        counted
    }

    /// Awaits the count, and then runs the `second` pass.
    pub async fn later<R>(self, second: impl FnOnce(&Counted<M>) -> R) -> R {
        let (name, first) = (self.call.name, self.method.first(self.count_dtype));
        let lists = self.call.engine.run_async(first, [self.input]).await;
        let mut counted = Counted::new(self.call, self.method, lists, 0);
        match counted.unread().into_scalar_async::<i64>().await {
            Ok(count) => counted.capacity = count as usize,
            Err(error) => panic!("{name}: reading the count failed: {error}"),
        }
        second(&counted)
    }

    /// Reads nothing.
    #[track_caller]
    pub fn padded(self, capacity: usize) -> Counted<M> {
        self.method.check_padded(&self.call, capacity);
        self.with_count().first_pass(capacity)
    }

    fn first_pass(self, capacity: usize) -> Counted<M> {
        let first = self.method.first(self.count_dtype);
        let lists = self.call.engine.run(first, [self.input]);
        Counted::new(self.call, self.method, lists, capacity)
    }
}

impl<M: TwoPasses> Counted<M> {
    fn new(call: Call, method: M, mut lists: Many<DispatchTensor>, capacity: usize) -> Self {
        let count = lists.pop().expect("a first pass ends in a count");
        Self {
            call,
            method,
            lists,
            count,
            capacity,
        }
    }

    fn unread(&self) -> Tensor<1, Int> {
        Tensor::from_dispatch(self.count.clone())
    }

    /// Indices or counts of the items, in the device's int dtype.
    pub fn returned<const D: usize>(&self, list: &DispatchTensor) -> Tensor<D, Int> {
        self.call.returned(list.clone(), self.method.items())
    }

    pub fn room(&self) -> Room {
        let (dim, capacity) = (self.method.dim(), self.capacity);
        Room { dim, capacity }
    }

    /// What the `second` pass gives, with the count.
    #[track_caller]
    pub fn pad<const D: usize, K: Basic>(
        &self,
        second: impl FnOnce(&Self) -> Tensor<D, K>,
    ) -> Padded<D, K> {
        Padded {
            values: second(self),
            count: self.returned(&self.count),
            room: self.room(),
        }
    }
}
