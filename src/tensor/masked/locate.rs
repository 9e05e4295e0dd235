use burn_tensor::{Bool, DType, Int, Shape, Tensor};

use super::Padded;
use super::scanned::{Count, Scanned};
use crate::spec::{ScanLayout, accept, check_index, count_values};
use crate::tensor::route::{check_buffer, context_of};
use crate::{Error, Locations};

/// Where a mask is true, in row-major order and in the device's int dtype.
///
/// The `_async` and `_padded` forms are as in [`TensorMasked`](crate::TensorMasked). Padding is -1,
/// so the padded forms need a signed int dtype.
pub trait MaskLocations: Sized {
    /// The flat positions of the true values.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let mask = Tensor::<2, Bool>::from_data([[false, true], [true, false]], &Device::flex());
    /// assert_eq!(mask.true_indices().to_data().as_slice::<i32>().unwrap(), [1, 2]);
    /// ```
    #[track_caller]
    fn true_indices(self) -> Tensor<1, Int>;

    /// [`true_indices`](Self::true_indices) without blocking.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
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
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let mask = Tensor::<2, Bool>::from_data([[false, false], [true, false]], &Device::flex());
    /// let positions = mask.true_indices_padded(2).values;
    /// assert_eq!(positions.to_data().as_slice::<i32>().unwrap(), [2, -1]);
    /// ```
    #[track_caller]
    fn true_indices_padded(self, capacity: usize) -> Padded<1, Int>;

    /// The coordinates of the true values, as `[count, rank]`.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
    /// let mask = Tensor::<2, Bool>::from_data([[false, true], [true, false]], &Device::flex());
    /// assert_eq!(mask.arg_where().to_data().as_slice::<i32>().unwrap(), [0, 1, 1, 0]);
    /// ```
    #[track_caller]
    fn arg_where(self) -> Tensor<2, Int>;

    /// [`arg_where`](Self::arg_where) without blocking.
    ///
    /// ```
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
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
    /// # use burn::prelude::*;
    /// # use burn_select::prelude::*;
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
        exact_async("true_indices_async", self, Locations::positions)
    }

    fn true_indices_padded(self, capacity: usize) -> Padded<1, Int> {
        padded("true_indices_padded", self, Locations::positions, capacity)
    }

    fn arg_where(self) -> Tensor<2, Int> {
        exact("arg_where", self, Locations::coordinates)
    }

    fn arg_where_async(self) -> impl Future<Output = Tensor<2, Int>> {
        exact_async("arg_where_async", self, Locations::coordinates)
    }

    fn arg_where_padded(self, capacity: usize) -> Padded<2, Int> {
        padded("arg_where_padded", self, Locations::coordinates, capacity)
    }
}

type Describe = fn(Shape, usize) -> Locations;

#[track_caller]
fn exact<const D: usize, const OUT: usize>(
    name: &'static str,
    mask: Tensor<D, Bool>,
    describe: Describe,
) -> Tensor<OUT, Int> {
    let shape = mask.shape();
    #[cfg(feature = "flex")]
    let mask = match super::direct::locate(mask, describe(shape.clone(), 0)) {
        Ok(locations) => return locations,
        Err(mask) => mask,
    };
    let scanned = scan(name, mask, &describe(shape.clone(), 0), Count::Internal);
    scanned.locate(describe(shape, scanned.read_count()))
}

#[track_caller]
fn exact_async<const D: usize, const OUT: usize>(
    name: &'static str,
    mask: Tensor<D, Bool>,
    describe: Describe,
) -> impl Future<Output = Tensor<OUT, Int>> {
    let shape = mask.shape();
    let scanned = scan(name, mask, &describe(shape.clone(), 0), Count::Internal);
    async move { scanned.locate(describe(shape, scanned.read_count_async().await)) }
}

#[track_caller]
fn padded<const D: usize, const OUT: usize>(
    name: &'static str,
    mask: Tensor<D, Bool>,
    describe: Describe,
    capacity: usize,
) -> Padded<OUT, Int> {
    let locations = describe(mask.shape(), capacity);
    let scanned = scan(name, mask, &locations, Count::Returned);
    let values = scanned.locate(locations);
    scanned.padded(values, capacity)
}

#[track_caller]
fn scan<const D: usize>(
    name: &'static str,
    mask: Tensor<D, Bool>,
    locations: &Locations,
    count: Count,
) -> Scanned {
    let device = mask.device();
    let dtype = device.settings().int_dtype;
    // No int dtype helps with this one, so it comes first.
    accept(name, ScanLayout::new(count_values(&locations.mask_shape)));
    for size in locations.sizes() {
        accept(name, check_index(size, dtype));
    }
    if count == Count::Returned && DType::from(dtype).is_uint() {
        accept::<()>(name, Err(Error::UnsignedPadding(dtype.into())));
    }
    accept(
        name,
        check_buffer(&device, &locations.output_shape(), dtype.into()),
    );
    let (mask, context) = context_of(mask);
    Scanned::new(name, mask, device, context, count)
}
