//! Scoring a model on values that it was not fitted to.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use separate_base::{Result, ensure};
use separate_math::nmf::Divergence;
use separate_math::random::seeded;

use crate::Data;
use crate::choice::Score;

/// Each fold hides one value in this many.
const PARTS: usize = 5;
/// Folds are scored until about this many values have been hidden.
const ENOUGH: usize = 50_000;

/// A random split of the observed values.
pub(super) struct Holdout<'a> {
    data: &'a Data,
    loss: Divergence,
    /// The part that each value is in.
    parts: Vec<u8>,
    folds: usize,
    /// The least prediction. Under KL, one prediction of zero would outweigh all the rest.
    floor: f64,
    /// The loss of predicting the mean everywhere.
    spread: f64,
}

/// What one fold gives.
struct Fold<T> {
    /// The mean loss on its hidden values, split among the rows and among the columns.
    losses: [Vec<f64>; 2],
    kept: T,
}

impl<'a> Holdout<'a> {
    pub fn new(data: &'a Data, loss: Divergence, seed: u64) -> Result<Self> {
        let values = data.flat();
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
        let folds = (ENOUGH * PARTS).div_ceil(count).min(PARTS);
        let mut holdout = Self { data, loss, parts, folds, floor, spread: 0.0 };
        let losses = (0..values.len()).filter(|&at| !values[at].is_nan()).map(|at| holdout.loss_at(at, mean));
        holdout.spread = losses.sum::<f64>() / count as f64;
        Ok(holdout)
    }

    /// The mean loss on the hidden values. `fit` is given a fold and the values with that fold missing, and returns a
    /// prediction for every value, with anything else that it wants back.
    pub fn score<T: Send>(
        &self,
        fit: impl Fn(usize, &[f64]) -> Result<(Vec<f64>, T)> + Sync,
    ) -> Result<(Score, Vec<T>)> {
        let (rows, columns) = self.data.values().dim();
        let one = |fold: usize| {
            let hidden: Vec<usize> = (0..self.parts.len()).filter(|&at| usize::from(self.parts[at]) == fold).collect();
            let mut shown = self.data.flat().to_vec();
            hidden.iter().for_each(|&at| shown[at] = f64::NAN);
            let (predicted, kept) = fit(fold, &shown)?;
            let mut losses = [vec![0.0; rows], vec![0.0; columns]];
            for &at in &hidden {
                let loss = self.loss_at(at, predicted[at].max(self.floor)) / hidden.len() as f64;
                losses[0][at / columns] += loss;
                losses[1][at % columns] += loss;
            }
            Ok(Fold { losses, kept })
        };
        let mut parts = [vec![0.0; rows], vec![0.0; columns]];
        let mut all_kept = Vec::new();
        for fold in (0..self.folds).into_par_iter().map(one).collect::<Result<Vec<_>>>()? {
            for (sum, loss) in parts.iter_mut().flatten().zip(fold.losses.iter().flatten()) {
                *sum += loss / self.folds as f64;
            }
            all_kept.push(fold.kept);
        }
        let total: f64 = parts[0].iter().sum();
        // On exact data every rank from the true one on scores nearly zero, and differs only by how far its fit went.
        let margin = 1e-4 * total + 1e-5 * self.spread;
        Ok((Score { total, parts: Some(parts), margin }, all_kept))
    }

    fn loss_at(&self, at: usize, predicted: f64) -> f64 {
        self.data.weights().map_or(1.0, |weights| weights[at]) * self.loss.between(self.data.flat()[at], predicted).0
    }
}
