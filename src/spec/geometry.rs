//! Where the rows of a selection lie: evenly, cut short by lengths, or between offsets.

use std::ops::Range;

use super::Rows;

/// `L` holds a list of ints, which may be on the device.
#[derive(Clone, Debug)]
pub(crate) struct Geometry<L> {
    /// The even rows that each row is a part of.
    pub rows: Rows,
    pub extent: Extent<L>,
}

#[derive(Clone, Debug)]
pub(crate) enum Extent<L> {
    Even,
    /// The start of each even row, for as long as its entry says.
    Lengths(L),
    /// The `segments` between neighbouring entries, in a single even row.
    Offsets {
        list: L,
        segments: usize,
    },
}

impl<L> Geometry<L> {
    pub fn even(rows: Rows) -> Self {
        let extent = Extent::Even;
        Self { rows, extent }
    }

    pub fn count(&self) -> usize {
        match self.extent {
            Extent::Offsets { segments, .. } => segments,
            _ => self.rows.count(),
        }
    }
}

impl Geometry<&[i32]> {
    /// The even row that `row` lies in, and its positions there.
    ///
    /// A list on the device cannot be refused, so its entries are clamped, and a segment that ends
    /// before it starts is empty.
    pub fn span(&self, row: usize) -> (usize, Range<usize>) {
        let clamped = |entry: i32| (entry.max(0) as usize).min(self.rows.len);
        match self.extent {
            Extent::Even => (row, 0..self.rows.len),
            Extent::Lengths(list) => (row, 0..clamped(list[row])),
            Extent::Offsets { list, .. } => {
                let first = clamped(list[row]);
                (0, first..clamped(list[row + 1]).max(first))
            }
        }
    }
}
