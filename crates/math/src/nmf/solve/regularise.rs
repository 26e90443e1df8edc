//! Penalties that the data set: a weak one for matrices with gaps, and one that prunes components.

use ndarray::Axis;
use separate_base::Result;

use super::{Pair, Penalty, Plan, Problem, Shrink, Solution, Tick};
use crate::nmf::Divergence;

/// A component survives pruning if its length is over this share of the longest one's.
const ALIVE: f64 = 1e-4;

impl Problem<'_> {
    /// A rough fit under the broadest prior that suits the data's size, weighted by the noise that the fit leaves.
    /// With many gaps and no prior, entries that few values bear on grow without bound.
    pub fn cautious_fit(&self, start: &Pair, tick: Tick<'_>) -> Result<(Penalty, Solution)> {
        let rank = start[0].nrows();
        let mut fit = self.solve(start, &Plan { iterations: 5, ..Plan::ROUGH }, tick)?;
        let squares = self.data.sum(|x| x * x);
        let variance = (squares / (self.count * rank) as f64).sqrt().max(f64::MIN_POSITIVE);
        let mut penalty = Penalty::NONE;
        for _ in 0..8 {
            let dispersion = self.dispersion(&fit);
            let shrink = match self.loss {
                Divergence::Squares => Shrink { l1: 0.0, l2: dispersion / variance },
                _ => Shrink { l1: dispersion / variance.sqrt(), l2: 0.0 },
            };
            penalty = Penalty::Each([shrink; 2]);
            fit = self.solve(&fit.factors, &Plan { penalty, ..Plan::ROUGH }, tick)?;
            if self.dispersion(&fit) > 0.6 * dispersion {
                break;
            }
        }
        Ok((penalty, fit))
    }

    /// Automatic relevance determination. Starts with `most` components, and returns the length that each ends with
    /// as a share of the longest, in falling order, with zero for those that were pruned.
    pub fn relevances(&self, most: usize, tick: Tick<'_>) -> Result<Vec<f64>> {
        let points = self.data.shape().iter().sum::<usize>() as f64;
        let start = self.singular_start(most);
        let free = self.solve(&start, &Plan::ROUGH, tick)?;
        // Exact data would leave no noise to weigh the components against.
        let dispersion = self.dispersion(&free).max(1e-4 * self.loss_unit());
        let penalty = Penalty::Relevance { strength: 0.5 * points * dispersion, floor: 1e-3 * self.scaling.unit };
        let plan = Plan { penalty, iterations: 2000, tolerance: 1e-6, ..Plan::ROUGH };
        let mut fit = self.solve(&start, &plan, tick)?;
        // Two components can share one's work and hold each other up. So the weakest must also earn its place, by
        // Akaike's rule: one unit of log-likelihood for each of its entries.
        while let [stronger @ .., _] = &survivors(&fit)[..]
            && !stronger.is_empty()
        {
            let kept: Vec<usize> = stronger.iter().map(|survivor| survivor.component).collect();
            let fewer = self.solve(&fit.factors.each_ref().map(|factor| factor.select(Axis(0), &kept)), &plan, tick)?;
            if fewer.misfit - fit.misfit > points * dispersion {
                break;
            }
            fit = fewer;
        }
        let mut shares: Vec<f64> = survivors(&fit).iter().map(|survivor| survivor.share).collect();
        shares.resize(most, 0.0);
        Ok(shares)
    }
}

/// A component that pruning has left.
struct Survivor {
    component: usize,
    /// Its length, as a share of the longest one's.
    share: f64,
}

/// The components that are left, longest first.
fn survivors(fit: &Solution) -> Vec<Survivor> {
    let [d, h] = fit.factors.each_ref().map(|factor| factor.pow2().sum_axis(Axis(1)).sqrt());
    let lengths = d * h;
    let longest = lengths.fold(0.0, |most, length| length.max(most));
    let mut survivors = Vec::new();
    for (component, length) in lengths.iter().enumerate() {
        let share = length / longest;
        if share > ALIVE {
            survivors.push(Survivor { component, share });
        }
    }
    survivors.sort_by(|a, b| b.share.total_cmp(&a.share));
    survivors
}
