//! The result, and the form that its factors are given.

use std::collections::BTreeMap;

use ndarray::{Array2, ArrayView1, Axis};
use separate_base::{Error, Result};
use separate_math::linalg::dense::product;
use separate_math::nmf::Divergence;
use separate_math::nmf::solve::{Matrix, Pair, Shrink, greatest, labels};
use serde::Serialize;

use crate::arrange::shares;
use crate::baseline::shared_background;
use crate::{Choice, Consensus, Data, FittedBaseline, Posterior, Rank, Settings, Stability, Warning, closure};

/// Amounts do not add up if making them do so multiplies the misfit by more than this.
const MOST_CLOSING_COST: f64 = 1.5;

/// The factors, and how they were found. Serializing it leaves out the matrices.
#[derive(Clone, Debug, Serialize)]
pub struct Fit {
    /// A component in each column: a dictionary's first, and then the largest first, unless each has a prior of its
    /// own. Each peaks at 1, unless a penalty, a dictionary or amounts that add up to one set its scale.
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
    /// The noise's standard deviation where the prediction is 1, as given or estimated. If each value has an
    /// uncertainty, this is the multiple of it.
    pub noise: f64,
    /// Whether the fit met the tolerance before it ran out of iterations.
    pub converged: bool,
    /// The prior on D that was used, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<FittedPrior>,
    /// The prior on H that was used, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<FittedPrior>,
    /// The background beside DH, if one was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<FittedBaseline>,
    /// What the user should know before trusting the result.
    #[serde(skip)]
    pub warnings: Vec<Warning>,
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
    /// Present with more than one restart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stability: Option<Stability>,
    /// The weight that the volume had, as given or chosen. See [`VolumeWeight`](super::VolumeWeight).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub volume_weight: Option<f64>,
    /// Every setting that the fit was asked for, by name, as text.
    pub settings: BTreeMap<String, String>,
    /// The component with the largest [share](Self::shares) of each column, from 1, or 0 for a column with no shares.
    pub labels: Vec<usize>,
    /// The misfit plus the penalty or prior, at the start and after each iteration.
    pub history: Vec<f64>,
}

/// A prior with nothing left to `auto`.
#[derive(Clone, Debug, Serialize)]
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
pub struct Surveyed {
    /// The number of components.
    pub rank: usize,
    /// That of the best restart.
    pub misfit: f64,
    /// How stable the clusters were.
    pub cophenetic: f64,
    /// A cluster for each column, from 1.
    pub clusters: Vec<usize>,
    /// The mean [similarity](Stability::similarity) of the least stable component.
    pub least_similarity: f64,
    #[serde(skip)]
    pub(crate) consensus: Option<Consensus>,
}

impl Fit {
    /// DH: the data without their noise or gaps.
    pub fn product(&self) -> Array2<f64> {
        product(self.d.view(), self.h.view())
    }

    /// Each component's share of each column's total in DH, in the shape of H: proportions, or exposures. Unlike H,
    /// they do not depend on how D is scaled. Each column sums to 1, unless its fit is zero.
    pub fn shares(&self) -> Array2<f64> {
        shares(&self.factors())
    }

    pub(crate) fn factors(&self) -> Pair {
        [self.d.t().as_standard_layout().into_owned(), self.h.clone()]
    }

    /// What it makes of the observations, with its baseline.
    pub(crate) fn predict(&self, data: &Data) -> Array2<f64> {
        let predicted = data.predict(&self.factors());
        if let Some(baseline) = &self.baseline { predicted + &baseline.values } else { predicted }
    }

    /// Makes each column of H add up to one.
    pub(super) fn close(&mut self, data: &Data, settings: &Settings) {
        let (before, mut factors) = (data.misfit(&self.predict(data), self.loss), self.factors());
        closure::scale(&mut factors, settings.held());
        // Fitting H again would undo what a prior, a penalty or a constraint has done to it.
        let is_free =
            !settings.has_priors() && !settings.columns.unimodal && settings.columns.shrink() == Shrink::default();
        if is_free && self.loss == Divergence::Squares && data.is_matrix() {
            let is_used = factors[1].sum_axis(Axis(0)).mapv(|sum| f64::from(sum > 0.0));
            factors[1] = closure::amounts(factors[0].t(), data.values(), data.weights()) * is_used;
        }
        closure::normalise(&mut factors[1]);
        self.labels = largest_shares(&factors);
        let [d, h] = factors;
        (self.d, self.h) = (d.t().as_standard_layout().into_owned(), h);

        let after = data.misfit(&self.predict(data), self.loss);
        self.misfit += after - before;
        // Exact data have next to no misfit, and rounding can multiply that.
        let size = data.misfit(&Array2::from_elem(data.values().dim(), data.level()), self.loss);
        if after > MOST_CLOSING_COST * before + 1e-4 * size {
            self.warnings.push(Warning::NotSummingToOne { before, after });
        }
    }

