//! A [`Geometry`](crate::spec::Geometry)'s extent, in a kernel.

use cubecl::prelude::*;
use cubecl::server::Handle;

use crate::gpu::device::launch::buffer;
use crate::spec::Extent;

/// It has at most one of the lists. With neither it compiles to nothing.
#[derive(CubeLaunch, CubeType)]
pub struct Bounds {
    lengths: ComptimeOption<Box<[i32]>>,
    offsets: ComptimeOption<Box<[i32]>>,
}

/// A row is `len` values of this `parent` among the even rows, from its position `first` on.
#[derive(CubeType)]
pub struct Span {
    pub parent: usize,
    pub first: u32,
    pub len: u32,
}

#[cube]
impl Bounds {
    /// Only such a row can be empty.
    pub fn is_uneven(&self) -> bool {
        self.lengths.is_some() || self.offsets.is_some()
    }

    /// As [`Geometry::span`](crate::spec::Geometry::span), where the even rows hold `len` values.
    pub fn span(&self, row: usize, len: u32) -> Span {
        let mut parent = row;
        let mut first = 0u32;
        let mut end = len;
        #[comptime]
        if let ComptimeOption::Some(lengths) = &self.lengths {
            end = clamped(lengths[row], len);
        }
        #[comptime]
        if let ComptimeOption::Some(offsets) = &self.offsets {
            parent = 0usize;
            first = clamped(offsets[row], len);
            end = max(first, clamped(offsets[row + 1], len));
            if first == end {
                // Its first chunk may be loaded all the same, so that must lie in the tensor.
                first = 0u32;
                end = 0u32;
            }
        }
        Span {
            parent,
            first,
            len: end - first,
        }
    }
}

#[cube]
fn clamped(entry: i32, len: u32) -> u32 {
    min(max(entry, 0i32) as u32, len)
}

/// The lists are `I32`, with an entry for each row, and for offsets one more.
pub(crate) fn bounds(extent: &Extent<Handle>) -> BoundsLaunch {
    let (lengths, offsets) = match extent {
        Extent::Even => (None, None),
        Extent::Lengths(list) => (Some(buffer(list, 4)), None),
        Extent::Offsets { list, .. } => (None, Some(buffer(list, 4))),
    };
    BoundsLaunch::new(lengths.into(), offsets.into())
}
