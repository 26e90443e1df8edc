//! How far the factors are from the data.

use ndarray::{Array2, ArrayView2, Axis, concatenate};
use rayon::prelude::*;
use separate_math::linalg::dense::{dot, product};
use separate_math::nmf::Divergence;
use separate_simd::vectorized;

use super::{Operator, Pair};

/// Observations per task. Fixed, so that sums do not depend on the number of threads.
const SHARD: usize = 1 << 15;
/// The strips of a matrix are summed in at most this many groups.
const GROUPS: usize = 32;

/// A linear map on changes of the factors.
pub type Curvature<'a> = Box<dyn Fn(&Pair) -> Pair + Sync + 'a>;

/// The negative log-likelihood of the factors at dispersion 1, up to a constant.
pub trait Likelihood: Sync {
    /// The number of observed values.
    fn count(&self) -> usize;
    /// The value, and its gradient.
    fn misfit(&self, factors: &Pair) -> (f64, Pair);
    /// The product with the expected (Gauss–Newton) curvature at `factors`.
    fn curvature<'a>(&'a self, factors: &'a Pair) -> Curvature<'a>;
    /// The diagonal of that curvature.
    fn diagonal(&self, factors: &Pair) -> Pair;
}

/// The likelihood of `values` seen through `operator`. NaN marks a value that was not observed.
/// Under squares, each value may have a weight.
pub fn likelihood<'a>(
    loss: Divergence,
    operator: &'a dyn Operator,
    values: &'a [f64],
    weights: Option<&'a [f64]>,
) -> Box<dyn Likelihood + 'a> {
    let count = values.iter().filter(|value| !value.is_nan()).count();
    if loss == Divergence::Squares
        && weights.is_none()
        && count == values.len()
        && let Some(matrix) = operator.as_matrix(values)
    {
        return Box::new(Gram { matrix, energy: values.iter().map(|value| value * value).sum() });
    }
    Box::new(Pointwise { loss, operator, values, weights, count })
}

/// Any divergence, through any operator, with gaps.
struct Pointwise<'a> {
    loss: Divergence,
    operator: &'a dyn Operator,
    values: &'a [f64],
    weights: Option<&'a [f64]>,
    count: usize,
}

impl Pointwise<'_> {
    /// Sums the divergence, and replaces each prediction with the derivative there.
    fn score(&self, predicted: &mut [f64], values: &[f64]) -> f64 {
        if self.loss == Divergence::Squares {
            return vectorized(
                #[inline(always)]
                || {
                    predicted.iter_mut().zip(values).for_each(|(y, x)| *y = if x.is_nan() { 0.0 } else { *y - x });
                    0.5 * dot(predicted, predicted)
                },
            );
        }
        predicted.iter_mut().zip(values).fold(0.0, |sum, (predicted, &value)| {
            let (cost, derivative) = if value.is_nan() { (0.0, 0.0) } else { self.loss.between(value, *predicted) };
            *predicted = derivative;
            sum + cost
        })
    }

    /// The misfit of a matrix, a few columns at a time, so that the prediction never leaves the cache.
    fn misfit_by_strips(&self, matrix: ArrayView2<'_, f64>, [d, h]: &Pair) -> (f64, Pair) {
        let (width, h) = ((SHARD / matrix.nrows()).max(128), h.as_standard_layout());
        let mut gradients = [Array2::zeros(d.dim()), Array2::zeros(h.dim())];
        let inputs = matrix.axis_chunks_iter(Axis(1), width).zip(h.axis_chunks_iter(Axis(1), width));
        let mut strips: Vec<_> = inputs.zip(gradients[1].axis_chunks_iter_mut(Axis(1), width)).collect();
        let per_group = strips.len().div_ceil(GROUPS);
        let groups = strips.par_chunks_mut(per_group).map(|group| {
            let (mut misfit, mut for_d) = (0.0, Array2::zeros(d.dim()));
            for ((values, h), for_h) in group {
                let mut derivatives = product(d.t(), *h);
                let rows = derivatives.outer_iter_mut().filter_map(|row| row.into_slice());
                let values = values.outer_iter().filter_map(|row| row.to_slice());
                misfit += rows.zip(values).map(|(predicted, values)| self.score(predicted, values)).sum::<f64>();
                for_d += &product(*h, derivatives.t());
                for_h.assign(&product(d.view(), derivatives.view()));
            }
            (misfit, for_d)
        });
        let groups: Vec<(f64, Array2<f64>)> = groups.collect();
        groups.iter().for_each(|group| gradients[0] += &group.1);
        (groups.iter().map(|group| group.0).sum(), gradients)
    }

    /// The Fisher information of each observation.
    fn information(&self, factors: &Pair) -> Vec<f64> {
        let mut predicted = self.operator.apply(factors);
        for (predicted, value) in predicted.iter_mut().zip(self.values) {
            *predicted = match self.loss {
                _ if value.is_nan() => 0.0,
                Divergence::Squares => 1.0,
                Divergence::Kl => (*predicted + Divergence::TINY).recip(),
                Divergence::ItakuraSaito => (*predicted + Divergence::TINY).powi(-2),
            };
        }
        if let Some(weights) = self.weights {
            predicted.iter_mut().zip(weights).for_each(|(information, weight)| *information *= weight);
        }
        predicted
    }
}

