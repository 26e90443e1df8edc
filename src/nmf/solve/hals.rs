//! Squares on a full matrix, by exact steps on one component at a time: hierarchical alternating least squares
//! (Cichocki and Phan 2009), repeated while the large products are at hand (Gillis and Glineur 2012).

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::{Pair, Shrinkage, Sweep, flat, narrow};
use crate::linalg::{Packed, Precision, math, multiply, multiply_into, vectorized};

/// Points that are updated together, in registers.
const LANES: usize = 64;
/// Points in one task.
const STRIP: usize = 4 * LANES;
/// Passes over the components for each product with the data.
const PASSES: usize = 2;
/// A misfit under this share of the data's energy is lost in the rounding of the K × K products.
const CLOSE: f64 = 2e-3;

pub(super) struct Hals<'a> {
    data: ArrayView2<'a, f64>,
    unit: f64,
    /// Half the sum of the squares.
    energy: f64,
    /// For each side, the data with that side's points as columns.
    strips: [Vec<Packed>; 2],
}

impl<'a> Hals<'a> {
    pub fn new(data: ArrayView2<'a, f64>, unit: f64) -> Self {
        let scaled = narrow(data, unit.recip());
        let strips = [scaled.t(), scaled.view()].map(|data| {
            data.axis_chunks_iter(Axis(1), STRIP).map(|strip| Packed::new(strip, Precision::Full)).collect()
        });
        Self {
            data,
            unit,
            energy: 0.5 * data.outer_iter().map(|row| row.dot(&row)).sum::<f64>() / (unit * unit),
            strips,
        }
    }

    /// Updates one side, if it has penalties. Returns the sum of data times prediction from before.
    fn update(&self, side: usize, factors: &mut Pair<f32>, gram: &Array2<f32>, shrink: Option<&[(f32, f32)]>) -> f64 {
        let [d, h] = factors;
        let (this, other) = if side == 0 { (d, h.view()) } else { (h, d.view()) };
        let blocks: Vec<_> = this.axis_chunks_iter_mut(Axis(1), STRIP).zip(&self.strips[side]).collect();
        let work = |(mut block, strip): (ArrayViewMut2<'_, f32>, &Packed)| {
            let mut targets = Array2::zeros(block.dim());
            multiply_into(other, strip, targets.view_mut(), |out, value| *out = value);
            let pairs = block.rows().into_iter().zip(targets.rows());
            let agreement: f64 = pairs.map(|(row, target)| f64::from(row.dot(&target))).sum();
            if let Some(shrink) = shrink {
                let parts = block.axis_chunks_iter_mut(Axis(1), LANES).zip(targets.axis_chunks_iter(Axis(1), LANES));
                parts.for_each(|(part, targets)| descend(part, targets, gram, shrink));
            }
            agreement
        };
        blocks.into_par_iter().map(work).collect::<Vec<f64>>().iter().sum()
    }

    /// The misfit, from the residual itself.
    fn residual(&self, [d, h]: &Pair<f32>) -> f64 {
        let (mut sum, scale) = (0.0, self.unit.recip());
        multiply(d.t(), &Packed::new(h.view(), Precision::Full), |row, first, predicted| {
            let data = self.data.slice(ndarray::s![row, first..]);
            sum += data.iter().zip(predicted).map(|(x, &y)| (x * scale - f64::from(y)).powi(2)).sum::<f64>();
        });
        0.5 * sum
    }
}

impl Sweep for Hals<'_> {
    fn sweep(&self, factors: &mut Pair<f32>, shrink: &Shrinkage<'_>) -> f64 {
        let (before, [dd, hh]) = (factors.clone(), factors.each_ref().map(gram));
        let agreement = self.update(1, factors, &dd, shrink(1, factors).as_deref());
        if let Some(shrink) = shrink(0, factors) {
            self.update(0, factors, &gram(&factors[1]), Some(&shrink));
        }
        let predicted: f64 = dd.iter().zip(&hh).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
        let misfit = self.energy - agreement + 0.5 * predicted;
        if misfit < CLOSE * self.energy { self.residual(&before) } else { misfit }
    }

    fn overshoot(&self, from: &mut [f32], to: &[f32], momentum: f32) {
        from.iter_mut().zip(to).for_each(|(from, to)| *from = (to + momentum * (to - *from)).max(0.0));
    }
}

/// The products of each row with each other.
fn gram(factor: &Array2<f32>) -> Array2<f32> {
    let (rank, points) = factor.dim();
    let mut gram = Array2::zeros((rank, rank));
    vectorized(
        #[inline(always)]
        || {
            for (k, first) in flat(factor).chunks(points).enumerate() {
                for (l, second) in flat(factor).chunks(points).enumerate().take(k + 1) {
                    gram[[k, l]] = math::dot(first, second);
                    gram[[l, k]] = gram[[k, l]];
                }
            }
        },
    );
    gram
}

/// Coordinate descent on up to [`LANES`] points, each of which minimises x'Gx/2 − target'x plus its penalty.
fn descend(mut part: ArrayViewMut2<'_, f32>, targets: ArrayView2<'_, f32>, gram: &Array2<f32>, shrink: &[(f32, f32)]) {
    let (rank, width) = part.dim();
    let padded = |rows: ArrayView2<'_, f32>| {
        let mut padded = vec![[0.0; LANES]; rank];
        for (padded, row) in padded.iter_mut().zip(rows.rows()) {
            padded[..width].copy_from_slice(row.to_slice().expect("row-major"));
        }
        padded
    };
    let (mut values, targets) = (padded(part.view()), padded(targets));
    vectorized(
        #[inline(always)]
        || {
            for k in (0..PASSES * rank).map(|step| step % rank) {
                let (l1, l2) = shrink[k];
                let (weights, curvature) = (&flat(gram)[k * rank..][..rank], gram[[k, k]] + l2);
                // With its other side at zero a component is free. It keeps its values, so that it can come back.
                if curvature < 1e-20 && l1 == 0.0 {
                    continue;
                }
                let (mut descent, step) = (targets[k], curvature.max(1e-20).recip());
                for (weight, row) in weights.iter().zip(&values) {
                    for lane in 0..LANES {
                        descent[lane] -= weight * row[lane];
                    }
                }
                for (value, descent) in values[k].iter_mut().zip(descent) {
                    let moved = *value + (descent - l1 - l2 * *value) * step;
                    *value = if moved > 1e-15 { moved } else { 0.0 };
                }
            }
        },
    );
    for (mut row, values) in part.rows_mut().into_iter().zip(&values) {
        row.as_slice_mut().expect("row-major").copy_from_slice(&values[..width]);
    }
}
