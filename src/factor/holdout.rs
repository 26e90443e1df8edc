//! Scoring a model on values that it was not fitted to.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::error::ensure;
use crate::random::seeded;
use crate::{Divergence, Result};

/// Each fold hides one value in this many.
const PARTS: usize = 5;
/// Folds are scored until about this many values have been hidden.
const ENOUGH: usize = 50_000;

/// A random split of the observed values.
pub(super) struct Holdout<'a> {
    values: &'a [f64],
    loss: Divergence,
    /// The part that each value is in.
    parts: Vec<u8>,
    pub folds: usize,
    /// The least prediction. Under KL, one prediction of zero would outweigh all the rest.
    floor: f64,
    /// The loss of predicting the mean everywhere.
    spread: f64,
}

impl<'a> Holdout<'a> {
    pub fn new(values: &'a [f64], loss: Divergence, seed: u64) -> Result<Self> {
        let observed = || values.iter().copied().filter(|value| !value.is_nan());
        let count = observed().count();
        ensure!(count >= 2 * PARTS, "{count} values are too few to choose settings from; give them instead of auto");
        let mut dealt: Vec<u8> = (0..count).map(|i| (i % PARTS) as u8).collect();
        dealt.shuffle(&mut seeded(seed, 1 << 33));
        let parts =
            values.iter().map(|value| if value.is_nan() { None } else { dealt.pop() }.unwrap_or(u8::MAX)).collect();
        let mean = observed().sum::<f64>() / count as f64;
        let floor = match loss {
            Divergence::Squares => f64::MIN,
            Divergence::Kl => 1e-3 * mean,
            Divergence::ItakuraSaito => observed().fold(f64::MAX, f64::min),
        };
        let spread = observed().map(|value| loss.between(value, mean).0).sum::<f64>() / count as f64;
        Ok(Self { values, loss, parts, folds: (ENOUGH * PARTS).div_ceil(count).min(PARTS), floor, spread })
    }

    /// The mean loss on the hidden values. `fit` is given a fold and the values with that fold missing, and returns a
    /// prediction for every value, with anything else that it wants back.
    pub fn score<T: Send>(&self, fit: impl Fn(usize, &[f64]) -> Result<(Vec<f64>, T)> + Sync) -> Result<(f64, Vec<T>)> {
        let one = |fold: usize| {
            let hidden = || self.parts.iter().map(move |&part| usize::from(part) == fold);
            let shown: Vec<f64> =
                self.values.iter().zip(hidden()).map(|(&x, hide)| if hide { f64::NAN } else { x }).collect();
            let (predicted, kept) = fit(fold, &shown)?;
            let pairs = self.values.iter().zip(predicted).zip(hidden()).filter(|(_, hidden)| *hidden);
            let total: f64 = pairs.map(|((&x, y), _)| self.loss.between(x, y.max(self.floor)).0).sum();
            Ok((total / hidden().filter(|&hidden| hidden).count() as f64, kept))
        };
        let folds = (0..self.folds).into_par_iter().map(one).collect::<Result<Vec<_>>>()?;
        let (scores, kept): (Vec<f64>, _) = folds.into_iter().unzip();
        Ok((scores.iter().sum::<f64>() / self.folds as f64, kept))
    }

    /// A fall in the score too small to be worth a component. On exact data every rank from the true one on
    /// scores nearly zero, and what differs is only how far each fit went.
    pub fn margin(&self, score: f64) -> f64 {
        1e-4 * score + 1e-5 * self.spread
    }
}