    /// A fit of these factors. The caller adds whatever else it knows.
    ///
    /// A column that is all zero in the `data` gets no activations. The solvers only bring them near to that.
    pub(super) fn new(
        mut factors: Pair,
        data: Option<Matrix<'_>>,
        loss: Divergence,
        history: Vec<f64>,
        runs: &[Vec<usize>],
    ) -> Result<Self> {
        if !factors.iter().flatten().chain(history.last()).all(|value| value.is_finite()) {
            return Err(Error::invalid("the fit overflowed; bring the data, penalties and scales nearer to 1"));
        }
        for column in data.iter().flat_map(Matrix::zero_columns) {
            factors[1].column_mut(column).fill(0.0);
        }
        let best = labels(&factors);
        let largest = largest_shares(&factors);
        let used: Vec<usize> = (0..largest.len()).filter(|column| largest[*column] > 0).collect();
        let [d, h] = factors;
        Ok(Self {
            rank: h.nrows(),
            consensus: (runs.len() > 1 && !used.is_empty()).then(|| Consensus::among(&used, runs, &best, h.nrows())),
            labels: largest,
            d: d.t().as_standard_layout().into_owned(),
            h,
            loss,
            history,
            misfit: 0.0,
            noise: 0.0,
            converged: false,
            rows: None,
            columns: None,
            baseline: None,
            warnings: Vec::new(),
            choices: Vec::new(),
            survey: Vec::new(),
            posterior: None,
            stability: None,
            volume_weight: None,
            settings: BTreeMap::new(),
        })
    }

    /// The text of `fit.json`, with the `warnings` in a front end's own words.
    pub fn to_json(&self, warnings: &[String]) -> String {
        #[derive(Serialize)]
        struct Worded<'a> {
            #[serde(flatten)]
            fit: &'a Fit,
            warnings: &'a [String],
        }
        serde_json::to_string_pretty(&Worded { fit: self, warnings }).expect("every key is a string")
    }

    pub(super) fn add_warnings(&mut self, matrix: Option<Matrix<'_>>, settings: &Settings) {
        if !self.converged {
            self.warnings.push(Warning::NotConverged(settings.iterations));
        }
        if matches!(settings.rank, Rank::Auto | Rank::Pruned) && self.rank == settings.max_rank {
            self.warnings.push(Warning::RankAtLimit(self.rank));
        }
        let sizes = self.d.sum_axis(Axis(0)) * self.h.sum_axis(Axis(1));
        let empty = sizes.iter().filter(|&&size| size <= 1e-9 * sizes.sum()).count();
        if empty > 0 {
            self.warnings.push(Warning::EmptyComponents { empty, rank: self.rank });
        }
        if let Some(warning) = self.stability.as_ref().and_then(Stability::warning) {
            self.warnings.push(warning);
        }
        if settings.baseline.is_none() && settings.rows.grid.is_none() && settings.ordered(self.rank) == 0 {
            self.warnings.extend(shared_background(self.d.view()).map(Warning::SharedBackground));
        }
        let Some(Matrix::Dense { values, .. }) = matrix else { return };
        for (side, warning) in [Warning::BlankRows, Warning::BlankColumns].into_iter().enumerate() {
            let lines = if side == 0 { values } else { values.transposed() };
            let (count, length) = lines.dim();
            let blank = (0..count).filter(|&line| (0..length).all(|at| lines.get(line, at).is_nan())).count();
            let inferred = settings.priors()[side].has_kernel() || (side == 0 && settings.held() == self.rank);
            if blank > 0 && !inferred {
                self.warnings.push(warning(blank));
            }
        }
    }
}

/// The component with the largest share of each column, from 1, or 0 for a column with no shares.
fn largest_shares(factors: &Pair) -> Vec<usize> {
    let label = |shares: ArrayView1<'_, f64>| if shares.sum() > 0.0 { greatest(shares.iter().copied()) + 1 } else { 0 };
    shares(factors).columns().into_iter().map(label).collect()
}
