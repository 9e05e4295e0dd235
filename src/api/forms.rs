//! The plain, async and padded forms of a method whose result's size depends on the data.
//!
//! Such a method has two passes. The first ends in a count on the device, and the second fills a
//! capacity. The forms differ only in where that capacity comes from.

use burn::backend::DispatchTensor;
use burn_tensor::kind::Basic;
use burn_tensor::{Int, IntDType, Tensor};

use super::call::Call;
use super::results::{Padded, Room};
use crate::op::{Meta, Op, exactly};
use crate::spec::{INTERNAL_INDEX, check_count};

/// The first pass has `N` results.
pub(super) trait TwoPasses<const N: usize> {
    /// The first pass. Its last result is the count, which it may give in `dtype`.
    fn first(&self, dtype: IntDType) -> impl Op<1> + use<Self, N>;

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
pub(super) struct Pending<M, const N: usize> {
    call: Call,
    method: M,
    /// The first pass consumes it, so that a producer of it can be fused.
    input: DispatchTensor,
    count_dtype: IntDType,
}

/// A call between its passes.
pub(super) struct Counted<M, const N: usize> {
    pub call: Call,
    pub method: M,
    pub lists: [DispatchTensor; N],
    pub capacity: usize,
    /// Whether the results are known to fit at this capacity.
    is_checked: bool,
}

impl<M: TwoPasses<N>, const N: usize> Pending<M, N> {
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
        self.count_dtype = self.call.int_dtype;
        self.call
            .accept(check_count(self.method.items(), self.count_dtype));
        self
    }

    /// Reads the count back.
    #[track_caller]
    pub fn exact(self) -> Counted<M, N> {
        let mut counted = self.first_pass(0);
        #[cfg(feature = "flex")]
        if let Some(count) = super::direct::count(counted.count()) {
            counted.capacity = count;
            return counted;
        }
        counted.capacity = counted.unread().into_scalar::<i32>() as usize;
        counted
    }

    /// Awaits the count, and then runs the `second` pass.
    pub async fn later<R>(self, second: impl FnOnce(&Counted<M, N>) -> R) -> R {
        let (name, first) = (self.call.name, self.method.first(self.count_dtype));
        let lists = exactly(self.call.engine.run_async(first, [self.input]).await);
        let mut counted = Counted::new(self.call, self.method, lists, 0);
        match counted.unread().into_scalar_async::<i32>().await {
            Ok(count) => counted.capacity = count as usize,
            Err(error) => panic!("{name}: reading the count failed: {error}"),
        }
        second(&counted)
    }

    /// Reads nothing.
    #[track_caller]
    pub fn padded(self, capacity: usize) -> Counted<M, N> {
        self.method.check_padded(&self.call, capacity);
        let mut counted = self.with_count().first_pass(capacity);
        counted.is_checked = true;
        counted
    }

    fn first_pass(self, capacity: usize) -> Counted<M, N> {
        let first = self.method.first(self.count_dtype);
        let lists = self.call.run_checked(first, [self.input]);
        Counted::new(self.call, self.method, lists, capacity)
    }
}

impl<M: TwoPasses<N>, const N: usize> Counted<M, N> {
    fn new(call: Call, method: M, lists: [DispatchTensor; N], capacity: usize) -> Self {
        Self {
            call,
            method,
            lists,
            capacity,
            is_checked: false,
        }
    }

    pub fn count(&self) -> &DispatchTensor {
        &self.lists[N - 1]
    }

    /// Runs an op of the second pass.
    #[track_caller]
    pub fn second<const D: usize, K: Basic, const IN: usize>(
        &self,
        op: impl Op<IN>,
        inputs: [DispatchTensor; IN],
    ) -> Tensor<D, K> {
        let [result] = match self.is_checked {
            true => self.call.run_checked(op, inputs),
            false => self.call.run(op, inputs),
        };
        Tensor::from_dispatch(result)
    }

    fn unread(&self) -> Tensor<1, Int> {
        Tensor::from_dispatch(self.count().clone())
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
            count: self.returned(self.count()),
            room: self.room(),
        }
    }
}
