//! The model with Gaussian-process priors: from settings to a posterior, and from starts to its mode.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use separate_base::{Progress, Result};
use separate_math::nmf::solve::{Pair, Plan, Problem, Tick};
use separate_math::random::seeded;

use crate::arrange::{matching, select};
use crate::baseline::Scales;
use crate::choice::ChosenRank;
use crate::gp::{
    Background, Descent, Each, Geometry, Likelihood, Mode, Posterior, Side, flat_root, likelihood, shrink,
};
use crate::log_grid::LogGrid;
use crate::{Data, Kernel, Length, Link, Rank, Settings, Start};

/// Iterations after which only the best of several starts goes on.
const TRIAL_ITERATIONS: usize = 60;
/// How closely a start follows given factors: those of plain NMF carry noise, and those of a mode do not.
const RIDGE_FOR_PLAIN: f64 = 0.1;
const RIDGE_FOR_MODE: f64 = 1e-3;
/// Beside a baseline, the data hardly see a component's smooth part, which then rests at its prior's median. So the
/// priors expect only this share of the peaks' mean height, and a component falls to about zero between its peaks.
const SPARSER: f64 = 0.1;
/// Cleaner data would overrule those priors, and draw what little the baseline misses into the components. So they are
/// fitted as if their noise were this share of the peaks' size.
const LEAST_NOISE: f64 = 0.06;

/// A value for everything that can be `auto`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Candidate {
    pub rank: usize,
    /// For each side and each of its kernels, a length for each axis.
    pub lengths: [Vec<Vec<f64>>; 2],
    pub links: [Vec<Link>; 2],
    /// The length of the baseline, if there is one.
    pub baseline: Option<f64>,
}

/// The components that a shrinking prior left.
pub(super) struct Shrunk {
    pub chosen: ChosenRank,
    pub factors: Pair,
}

/// What all candidates share.
pub(super) struct Model<'a> {
    pub data: &'a Data,
    pub settings: &'a Settings,
    pub geometries: [Geometry; 2],
    /// The variance of the noise, unless it is to be estimated.
    pub dispersion: Option<f64>,
    level: f64,
    /// With a baseline: its scales, and a first guess at it.
    baseline: Option<(Scales, Array2<f64>)>,
}

impl<'a> Model<'a> {
    pub fn new(data: &'a Data, settings: &'a Settings) -> Result<Self> {
        let [rows, columns] = data.shape();
        let geometries = [settings.rows.geometry(rows, "row")?, settings.columns.geometry(columns, "column")?];
        let mut model = Self {
            data,
            settings,
            geometries,
            dispersion: settings.noise.map(|noise| noise * noise),
            level: data.level(),
            baseline: None,
        };
        if let Some(length) = model.first_baseline() {
            let mut scales = Scales::of(data);
            let foot = scales.background(data, data.flat(), &model.geometries[0], length)?.foot(scales.noise);
            let above: Array1<f64> = (&data.values() - &foot).into_iter().filter(|value| !value.is_nan()).collect();
            let least_noise = LEAST_NOISE * above.pow2().mean().unwrap_or(0.0).sqrt();
            if scales.noise < least_noise {
                scales.noise = least_noise;
                model.dispersion.get_or_insert(scales.weight * least_noise * least_noise);
            }
            model.level = above.mean().unwrap_or(0.0).max(scales.noise);
            if settings.rank != Rank::Fixed(settings.held()) {
                model.level *= SPARSER;
            }
            model.baseline = Some((scales, foot));
        }
        Ok(model)
    }

    /// The baseline's length as it was given, or the one to start a search from.
    pub fn first_baseline(&self) -> Option<f64> {
        self.settings.baseline.map(|length| match length {
            Length::Fixed(length) => length,
            Length::Auto => LogGrid::of_baselines(&self.geometries[0]).at(0),
        })
    }

    /// The likelihood of `values` under a candidate that has a baseline.
    pub fn background(&self, values: &[f64], candidate: &Candidate) -> Result<Option<Background>> {
        let both = self.baseline.as_ref().zip(candidate.baseline);
        both.map(|((scales, _), length)| scales.background(self.data, values, &self.geometries[0], length)).transpose()
    }

