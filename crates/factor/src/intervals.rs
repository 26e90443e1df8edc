//! From draws to means, intervals and diagnostics.

use ndarray::{Array1, Array2, Axis, s};
use rand::RngExt;
use rayon::prelude::*;
use separate_base::{Progress, Result};
use separate_math::nmf::solve::Pair;
use separate_math::random::seeded;
use serde::Serialize;

use crate::Warning;
use crate::arrange::{cosines, matching, rescale, select, shares};
use crate::gp::{Chain, Mixing, mixing};

/// Diagnostics watch this many entries of DH, and as many of the factors.
const WATCHED: usize = 200;
/// Chains disagree above this R-hat.
const MOST_R_HAT: f64 = 1.1;
/// Columns of DH that are formed at once.
const BLOCK: usize = 256;

/// What the draws from the posterior say.
#[derive(Clone, Debug, Serialize)]
pub struct Posterior {
    /// DH.
    #[serde(skip)]
    pub product: Band,
    /// D, with each draw's components put in the fit's order and scaled to the fit's sums.
    #[serde(skip)]
    pub d: Band,
    /// H, to match.
    #[serde(skip)]
    pub h: Band,
    /// The [shares](super::Fit::shares).
    #[serde(skip)]
    pub shares: Band,
    /// The noise's standard deviation: the lower end, the mean, and the upper end.
    pub noise: [f64; 3],
    /// The number of draws, over all chains.
    pub samples: usize,
    /// The number of chains.
    pub chains: usize,
    /// The mean probability of accepting a move.
    pub acceptance: f64,
    /// The mean step that the chains adapted to.
    pub step: f64,
    /// The worst split R-hat of the noise and of 200 entries of DH. Near 1 when the chains agree.
    pub r_hat: f64,
    /// The least effective sample size among those.
    pub effective_samples: f64,
    /// The worst split R-hat of 200 entries of the aligned factors.
    pub factor_r_hat: f64,
    /// The least effective sample size among those.
    pub factor_effective_samples: f64,
    /// The kernel lengths and link shapes that were `auto`, and so were sampled too.
    pub sampled: Vec<Sampled>,
}

/// The posterior of one setting of a prior.
#[derive(Clone, Debug, Serialize)]
pub struct Sampled {
    /// Such as `row length` or `column link shape`, which is that of a Weibull link.
    pub setting: String,
    /// The 5% quantile.
    pub lower: f64,
    pub mean: f64,
    /// The 95% quantile.
    pub upper: f64,
    /// Its split R-hat.
    pub r_hat: f64,
    /// Its effective sample size.
    pub effective_samples: f64,
}

/// The posterior mean and the central 90% interval of each entry of a matrix.
#[derive(Clone, Debug)]
pub struct Band {
    /// The 5% quantile.
    pub lower: Array2<f64>,
    pub mean: Array2<f64>,
    /// The 95% quantile.
    pub upper: Array2<f64>,
}

impl Band {
    /// `row` gives the lower end, mean and upper end of each entry of a row.
    fn by_rows((rows, columns): (usize, usize), row: impl Fn(usize) -> Result<Vec<[f64; 3]>> + Sync) -> Result<Self> {
        let [mut lower, mut mean, mut upper] = [(); 3].map(|()| Array2::zeros((rows, columns)));
        let parts = [&mut lower, &mut mean, &mut upper].map(|part| part.outer_iter_mut());
        let [lowers, means, uppers] = parts.map(|rows| rows.collect::<Vec<_>>());
        (0..rows, lowers, means, uppers).into_par_iter().try_for_each(|(index, mut lower, mut mean, mut upper)| {
            for (at, found) in row(index)?.into_iter().enumerate() {
                [lower[at], mean[at], upper[at]] = found;
            }
            Ok(())
        })?;
        Ok(Self { lower, mean, upper })
    }

    fn transposed(self) -> Self {
        Self { lower: self.lower.reversed_axes(), mean: self.mean.reversed_axes(), upper: self.upper.reversed_axes() }
    }
}

