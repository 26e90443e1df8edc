//! Learning the rank, the lengths and the links, one at a time, until none changes.
//!
//! The objective that a fit minimises cannot compare them, since it always favours the freest model. Small problems
//! are scored by the Laplace evidence, and others on held-out values.

use std::sync::atomic::{AtomicU64, Ordering};

use separate_base::{Progress, Result};
use separate_math::nmf::solve::{Pair, Tick};

use crate::choice::{ChosenRank, Score, Scored, climb_ranks, lowest};
use crate::gp::{Mode, Posterior, Side};
use crate::holdout::Holdout;
use crate::log_grid::LogGrid;
use crate::model::{Candidate, Model, descend_from_best, length_name, setting_name, start_from_mode};
use crate::{Choice, Criterion, Kernel, Length, Link, Rank, Start, plain};

/// The evidence takes a determinant, so it is used up to this many unknowns.
const MOST_FOR_EVIDENCE: usize = 2400;
/// A component must raise the log evidence by more than this.
const WEAK_EVIDENCE: f64 = 1.0;
const MOST_ROUNDS: usize = 3;
const ITERATIONS: usize = 400;
const TOLERANCE: f64 = 2e-6;

/// What a search ends with.
pub(super) struct Found {
    pub best: Candidate,
    /// The factors that the best candidate was scored with, if anything was scored.
    pub factors: Option<Pair>,
    pub choices: Vec<Choice>,
}

pub(super) fn run(model: &Model<'_>, progress: Progress<'_>) -> Result<Found> {
    let settings = model.settings;
    let first_link = |link: &Link| if *link == Link::Auto { Link::Exponential } else { *link };
    let first = Candidate {
        rank: settings.held().max(1),
        lengths: lengths(model, |grid| grid.at(0)),
        links: settings.priors().map(|prior| prior.each_link().iter().map(first_link).collect()),
        baseline: model.first_baseline(),
    };
    match (settings.rank, model.data.as_matrix()) {
        (Rank::Fixed(rank), _) => search(model, Candidate { rank, ..first }, Some(rank), progress),
        (Rank::Pruned, _) => shrink_and_search(model, first, progress),
        // Plain NMF knows no baseline.
        _ if settings.prunes(model.data) && settings.baseline.is_some() => shrink_and_search(model, first, progress),
        (_, Some(matrix)) if settings.prunes(model.data) => {
            let ChosenRank { rank, choice } = plain::prune(matrix, settings, progress)?;
            let mut found = search(model, Candidate { rank, ..first }, Some(rank), progress)?;
            found.choices.insert(0, choice);
            Ok(found)
        }
        _ => search(model, first, None, progress),
    }
}

/// Lets a shrinking prior find the rank, and then learns the other settings at that rank. If they change, so may the
/// rank.
fn shrink_and_search(model: &Model<'_>, mut candidate: Candidate, progress: Progress<'_>) -> Result<Found> {
    let mut shrunk = model.shrink(&candidate, progress)?;
    let mut round = 1;
    loop {
        candidate.rank = shrunk.chosen.rank;
        let mut found = search(model, candidate.clone(), Some(candidate.rank), progress)?;
        if found.best != candidate && round < MOST_ROUNDS {
            candidate = found.best.clone();
            shrunk = model.shrink(&candidate, progress)?;
        }
        if shrunk.chosen.rank == found.best.rank {
            found.choices.insert(0, shrunk.chosen.choice);
            return Ok(Found { factors: found.factors.or(Some(shrunk.factors)), ..found });
        }
        round += 1;
    }
}

/// Learns every `auto` setting from this start, and the `rank` too if it is not given.
fn search(model: &Model<'_>, best: Candidate, rank: Option<usize>, progress: Progress<'_>) -> Result<Found> {
    let settings = model.settings;
    let shortest = Candidate { lengths: lengths(model, |grid| grid.least), ..best.clone() };
    // A banded root of a short kernel has more unknowns than points.
    let mut unknowns = model.data.shape().iter().sum::<usize>();
    if unknowns <= MOST_FOR_EVIDENCE
        && (rank.is_none()
            || shortest != best
            || settings.priors().iter().any(|prior| prior.each_link().contains(&Link::Auto)))
    {
        unknowns = unknowns.max(model.sides(&shortest)?.iter().map(|side| side.root.shape().1).sum());
    }
    let (most_rank, affordable) = (settings.largest_rank(model.data.shape()), MOST_FOR_EVIDENCE / unknowns);
    let search = |criterion, most_rank| {
        Search {
            model,
            progress,
            criterion,
            holdout: None,
            best: best.clone(),
            choices: Vec::new(),
            tried: Vec::new(),
            fits: AtomicU64::new(0),
        }
        .run(rank.is_none().then_some(most_rank))
    };
    if affordable >= rank.unwrap_or(most_rank.min(settings.held() + 4)) {
        let found = search(Criterion::Evidence, most_rank.min(affordable))?;
        if rank.is_some() || found.best.rank < affordable || affordable >= most_rank {
            return Ok(found);
        }
    }
    search(Criterion::HeldOut, most_rank)
}

