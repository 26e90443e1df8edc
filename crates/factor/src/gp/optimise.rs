//! The most probable factors, by L-BFGS on rescaled variables, with the noise estimated along the way.

use std::cell::RefCell;
use std::f64::consts::TAU;

use argmin::core::{CostFunction, Gradient, IterState, Problem, Solver, State};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use ndarray::{Array1, ArrayView1};
use separate_base::Result;
use separate_math::nmf::solve::Tick;

use super::metric::Metric;
use super::posterior::{Evaluation, Target};
use super::{Hierarchy, Posterior};

/// The stopping rule looks back this many iterations.
const WINDOW: usize = 10;
/// Iterations before the variables are first rescaled and the noise is estimated again, and at most between two times.
const ROUNDS: (usize, usize) = (15, 120);
/// A line search that needs more evaluations than this is lost in rounding errors.
const MOST_EVALUATIONS: usize = 40;

/// How to look for a mode.
#[derive(Clone, Copy)]
pub struct Descent {
    /// `None` estimates it.
    pub dispersion: Option<f64>,
    pub iterations: usize,
    /// Stop when ten iterations lower J by less than this share of it.
    pub tolerance: f64,
}

/// A local maximum of the posterior.
#[derive(Clone)]
pub struct Mode {
    pub latent: Array1<f64>,
    pub dispersion: f64,
    /// The floor under its estimate.
    least: f64,
    pub misfit: f64,
    /// The negative log posterior, noise included, at the start and after each iteration.
    pub history: Vec<f64>,
    pub converged: bool,
}

impl Mode {
    pub fn objective(&self) -> f64 {
        self.history.last().copied().unwrap_or(f64::INFINITY)
    }

    /// Laplace's approximation of −ln p(data). Unlike J, it charges a model for its freedom.
    pub fn negative_log_evidence(&self, posterior: &Posterior<'_>) -> f64 {
        let metric = Metric::dense(&Hierarchy::fixed(posterior), &[self.latent.view()], self.dispersion);
        metric.map_or(f64::INFINITY, |metric| self.objective() + 0.5 * metric.ln_determinant())
    }
}

impl Descent {
    /// Descends from `start`, calling `tick` with the count of iterations so far.
    pub fn run(&self, posterior: &dyn Target, start: Array1<f64>, tick: Tick<'_>) -> Result<Mode> {
        let count = posterior.count() as f64;
        let misfit = posterior.evaluate(start.view(), 1.0).misfit;
        // Data with no noise would drive the estimate down to rounding errors.
        let least = (1e-9 * misfit / count).max(f64::MIN_POSITIVE);
        let dispersion = self.dispersion.unwrap_or((2.0 * misfit / count).max(least));
        let first = misfit / dispersion + 0.5 * start.dot(&start) + normaliser(posterior, dispersion);
        self.resume(
            posterior,
            Mode { latent: start, dispersion, least, misfit, history: vec![first], converged: false },
            tick,
        )
    }

    /// Goes on from where a shorter descent stopped.
    pub fn resume(&self, posterior: &dyn Target, mut mode: Mode, tick: Tick<'_>) -> Result<Mode> {
        let count = posterior.count() as f64;
        let (mut round, mut calm) = (mode.history.len().clamp(ROUNDS.0, ROUNDS.1), 0);
        while mode.history.len() <= self.iterations && !mode.converged {
            let diagonal = posterior.diagonal(mode.latent.view());
            let before = mode.dispersion;
            if self.dispersion.is_none() {
                let fitted: f64 = diagonal.iter().map(|curvature| curvature / (curvature + before)).sum();
                mode.dispersion = (2.0 * mode.misfit / (count - fitted).max(0.2 * count)).max(mode.least);
            }
            let scale = diagonal.mapv(|curvature| (1.0 + curvature / mode.dispersion).sqrt().recip());
            let budget = round.min(self.iterations + 1 - mode.history.len());
            let settled = self.round(posterior, &mut mode, &scale, budget, tick)?;
            // A stall may come from stale scales, so it counts only when fresh ones confirm it.
            calm = if settled { calm + 1 } else { 0 };
            mode.converged = calm >= 2 && (mode.dispersion / before - 1.0).abs() < 0.01;
            round = (round * 3 / 2).min(ROUNDS.1);
        }
        Ok(mode)
    }