impl Posterior {
    pub(super) fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        if self.r_hat > MOST_R_HAT {
            warnings.push(Warning::ProductNotMixed(self.r_hat));
        }
        if self.factor_r_hat > MOST_R_HAT {
            warnings.push(Warning::FactorsNotMixed(self.factor_r_hat));
        }
        for sampled in self.sampled.iter().filter(|sampled| sampled.r_hat > MOST_R_HAT) {
            warnings.push(Warning::SettingNotMixed { setting: sampled.setting.clone(), r_hat: sampled.r_hat });
        }
        warnings
    }
}

/// Summarises chains of equal length, whose draws have been aligned. `settings` names their hyperparameters.
pub(super) fn summarise(chains: Vec<Chain>, settings: &[String], progress: Progress<'_>) -> Result<Posterior> {
    let draws: Vec<&Pair> = chains.iter().flat_map(|chain| &chain.factors).collect();
    let reference = draws[0];
    let mut noises: Vec<f64> =
        chains.iter().flat_map(|chain| &chain.dispersions).map(|variance| variance.sqrt()).collect();
    let (rank, [rows, columns]) = (reference[0].nrows(), reference.each_ref().map(Array2::ncols));

    let mut random = seeded(0, 0);
    let (mut of_product, mut of_factors) = (vec![noises.clone()], Vec::new());
    for side in (0..WATCHED).map(|index| index % 2) {
        let (k, at) = (random.random_range(0..rank), [random.random_range(0..rows), random.random_range(0..columns)]);
        of_product.push(draws.iter().map(|[d, h]| d.column(at[0]).dot(&h.column(at[1]))).collect());
        of_factors.push(draws.iter().map(|draw| draw[side][[k, at[side]]]).collect());
    }
    let [product_mixing, factor_mixing] = [of_product, of_factors].map(|watched| worst(watched, chains.len()));

    let band = |draws: Vec<&Array2<f64>>| {
        let entry = |k, point| interval(&mut draws.iter().map(|draw| draw[[k, point]]).collect::<Vec<f64>>());
        Band::by_rows(draws[0].dim(), |k| Ok((0..draws[0].ncols()).map(|point| entry(k, point)).collect()))
    };
    let factor = |side: usize| band(draws.iter().map(|draw| &draw[side]).collect());
    let all_shares: Vec<Array2<f64>> = draws.iter().map(|draw| shares(draw)).collect();
    let done = std::sync::atomic::AtomicU64::new(0);
    let row_of_product = |row: usize| {
        progress.report("finding intervals", done.fetch_add(1, std::sync::atomic::Ordering::Relaxed), rows as u64)?;
        Ok((0..columns)
            .step_by(BLOCK)
            .flat_map(|first| block_of_product(&draws, row, first..columns.min(first + BLOCK)))
            .collect())
    };
    let mut sampled = Vec::new();
    for (index, setting) in settings.iter().enumerate() {
        let mut values: Vec<f64> =
            chains.iter().flat_map(|chain| &chain.hyperparameters).map(|draw| draw[index]).collect();
        let Mixing { r_hat, effective } = worst(vec![values.clone()], chains.len());
        let [lower, mean, upper] = interval(&mut values);
        sampled.push(Sampled { setting: setting.clone(), lower, mean, upper, r_hat, effective_samples: effective });
    }
    let mean = |of: fn(&Chain) -> f64| chains.iter().map(of).sum::<f64>() / chains.len() as f64;
    Ok(Posterior {
        product: Band::by_rows((rows, columns), row_of_product)?,
        d: factor(0)?.transposed(),
        h: factor(1)?,
        shares: band(all_shares.iter().collect())?,
        noise: interval(&mut noises),
        samples: draws.len(),
        chains: chains.len(),
        acceptance: mean(|chain| chain.acceptance),
        step: mean(|chain| chain.step),
        r_hat: product_mixing.r_hat,
        effective_samples: product_mixing.effective,
        factor_r_hat: factor_mixing.r_hat,
        factor_effective_samples: factor_mixing.effective,
        sampled,
    })
}

