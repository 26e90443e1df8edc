//! Matrices as slices, for loops that the compiler can vectorize.
//!
//! Every matrix that is passed here was made by this library with rows that have no gaps, whatever the input.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

const LAYOUT: &str = "the matrix is in row-major order";

#[inline(always)]
pub fn row(matrix: ArrayView2<'_, f32>, index: usize) -> &[f32] {
    matrix.index_axis_move(Axis(0), index).to_slice().expect(LAYOUT)
}

#[inline(always)]
pub fn row_mut(matrix: ArrayViewMut2<'_, f32>, index: usize) -> &mut [f32] {
    matrix.index_axis_move(Axis(0), index).into_slice().expect(LAYOUT)
}

/// All the rows, one after another.
#[inline(always)]
pub fn flat(matrix: &Array2<f32>) -> &[f32] {
    matrix.as_slice().expect(LAYOUT)
}

#[inline(always)]
pub fn flat_mut(matrix: &mut Array2<f32>) -> &mut [f32] {
    matrix.as_slice_mut().expect(LAYOUT)
}

/// The same for a view of some whole rows, for as long as the matrix behind it lives.
#[inline(always)]
pub fn values(matrix: ArrayView2<'_, f32>) -> &[f32] {
    matrix.to_slice().expect(LAYOUT)
}

#[inline(always)]
pub fn values_mut(matrix: ArrayViewMut2<'_, f32>) -> &mut [f32] {
    matrix.into_slice().expect(LAYOUT)
}
