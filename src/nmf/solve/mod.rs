//! Factoring one whole matrix, X ≈ DH, with no prior beyond a [`Penalty`].
//!
//! A *sweep* improves one factor and then the other, and never raises the loss: by [`hals`] for squares on a full
//! matrix, and by [`multiplicative`] updates otherwise. [`descent`] adds momentum and the stopping rule.
//! Sweeps run in `f32` on data of mean size 1. Everything that leaves this module is `f64`, in the data's own units.

mod consensus;
mod descent;
mod hals;
mod multiplicative;
mod penalty;
mod regularise;
mod start;
#[cfg(test)]
mod tests;

pub use consensus::Consensus;
pub(crate) use consensus::{best_match, labels};
pub(crate) use descent::{Plan, Solution};
use ndarray::{Array2, ArrayView2};
pub(crate) use penalty::{Penalty, Shrink};

use super::Divergence;

/// Something for each of the two factors, with a component in each row: D' (K × M), then H (K × N).
pub(crate) type Pair<T = f64> = [Array2<T>; 2];

/// Called with the number of iterations so far. An error ends the work.
pub(crate) type Tick<'a> = &'a (dyn Fn(usize) -> crate::Result<()> + Sync);

/// One way of lowering the loss.
trait Sweep: Send + Sync {
    /// Improves each factor for which `shrink` gives penalties, one for each component. Returns the misfit from before.
    fn sweep(&self, factors: &mut Pair<f32>, shrink: &Shrinkage<'_>) -> f64;
    /// Moves `from` to `to`, and then on by `momentum` times that step.
    fn overshoot(&self, from: &mut [f32], to: &[f32], momentum: f32);
}

/// Given a side and the current factors: the L1 and L2 weight of each component, or `None` to hold that side.
type Shrinkage<'a> = dyn Fn(usize, &Pair<f32>) -> Option<Vec<(f32, f32)>> + 'a;

/// A matrix made ready for any number of fits. NaN marks a missing value.
pub(crate) struct Problem<'a> {
    data: ArrayView2<'a, f64>,
    loss: Divergence,
    /// The number of observed values.
    count: usize,
    /// Their mean size.
    unit: f64,
    method: Box<dyn Sweep + 'a>,
}

impl<'a> Problem<'a> {
    pub(crate) fn new(data: ArrayView2<'a, f64>, loss: Divergence) -> Self {
        let add =
            |(count, sum), value: &f64| if value.is_nan() { (count, sum) } else { (count + 1, sum + value.abs()) };
        let (count, sum) = data.fold((0_usize, 0.0), add);
        let (unit, gaps) = (if sum > 0.0 { sum / count as f64 } else { 1.0 }, count < data.len());
        let method: Box<dyn Sweep> = match loss {
            Divergence::Squares if !gaps => Box::new(hals::Hals::new(data, unit)),
            _ => Box::new(multiplicative::Multiplicative::new(data, unit, loss, gaps)),
        };
        Self { data, loss, count, unit, method }
    }

    pub(crate) fn has_gaps(&self) -> bool {
        self.count < self.data.len()
    }

    /// The noise's variance where the prediction is 1, allowing for the freedom that the fit had.
    pub(crate) fn dispersion(&self, solution: &Solution) -> f64 {
        let rank = solution.factors[0].nrows();
        let freedom = rank * (self.data.nrows() + self.data.ncols()).saturating_sub(rank);
        2.0 * solution.misfit / (self.count as f64 - freedom as f64).max(0.2 * self.count as f64)
    }

    /// What a loss on the scaled data is multiplied by, to be a loss on the data.
    fn loss_unit(&self) -> f64 {
        match self.loss {
            Divergence::Squares => self.unit * self.unit,
            Divergence::Kl => self.unit,
            Divergence::ItakuraSaito => 1.0,
        }
    }
}

/// The elements of a matrix that this module made, all of which are in row-major order.
#[inline(always)]
fn flat(matrix: &Array2<f32>) -> &[f32] {
    matrix.as_slice().expect("row-major")
}

/// `values · scale` in single precision and row-major order.
fn narrow(values: ArrayView2<'_, f64>, scale: f64) -> Array2<f32> {
    if values.is_standard_layout() {
        return values.mapv(|value| (value * scale) as f32);
    }
    let mut narrow = Array2::zeros(values.dim());
    narrow.zip_mut_with(&values, |narrow, value| *narrow = (value * scale) as f32);
    narrow
}
