//! Sweeps with momentum, until the loss stops falling.
//!
//! Each sweep starts beyond the result of the one before, along the last step (Nesterov's scheme, with the restart of
//! O'Donoghue and Candès 2015). A point that turns out worse is dropped with the momentum, so the loss never rises.

use separate_base::Result;

use super::penalty::sizes;
use super::{Constraint, Pair, Penalty, Problem, Step, Tick, flat, narrow};

/// The stopping rule looks back this many iterations.
const WINDOW: usize = 10;

/// What to minimise, and when to stop.
#[derive(Clone, Copy)]
pub struct Plan {
    pub penalty: Penalty,
    pub constraint: Constraint,
    /// This many of D's components, the first ones, stay as they start.
    pub held: usize,
    pub iterations: usize,
    /// Stop when ten iterations lower the loss by less than this share of it.
    pub tolerance: f64,
}

impl Plan {
    /// A rough fit, to start from or to compare.
    pub const ROUGH: Self =
        Self { penalty: Penalty::NONE, constraint: Constraint::None, held: 0, iterations: 100, tolerance: 1e-5 };
}

/// Where a descent ended.
pub struct Solution {
    pub factors: Pair,
    /// The divergence alone.
    pub misfit: f64,
    /// The divergence plus the penalties, at the start and after each iteration.
    pub history: Vec<f64>,
    pub converged: bool,
}

impl Solution {
    pub fn objective(&self) -> f64 {
        self.history.last().copied().unwrap_or(f64::INFINITY)
    }
}

impl Problem<'_> {
    pub fn solve(&self, start: &Pair, plan: &Plan, tick: Tick<'_>) -> Result<Solution> {
        let (unit, loss_unit) = (self.scaling.unit, self.loss_unit());
        let root = unit.sqrt();
        let shrink = |side: usize, factors: &Pair<f32>| {
            let mut steps = Vec::new();
            for (k, weight) in plan.penalty.weights(side, &sizes(factors, root)).into_iter().enumerate() {
                let (l1, l2) = (weight.l1 * root / loss_unit, weight.l2 * unit / loss_unit);
                steps.push(Step { l1: l1 as f32, l2: l2 as f32, held: side == 0 && k < plan.held });
            }
            steps.iter().any(|step| !step.held).then_some(steps)
        };
        let constraint = match plan.constraint {
            Constraint::Volume(weight) => Constraint::Volume(weight / loss_unit),
            other => other,
        };
        // `trial` is the next point to sweep from, `swept` what the last good sweep made of `best`.
        let mut trial = start.each_ref().map(|factor| narrow(factor.view(), root.recip()));
        constraint.enforce(&mut trial, plan.held);
        let (mut best, mut swept, mut next) = (trial.clone(), trial.clone(), trial.clone());
        let (mut history, mut misfit, mut converged) = (Vec::<f64>::new(), f64::INFINITY, false);
        let (mut streak, mut momentum) = (0.0, 0.0);
        while history.len() <= plan.iterations && !converged {
            tick(history.len())?;
            next.clone_from(&trial);
            let found = self.method.sweep(&mut next, &shrink, constraint) * loss_unit;
            let loss = found + plan.penalty.value(&sizes(&trial, root)) + constraint.penalty(&trial) * loss_unit;
            let last = history.last().copied().unwrap_or(f64::INFINITY);
            if loss < last {
                history.push(loss);
                converged = history.iter().rev().nth(WINDOW).is_some_and(|old| old - loss <= plan.tolerance * loss);
                (misfit, streak) = (found, streak + 1.0);
                momentum = (streak - 1.0) / (streak + 1.0);
                std::mem::swap(&mut best, &mut trial);
                std::mem::swap(&mut trial, &mut swept);
                std::mem::swap(&mut swept, &mut next);
                for side in 0..2 {
                    let held = if side == 0 { plan.held * trial[0].ncols() } else { 0 };
                    let from = trial[side].as_slice_mut().expect("row-major");
                    self.method.overshoot(&mut from[held..], &flat(&swept[side])[held..], momentum);
                }
                constraint.enforce(&mut trial, plan.held);
            } else {
                history.push(last);
                // A plain sweep only fails to descend within rounding errors.
                converged = momentum == 0.0;
                (streak, momentum) = ((streak / 2.0).floor(), 0.0);
                trial.clone_from(&swept);
            }
        }
        let factors = best.map(|factor| factor.mapv(|value| f64::from(value) * root));
        Ok(Solution { factors, misfit, history, converged })
    }
}
