//! Plain NMF: the choice of rank, penalty and start, around the solvers.

use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::Axis;
use separate_base::{Progress, Result};
use separate_math::nmf::Divergence;
use separate_math::nmf::solve::{Constraint, Matrix, Pair, Penalty, Plan, Problem, Shrink, Tick};
use separate_math::random::seeded;

use crate::arrange::{largest_first, rescale, standard};
use crate::choice::{ChosenRank, climb_ranks};
use crate::holdout::Holdout;
use crate::min_volume::{self, Balanced};
use crate::restarts::{EQUALLY_GOOD, Restart, best_of};
use crate::{Criterion, Data, Fit, Rank, Settings, Start};

/// `matrix` is that of `data`.
pub(super) fn fit(data: &Data, matrix: Matrix<'_>, settings: &Settings, progress: Progress<'_>) -> Result<Fit> {
    let chosen = match settings.rank {
        Rank::Fixed(rank) => return fit_rank(matrix, rank, settings, progress),
        _ if settings.prunes(data) => prune(matrix, settings, progress)?,
        _ => hold_out(data, settings, progress)?,
    };
    Ok(Fit { choices: vec![chosen.choice], ..fit_rank(matrix, chosen.rank, settings, progress)? })
}

pub(super) fn fit_rank(matrix: Matrix<'_>, rank: usize, settings: &Settings, progress: Progress<'_>) -> Result<Fit> {
    let (restarts, done) = (settings.restarts(), AtomicU64::new(0));
    let tick = |iteration: usize| match restarts {
        1 => progress.report("fitting", iteration as u64, 0),
        _ => progress.report(&format!("fitting rank {rank}"), done.load(Ordering::Relaxed), restarts as u64),
    };
    let balances = settings.min_volume.is_some() && settings.loss == Divergence::Squares;
    let balanced = if balances { Balanced::new(matrix) } else { None };
    let problem = Problem::constrained(
        balanced.as_ref().map_or(matrix.reborrow(), Balanced::matrix),
        settings.loss,
        constraint(settings),
    );

    let mut plan = Plan {
        penalty: penalty(settings),
        constraint: constraint(settings),
        held: settings.held(),
        iterations: settings.iterations,
        tolerance: settings.tolerance,
    };
    let mut volume_weight = None;
    let mut first = None;
    if let Some(asked) = settings.min_volume {
        let weight = *volume_weight.insert(min_volume::weight(asked, &problem, settings.loss, rank, &tick)?);
        plan.constraint = Constraint::Volume(weight * problem.size());
    } else if plan.penalty == Penalty::NONE && plan.held == 0 && problem.has_gaps() {
        let (weak, rough) = problem.cautious_fit(&problem.singular_start(rank), &tick)?;
        plan.penalty = weak;
        first = Some(rough.factors);
    }

    let (best, all) = best_of(restarts, |restart| {
        let start = match (&settings.initial, &first) {
            (Some([d, h]), _) if restart == 0 => [d.t().to_owned(), h.clone()],
            (_, Some(first)) if restart == 0 && settings.start == Start::Nndsvd => first.clone(),
            _ => start(&problem, rank, settings, restart),
        };
        let solution = problem.solve(&settle(&problem, start, &plan, &tick)?, &plan, &tick)?;
        done.fetch_add(1, Ordering::Relaxed);
        let mut factors = solution.factors.clone();
        if let Some(balanced) = &balanced {
            factors[1] *= &balanced.scales;
        }
        Ok(Restart { objective: solution.objective(), factors, fit: solution })
    })?;

    let Restart { factors, fit: mut solution, .. } = best;
    // Fits of exact data differ by their rounding, which is a share of the data and not of the misfit.
    let slack = if restarts > 1 { EQUALLY_GOOD * solution.misfit + 1e-8 * problem.size() } else { 0.0 };
    if balanced.is_some() {
        let measure = Plan { iterations: 0, ..Plan::ROUGH };
        solution.misfit = Problem::new(matrix, settings.loss).solve(&factors, &measure, &tick)?.misfit;
    }
    let factors = present(factors, settings);
    Ok(Fit {
        misfit: solution.misfit,
        noise: problem.dispersion(&solution).max(0.0).sqrt(),
        converged: solution.converged,
        stability: all.stability(&factors, plan.held, slack),
        volume_weight,
        ..Fit::new(factors, Some(matrix), settings.loss, solution.history, &all.labels)?
    })
}

