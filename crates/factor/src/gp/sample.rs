//! Draws from the posterior: Hamiltonian Monte Carlo for the factors (Neal 2011), and Gibbs steps for the noise.

use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::Array1;
use rand::RngExt;
use rand_distr::Gamma;
use rayon::prelude::*;
use separate_base::{Progress, Result};
use separate_math::random::{Random, seeded};

use super::metric::Metric;
use super::posterior::{Evaluation, Target, standard_normal};
use super::{Hierarchy, Mode, Pair};

/// Transitions in each stage of the warm-up. After each stage but the last the metric is measured again.
const WARM_UP: [usize; 3] = [25, 35, 60];
/// A trajectory's duration is drawn from this range. In a standard normal, π/2 gives an independent draw.
const DURATION: std::ops::Range<f64> = 1.0..3.0;
/// Lengths and shapes move along curved ridges, which takes trajectories this many times as long.
const RIDGE_STRETCH: f64 = 3.0;
const MOST_STEPS: f64 = 100.0;
const TARGET_ACCEPTANCE: f64 = 0.8;

/// How much to sample.
pub struct Sampler {
    pub chains: usize,
    /// Draws kept from each chain.
    pub draws: usize,
    /// Whether the dispersion is sampled too, or stays that of the mode.
    pub noise_unknown: bool,
    pub seed: u64,
}

/// What one chain drew after its warm-up.
pub struct Chain {
    pub factors: Vec<Pair>,
    pub dispersions: Vec<f64>,
    /// For each draw, the value of each length and shape that is sampled.
    pub hyperparameters: Vec<Vec<f64>>,
    /// The mean probability of accepting a move.
    pub acceptance: f64,
    pub step: f64,
}

impl Sampler {
    pub fn run(&self, posterior: &Hierarchy<'_>, mode: &Mode, progress: Progress<'_>) -> Result<Vec<Chain>> {
        let (done, total) = (AtomicU64::new(0), self.chains * (WARM_UP.iter().sum::<usize>() + self.draws));
        let tick = || progress.report("sampling", done.fetch_add(1, Ordering::Relaxed), total as u64);
        let mode = &posterior.extended(mode);
        let mut metric = Metric::new(posterior, &[mode.latent.view()], mode.dispersion);
        let mut states: Vec<_> = (0..self.chains).map(|chain| self.start(posterior, mode, &metric, chain)).collect();
        for (stage, length) in WARM_UP.into_iter().enumerate() {
            if stage > 0 {
                let points: Vec<_> = states.iter().map(|state| state.latent.view()).collect();
                metric = Metric::new(posterior, &points, states[0].dispersion);
            }
            states.par_iter_mut().try_for_each(|state| state.warm_up(&metric, length, &tick))?;
        }
        states.into_par_iter().map(|state| state.draw(&metric, self.draws, &tick)).collect()
    }

    /// A chain that starts from a draw of the Gaussian approximation at the mode.
    fn start<'a>(&self, posterior: &'a Hierarchy<'a>, mode: &Mode, metric: &Metric, chain: usize) -> ChainState<'a> {
        let mut random = seeded(self.seed, (1 << 32) + chain as u64);
        let latent = metric.colour(standard_normal(mode.latent.len(), &mut random)) + &mode.latent;
        ChainState {
            posterior,
            latent,
            dispersion: mode.dispersion,
            noise_unknown: self.noise_unknown,
            step: 0.1,
            random,
        }
    }
}

struct ChainState<'a> {
    posterior: &'a Hierarchy<'a>,
    latent: Array1<f64>,
    dispersion: f64,
    noise_unknown: bool,
    step: f64,
    random: Random,
}

