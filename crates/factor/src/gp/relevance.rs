//! The number of components, learned in one fit: each has a scale, and the needless ones shrink away.
//!
//! A free scale alone would never shrink, since J favours the freest model. So each scale a pays what integrating its
//! component's latent variables out would cost, ½ Σ ln(1 + a²c), where c is each one's curvature. That is a prior which
//! draws a to zero unless the data hold it up: automatic relevance determination (MacKay 1992).

use ndarray::{Array1, Array2, ArrayView1, Axis, concatenate};
use separate_base::Result;
use separate_math::nmf::solve::Tick;

use super::posterior::{Evaluation, Target};
use super::{Descent, Pair, Posterior};

/// Only the curvature's diagonal is measured. It overstates the cost, since the data see many variables as one, and
/// at its full value weak components that are real are lost. This share of it counts.
const INDEPENDENT: f64 = 0.5;
/// Iterations between two measurements of the curvature.
const STAGE: usize = 40;
const MOST_STAGES: usize = 12;
/// A fit has settled when a stage changes its cost by less than this.
const SETTLED: f64 = 0.5;
/// A component has shrunk away when the data determine fewer than this many of its variables.
const LEAST_DETERMINED: f64 = 1.0;

/// The factors of the components that survive, from a start that has too many.
pub fn shrink(posterior: &Posterior<'_>, start: Array1<f64>, dispersion: Option<f64>, tick: Tick<'_>) -> Result<Pair> {
    let scaled = Scaled { posterior: posterior.clone(), curvatures: Array2::zeros((0, 0)) };
    let point = concatenate![Axis(0), start, Array1::zeros(posterior.rank)];
    let mut fit = State { scaled, point, cost: f64::INFINITY, dispersion: 1.0 }.settle(dispersion, tick)?;
    // Two components can share one's work and hold each other up, so the weakest must also earn its place.
    while fit.scaled.posterior.rank > 1 {
        let mut order: Vec<usize> = (0..fit.scaled.posterior.rank).collect();
        let determined = fit.determined();
        order.sort_by(|&a, &b| determined[b].total_cmp(&determined[a]));
        order.pop();
        let fewer = fit.keeping(&order).settle(dispersion, tick)?;
        if fewer.cost > fit.cost + SETTLED {
            break;
        }
        fit = fewer;
    }
    Ok(fit.scaled.unfold(fit.point.view()).0)
}

/// A posterior whose H has a scale for each component. A point is its latent vector, and then the scales' logarithms.
struct Scaled<'a> {
    posterior: Posterior<'a>,
    /// For each component, the curvature along each of its latent variables at a scale of 1, as last measured.
    curvatures: Array2<f64>,
}

impl Scaled<'_> {
    fn split<'p>(&self, point: ArrayView1<'p, f64>) -> (ArrayView1<'p, f64>, ArrayView1<'p, f64>) {
        point.split_at(Axis(0), self.posterior.unknowns())
    }

    /// The factors, and the derivative of each entry by its Gaussian.
    fn unfold(&self, point: ArrayView1<'_, f64>) -> (Pair, Pair) {
        let (latent, logarithms) = self.split(point);
        let (mut factors, mut derivatives) = self.posterior.unfold(latent);
        let scales = logarithms.exp().insert_axis(Axis(1));
        factors[1] *= &scales;
        derivatives[1] *= &scales;
        (factors, derivatives)
    }

    fn measure(&mut self, point: ArrayView1<'_, f64>) {
        let diagonal = self.diagonal(point);
        let [d, h] = self.posterior.split(self.split(diagonal.view()).0);
        let squared_scales = (&self.split(point).1 * 2.0).exp() + f64::MIN_POSITIVE;
        self.curvatures = concatenate![Axis(1), d, h] * INDEPENDENT / squared_scales.insert_axis(Axis(1));
    }

    /// For each latent variable, what the data know of it over what the prior does.
    fn information(&self, point: ArrayView1<'_, f64>, dispersion: f64) -> Array2<f64> {
        &self.curvatures * &((&self.split(point).1 * 2.0).exp() / dispersion).insert_axis(Axis(1))
    }
}