fn start(problem: &Problem<'_>, rank: usize, settings: &Settings, restart: usize) -> Pair {
    let mut random = seeded(settings.seed, restart as u64);
    match &settings.dictionary {
        Some(dictionary) => problem.start_beside(dictionary.t(), rank, &mut random),
        None if restart > 0 || settings.start == Start::Random => problem.random_start(rank, &mut random),
        None if settings.min_volume.is_some() => problem.purest_start(rank),
        None => problem.singular_start(rank),
    }
}

/// Brings a start near the data before a constraint binds it, which would otherwise keep its accidents for good.
fn settle(problem: &Problem<'_>, start: Pair, plan: &Plan, tick: Tick<'_>) -> Result<Pair> {
    match plan.constraint {
        Constraint::None => Ok(start),
        Constraint::Unimodal(_) => {
            let free = Plan { constraint: Constraint::None, iterations: 100, ..*plan };
            Ok(problem.solve(&start, &free, tick)?.factors)
        }
        Constraint::Volume(_) => min_volume::with_fitted_h(problem, start, tick),
    }
}

/// The kind of constraint that the settings ask for. A volume has no weight yet.
fn constraint(settings: &Settings) -> Constraint {
    match settings.priors().map(|prior| prior.unimodal) {
        _ if settings.min_volume.is_some() => Constraint::Volume(0.0),
        [false, false] => Constraint::None,
        sides => Constraint::Unimodal(sides),
    }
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
    match penalty(settings) {
        _ if settings.initial.is_some() => factors,
        penalty if penalty == Penalty::NONE || settings.dictionary.is_some() => standard(factors, settings),
        Penalty::Normalised { side, .. } => {
            let lengths = factors[1 - side].pow2().sum_axis(Axis(1)).sqrt();
            rescale(&mut factors, side, &lengths);
            largest_first(factors)
        }
        _ => largest_first(factors),
    }
}

/// The rank that automatic relevance determination leaves.
pub(super) fn prune(matrix: Matrix<'_>, settings: &Settings, progress: Progress<'_>) -> Result<ChosenRank> {
    let tick = |iteration: usize| progress.report("pruning components", iteration as u64, 0);
    let relevances = Problem::new(matrix, settings.loss).relevances(settings.largest_rank(matrix.shape()), &tick)?;
    Ok(ChosenRank::surviving(relevances))
}

/// The lowest rank that predicts hidden entries as well as any.
fn hold_out(data: &Data, settings: &Settings, progress: Progress<'_>) -> Result<ChosenRank> {
    let holdout = Holdout::new(data, settings.loss, settings.seed)?;
    let held = settings.held();
    let score = |rank: usize| {
        let stage = format!("trying rank {rank}");
        let tick = |iteration: usize| progress.report(&stage, iteration as u64, 0);
        let fit = |_, shown: &[f64]| {
            let problem = Problem::new(data.matrix_of(shown).expect("a plain matrix"), settings.loss);
            let mut plan = Plan { held, iterations: 300, ..Plan::ROUGH };
            let factors = if held > 0 {
                start(&problem, rank, settings, 0)
            } else {
                let (weak, rough) = problem.cautious_fit(&problem.singular_start(rank), &tick)?;
                plan.penalty = weak;
                rough.factors
            };
            if penalty(settings) != Penalty::NONE {
                plan.penalty = penalty(settings);
            }
            Ok((data.operator().apply(&problem.solve(&factors, &plan, &tick)?.factors), ()))
        };
        holdout.score(fit).map(|(score, _)| score)
    };
    climb_ranks(held.max(1)..=settings.largest_rank(data.shape()), Criterion::HeldOut, score)
}
