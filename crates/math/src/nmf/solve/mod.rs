//! Factoring one whole matrix, X ≈ DH, with no prior beyond a [`Penalty`] and a [`Constraint`].
//!
//! A *sweep* improves one factor and then the other, and never raises the loss: by [`hals`] for squares on a full
//! matrix, and by [`multiplicative`] updates otherwise. [`sparse`] serves both on a matrix that is mostly zero.
//! [`descent`] adds momentum and the stopping rule.
//! Sweeps run in `f32` on data of mean size 1. Everything that leaves this module is `f64`, in the data's own units.

mod consensus;
mod constraint;
mod descent;
mod hals;
mod matrix;
mod multiplicative;
mod penalty;
mod projection;
mod regularise;
mod sparse;
mod start;
#[cfg(test)]
mod tests;
mod unimodal;
mod update;
mod values;
mod volume;

use std::sync::Arc;

use hals::Hals;
use multiplicative::Multiplicative;
use ndarray::{Array2, ArrayView2};
use sparse::{Lines, SparseKl};

use super::Divergence;
use crate::linalg::rows::flat;

pub use consensus::Consensus;
pub use consensus::{best_match, greatest, labels};
pub use constraint::Constraint;
pub use descent::{Plan, Solution};
pub use matrix::Matrix;
pub use penalty::{Penalty, Shrink};
pub use projection::{Projection, Sample};
pub use values::Values;

/// Something for each of the two factors, with a component in each row: D' (K × M), then H (K × N).
pub type Pair<T = f64> = [Array2<T>; 2];

/// Called with the number of iterations so far. An error ends the work.
pub type Tick<'a> = &'a (dyn Fn(usize) -> separate_base::Result<()> + Sync);

/// One way of lowering the loss.
trait Sweep: Send + Sync {
    /// Improves each factor for which `shrink` gives steps. Returns the misfit from before.
    fn sweep(&self, factors: &mut Pair<f32>, shrink: &Shrinkage<'_>, constraint: Constraint) -> f64;
    /// Moves `from` to `to`, and then on by `momentum` times that step.
    fn overshoot(&self, from: &mut [f32], to: &[f32], momentum: f32);
    /// H·X' for side 0, and D'·X for side 1, where `other` is H or D', if it keeps the scaled data in a form for that.
    fn times(&self, _side: usize, _other: ArrayView2<'_, f32>) -> Option<Array2<f32>> {
        None
    }
}

/// How one component is to be updated.
#[derive(Clone, Copy)]
struct Step {
    l1: f32,
    l2: f32,
    /// Whether it stays as it is.
    held: bool,
}

/// Given a side and the current factors: a step for each component, or `None` to hold that whole side.
type Shrinkage<'a> = dyn Fn(usize, &Pair<f32>) -> Option<Vec<Step>> + 'a;

/// What the sweeps need to know of the data as a whole.
#[derive(Clone, Copy)]
struct Scaling {
    /// The mean size of the observed values.
    unit: f64,
    /// The mean of their weights.
    weight: f64,
    gaps: bool,
}

/// A matrix made ready for any number of fits.
pub struct Problem<'a> {
    data: Matrix<'a>,
    /// Present if the data are sparse.
    lines: Option<Arc<Lines>>,
    loss: Divergence,
    /// The number of observed values.
    count: usize,
    scaling: Scaling,
    method: Box<dyn Sweep + 'a>,
}

impl<'a> Problem<'a> {
    pub fn new(data: impl Into<Matrix<'a>>, loss: Divergence) -> Self {
        Self::constrained(data.into(), loss, Constraint::None)
    }

    /// A problem whose plans may have this kind of constraint. Only squares on a matrix with no gaps or weights, and
    /// sparse data, can constrain both sides.
    pub fn constrained(data: Matrix<'a>, loss: Divergence, constraint: Constraint) -> Self {
        let (count, sum) = (data.observed(), data.sum(f64::abs));
        let unit = if sum > 0.0 { sum / count as f64 } else { 1.0 };
        let mut scaling = Scaling { unit, weight: 1.0, gaps: count < data.len() };
        let mut lines = None;
        let method: Box<dyn Sweep> = match data {
            Matrix::Dense { values, weights: None } if loss == Divergence::Squares && !scaling.gaps => {
                Box::new(Hals::dense(values, unit, data.sum(|x| x * x)))
            }
            Matrix::Dense { values, weights } => {
                scaling.weight = weights.and_then(|weights| weights.mean()).unwrap_or(1.0);
                let constrained = (0..2).find(|&side| constraint.on(side) != Constraint::None);
                Box::new(Multiplicative::new(values, weights, scaling, loss, constrained))
            }
            Matrix::Sparse(sparse) => {
                let lines = lines.insert(Arc::new(Lines::new(sparse, unit))).clone();
                match loss {
                    Divergence::Squares => Box::new(Hals::sparse(sparse, lines, unit)),
                    _ => Box::new(SparseKl(lines)),
                }
            }
        };
        Self { data, lines, loss, count, scaling, method }
    }

    pub fn has_gaps(&self) -> bool {
        self.scaling.gaps
    }

    /// The noise's variance where the prediction is 1, allowing for the freedom that the fit had.
    pub fn dispersion(&self, solution: &Solution) -> f64 {
        let rank = solution.factors[0].nrows();
        let freedom = rank * self.data.shape().iter().sum::<usize>().saturating_sub(rank);
        2.0 * solution.misfit / (self.count as f64 - freedom as f64).max(0.2 * self.count as f64)
    }

    /// The size of the data in the units of the loss: twice the misfit that an error of 100% would have, were the loss
    /// quadratic. Under squares that is the sum of the squares.
    pub fn size(&self) -> f64 {
        match (self.loss, self.data) {
            (Divergence::Squares, Matrix::Dense { values, weights: Some(weights) }) => {
                let values = values.double();
                values.iter().zip(weights).filter(|(x, _)| !x.is_nan()).map(|(x, weight)| weight * x * x).sum()
            }
            (Divergence::Squares, _) => self.data.sum(|x| x * x),
            (Divergence::Kl, _) => self.data.sum(|x| x),
            (Divergence::ItakuraSaito, _) => self.count as f64,
        }
    }

    /// What a loss on the scaled data is multiplied by, to be a loss on the data.
    fn loss_unit(&self) -> f64 {
        let Scaling { unit, weight, .. } = self.scaling;
        match self.loss {
            Divergence::Squares => unit * unit * weight,
            Divergence::Kl => unit,
            Divergence::ItakuraSaito => 1.0,
        }
    }
}

/// `values · scale` in single precision and row-major order.
fn narrow<T: Copy + Into<f64>>(values: ArrayView2<'_, T>, scale: f64) -> Array2<f32> {
    if values.is_standard_layout() {
        return values.mapv(|value| (value.into() * scale) as f32);
    }
    let mut narrow = Array2::zeros(values.dim());
    narrow.zip_mut_with(&values, |narrow, &value| *narrow = (value.into() * scale) as f32);
    narrow
}
