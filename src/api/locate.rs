use burn_tensor::{Bool, Int, IntDType, Shape, Tensor};

use super::Padded;
use super::call::Call;
use super::forms::{Counted, Pending, TwoPasses};
use crate::op::{Locate, Meta, Op, ScanMask};
use crate::spec::{INTERNAL_INDEX, Locations};

/// Where a mask is true, in row-major order and in the device's int dtype.
///
/// The `_async` and `_padded` forms are as in [`TensorMasked`](crate::TensorMasked). Padding is -1,
/// so the padded forms need a signed int dtype.
pub trait MaskLocations: Sized {
    /// The flat positions of the true values.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let mask = Tensor::<2, Bool>::from_data([[false, true], [true, false]], &Device::flex());
    /// assert_eq!(mask.true_indices().to_data().as_slice::<i32>().unwrap(), [1, 2]);
    /// ```
    #[track_caller]
    fn true_indices(self) -> Tensor<1, Int>;

    /// [`true_indices`](Self::true_indices) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// # burn::tensor::read_sync(async {
    /// let mask = Tensor::<2, Bool>::from_data([[false, false], [true, false]], &Device::flex());
    /// let positions = mask.true_indices_async().await;
    /// assert_eq!(positions.to_data().as_slice::<i32>().unwrap(), [2]);
    /// # });
    /// ```
    #[track_caller]
    fn true_indices_async(self) -> impl Future<Output = Tensor<1, Int>>;

    /// [`true_indices`](Self::true_indices) into `capacity` places.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let mask = Tensor::<2, Bool>::from_data([[false, false], [true, false]], &Device::flex());
    /// let positions = mask.true_indices_padded(2).values;
    /// assert_eq!(positions.to_data().as_slice::<i32>().unwrap(), [2, -1]);
    /// ```
    #[track_caller]
    fn true_indices_padded(self, capacity: usize) -> Padded<1, Int>;

    /// The coordinates of the true values, as `[count, rank]`.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let mask = Tensor::<2, Bool>::from_data([[false, true], [true, false]], &Device::flex());
    /// assert_eq!(mask.arg_where().to_data().as_slice::<i32>().unwrap(), [0, 1, 1, 0]);
    /// ```
    #[track_caller]
    fn arg_where(self) -> Tensor<2, Int>;

    /// [`arg_where`](Self::arg_where) without blocking.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// # burn::tensor::read_sync(async {
    /// let mask = Tensor::<2, Bool>::from_data([[false, false], [true, false]], &Device::flex());
    /// let coordinates = mask.arg_where_async().await;
    /// assert_eq!(coordinates.to_data().as_slice::<i32>().unwrap(), [1, 0]);
    /// # });
    /// ```
    #[track_caller]
    fn arg_where_async(self) -> impl Future<Output = Tensor<2, Int>>;

    /// [`arg_where`](Self::arg_where) into `capacity` rows.
    ///
    /// ```
    #[doc = include_str!("../doc_setup/tensor.txt")]
    /// let mask = Tensor::<2, Bool>::from_data([[false, false], [true, false]], &Device::flex());
    /// let coordinates = mask.arg_where_padded(2).values;
    /// assert_eq!(coordinates.to_data().as_slice::<i32>().unwrap(), [1, 0, -1, -1]);
    /// ```
    #[track_caller]
    fn arg_where_padded(self, capacity: usize) -> Padded<2, Int>;
}

impl<const D: usize> MaskLocations for Tensor<D, Bool> {
    fn true_indices(self) -> Tensor<1, Int> {
        exact("true_indices", self, Locations::positions)
    }

    fn true_indices_async(self) -> impl Future<Output = Tensor<1, Int>> {
        pending("true_indices_async", self, Locations::positions).later(Counted::found)
    }

    fn true_indices_padded(self, capacity: usize) -> Padded<1, Int> {
        let pending = pending("true_indices_padded", self, Locations::positions);
        pending.padded(capacity).pad(Counted::found)
    }

    fn arg_where(self) -> Tensor<2, Int> {
        exact("arg_where", self, Locations::coordinates)
    }

    fn arg_where_async(self) -> impl Future<Output = Tensor<2, Int>> {
        pending("arg_where_async", self, Locations::coordinates).later(Counted::found)
    }

    fn arg_where_padded(self, capacity: usize) -> Padded<2, Int> {
        let pending = pending("arg_where_padded", self, Locations::coordinates);
        pending.padded(capacity).pad(Counted::found)
    }
}

type Describe = fn(Shape, usize) -> Locations;

struct Locating(Shape, Describe);

impl Locating {
    fn second(&self, call: &Call, capacity: usize) -> Locate {
        Locate(self.1(self.0.clone(), capacity), call.int_dtype)
    }

    #[track_caller]
    fn check(&self, call: &Call, capacity: usize) {
        call.check_ahead(&self.second(call, capacity), Meta::new([0], INTERNAL_INDEX));
    }
}

impl TwoPasses<2> for Locating {
    fn first(&self, dtype: IntDType) -> impl Op<1> + use<> {
        ScanMask(dtype)
    }

    fn items(&self) -> usize {
        self.0.num_elements()
    }

    fn check_padded(&self, call: &Call, capacity: usize) {
        call.check_signed();
        self.check(call, capacity);
    }
}

impl Counted<Locating, 2> {
    #[track_caller]
    fn found<const D: usize>(&self) -> Tensor<D, Int> {
        let locate = self.method.second(&self.call, self.capacity);
        self.second(locate, [self.lists[0].clone()])
    }
}

#[track_caller]
fn pending<const D: usize>(
    name: &'static str,
    mask: Tensor<D, Bool>,
    describe: Describe,
) -> Pending<Locating, 2> {
    let call = Call::new(name, mask.device());
    let method = Locating(mask.shape(), describe);
    method.check(&call, 0);
    Pending::new(call, method, mask.into_dispatch())
}

#[track_caller]
fn exact<const D: usize, const OUT: usize>(
    name: &'static str,
    mask: Tensor<D, Bool>,
    describe: Describe,
) -> Tensor<OUT, Int> {
    #[cfg(feature = "flex")]
    let mask = match super::direct::locate(describe(mask.shape(), 0), mask) {
        Ok(locations) => return locations,
        Err(mask) => mask,
    };
    pending(name, mask, describe).exact().found()
}