/// The lengths that were given, and for each `auto` one what `pick` takes from its grid.
fn lengths(model: &Model<'_>, pick: impl Fn(LogGrid) -> f64) -> [Vec<Vec<f64>>; 2] {
    [0, 1].map(|side| {
        let of_kernel = |kernel: &Kernel| {
            let length = |(axis, span)| match kernel.length(axis) {
                Length::Fixed(length) => length,
                Length::Auto => pick(LogGrid::of_lengths(span)),
            };
            model.geometries[side].spacings().into_iter().enumerate().map(length).collect()
        };
        model.settings.priors()[side].each_kernel().iter().map(of_kernel).collect()
    })
}

/// A candidate, its score, and the factors of each fit behind that.
struct Tried {
    candidate: Candidate,
    score: Score,
    factors: Vec<Pair>,
}

struct Search<'a> {
    model: &'a Model<'a>,
    progress: Progress<'a>,
    criterion: Criterion,
    /// Made when it is first needed.
    holdout: Option<Holdout<'a>>,
    best: Candidate,
    choices: Vec<Choice>,
    tried: Vec<Tried>,
    fits: AtomicU64,
}

impl Search<'_> {
    /// Learns the rank too, if `most_rank` is given.
    fn run(mut self, most_rank: Option<usize>) -> Result<Found> {
        for _ in 0..MOST_ROUNDS {
            let before = self.best.clone();
            if let Some(most) = most_rank {
                self.learn_rank(most)?;
            }
            if self.model.settings.baseline == Some(Length::Auto) {
                self.learn_baseline()?;
            }
            let (priors, held) = (self.model.settings.priors(), self.model.settings.held());
            let learned: Vec<usize> = (0..2).filter(|&side| self.model.learns(side, self.best.rank)).collect();
            // A dictionary's components have no use for a prior of their own.
            let first = |side: usize, count: usize| if side == 0 && count > 1 { held } else { 0 };
            for &side in &learned {
                let kernels = priors[side].each_kernel();
                for (index, kernel) in kernels.iter().enumerate().skip(first(side, kernels.len())) {
                    for axis in
                        (0..self.best.lengths[side][index].len()).filter(|&axis| kernel.length(axis) == Length::Auto)
                    {
                        self.learn_length(side, index, axis)?;
                    }
                }
            }
            for side in learned {
                let links = priors[side].each_link();
                for index in (first(side, links.len())..links.len()).filter(|&index| links[index] == Link::Auto) {
                    self.learn_link(side, index)?;
                }
            }
            if self.best == before {
                break;
            }
        }
        let factors =
            self.tried.into_iter().find(|tried| tried.candidate == self.best).and_then(|mut tried| tried.factors.pop());
        Ok(Found { best: self.best, factors, choices: self.choices })
    }

    fn learn_rank(&mut self, most: usize) -> Result<()> {
        let ranks = self.model.settings.held().max(1)..=most;
        let chosen =
            climb_ranks(ranks, self.criterion, |rank| self.score("the rank", Candidate { rank, ..self.best.clone() }))?;
        self.best.rank = chosen.rank;
        self.record(chosen.choice);
        Ok(())
    }

    fn learn_length(&mut self, side: usize, kernel: usize, axis: usize) -> Result<()> {
        let spacings = self.model.geometries[side].spacings();
        let setting = length_name(self.model, side, kernel, axis);
        let trials = LogGrid::of_lengths(spacings[axis]).search(self.best.lengths[side][kernel][axis], |length| {
            let mut candidate = self.best.clone();
            candidate.lengths[side][kernel][axis] = length;
            self.score(&setting, candidate).map(|score| score.total)
        })?;
        self.best.lengths[side][kernel][axis] = lowest(&trials);
        self.record(Choice::new(&setting, self.criterion, &lowest(&trials), &trials));
        Ok(())
    }

    /// Hidden values cannot tell a baseline from the components, so it is always scored by the evidence. The factors'
    /// own freedom is nearly the same at every length, and is left out.
    fn learn_baseline(&mut self) -> Result<()> {
        let (model, mut before) = (self.model, None::<Pair>);
        let sides = model.sides(&self.best)?;
        let known = model.known(&sides[0]);
        let tick = |_| self.progress.report("learning the baseline", self.fits.fetch_add(1, Ordering::Relaxed), 0);
        let (grid, mut least) = (LogGrid::of_baselines(&model.geometries[0]), f64::INFINITY);
        let trials = grid.search(self.best.baseline.unwrap_or(grid.at(0)), |length| {
            let candidate = Candidate { baseline: Some(length), ..self.best.clone() };
            let Some(likelihood) = &model.background(model.data.flat(), &candidate)? else { return Ok(0.0) };
            let posterior = Posterior { sides: sides.clone(), rank: candidate.rank, likelihood, known: known.as_ref() };
            let starts = match &before {
                Some(factors) => vec![start_from_mode(&posterior, factors)],
                None => model.starts(&posterior, model.data.flat(), model.settings.start == Start::Nndsvd, 0, &tick)?,
            };
            let mode = descend_from_best(&posterior, starts, &model.descent(ITERATIONS, TOLERANCE), &tick)?;
            let score = mode.objective() + likelihood.freedom();
            if score < least {
                (least, before) = (score, Some(posterior.factors(mode.latent.view())));
            }
            Ok(score)
        })?;
        self.best.baseline = Some(lowest(&trials));
        self.record(Choice::new("baseline length", Criterion::Evidence, &lowest(&trials), &trials));
        Ok(())
    }

    fn learn_link(&mut self, side: usize, index: usize) -> Result<()> {
        let setting = setting_name(side, "link", index, self.model.settings.priors()[side].links.len());
        let shape = if let Link::Weibull(shape) = self.best.links[side][index] { shape } else { 1.0 };
        let link_of = |shape: f64| if shape == 1.0 { Link::Exponential } else { Link::Weibull(shape) };
        let mut score = |link: Link| {
            let mut candidate = self.best.clone();
            candidate.links[side][index] = link;
            self.score(&setting, candidate).map(|score| score.total)
        };
        let shapes = LogGrid::SHAPES.search(shape, |shape| score(link_of(shape)))?;
        let mut trials: Vec<_> =
            shapes.iter().map(|shape| Scored { value: link_of(shape.value), score: shape.score }).collect();
        for link in [Link::Exponential, Link::HalfNormal] {
            if trials.iter().all(|trial| trial.value != link) {
                trials.push(Scored { value: link, score: score(link)? });
            }
        }
        self.best.links[side][index] = lowest(&trials);
        self.record(Choice::new(&setting, self.criterion, &lowest(&trials), &trials));
        Ok(())
    }

    /// Keeps the latest word on each setting.
    fn record(&mut self, choice: Choice) {
        self.choices.retain(|earlier| earlier.setting != choice.setting);
        self.choices.push(choice);
        // Only the best candidate's factors are started from.
        self.tried.iter_mut().filter(|tried| tried.candidate != self.best).for_each(|tried| tried.factors.clear());
    }

    fn score(&mut self, setting: &str, candidate: Candidate) -> Result<Score> {
        if let Some(tried) = self.tried.iter().find(|tried| tried.candidate == candidate) {
            return Ok(tried.score.clone());
        }
        let (model, settings) = (self.model, self.model.settings);
        if self.criterion == Criterion::HeldOut && self.holdout.is_none() {
            self.holdout = Some(Holdout::new(model.data, settings.loss, settings.seed)?);
        }
        let (sides, stage) = (model.sides(&candidate)?, format!("learning {setting}"));
        let tick = |_| self.progress.report(&stage, self.fits.fetch_add(1, Ordering::Relaxed), 0);
        let (mut score, factors) = match &self.holdout {
            Some(holdout) => holdout.score(|fold, shown| {
                let factors = self.with_mode(&candidate, &sides, fold, shown, &tick, |posterior, mode| {
                    posterior.factors(mode.latent.view())
                })?;
                Ok((model.predict(shown, &candidate, &factors)?, factors))
            })?,
            None => self.with_mode(&candidate, &sides, 0, model.data.flat(), &tick, |posterior, mode| {
                let score = Score { total: mode.negative_log_evidence(posterior), parts: None, margin: WEAK_EVIDENCE };
                (score, vec![posterior.factors(mode.latent.view())])
            })?,
        };
        if score.total.is_nan() {
            score.total = f64::INFINITY;
        }
        self.tried.push(Tried { candidate, score: score.clone(), factors });
        Ok(score)
    }

    /// Fits a candidate to the `values` of one fold, and returns what `judge` makes of its mode.
    fn with_mode<T>(
        &self,
        candidate: &Candidate,
        sides: &[Side; 2],
        fold: usize,
        values: &[f64],
        tick: Tick<'_>,
        judge: impl Fn(&Posterior<'_>, &Mode) -> T,
    ) -> Result<T> {
        let model = self.model;
        let (likelihood, known) = (model.likelihood(values, candidate)?, model.known(&sides[0]));
        let posterior =
            Posterior { sides: sides.clone(), rank: candidate.rank, likelihood: &*likelihood, known: known.as_ref() };
        let neighbours =
            self.tried.iter().filter(|tried| tried.candidate.rank == candidate.rank && !tried.factors.is_empty());
        // Each fold starts from factors of its own, since those of another have seen its hidden values.
        let starts = match neighbours.min_by(|a, b| a.score.total.total_cmp(&b.score.total)) {
            Some(neighbour) => vec![start_from_mode(&posterior, &neighbour.factors[fold])],
            None => model.starts(&posterior, values, model.settings.start == Start::Nndsvd, 0, tick)?,
        };
        let mode = descend_from_best(&posterior, starts, &model.descent(ITERATIONS, TOLERANCE), tick)?;
        Ok(judge(&posterior, &mode))
    }
}