impl ChainState<'_> {
    /// Tunes the step by dual averaging, with the constants of Hoffman and Gelman (2014).
    fn warm_up(&mut self, metric: &Metric, length: usize, tick: &dyn Fn() -> Result<()>) -> Result<()> {
        let centre = (2.0 * self.step).ln();
        let (mut shortfall, mut average) = (0.0, 0.0);
        for t in (1..=length).map(|t| t as f64) {
            tick()?;
            shortfall += (TARGET_ACCEPTANCE - self.transition(metric) - shortfall) / (t + 10.0);
            self.step = (centre - t.sqrt() / 0.05 * shortfall).exp().min(1.0);
            average += t.powf(-0.75) * (self.step.ln() - average);
        }
        self.step = average.exp();
        Ok(())
    }

    fn draw(mut self, metric: &Metric, draws: usize, tick: &dyn Fn() -> Result<()>) -> Result<Chain> {
        let mut chain = Chain {
            factors: Vec::new(),
            dispersions: Vec::new(),
            hyperparameters: Vec::new(),
            acceptance: 0.0,
            step: self.step,
        };
        for _ in 0..draws {
            tick()?;
            chain.acceptance += self.transition(metric) / draws as f64;
            chain.factors.push(self.posterior.factors(self.latent.view()));
            chain.hyperparameters.push(self.posterior.values(self.latent.view()));
            chain.dispersions.push(self.dispersion);
        }
        Ok(chain)
    }

    /// One Hamiltonian move and one draw of the noise. Returns the probability with which the move was accepted.
    fn transition(&mut self, metric: &Metric) -> f64 {
        let start = self.posterior.evaluate(self.latent.view(), self.dispersion);
        let mut momentum = standard_normal(self.latent.len(), &mut self.random);
        let energy = start.cost + 0.5 * momentum.dot(&momentum);
        let (latent, end) = self.leapfrog(metric, &start, &mut momentum);
        let gain = energy - end.cost - 0.5 * momentum.dot(&momentum);
        let probability = if gain.is_nan() { 0.0 } else { gain.exp().min(1.0) };
        let accepted = self.random.random::<f64>() < probability;
        if accepted {
            self.latent = latent;
        }
        if self.noise_unknown {
            self.draw_noise(if accepted { end.misfit } else { start.misfit });
        }
        probability
    }

    fn leapfrog(
        &mut self,
        metric: &Metric,
        start: &Evaluation,
        momentum: &mut Array1<f64>,
    ) -> (Array1<f64>, Evaluation) {
        let stretch = if self.posterior.is_fixed() { 1.0 } else { RIDGE_STRETCH };
        let steps = (stretch * self.random.random_range(DURATION) / self.step).ceil().min(MOST_STEPS) as usize;
        // A step that varies gets a chain out of places where the usual one is too long.
        let step = self.step * self.random.random_range(0.7..1.2);
        let (mut latent, mut here) = (self.latent.clone(), start.clone());
        for index in 0..=steps {
            let kick = if index == 0 || index == steps { 0.5 * step } else { step };
            momentum.scaled_add(-kick, &metric.whiten(std::mem::take(&mut here.gradient)));
            if index < steps {
                latent += &metric.colour(&*momentum * step);
                here = self.posterior.evaluate(latent.view(), self.dispersion);
            }
        }
        (latent, here)
    }

    /// Under the scale-free prior 1/φ, the dispersion φ given the factors is inverse gamma.
    fn draw_noise(&mut self, misfit: f64) {
        if let Ok(gamma) = Gamma::new(0.5 * self.posterior.count() as f64, 1.0) {
            self.dispersion = (misfit / self.random.sample(gamma)).max(f64::MIN_POSITIVE);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::gp::{
        Covariance, Descent, Exponential, Geometry, HalfNormal, Identity, Link, Posterior, Side, likelihood,
    };
    use separate_math::nmf::Divergence;

    const DATA: [f64; 6] = [2.9, 1.2, 2.2, 0.4, 3.1, 1.9];

    /// A row of six values, with one number for D and, by a kernel that is flat across the row, one for H.
    fn sampled_moments(noise: Option<f64>) -> [f64; 4] {
        let side = |points, link: Arc<dyn Link>| {
            let root = Geometry::Grid { axes: vec![vec![0.0; points]], mirror: None }.root(Covariance::Rbf, &[1.0]);
            Side { root: root.unwrap(), links: vec![link], mean: 1.0 }
        };
        let likelihood = likelihood(Divergence::Squares, &Identity([1, 6]), &DATA, None);
        let sides = [side(1, Arc::new(HalfNormal)), side(6, Arc::new(Exponential))];
        let posterior = Posterior { sides, rank: 1, likelihood: &*likelihood, known: None };
        let descent = Descent { dispersion: noise, iterations: 100, tolerance: 1e-9 };
        let mode = descent.run(&posterior, Array1::zeros(2), &|_| Ok(())).unwrap();
        let sampler = Sampler { chains: 4, draws: 4000, noise_unknown: noise.is_none(), seed: 1 };
        let mut sums = Array1::zeros(4);
        for chain in sampler.run(&Hierarchy::fixed(&posterior), &mode, Progress::NONE).unwrap() {
            for ([d, h], dispersion) in chain.factors.iter().zip(chain.dispersions) {
                sums += &ndarray::aview1(&moments(d[[0, 0]], h[[0, 0]], dispersion));
            }
        }
        std::array::from_fn(|i| sums[i] / 16_000.0)
    }

    fn moments(d: f64, h: f64, dispersion: f64) -> [f64; 4] {
        [d, d * h, (d * h - 1.8).powi(2), dispersion.recip()]
    }

    /// The same by the midpoint rule over d and h themselves, with no link. The noise integrates in closed form.
    fn integrated_moments(noise: Option<f64>) -> [f64; 4] {
        let (mut sums, mut total) = (Array1::zeros(4), 0.0);
        let grid = || (0..1500).map(|i| (f64::from(i) + 0.5) / 100.0);
        for (d, h) in grid().flat_map(|d| grid().map(move |h| (d, h))) {
            let misfit: f64 = DATA.iter().map(|x| 0.5 * (x - d * h).powi(2)).sum();
            let likelihood = noise.map_or(misfit.powi(-3), |noise| (-misfit / noise).exp());
            let weight = likelihood * (-d * d / std::f64::consts::PI - h).exp();
            sums.scaled_add(weight, &ndarray::aview1(&moments(d, h, noise.unwrap_or(misfit / 3.0))));
            total += weight;
        }
        std::array::from_fn(|i| sums[i] / total)
    }

    #[test]
    fn draws_have_the_moments_that_quadrature_gives() {
        for noise in [Some(1.5), None] {
            let (found, expected) = (sampled_moments(noise), integrated_moments(noise));
            for (i, tolerance) in [0.02, 0.01, 0.06, 0.02].into_iter().enumerate() {
                assert!((found[i] / expected[i] - 1.0).abs() < tolerance, "{found:?} for {expected:?}");
            }
        }
    }
}