/// For each component, the number of its variables that the data determine.
fn determined(information: &Array2<f64>) -> Array1<f64> {
    information.mapv(|information| information / (1.0 + information)).sum_axis(Axis(1))
}

impl Target for Scaled<'_> {
    fn count(&self) -> usize {
        self.posterior.count()
    }

    fn evaluate(&self, point: ArrayView1<'_, f64>, dispersion: f64) -> Evaluation {
        let latent = self.split(point).0;
        let (factors, derivatives) = self.unfold(point);
        let (misfit, gradients) = self.posterior.likelihood.misfit(&factors);
        let information = self.information(point, dispersion);
        let by_scales = (&gradients[1] * &factors[1]).sum_axis(Axis(1)) / dispersion + determined(&information);
        let by_latent = self.posterior.fold(&derivatives, gradients) / dispersion + latent;
        let cost = misfit / dispersion + 0.5 * (latent.dot(&latent) + information.mapv(f64::ln_1p).sum());
        Evaluation { cost, misfit, gradient: concatenate![Axis(0), by_latent, by_scales] }
    }

    fn diagonal(&self, point: ArrayView1<'_, f64>) -> Array1<f64> {
        let (factors, derivatives) = self.unfold(point);
        let by_scales = (&self.posterior.likelihood.diagonal(&factors)[1] * &factors[1].pow2()).sum_axis(Axis(1));
        concatenate![Axis(0), self.posterior.diagonal_at(&factors, &derivatives), by_scales]
    }
}

/// Where a fit stands.
struct State<'a> {
    scaled: Scaled<'a>,
    point: Array1<f64>,
    cost: f64,
    dispersion: f64,
}

impl State<'_> {
    /// Descends in stages, and drops the components that have shrunk away after each.
    fn settle(mut self, dispersion: Option<f64>, tick: Tick<'_>) -> Result<Self> {
        let descent = Descent { dispersion, iterations: STAGE, tolerance: 1e-6 };
        self.scaled.measure(self.point.view());
        for _ in 0..MOST_STAGES {
            let before = self.cost;
            let mode = descent.run(&self.scaled, self.point, tick)?;
            self.point = mode.latent;
            self.dispersion = mode.dispersion;
            self.scaled.measure(self.point.view());
            let normaliser = 0.5 * self.scaled.count() as f64 * self.dispersion.ln();
            self.cost = self.scaled.evaluate(self.point.view(), self.dispersion).cost + normaliser;

            let determined = self.determined();
            let alive: Vec<usize> = (0..determined.len()).filter(|&k| determined[k] >= LEAST_DETERMINED).collect();
            if !alive.is_empty() && alive.len() < determined.len() {
                self = Self { cost: self.cost, ..self.keeping(&alive) };
            } else if before - self.cost < SETTLED {
                break;
            }
        }
        Ok(self)
    }

    fn determined(&self) -> Array1<f64> {
        determined(&self.scaled.information(self.point.view(), self.dispersion))
    }

    /// The same state with only these components.
    fn keeping(&self, components: &[usize]) -> Self {
        let (latent, logarithms) = self.scaled.split(self.point.view());
        let [d, h] = self.scaled.posterior.split(latent).map(|part| part.select(Axis(0), components));
        let point = d.iter().chain(&h).chain(&logarithms.select(Axis(0), components)).copied().collect();
        let posterior = Posterior { rank: components.len(), ..self.scaled.posterior.clone() };
        let scaled = Scaled { posterior, curvatures: self.scaled.curvatures.select(Axis(0), components) };
        Self { scaled, point, cost: f64::INFINITY, dispersion: self.dispersion }
    }
}