    /// Moves `mode` at a fixed dispersion, and says whether it came to rest within the budget.
    fn round(
        &self,
        posterior: &dyn Target,
        mode: &mut Mode,
        scale: &Array1<f64>,
        budget: usize,
        tick: Tick<'_>,
    ) -> Result<bool> {
        let objective = Objective { posterior, scale, dispersion: mode.dispersion, memo: RefCell::default() };
        let mut problem = Problem::new(&objective);
        let mut solver = LBFGS::new(MoreThuenteLineSearch::new(), 8);
        let mut step = solver.init(&mut problem, IterState::new().param((&mode.latent / scale).to_vec()));
        let mut costs: Vec<f64> = Vec::new();
        // An error or a termination is a line search that found nothing lower.
        while let Ok((state, _)) = step
            && !state.terminated()
            && let Some(point) = state.get_param()
            && let Ok(found) = objective.at(point, |found| (found.cost, found.misfit))
            && costs.last().is_none_or(|&last| found.0 < last)
        {
            (mode.latent, mode.misfit) = (scale * &ArrayView1::from(point), found.1);
            if !costs.is_empty() {
                mode.history.push(found.0 + normaliser(posterior, mode.dispersion));
            }
            costs.push(found.0);
            tick(mode.history.len() - 1)?;
            if costs.iter().rev().nth(WINDOW).is_some_and(|earlier| earlier - found.0 <= self.tolerance * found.0) {
                break;
            }
            if costs.len() > budget {
                return Ok(false);
            }
            objective.memo.borrow_mut().evaluations = 0;
            let mut state = state;
            state.increment_iter();
            step = solver.next_iter(&mut problem, state);
        }
        if costs.len() <= 1 {
            let cost = costs.first().copied().unwrap_or(f64::INFINITY);
            mode.history.push(cost + normaliser(posterior, mode.dispersion));
        }
        Ok(true)
    }
}

/// The part of the negative log-likelihood that J leaves out.
fn normaliser(posterior: &dyn Target, dispersion: f64) -> f64 {
    0.5 * posterior.count() as f64 * (TAU * dispersion).ln()
}

/// J as argmin sees it. It asks for value and gradient apart, so the last evaluation is kept.
struct Objective<'a> {
    posterior: &'a dyn Target,
    scale: &'a Array1<f64>,
    dispersion: f64,
    memo: RefCell<Memo>,
}

#[derive(Default)]
struct Memo {
    last: Option<(Vec<f64>, Evaluation)>,
    evaluations: usize,
}

type Attempt<T> = std::result::Result<T, argmin::core::Error>;

impl Objective<'_> {
    fn at<T>(&self, point: &[f64], pick: impl Fn(&Evaluation) -> T) -> Attempt<T> {
        let mut memo = self.memo.borrow_mut();
        if let Some((_, found)) = memo.last.as_ref().filter(|(last, _)| last == point) {
            return Ok(pick(found));
        }
        let found = self.posterior.evaluate((self.scale * &ArrayView1::from(point)).view(), self.dispersion);
        memo.evaluations += 1;
        if memo.evaluations > MOST_EVALUATIONS || !found.cost.is_finite() {
            return Err(argmin::core::Error::msg("the line search is lost"));
        }
        Ok(pick(&memo.last.insert((point.to_vec(), found)).1))
    }
}

impl CostFunction for &Objective<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, point: &Vec<f64>) -> Attempt<f64> {
        self.at(point, |found| found.cost)
    }
}

impl Gradient for &Objective<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, point: &Vec<f64>) -> Attempt<Vec<f64>> {
        self.at(point, |found| (&found.gradient * self.scale).to_vec())
    }
}
