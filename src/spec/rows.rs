use smallvec::SmallVec;

/// Inline, because a small call is mostly its allocations.
type Axes = SmallVec<Axis, 3>;

/// One batch dimension of a strided tensor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub size: usize,
    pub stride: isize,
}

/// A strided tensor seen as rows along one dim, numbered in the row-major order of the others.
#[derive(Clone, Debug)]
pub(crate) struct Rows {
    /// Values in a row.
    pub len: usize,
    /// Distance between a row's values.
    pub step: isize,
    /// Where the first row starts.
    pub offset: usize,
    /// The other dims, innermost first, merged wherever they are evenly spaced. Never empty.
    pub batch: Axes,
}

impl Rows {
    pub fn new(
        shape: &[usize],
        strides: impl DoubleEndedIterator<Item = isize> + ExactSizeIterator,
        offset: usize,
        dim: usize,
    ) -> Self {
        let (step, batch) = merged(shape, strides, Some(dim));
        Self {
            len: shape[dim],
            step,
            offset,
            batch,
        }
    }

    /// The rows along `dim` of a row-major tensor.
    pub fn dense(shape: &[usize], dim: usize) -> Self {
        let strides =
            (0..shape.len()).map(|axis| shape[axis + 1..].iter().product::<usize>() as isize);
        Self::new(shape, strides, 0, dim)
    }

    /// A tensor in row-major order, as the longest runs of evenly spaced values.
    #[inline]
    pub fn longest(
        shape: &[usize],
        strides: impl DoubleEndedIterator<Item = isize> + ExactSizeIterator,
        offset: usize,
    ) -> Self {
        let mut batch = merged(shape, strides, None).1;
        let run = match &mut batch[..] {
            [only] => std::mem::replace(only, Axis { size: 1, stride: 0 }),
            _ => batch.remove(0),
        };
        Self {
            len: run.size,
            step: if run.size > 1 { run.stride } else { 1 },
            offset,
            batch,
        }
    }

    pub fn count(&self) -> usize {
        self.batch.iter().map(|axis| axis.size).product()
    }

    /// Where `row` starts.
    #[inline]
    pub fn start(&self, mut row: usize) -> usize {
        let (outermost, inner) = self.batch.split_last().expect("never empty");
        let mut start = self.offset as isize;
        for axis in inner {
            start += (row % axis.size) as isize * axis.stride;
            row /= axis.size;
        }
        (start + row as isize * outermost.stride) as usize
    }

    /// Where the value at `position` lies in the row that begins at `start`.
    #[inline]
    pub fn locate(&self, start: usize, position: usize) -> usize {
        start.wrapping_add_signed(position as isize * self.step)
    }

    /// The same rows, cut down to `positions`.
    pub fn narrow(&self, positions: std::ops::Range<usize>) -> Self {
        Self {
            len: positions.len(),
            offset: self.locate(self.offset, positions.start),
            ..self.clone()
        }
    }
}

/// The stride along `dim`, and the other dims as in [`Rows::batch`].
#[inline]
fn merged(
    shape: &[usize],
    strides: impl DoubleEndedIterator<Item = isize> + ExactSizeIterator,
    dim: Option<usize>,
) -> (isize, Axes) {
    let mut step = 1;
    let mut batch = Axes::new();
    for (axis, stride) in strides.enumerate().rev() {
        let size = shape[axis];
        match batch.last_mut() {
            _ if size == 1 => {}
            _ if Some(axis) == dim => step = stride,
            Some(inner) if inner.stride * inner.size as isize == stride => inner.size *= size,
            _ => batch.push(Axis { size, stride }),
        }
    }
    if batch.is_empty() {
        batch.push(Axis { size: 1, stride: 0 });
    }
    (step, batch)
}
