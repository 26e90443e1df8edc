//! Rows of a matrix as slices, for loops that the compiler can vectorize. Every matrix here has rows without gaps.

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

#[inline(always)]
pub(super) fn row(matrix: ArrayView2<'_, f32>, index: usize) -> &[f32] {
    matrix.index_axis_move(Axis(0), index).to_slice().unwrap_or_default()
}

#[inline(always)]
pub(super) fn row_mut(matrix: ArrayViewMut2<'_, f32>, index: usize) -> &mut [f32] {
    matrix.index_axis_move(Axis(0), index).into_slice().unwrap_or_default()
}