impl Likelihood for Pointwise<'_> {
    fn count(&self) -> usize {
        self.count
    }

    fn misfit(&self, factors: &Pair) -> (f64, Pair) {
        if let Some(weights) = self.weights {
            let (mut derivatives, mut misfit) = (self.operator.apply(factors), 0.0);
            for (at, derivative) in derivatives.iter_mut().enumerate() {
                let residual = if self.values[at].is_nan() { 0.0 } else { *derivative - self.values[at] };
                *derivative = weights[at] * residual;
                misfit += 0.5 * *derivative * residual;
            }
            return (misfit, self.operator.adjoint(&derivatives, factors));
        }
        if let Some(matrix) = self.operator.as_matrix(self.values) {
            return self.misfit_by_strips(matrix, factors);
        }
        let mut derivatives = self.operator.apply(factors);
        let shards = derivatives.par_chunks_mut(SHARD).zip(self.values.par_chunks(SHARD));
        let sums: Vec<f64> = shards.map(|(predicted, values)| self.score(predicted, values)).collect();
        (sums.iter().sum(), self.operator.adjoint(&derivatives, factors))
    }

    fn curvature<'a>(&'a self, factors: &'a Pair) -> Curvature<'a> {
        let information = self.information(factors);
        Box::new(move |change| {
            // The change of DH is ΔD·H + D·ΔH: one product of twice the rank.
            let stacked = [concatenate![Axis(0), change[0], factors[0]], concatenate![Axis(0), factors[1], change[1]]];
            let mut moved = self.operator.apply(&stacked);
            moved.iter_mut().zip(&information).for_each(|(moved, information)| *moved *= information);
            self.operator.adjoint(&moved, factors)
        })
    }

    fn diagonal(&self, factors: &Pair) -> Pair {
        self.operator.squared().adjoint(&self.information(factors), &factors.each_ref().map(|factor| factor.pow2()))
    }
}

/// Squares on a whole matrix, which needs only the factors' K × K products and never the residual.
struct Gram<'a> {
    matrix: ArrayView2<'a, f64>,
    energy: f64,
}

fn grams(factors: &Pair) -> Pair {
    factors.each_ref().map(|factor| product(factor.view(), factor.t()))
}

impl Likelihood for Gram<'_> {
    fn count(&self) -> usize {
        self.matrix.len()
    }

    fn misfit(&self, factors: &Pair) -> (f64, Pair) {
        let ([d, h], [dd, hh]) = (factors, grams(factors));
        let (hx, dx) = (product(h.view(), self.matrix.t()), product(d.view(), self.matrix));
        let misfit = 0.5 * (self.energy + (&dd * &hh).sum()) - (d * &hx).sum();
        (misfit.max(0.0), [product(hh.view(), d.view()) - hx, product(dd.view(), h.view()) - dx])
    }

    fn curvature<'a>(&'a self, factors: &'a Pair) -> Curvature<'a> {
        let grams = grams(factors);
        Box::new(move |change| {
            [(0, 1), (1, 0)].map(|(this, other)| {
                grams[other].dot(&change[this]) + factors[other].dot(&change[other].t()).dot(&factors[this])
            })
        })
    }

    fn diagonal(&self, factors: &Pair) -> Pair {
        let grams = grams(factors);
        [0, 1].map(|side| Array2::from_shape_fn(factors[side].dim(), |(k, _)| grams[1 - side][[k, k]]))
    }
}
