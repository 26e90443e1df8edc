//! A dense matrix where its owner keeps it: in either precision, and any order in memory.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, CowArray, Ix2, s};
use separate_simd::vectorized;

use super::narrow;

/// Running results that a reduction keeps side by side.
const LANES: usize = 16;

#[derive(Clone, Copy)]
pub enum Values<'a> {
    Double(ArrayView2<'a, f64>),
    Single(ArrayView2<'a, f32>),
}

/// Evaluates the same expression for either precision.
macro_rules! either {
    ($values:expr, $view:ident => $body:expr) => {
        match $values {
            Values::Double($view) => $body,
            Values::Single($view) => $body,
        }
    };
}

fn visit_all<T: Copy + Into<f64>>(view: ArrayView2<'_, T>, visit: &mut impl FnMut(usize, f64)) {
    view.indexed_iter().for_each(|((_, column), value)| visit(column, (*value).into()));
}

impl<'a> From<ArrayView2<'a, f64>> for Values<'a> {
    fn from(values: ArrayView2<'a, f64>) -> Self {
        Self::Double(values)
    }
}

impl<'a> From<ArrayView2<'a, f32>> for Values<'a> {
    fn from(values: ArrayView2<'a, f32>) -> Self {
        Self::Single(values)
    }
}

impl<'a> Values<'a> {
    /// The same with a shorter lifetime, which a view does not take by itself.
    pub fn reborrow(&self) -> Values<'_> {
        either!(self, view => view.view().into())
    }

    pub fn dim(self) -> (usize, usize) {
        either!(self, view => view.dim())
    }

    /// Visits each value, with its column.
    pub(super) fn for_each_in_column(self, mut visit: impl FnMut(usize, f64)) {
        either!(self, view => visit_all(view, &mut visit))
    }

    pub fn transposed(self) -> Self {
        either!(self, view => view.reversed_axes().into())
    }

    pub fn columns(self, range: Range<usize>) -> Self {
        either!(self, view => view.slice_move(s![.., range]).into())
    }

    /// The matrix cut into strips of up to `width` columns.
    pub(super) fn strips(self, width: usize) -> Vec<Self> {
        let count = self.dim().1;
        (0..count).step_by(width).map(|first| self.columns(first..count.min(first + width))).collect()
    }

    pub fn get(self, row: usize, column: usize) -> f64 {
        either!(self, view => widen(view[[row, column]]))
    }

    /// Calls `visit` with the row, the column and the value of each entry, column by column.
    pub fn for_each(self, mut visit: impl FnMut(usize, usize, f64)) {
        either!(self, view => {
            for (column, values) in view.columns().into_iter().enumerate() {
                values.iter().enumerate().for_each(|(row, &value)| visit(row, column, widen(value)));
            }
        })
    }

    /// In double precision, which copies only what is not.
    pub fn double(self) -> CowArray<'a, f64, Ix2> {
        match self {
            Self::Double(view) => view.into(),
            Self::Single(view) => view.mapv(f64::from).into(),
        }
    }

    /// The values times `scale`, in single precision and row-major order.
    pub(super) fn narrow(self, scale: f64) -> Array2<f32> {
        either!(self, view => narrow(view, scale))
    }

    /// Whether each row lies closer together in memory than each column.
    pub(super) fn lies_by_rows(self) -> bool {
        either!(self, view => view.strides()[1].abs() <= view.strides()[0].abs())
    }

    /// Joins the `term` of every value, in no stated order. Joining `identity` must change nothing.
    pub(super) fn reduce(self, identity: f64, term: impl Fn(f64) -> f64, join: impl Fn(f64, f64) -> f64) -> f64 {
        either!(self, view => reduce(view, identity, term, join))
    }
}

fn widen(value: impl Into<f64>) -> f64 {
    value.into()
}

fn reduce<T: Copy + Into<f64>>(
    view: ArrayView2<'_, T>,
    identity: f64,
    term: impl Fn(f64) -> f64,
    join: impl Fn(f64, f64) -> f64,
) -> f64 {
    let step = |result: f64, value: &T| join(result, term(widen(*value)));
    let Some(values) = view.as_slice_memory_order() else { return view.fold(identity, step) };
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [identity; LANES];
    vectorized(
        #[inline(always)]
        || {
            for chunk in chunks {
                for lane in 0..LANES {
                    lanes[lane] = step(lanes[lane], &chunk[lane]);
                }
            }
        },
    );
    lanes.into_iter().fold(rest.iter().fold(identity, step), &join)
}
