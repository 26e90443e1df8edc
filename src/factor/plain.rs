//! Plain NMF: the choice of rank, penalty and start, around the solvers.

use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::{ArrayView2, Axis};

use super::choice::{ChosenRank, Scored, climb_ranks};
use super::fit::{Restart, best_of, largest_first, peaking_at_one, rescale};
use super::holdout::Holdout;
use super::{Choice, Criterion, Fit, Rank, Settings, Start};
use crate::gp::{Identity, Operator};
use crate::nmf::solve::{Pair, Penalty, Plan, Problem, Shrink, labels};
use crate::random::seeded;
use crate::{Progress, Result};

/// Above this many entries a matrix is not fitted once for each rank, but pruned.
const MOST_TO_REFIT: usize = 4_000_000;

pub(super) fn fit(matrix: ArrayView2<'_, f64>, settings: &Settings, progress: Progress<'_>) -> Result<Fit> {
    let (rank, choice) = match settings.rank {
        Rank::Fixed(rank) => (rank, None),
        _ if prunes(matrix, settings) => {
            prune(matrix, settings, progress).map(|found| (found.rank, Some(found.choice)))?
        }
        _ => hold_out(matrix, settings, progress).map(|found| (found.rank, Some(found.choice)))?,
    };
    let problem = Problem::new(matrix, settings.loss);
    let (restarts, done) = (settings.restarts(), AtomicU64::new(0));
    let tick = |iteration: usize| match restarts {
        1 => progress.report("fitting", iteration as u64, 0),
        _ => progress.report(&format!("fitting rank {rank}"), done.load(Ordering::Relaxed), restarts as u64),
    };
    let (penalty, first) = match (penalty(settings), &settings.dictionary) {
        (penalty, Some(dictionary)) => (penalty, Some(problem.start_from(dictionary.view()))),
        (Penalty::NONE, _) if problem.has_gaps() => {
            problem.cautious_fit(&problem.singular_start(rank), &tick).map(|found| (found.0, Some(found.1.factors)))?
        }
        (penalty, _) => (penalty, None),
    };
    let plan = Plan {
        penalty,
        hold_d: settings.dictionary.is_some(),
        iterations: settings.iterations,
        tolerance: settings.tolerance,
    };
    let (best, runs) = best_of(restarts, |restart| {
        let start = match plan.hold_d || (restart == 0 && settings.start == Start::Nndsvd) {
            true => first.clone().unwrap_or_else(|| problem.singular_start(rank)),
            false => problem.random_start(rank, &mut seeded(settings.seed, restart as u64)),
        };
        let solution = problem.solve(&start, &plan, &tick)?;
        done.fetch_add(1, Ordering::Relaxed);
        Ok(Restart { objective: solution.objective(), labels: labels(&solution.factors), fit: solution })
    })?;
    let noise = problem.dispersion(&best).max(0.0).sqrt();
    let fit = Fit::new(present(best.factors, settings), settings.loss, best.history, &runs)?;
    Ok(Fit { misfit: best.misfit, noise, converged: best.converged, choices: choice.into_iter().collect(), ..fit })
}

fn penalty(settings: &Settings) -> Penalty {
    let shrinks = settings.priors().map(|prior| prior.shrink());
    match shrinks.map(|shrink| shrink != Shrink::default()) {
        _ if settings.dictionary.is_some() => Penalty::Each([Shrink::default(), shrinks[1]]),
        [true, false] => Penalty::Normalised { side: 0, shrink: shrinks[0] },
        [false, true] => Penalty::Normalised { side: 1, shrink: shrinks[1] },
        _ => Penalty::Each(shrinks),
    }
}

/// Scales and orders the components, as far as the settings leave that open.
fn present(mut factors: Pair, settings: &Settings) -> Pair {
    if let Some(dictionary) = &settings.dictionary {
        let [_, h] = factors;
        return [dictionary.t().to_owned(), h];
    }
    largest_first(match penalty(settings) {
        Penalty::NONE => peaking_at_one(factors),
        Penalty::Normalised { side, .. } => {
            let lengths = factors[1 - side].pow2().sum_axis(Axis(1)).sqrt();
            rescale(&mut factors, side, &lengths);
            factors
        }
        _ => factors,
    })
}

/// Whether the rank is to be found by [`prune`].
pub(super) fn prunes(matrix: ArrayView2<'_, f64>, settings: &Settings) -> bool {
    settings.rank == Rank::Pruned || (settings.rank == Rank::Auto && matrix.len() > MOST_TO_REFIT)
}

/// The rank that automatic relevance determination leaves.
pub(super) fn prune(matrix: ArrayView2<'_, f64>, settings: &Settings, progress: Progress<'_>) -> Result<ChosenRank> {
    let tick = |iteration: usize| progress.report("pruning components", iteration as u64, 0);
    let shares = Problem::new(matrix, settings.loss).relevances(settings.largest_rank(matrix.dim().into()), &tick)?;
    let rank = shares.iter().filter(|&&share| share > 0.0).count().max(1);
    let trials: Vec<_> = (1..).zip(shares).map(|(value, score)| Scored { value, score }).collect();
    Ok(ChosenRank { rank, choice: Choice::new("rank", Criterion::Relevance, &rank, &trials) })
}

/// The rank that best predicts hidden entries.
fn hold_out(matrix: ArrayView2<'_, f64>, settings: &Settings, progress: Progress<'_>) -> Result<ChosenRank> {
    let identity = Identity(matrix.dim().into());
    let holdout = Holdout::new(matrix.to_slice().expect("row-major"), settings.loss, settings.seed)?;
    let score = |rank: usize| {
        let stage = format!("trying rank {rank}");
        let tick = |iteration: usize| progress.report(&stage, iteration as u64, 0);
        let fit = |_, shown: &[f64]| {
            let problem = Problem::new(identity.as_matrix(shown).expect("the same shape"), settings.loss);
            let (weak, rough) = problem.cautious_fit(&problem.singular_start(rank), &tick)?;
            let penalty = Some(penalty(settings)).filter(|&given| given != Penalty::NONE).unwrap_or(weak);
            let solution = problem.solve(&rough.factors, &Plan { penalty, iterations: 300, ..Plan::ROUGH }, &tick)?;
            Ok((identity.apply(&solution.factors), ()))
        };
        holdout.score(fit).map(|found| found.0)
    };
    climb_ranks(settings.largest_rank(identity.0), Criterion::HeldOut, |best| holdout.margin(best), score)
}
