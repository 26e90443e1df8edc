//! Squares on a full matrix, by exact steps on one component at a time: hierarchical alternating least squares
//! (Cichocki and Phan 2009), repeated while the large products are at hand (Gillis and Glineur 2012).

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, aview1, concatenate};
use rayon::prelude::*;
use separate_simd::{Packed, Precision, math, multiply, multiply_into, vectorized};

use super::sparse::Lines;
use super::volume::{Volume, project_on_simplex};
use super::{Constraint, Pair, Shrinkage, Step, Sweep, Values, flat, narrow, unimodal};
use crate::linalg::dense;
use crate::linalg::sparse::Sparse;

/// Points that are updated together, in registers.
const LANES: usize = 64;
/// Points in one task.
const STRIP: usize = 4 * LANES;
/// Passes over the components for each product with the data.
const PASSES: usize = 2;
/// A misfit under this share of the data's energy is lost in the rounding of the K × K products.
const CLOSE: f64 = 2e-3;

pub(super) struct Hals<'a> {
    source: Operand<'a>,
    unit: f64,
    /// Half the sum of the squares.
    energy: f64,
}

/// Up to [`STRIP`] points of the scaled data.
struct Strip {
    packed: Packed,
    width: usize,
}

enum Operand<'a> {
    /// For each side, `strips` holds the scaled data with that side's points as columns.
    Dense {
        data: Values<'a>,
        strips: [Vec<Strip>; 2],
    },
    Sparse {
        data: &'a Sparse,
        lines: Arc<Lines>,
    },
}

impl<'a> Hals<'a> {
    /// `squares` is the sum of the data's squares.
    pub fn dense(data: Values<'a>, unit: f64, squares: f64) -> Self {
        let pack = |strip: Values<'_>| Strip {
            packed: Packed::new(strip.narrow(unit.recip()).view(), Precision::Full),
            width: strip.dim().1,
        };
        let strips = [data.transposed(), data].map(|data| data.strips(STRIP).into_par_iter().map(pack).collect());
        Self { source: Operand::Dense { data, strips }, unit, energy: 0.5 * squares / (unit * unit) }
    }

    pub fn sparse(data: &'a Sparse, lines: Arc<Lines>, unit: f64) -> Self {
        let energy = 0.5 * dense::dot(data.stored(), data.stored()) / (unit * unit);
        Self { source: Operand::Sparse { data, lines }, unit, energy }
    }

    /// The product of the data with the factor that is not on `side`.
    fn targets(&self, side: usize, other: ArrayView2<'_, f32>) -> Array2<f32> {
        match &self.source {
            Operand::Dense { strips, .. } => {
                let parts: Vec<_> = strips[side].par_iter().map(|strip| times(other, strip)).collect();
                concatenate(Axis(1), &parts.iter().map(|part| part.view()).collect::<Vec<_>>())
                    .expect("as many components")
            }
            Operand::Sparse { lines, .. } => lines.times(side, other),
        }
    }

    /// Updates one side, if it has `steps`. Returns the sum of data times prediction from before.
    fn update(&self, side: usize, factors: &mut Pair<f32>, gram: &Array2<f32>, steps: Option<&[Step]>) -> f64 {
        let [d, h] = factors;
        let (this, other) = if side == 0 { (d, h.view()) } else { (h, d.view()) };
        let work = |mut block: ArrayViewMut2<'_, f32>, targets: ArrayView2<'_, f32>| {
            let agreement = agreement(block.view(), targets);
            if let Some(steps) = steps {
                let parts = block.axis_chunks_iter_mut(Axis(1), LANES).zip(targets.axis_chunks_iter(Axis(1), LANES));
                parts.for_each(|(part, targets)| descend(part, targets, gram, steps));
            }
            agreement
        };
        let blocks: Vec<_> = this.axis_chunks_iter_mut(Axis(1), STRIP).collect();
        let agreements: Vec<f64> = match &self.source {
            // Each strip's targets are used while they are in the cache.
            Operand::Dense { strips, .. } => {
                let blocks = blocks.into_par_iter().zip(&strips[side]);
                blocks.map(|(block, strip)| work(block, times(other, strip).view())).collect()
            }
            Operand::Sparse { lines, .. } => {
                let targets = lines.times(side, other);
                let targets: Vec<_> = targets.axis_chunks_iter(Axis(1), STRIP).collect();
                blocks.into_par_iter().zip(targets).map(|(block, targets)| work(block, targets)).collect()
            }
        };
        agreements.iter().sum()
    }

    /// Like [`Self::update`], for a side whose components are constrained, and so must be updated whole.
    fn update_whole(&self, side: usize, factors: &mut Pair<f32>, steps: &[Step], constraint: Constraint) -> f64 {
        let targets = self.targets(side, factors[1 - side].view());
        let agreement = agreement(factors[side].view(), targets.view());
        let mut gram = gram(&factors[1 - side]).mapv(f64::from);
        if let Constraint::Volume(weight) = constraint {
            gram += &Volume::new(factors[0].view(), weight).curvature;
        }
        let mut values = factors[side].mapv(f64::from);
        let weights = vec![1.0; values.ncols()];
        for k in (0..PASSES * steps.len()).map(|step| step % steps.len()) {
            let (l1, l2) = (f64::from(steps[k].l1), f64::from(steps[k].l2));
            let curvature = gram[[k, k]] + l2;
            if steps[k].held || curvature < 1e-20 {
                continue;
            }
            let mut descent = targets.row(k).mapv(f64::from) - l1 - &values.row(k) * l2;
            for (&weight, component) in gram.row(k).iter().zip(values.outer_iter()) {
                descent.scaled_add(-weight, &component);
            }
            let mut moved = (descent / curvature + values.row(k)).to_vec();
            match constraint {
                Constraint::Volume(_) => project_on_simplex(&mut moved),
                _ => unimodal::project(&mut moved, &weights),
            }
            values.row_mut(k).assign(&aview1(&moved));
        }
        factors[side] = narrow(values.view(), 1.0);
        agreement
    }

    /// The misfit, with none of the rounding of single-precision sums.
    fn residual(&self, [d, h]: &Pair<f32>) -> f64 {
        let (mut sum, scale) = (0.0, self.unit.recip());
        match &self.source {
            Operand::Dense { data, .. } => {
                // The product is formed in the order in which the data lie.
                let (data, [left, right]) =
                    if data.lies_by_rows() { (*data, [d, h]) } else { (data.transposed(), [h, d]) };
                multiply(left.t(), &Packed::new(right.view(), Precision::Full), |row, first, predicted| {
                    let error = |(column, &y): (usize, &f32)| data.get(row, column) * scale - f64::from(y);
                    sum += (first..).zip(predicted).map(|entry| error(entry).powi(2)).sum::<f64>();
                })
            }
            Operand::Sparse { data, .. } => {
                let [d, h] = [d, h].map(|factor| factor.t().as_standard_layout().mapv(f64::from));
                sum = (dense::product(d.t(), d.view()) * dense::product(h.t(), h.view())).sum();
                for entry in data.entries() {
                    let (x, y) = (entry.value * scale, d.row(entry.row as usize).dot(&h.row(entry.column as usize)));
                    sum += x * (x - 2.0 * y);
                }
            }
        }
        0.5 * sum.max(0.0)
    }
}

