//! The fit with Gaussian-process priors: the search for its settings, its restarts, and its samples.

use std::sync::atomic::{AtomicU64, Ordering};

use separate_base::{Progress, Result};

use crate::arrange::standard;
use crate::gp::Posterior;
use crate::model::{Model, descend_from_best, start_from_mode};
use crate::prior::written;
use crate::restarts::{EQUALLY_GOOD, Restart, best_of};
use crate::{Data, Fit, FittedBaseline, FittedPrior, Settings, Start, sampling, search};

pub(super) fn fit(data: &Data, settings: &Settings, progress: Progress<'_>) -> Result<Fit> {
    let model = Model::new(data, settings)?;
    let found = search::run(&model, progress)?;
    let likelihood = model.likelihood(data.flat(), &found.best)?;
    let sides = model.sides(&found.best)?;
    let known = model.known(&sides[0]);
    let posterior = Posterior { sides, rank: found.best.rank, likelihood: &*likelihood, known: known.as_ref() };

    let (restarts, done) = (settings.restarts(), AtomicU64::new(0));
    let tick = |iteration: usize| match restarts {
        1 => progress.report("fitting", iteration as u64, 0),
        _ => {
            progress.report(&format!("fitting rank {}", posterior.rank), done.load(Ordering::Relaxed), restarts as u64)
        }
    };
    let descent = model.descent(settings.iterations, settings.tolerance);
    let (best, all) = best_of(restarts, |restart| {
        let singular = restart == 0 && settings.start == Start::Nndsvd;
        let mut starts = model.starts(&posterior, data.flat(), singular, restart, &tick)?;
        starts
            .extend(found.factors.iter().filter(|_| restart == 0).map(|factors| start_from_mode(&posterior, factors)));
        let mode = descend_from_best(&posterior, starts, &descent, &tick)?;
        done.fetch_add(1, Ordering::Relaxed);
        Ok(Restart { objective: mode.objective(), factors: posterior.factors(mode.latent.view()), fit: mode })
    })?;

    let mode = best.fit;
    let factors = standard(best.factors, settings);
    let mut fit = Fit {
        misfit: mode.misfit,
        noise: if model.dispersion.is_some() && settings.noise.is_none() {
            (2.0 * mode.misfit / likelihood.count() as f64).sqrt()
        } else {
            mode.dispersion.sqrt()
        },
        converged: mode.converged,
        stability: all.stability(&factors, settings.held(), EQUALLY_GOOD * mode.misfit / mode.dispersion),
        ..Fit::new(factors, data.as_matrix(), settings.loss, mode.history.clone(), &all.labels)?
    };
    [fit.rows, fit.columns] = [0, 1].map(|side| {
        let kernels = settings.priors()[side].each_kernel().iter().zip(&found.best.lengths[side]);
        let kernel = written(kernels.map(|(kernel, lengths)| kernel.with_lengths(lengths)));
        Some(FittedPrior { kernel, link: written(&found.best.links[side]), scale: posterior.sides[side].mean })
    });
    if let Some((background, length)) = model.background(data.flat(), &found.best)?.zip(found.best.baseline) {
        fit.baseline = Some(FittedBaseline { values: background.under(&fit.factors()), length });
    }
    fit.choices = found.choices;
    if settings.samples > 0 {
        let summary = sampling::sample(&model, &found.best, &posterior, &mode, &fit.factors(), progress)?;
        for warning in summary.warnings() {
            fit.warnings.push(warning);
        }
        fit.posterior = Some(summary);
    }
    Ok(fit)
}
