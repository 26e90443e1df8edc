//! Products with a sparse matrix, and the KL sweep that is built on them. The work grows with the stored entries.

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use separate_simd::{math, vectorized};

use super::update::{Gradient, overshoot_in_logarithm, row_sums, update};
use super::{Constraint, Pair, Shrinkage, Sweep};
use crate::linalg::sparse::{Compressed, Sparse};
use crate::nmf::Divergence;

/// Lines in one task.
const STRIP: usize = 256;
/// Keeps divisions finite.
const TINY: f32 = 1e-15;

/// The scaled data, stored both by rows and by columns. A *line* is a row for side 0, and a column for side 1.
pub(super) struct Lines([Compressed<f32>; 2]);

/// What one pass over the stored entries gives.
struct Pass {
    /// For each component and line, the sum over the line's entries of a weight times the other factor.
    sums: Array2<f32>,
    /// The sum of x·ln(x/y) − x, where y is the prediction, if that was asked for.
    misfit: f64,
}

/// The weight that a stored entry x has in a [`Pass`].
#[derive(Clone, Copy)]
enum Weight<'a> {
    /// x itself.
    Value,
    /// x over its prediction, for which this is the factor on the lines' own side.
    Ratio { own: ArrayView2<'a, f32>, measure: bool },
}

impl Lines {
    pub fn new(data: &Sparse, unit: f64) -> Self {
        let by_rows = data.0.map(|_, value| (value / unit) as f32);
        let by_columns = by_rows.transposed();
        Self([by_rows, by_columns])
    }

    /// H·X' for side 0, and D'·X for side 1, where `other` is H or D'.
    pub fn times(&self, side: usize, other: ArrayView2<'_, f32>) -> Array2<f32> {
        self.pass(side, other, Weight::Value).sums
    }

    fn pass(&self, side: usize, other: ArrayView2<'_, f32>, weight: Weight<'_>) -> Pass {
        match other.nrows() {
            ..=8 => pass::<8>(&self.0[side], other, weight),
            9..=16 => pass::<16>(&self.0[side], other, weight),
            _ => pass::<32>(&self.0[side], other, weight),
        }
    }
}

/// A pass that works on `WIDTH` components at once.
fn pass<const WIDTH: usize>(lines: &Compressed<f32>, other: ArrayView2<'_, f32>, weight: Weight<'_>) -> Pass {
    let mut sums = Array2::zeros((other.nrows(), lines.height()));
    let other = by_point::<WIDTH>(other);
    let (own, measure) = match weight {
        Weight::Value => (None, false),
        Weight::Ratio { own, measure } => (Some(by_point::<WIDTH>(own)), measure),
    };
    let strips: Vec<_> = sums.axis_chunks_iter_mut(Axis(1), STRIP).collect();
    let misfits = strips.into_par_iter().enumerate().map(|(strip, mut sums)| {
        let (mut ratios, mut misfit) = (Vec::new(), 0.0);
        vectorized(
            #[inline(always)]
            || {
                for offset in 0..sums.ncols() {
                    let line = strip * STRIP + offset;
                    let (points, values) = lines.row(line);
                    if let Some(own) = &own {
                        ratios.clear();
                        ratios.resize(values.len(), TINY);
                        for (own, other) in own.iter().zip(&other) {
                            add_predictions(&mut ratios, &own[line], other, points);
                        }
                        ratios.iter_mut().zip(values).for_each(|(y, x)| *y = x / *y);
                    }
                    if measure {
                        misfit +=
                            f64::from(math::sum_pairs(values, &ratios, |x, ratio| x * (math::ln(ratio + 1e-30) - 1.0)));
                    }
                    let weights = if own.is_some() { &ratios[..] } else { values };
                    for (group, other) in other.iter().enumerate() {
                        let sum = weighted_sum(other, points, weights);
                        for (k, value) in (group * WIDTH..sums.nrows()).zip(sum) {
                            sums[[k, offset]] = value;
                        }
                    }
                }
            },
        );
        misfit
    });
    let misfit = misfits.collect::<Vec<f64>>().iter().sum();
    Pass { sums, misfit }
}

/// For each group of `WIDTH` components, each point's values side by side, padded with zeros.
fn by_point<const WIDTH: usize>(factor: ArrayView2<'_, f32>) -> Vec<Vec<[f32; WIDTH]>> {
    let mut groups = vec![vec![[0.0; WIDTH]; factor.ncols()]; factor.nrows().div_ceil(WIDTH)];
    for (k, component) in factor.outer_iter().enumerate() {
        for (point, &value) in groups[k / WIDTH].iter_mut().zip(component) {
            point[k % WIDTH] = value;
        }
    }
    groups
}

#[inline(always)]
fn add_predictions<const WIDTH: usize>(out: &mut [f32], own: &[f32; WIDTH], other: &[[f32; WIDTH]], points: &[u32]) {
    for (out, &point) in out.iter_mut().zip(points) {
        let other = &other[point as usize];
        let mut lanes = [0.0; 4];
        for (own, other) in own.as_chunks::<4>().0.iter().zip(other.as_chunks::<4>().0) {
            for lane in 0..4 {
                lanes[lane] += own[lane] * other[lane];
            }
        }
        *out += (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
    }
}

#[inline(always)]
fn weighted_sum<const WIDTH: usize>(other: &[[f32; WIDTH]], points: &[u32], weights: &[f32]) -> [f32; WIDTH] {
    let mut sum = [0.0; WIDTH];
    let (point_pairs, last_point) = points.as_chunks::<2>();
    let (weight_pairs, last_weight) = weights.as_chunks::<2>();
    // Two at a time, which halves the chain of additions that must wait for each other.
    for (points, weights) in point_pairs.iter().zip(weight_pairs) {
        let (first, second) = (&other[points[0] as usize], &other[points[1] as usize]);
        for lane in 0..WIDTH {
            sum[lane] += weights[0] * first[lane] + weights[1] * second[lane];
        }
    }
    for (&point, weight) in last_point.iter().zip(last_weight) {
        math::add_scaled(&mut sum, *weight, &other[point as usize]);
    }
    sum
}

/// Multiplicative updates under KL. An entry of zero adds only its prediction to the loss, and those have a closed sum.
pub(super) struct SparseKl(pub std::sync::Arc<Lines>);

impl Sweep for SparseKl {
    fn sweep(&self, factors: &mut Pair<f32>, shrink: &Shrinkage<'_>, constraint: Constraint) -> f64 {
        let totals = |factor: &Array2<f32>| factor.fold_axis(Axis(1), 0.0, |sum, &value| sum + f64::from(value));
        let mut misfit = totals(&factors[0]).dot(&totals(&factors[1]));
        for side in [1, 0] {
            let Some(steps) = shrink(side, factors) else { continue };
            let weight = Weight::Ratio { own: factors[side].view(), measure: side == 1 };
            let pass = self.0.pass(side, factors[1 - side].view(), weight);
            misfit += pass.misfit;
            let gradient = Gradient { up: pass.sums, down: row_sums(&factors[1 - side]) };
            update(Divergence::Kl, factors[side].view_mut(), gradient, &steps, constraint.on(side));
        }
        misfit
    }

    fn overshoot(&self, from: &mut [f32], to: &[f32], momentum: f32) {
        overshoot_in_logarithm(from, to, momentum);
    }
}