fn times(factor: ArrayView2<'_, f32>, strip: &Strip) -> Array2<f32> {
    let mut product = Array2::zeros((factor.nrows(), strip.width));
    multiply_into(factor, &strip.packed, product.view_mut(), |out, value| *out = value);
    product
}

fn agreement(factor: ArrayView2<'_, f32>, targets: ArrayView2<'_, f32>) -> f64 {
    factor.outer_iter().zip(targets.outer_iter()).map(|(row, target)| f64::from(row.dot(&target))).sum()
}

impl Sweep for Hals<'_> {
    fn sweep(&self, factors: &mut Pair<f32>, shrink: &Shrinkage<'_>, constraint: Constraint) -> f64 {
        let (before, [dd, hh]) = (factors.clone(), factors.each_ref().map(gram));
        let agreement = match (shrink(1, factors), constraint.on(1)) {
            (Some(steps), on_h) if on_h != Constraint::None => self.update_whole(1, factors, &steps, on_h),
            (steps, _) => self.update(1, factors, &dd, steps.as_deref()),
        };
        if let Some(steps) = shrink(0, factors) {
            match constraint.on(0) {
                Constraint::None => self.update(0, factors, &gram(&factors[1]), Some(&steps)),
                on_d => self.update_whole(0, factors, &steps, on_d),
            };
        }
        let predicted: f64 = dd.iter().zip(&hh).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum();
        let misfit = self.energy - agreement + 0.5 * predicted;
        if misfit < CLOSE * self.energy { self.residual(&before) } else { misfit }
    }

    fn overshoot(&self, from: &mut [f32], to: &[f32], momentum: f32) {
        from.iter_mut().zip(to).for_each(|(from, to)| *from = (to + momentum * (to - *from)).max(0.0));
    }

    fn times(&self, side: usize, other: ArrayView2<'_, f32>) -> Option<Array2<f32>> {
        Some(self.targets(side, other))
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
fn descend(mut part: ArrayViewMut2<'_, f32>, targets: ArrayView2<'_, f32>, gram: &Array2<f32>, steps: &[Step]) {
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
                let Step { l1, l2, held } = steps[k];
                let (weights, curvature) = (&flat(gram)[k * rank..][..rank], gram[[k, k]] + l2);
                // With its other side at zero a component is free. It keeps its values, so that it can come back.
                if held || (curvature < 1e-20 && l1 == 0.0) {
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
