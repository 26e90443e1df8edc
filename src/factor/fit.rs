//! The result, and the form that its factors are given.

use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use serde::Serialize;

use super::{Choice, Consensus, Data, Posterior, Rank, Settings, Warning};
use crate::linalg::dense::product;
use crate::nmf::solve::{Pair, labels};
use crate::{Divergence, Error, Result};

/// The factors, and how they were found. Serializing it leaves out the matrices.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fit {
    /// A component in each column, the largest first. Each peaks at 1, unless a penalty or a dictionary set its scale.
    #[serde(skip)]
    pub d: Array2<f64>,
    /// A component in each row.
    #[serde(skip)]
    pub h: Array2<f64>,
    /// The number of components.
    pub rank: usize,
    /// What was minimised.
    pub loss: Divergence,
    /// That divergence, summed over the observed values.
    pub misfit: f64,
    /// The noise's standard deviation where the prediction is 1, as given or estimated.
    pub noise: f64,
    /// Whether the fit met the tolerance before it ran out of iterations.
    pub converged: bool,
    /// The prior on D that was used, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<FittedPrior>,
    /// The prior on H that was used, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<FittedPrior>,
    /// What the user should know before trusting the result.
    pub warnings: Vec<String>,
    /// The same as values, for a front end to act on.
    #[serde(skip)]
    pub warned: Vec<Warning>,
    /// The settings that the data chose.
    pub choices: Vec<Choice>,
    /// Each rank of a survey.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub survey: Vec<Surveyed>,
    /// Present if samples were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub posterior: Option<Posterior>,
    /// Present with more than one restart.
    #[serde(flatten)]
    pub consensus: Option<Consensus>,
    /// The strongest component in each column, from 1.
    pub labels: Vec<usize>,
    /// The misfit plus the penalty or prior, at the start and after each iteration.
    pub history: Vec<f64>,
}

/// A prior with nothing left to `auto`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FittedPrior {
    /// As [`Kernel`](super::Kernel) is written.
    pub kernel: String,
    /// As [`Link`](super::Link) is written.
    pub link: String,
    /// The prior mean of the values, before D was scaled to peak at 1.
    pub scale: f64,
}

/// One rank of a survey.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Surveyed {
    /// The number of components.
    pub rank: usize,
    /// That of the best restart.
    pub misfit: f64,
    /// How stable the clusters were.
    pub cophenetic: f64,
    #[serde(skip)]
    pub(crate) consensus: Option<Consensus>,
}

impl Fit {
    /// DH: the data without their noise or gaps.
    pub fn product(&self) -> Array2<f64> {
        product(self.d.view(), self.h.view())
    }

    pub(crate) fn factors(&self) -> Pair {
        [self.d.t().as_standard_layout().into_owned(), self.h.clone()]
    }

    /// A fit of these factors. The caller adds whatever else it knows.
    pub(super) fn new(factors: Pair, loss: Divergence, history: Vec<f64>, runs: &[Vec<usize>]) -> Result<Self> {
        if !factors.iter().flatten().chain(history.last()).all(|value| value.is_finite()) {
            return Err(Error::Invalid("the fit overflowed; bring the data, penalties and scales nearer to 1".into()));
        }
        let (best, [d, h]) = (labels(&factors), factors);
        Ok(Self {
            rank: h.nrows(),
            consensus: (runs.len() > 1).then(|| Consensus::new(runs, &best, h.nrows())),
            labels: best.iter().map(|label| label + 1).collect(),
            d: d.t().as_standard_layout().into_owned(),
            h,
            loss,
            history,
            misfit: 0.0,
            noise: 0.0,
            converged: false,
            rows: None,
            columns: None,
            warnings: Vec::new(),
            warned: Vec::new(),
            choices: Vec::new(),
            survey: Vec::new(),
            posterior: None,
        })
    }

    pub(super) fn warn(&mut self, warning: Warning) {
        self.warnings.push(warning.to_string());
        self.warned.push(warning);
    }

    pub(super) fn add_warnings(&mut self, data: &Data, settings: &Settings) {
        if !self.converged {
            self.warn(Warning::NotConverged(settings.iterations));
        }
        if matches!(settings.rank, Rank::Auto | Rank::Pruned) && self.rank == settings.max_rank {
            self.warn(Warning::RankAtLimit(self.rank));
        }
        let sizes = self.d.sum_axis(Axis(0)) * self.h.sum_axis(Axis(1));
        let empty = sizes.iter().filter(|&&size| size <= 1e-9 * sizes.sum()).count();
        if empty > 0 {
            self.warn(Warning::EmptyComponents { empty, rank: self.rank });
        }
        let Some(matrix) = data.as_matrix() else { return };
        for (side, warning) in [Warning::BlankRows, Warning::BlankColumns].into_iter().enumerate() {
            let blank = matrix.axis_iter(Axis(side)).filter(|line| line.iter().all(|value| value.is_nan())).count();
            let inferred = settings.priors()[side].kernel.is_some() || (side == 0 && settings.dictionary.is_some());
            if blank > 0 && !inferred {
                self.warn(warning(blank));
            }
        }
    }
}

/// Multiplies each component of `side` by its scale, and divides the other side's by it.
pub(super) fn rescale(factors: &mut Pair, side: usize, scales: &Array1<f64>) {
    let scales = scales.mapv(|scale| if scale.is_normal() { scale } else { 1.0 }).insert_axis(Axis(1));
    factors[side] *= &scales;
    factors[1 - side] /= &scales;
}

/// The same product, with each component of D peaking at 1.
pub(super) fn peaking_at_one(mut factors: Pair) -> Pair {
    let peaks = factors[0].fold_axis(Axis(1), 0.0, |peak, value| value.max(*peak));
    rescale(&mut factors, 1, &peaks);
    factors
}

/// The same product, with the components that add most to it first.
pub(super) fn largest_first(factors: Pair) -> Pair {
    let sizes = factors[0].sum_axis(Axis(1)) * factors[1].sum_axis(Axis(1));
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    factors.map(|factor| factor.select(Axis(0), &order).as_standard_layout().into_owned())
}

/// One of several fits from different starts.
pub(super) struct Restart<T> {
    pub objective: f64,
    /// The strongest component in each column.
    pub labels: Vec<usize>,
    pub fit: T,
}

/// Runs `count` fits in parallel. Returns the one with the lowest objective, and the labels of all.
pub(super) fn best_of<T: Send>(
    count: usize,
    run: impl Fn(usize) -> Result<Restart<T>> + Sync,
) -> Result<(T, Vec<Vec<usize>>)> {
    struct Best<T> {
        objective: f64,
        fit: T,
        all_labels: Vec<Vec<usize>>,
    }
    let alone =
        |index| run(index).map(|run| Best { objective: run.objective, fit: run.fit, all_labels: vec![run.labels] });
    // Ties go to the earlier fit, so the way that the threads pair them up does not matter.
    let found = (0..count).into_par_iter().map(alone).try_reduce_with(|mut earlier, later| {
        earlier.all_labels.extend(later.all_labels);
        if later.objective < earlier.objective {
            earlier.objective = later.objective;
            earlier.fit = later.fit;
        }
        Ok(earlier)
    });
    let best = found.ok_or_else(|| Error::Invalid("there must be at least one fit".into()))??;
    Ok((best.fit, best.all_labels))
}
