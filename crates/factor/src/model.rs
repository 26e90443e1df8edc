//! The model with Gaussian-process priors: from settings to a posterior, and from starts to its mode.

use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use separate_base::{Progress, Result};
use separate_math::nmf::solve::{Pair, Plan, Problem, Tick};
use separate_math::random::seeded;

use crate::choice::ChosenRank;
use crate::gp::{Descent, Geometry, Likelihood, Mode, Posterior, Side, flat_root, likelihood, shrink};
use crate::{Data, Link, Settings, Start};

/// Iterations after which only the best of several starts goes on.
const TRIAL_ITERATIONS: usize = 60;
/// How closely a start follows given factors: those of plain NMF carry noise, and those of a mode do not.
const RIDGE_FOR_PLAIN: f64 = 0.1;
const RIDGE_FOR_MODE: f64 = 1e-3;

/// A value for everything that can be `auto`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Candidate {
    pub rank: usize,
    pub lengths: [Vec<f64>; 2],
    pub links: [Link; 2],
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
    level: f64,
}

impl<'a> Model<'a> {
    pub fn new(data: &'a Data, settings: &'a Settings) -> Result<Self> {
        let [rows, columns] = data.shape();
        let geometries = [settings.rows.geometry(rows, "row")?, settings.columns.geometry(columns, "column")?];
        Ok(Self { data, settings, geometries, level: data.level() })
    }

    /// The likelihood of `values`: the observations, or those with a fold hidden.
    pub fn likelihood<'v>(&'v self, values: &'v [f64]) -> Box<dyn Likelihood + 'v> {
        likelihood(self.settings.loss, self.data.operator(), values, self.data.weights())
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
            let root = match self.learns(side, candidate.rank) {
                true => self.geometries[side].root(this.kernel().parts().0, &candidate.lengths[side])?,
                false => flat_root(self.data.shape()[side]),
            };
            Ok(Side { root, link: candidate.links[side].function(), mean })
        };
        let (rows, columns) = rayon::join(|| side(0), || side(1));
        Ok([rows?, columns?])
    }

    /// Fits the most components that are allowed under the candidate's priors, and lets the needless ones shrink away.
    pub fn shrink(&self, candidate: &Candidate, progress: Progress<'_>) -> Result<Shrunk> {
        let rank = self.settings.largest_rank(self.data.shape());
        let likelihood = self.likelihood(self.data.flat());
        let sides = self.sides(&Candidate { rank, ..candidate.clone() })?;
        let posterior = Posterior { sides, rank, likelihood: &*likelihood, known: None };
        let done = AtomicU64::new(0);
        let tick = |_| progress.report("pruning components", done.fetch_add(1, Ordering::Relaxed), 0);
        let start =
            self.starts(&posterior, self.data.flat(), self.settings.start == Start::Nndsvd, 0, &tick)?.remove(0);
        let factors = shrink(&posterior, start, self.settings.noise.map(|noise| noise * noise), &tick)?;

        let [d, h] = factors.each_ref().map(|factor| factor.pow2().sum_axis(Axis(1)).sqrt());
        let mut lengths = (d * h + f64::MIN_POSITIVE).to_vec();
        lengths.sort_by(|a, b| b.total_cmp(a));
        let mut relevances: Vec<f64> = lengths.iter().map(|length| length / lengths[0]).collect();
        relevances.resize(rank, 0.0);
        Ok(Shrunk { chosen: ChosenRank::surviving(relevances), factors })
    }

    pub fn descent(&self, iterations: usize, tolerance: f64) -> Descent {
        Descent { dispersion: self.settings.noise.map(|noise| noise * noise), iterations, tolerance }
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
        if let Some(matrix) = self.data.matrix_of(values) {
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
            starts.push(posterior.start_near(&rough.factors, RIDGE_FOR_PLAIN));
        }
        starts.push(posterior.random_start(&mut random));
        Ok(starts)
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

/// What one of the kernels' lengths is called, such as `column length, axis 1`.
pub(super) fn length_name(model: &Model<'_>, side: usize, axis: usize) -> String {
    let axis = if model.geometries[side].spacings().len() > 1 { format!(", axis {axis}") } else { String::new() };
    format!("{} length{axis}", ["row", "column"][side])
}