    /// The likelihood of `values`: the observations, or those with a fold hidden.
    pub fn likelihood<'v>(&'v self, values: &'v [f64], candidate: &Candidate) -> Result<Box<dyn Likelihood + 'v>> {
        Ok(match self.background(values, candidate)? {
            Some(background) => Box::new(background),
            None => likelihood(self.settings.loss, self.data.operator(), values, self.data.weights()),
        })
    }

    /// What some factors that were fitted to `values` make of every observation.
    pub fn predict(&self, values: &[f64], candidate: &Candidate, factors: &Pair) -> Result<Vec<f64>> {
        let mut predicted = self.data.operator().apply(factors);
        if let Some(background) = self.background(values, candidate)? {
            predicted.iter_mut().zip(background.under(factors)).for_each(|(predicted, under)| *predicted += under);
        }
        Ok(predicted)
    }

    /// The dictionary with a component in each row, given the prior on D.
    ///
    /// Each is brought to that prior's mean, so that the prior on H suits all alike. A scale that the user gave for H
    /// is in the dictionary's own units.
    pub fn known(&self, rows: &Side) -> Option<Array2<f64>> {
        let mut known = self.settings.dictionary.as_ref()?.t().as_standard_layout().into_owned();
        if self.settings.columns.scale.is_none() {
            for mut component in known.outer_iter_mut().filter(|component| component.sum() > 0.0) {
                component *= rows.mean * component.len() as f64 / component.sum();
            }
        }
        Some(known)
    }

    /// Whether any component of this side is learned at this rank.
    pub fn learns(&self, side: usize, rank: usize) -> bool {
        side == 1 || rank > self.settings.held()
    }

    pub fn sides(&self, candidate: &Candidate) -> Result<[Side; 2]> {
        let per_component = self.level / candidate.rank as f64;
        let side = |side: usize| -> Result<Side> {
            let (this, other) = (self.settings.priors()[side], self.settings.priors()[1 - side]);
            let mean = this.scale.or(other.scale.map(|scale| per_component / scale)).unwrap_or(per_component.sqrt());
            let own = |(kernel, lengths): (&Kernel, &Vec<f64>)| self.geometries[side].root(kernel.parts().0, lengths);
            let mut roots = vec![flat_root(self.data.shape()[side])];
            if self.learns(side, candidate.rank) {
                roots = this.each_kernel().iter().zip(&candidate.lengths[side]).map(own).collect::<Result<_>>()?;
            }
            let root = if roots.len() == 1 { roots.remove(0) } else { Arc::new(Each(roots)) };
            Ok(Side { root, links: candidate.links[side].iter().map(|link| link.function()).collect(), mean })
        };
        let (rows, columns) = rayon::join(|| side(0), || side(1));
        Ok([rows?, columns?])
    }

    /// Fits the most components that are allowed under the candidate's priors, and lets the needless ones shrink away.
    pub fn shrink(&self, candidate: &Candidate, progress: Progress<'_>) -> Result<Shrunk> {
        let rank = self.settings.largest_rank(self.data.shape());
        let likelihood = self.likelihood(self.data.flat(), candidate)?;
        let sides = self.sides(&Candidate { rank, ..candidate.clone() })?;
        let posterior = Posterior { sides, rank, likelihood: &*likelihood, known: None };
        let done = AtomicU64::new(0);
        let tick = |_| progress.report("pruning components", done.fetch_add(1, Ordering::Relaxed), 0);
        let start =
            self.starts(&posterior, self.data.flat(), self.settings.start == Start::Nndsvd, 0, &tick)?.remove(0);
        let factors = shrink(&posterior, start, self.dispersion, &tick)?;

        let [d, h] = factors.each_ref().map(|factor| factor.pow2().sum_axis(Axis(1)).sqrt());
        let mut lengths = (d * h + f64::MIN_POSITIVE).to_vec();
        lengths.sort_by(|a, b| b.total_cmp(a));
        let mut relevances: Vec<f64> = lengths.iter().map(|length| length / lengths[0]).collect();
        relevances.resize(rank, 0.0);
        Ok(Shrunk { chosen: ChosenRank::surviving(relevances), factors })
    }

