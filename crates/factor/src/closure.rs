//! Amounts that add up to one in each column.
//!
//! If the true amounts do, then so do those of any exact factorization, once its components have the right scales.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rayon::prelude::*;
use separate_math::nmf::Divergence;
use separate_math::nmf::solve::{Pair, Projection, Sample, Shrink};

use crate::arrange::rescale;

/// A component's largest amount is at least this, so that its scale stays finite.
const LEAST_AMOUNT: f64 = 0.01;

/// Scales the components after the first `held` so that the sums are as near to one as they can be. DH stays as it is.
pub(super) fn scale(factors: &mut Pair, held: usize) {
    let (known, free) = factors[1].view().split_at(Axis(0), held);
    if free.is_empty() {
        return;
    }
    let found = least_squares(free.t(), (1.0 - known.sum_axis(Axis(0))).view());
    let least = LEAST_AMOUNT / free.fold_axis(Axis(1), 0.0, |most, amount| amount.max(*most));
    let mut scales = Array1::ones(factors[1].nrows());
    scales.slice_mut(s![held..]).assign(&Array1::from_shape_fn(found.len(), |k| found[k].max(least[k])));
    rescale(factors, 1, &scales);
}

/// Divides each column by its sum. One of zeros stays so.
pub(super) fn normalise(h: &mut Array2<f64>) {
    *h /= &h.sum_axis(Axis(0)).mapv(|sum| if sum > 0.0 { sum } else { 1.0 });
}

/// The H that fits the `values` best under squares, of those whose columns add up to one.
///
/// With such amounts h, a column's residual is (D − x1')h. The least of that is found up to a scale by non-negative least
/// squares, with one more row that asks for a sum of one.
pub(super) fn amounts(d: ArrayView2<'_, f64>, values: ArrayView2<'_, f64>, weights: Option<&[f64]>) -> Array2<f64> {
    let (rows, columns) = values.dim();
    let solve = |column: usize| {
        let mut system = Array2::zeros((rows + 1, d.ncols()));
        for (row, value) in values.column(column).iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            let weight = weights.map_or(1.0, |weights| weights[row * columns + column].sqrt());
            system.row_mut(row).assign(&((&d.row(row) - *value) * weight));
        }
        let (size, mut wanted) = (system.pow2().sum().sqrt().max(1e-100), Array1::zeros(rows + 1));
        system.row_mut(rows).fill(0.3 * size);
        wanted[rows] = size;
        least_squares(system.view(), wanted.view())
    };
    let found: Vec<Array1<f64>> = (0..columns).into_par_iter().map(solve).collect();
    let mut h = Array2::from_shape_fn((d.ncols(), columns), |(k, column)| found[column][k]);
    normalise(&mut h);
    h
}

/// The non-negative x that brings `matrix · x` nearest to `wanted`.
fn least_squares(matrix: ArrayView2<'_, f64>, wanted: ArrayView1<'_, f64>) -> Array1<f64> {
    let mut sample = Sample::default();
    wanted.iter().enumerate().for_each(|(row, value)| sample.push(row, *value));
    Projection::new(matrix, Divergence::Squares, Shrink::default()).solve(&sample)
}