fn block_of_product(draws: &[&Pair], row: usize, columns: std::ops::Range<usize>) -> Vec<[f64; 3]> {
    let mut entries = Array2::zeros((draws.len(), columns.len()));
    for (mut entries, [d, h]) in entries.outer_iter_mut().zip(draws) {
        d.column(row)
            .iter()
            .zip(h.outer_iter())
            .for_each(|(&weight, h)| entries.scaled_add(weight, &h.slice(s![columns.clone()])));
    }
    entries.columns().into_iter().map(|entry| interval(&mut entry.to_vec())).collect()
}

/// Undoes the two changes that leave DH as it is: the order of the components, and their scale.
/// The first `held` are in order already.
pub(super) fn align(draw: &mut Pair, reference: &Pair, held: usize) {
    let [d, h] = cosines(reference, draw);
    *draw = select(draw, &matching(&(d * h), held));
    let scales: Array1<f64> = reference[0].sum_axis(Axis(1)) / draw[0].sum_axis(Axis(1));
    rescale(draw, 0, &scales);
}

/// The 5% quantile, the mean and the 95% quantile. A further draw falls between the two with probability 0.9.
fn interval(values: &mut [f64]) -> [f64; 3] {
    let (count, mean) = (values.len(), values.iter().sum::<f64>() / values.len() as f64);
    let [lower, upper] = [0.05, 0.95].map(|share: f64| {
        let place = (share * (count + 1) as f64 - 1.0).clamp(0.0, (count - 1) as f64);
        let (_, &mut below, above) = values.select_nth_unstable_by(place as usize, f64::total_cmp);
        below + place.fract() * (above.iter().copied().reduce(f64::min).unwrap_or(below) - below)
    });
    [lower, mean, upper]
}

/// The worst diagnostics among quantities whose draws run chain after chain.
fn worst(watched: Vec<Vec<f64>>, chains: usize) -> Mixing {
    let best = Mixing { r_hat: 1.0, effective: watched[0].len() as f64 };
    let each = watched
        .iter()
        .filter_map(|draws| mixing(ndarray::aview1(draws).into_shape_with_order((chains, draws.len() / chains)).ok()?));
    each.fold(best, |worst, next| Mixing {
        r_hat: worst.r_hat.max(next.r_hat),
        effective: worst.effective.min(next.effective),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use separate_math::testing::{distance, noise};

    fn chain(draw: impl Fn(u64) -> Pair) -> Chain {
        Chain {
            factors: (0..50).map(draw).collect(),
            dispersions: vec![1.0; 50],
            hyperparameters: Vec::new(),
            acceptance: 0.8,
            step: 0.1,
        }
    }

    #[test]
    fn swapped_and_rescaled_components_are_aligned_but_a_chain_elsewhere_is_reported() {
        let truth = [noise((3, 20), 1).abs(), noise((3, 30), 2).abs()];
        let near = |seed| truth.each_ref().map(|factor| factor * (noise(factor.dim(), seed) * 0.01 + 1.0));
        let swapped = |seed: u64| {
            let [d, h] = near(seed + 50).map(|factor| factor.select(Axis(0), &[2, 0, 1]));
            let mut draw = [d * 4.0, h / 4.0];
            align(&mut draw, &truth, 0);
            draw
        };
        let agreed = summarise(vec![chain(near), chain(swapped)], &[], Progress::NONE).unwrap();
        assert!(
            distance(&agreed.h.mean, &truth[1]) < 0.02 && distance(&agreed.d.upper.t().to_owned(), &truth[0]) < 0.1
        );
        assert_eq!(agreed.warnings(), []);
        let elsewhere = chain(|seed| near(seed).map(|factor| factor + 0.1));
        assert!(!summarise(vec![chain(near), elsewhere], &[], Progress::NONE).unwrap().warnings().is_empty());
    }

    #[test]
    fn an_interval_leaves_a_twentieth_on_each_side() {
        let [lower, mean, upper] = interval(&mut (1..100).rev().map(f64::from).collect::<Vec<f64>>());
        assert!((lower - 5.0).abs() < 1e-9 && mean == 50.0 && (upper - 95.0).abs() < 1e-9);
    }
}