    pub fn descent(&self, iterations: usize, tolerance: f64) -> Descent {
        Descent { dispersion: self.dispersion, iterations, tolerance }
    }

    /// A random start, which suits noisy data, and one near plain NMF of `values`, which suits clean data.
    /// That NMF starts from the singular vectors, or else at random too.
    pub fn starts(
        &self,
        posterior: &Posterior<'_>,
        values: &[f64],
        singular: bool,
        restart: usize,
        tick: Tick<'_>,
    ) -> Result<Vec<Array1<f64>>> {
        let (rank, mut random) = (posterior.rank, seeded(self.settings.seed, restart as u64));
        let mut starts = Vec::new();
        let above =
            |(_, foot): &(Scales, Array2<f64>)| values.iter().zip(foot).map(|(value, foot)| value - foot).collect();
        let above: Option<Vec<f64>> = self.baseline.as_ref().map(above);
        if let Some(matrix) = self.data.matrix_of(above.as_deref().unwrap_or(values)) {
            let problem = Problem::new(matrix, self.settings.loss);
            let start = match posterior.known {
                Some(known) => problem.start_beside(known.view(), rank, &mut random),
                None if singular => problem.singular_start(rank),
                None => problem.random_start(rank, &mut random),
            };
            let rough = match problem.has_gaps() && posterior.known.is_none() {
                true => problem.cautious_fit(&start, tick)?.1,
                false => problem.solve(&start, &Plan { held: posterior.held(), ..Plan::ROUGH }, tick)?,
            };
            starts.push(posterior.start_near(&self.suited(posterior, rough.factors), RIDGE_FOR_PLAIN));
        }
        starts.push(posterior.random_start(&mut random));
        Ok(starts)
    }

    /// The same factors, with each component in the place of the prior that suits it best.
    fn suited(&self, posterior: &Posterior<'_>, factors: Pair) -> Pair {
        let (rank, held) = (posterior.rank, posterior.held());
        if self.settings.ordered(rank) == held {
            return factors;
        }
        let mut scores = Array2::zeros((rank, rank));
        for side in (0..2).filter(|side| self.settings.priors()[*side].differs()) {
            for (mut scores, curve) in scores.columns_mut().into_iter().zip(factors[side].outer_iter()) {
                scores -= &posterior.sides[side].surprise(curve, rank, RIDGE_FOR_PLAIN);
            }
        }
        select(&factors, &matching(&scores, held))
    }
}

/// A start near the factors that another candidate of the same rank ended with.
pub(super) fn start_from_mode(posterior: &Posterior<'_>, factors: &Pair) -> Array1<f64> {
    posterior.start_near(factors, RIDGE_FOR_MODE)
}

/// Descends a little from each start, and then to the end from the one that is ahead.
pub(super) fn descend_from_best(
    posterior: &Posterior<'_>,
    starts: Vec<Array1<f64>>,
    descent: &Descent,
    tick: Tick<'_>,
) -> Result<Mode> {
    let trial = Descent { iterations: descent.iterations.min(TRIAL_ITERATIONS), ..*descent };
    let modes = starts.into_par_iter().map(|start| trial.run(posterior, start, tick)).collect::<Result<Vec<_>>>()?;
    let ahead = modes.into_iter().min_by(|a, b| a.objective().total_cmp(&b.objective())).expect("at least one start");
    descent.resume(posterior, ahead, tick)
}

/// What one of the kernels' lengths is called, such as `column length, axis 1` or `row length of component 2`.
pub(super) fn length_name(model: &Model<'_>, side: usize, kernel: usize, axis: usize) -> String {
    let axis = if model.geometries[side].spacings().len() > 1 { format!(", axis {axis}") } else { String::new() };
    setting_name(side, "length", kernel, model.settings.priors()[side].kernels.len()) + &axis
}

/// `count` is the number of components that have such a setting of their own.
pub(super) fn setting_name(side: usize, setting: &str, component: usize, count: usize) -> String {
    let whose = if count > 0 { format!(" of component {}", component + 1) } else { String::new() };
    format!("{} {setting}{whose}", ["row", "column"][side])
}
