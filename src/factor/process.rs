//! The fit with Gaussian-process priors: the search for its settings, its restarts, and its samples.

use std::sync::atomic::{AtomicU64, Ordering};

use super::fit::{Restart, best_of, largest_first, peaking_at_one};
use super::model::{Model, descend_from_best, start_from_mode};
use super::{Data, Fit, FittedPrior, Settings, Start, intervals, search};
use crate::gp::{Posterior, Sampler, likelihood};
use crate::nmf::solve::labels;
use crate::{Progress, Result};

pub(super) fn fit(data: &Data, settings: &Settings, progress: Progress<'_>) -> Result<Fit> {
    let model = Model::new(data, settings)?;
    let found = search::run(&model, progress)?;
    let likelihood = likelihood(settings.loss, data.operator(), data.flat());
    let posterior = Posterior { sides: model.sides(&found.best)?, rank: found.best.rank, likelihood: &*likelihood };

    let (restarts, done) = (settings.restarts(), AtomicU64::new(0));
    let tick = |iteration: usize| match restarts {
        1 => progress.report("fitting", iteration as u64, 0),
        _ => {
            progress.report(&format!("fitting rank {}", posterior.rank), done.load(Ordering::Relaxed), restarts as u64)
        }
    };
    let descent = model.descent(settings.iterations, settings.tolerance);
    let (mode, runs) = best_of(restarts, |restart| {
        let singular = restart == 0 && settings.start == Start::Nndsvd;
        let mut starts = model.starts(&posterior, data.flat(), singular, restart, &tick)?;
        starts
            .extend(found.factors.iter().filter(|_| restart == 0).map(|factors| start_from_mode(&posterior, factors)));
        let mode = descend_from_best(&posterior, starts, &descent, &tick)?;
        done.fetch_add(1, Ordering::Relaxed);
        Ok(Restart { objective: mode.objective(), labels: labels(&posterior.factors(mode.latent.view())), fit: mode })
    })?;

    let factors = largest_first(peaking_at_one(posterior.factors(mode.latent.view())));
    let mut fit = Fit::new(factors, settings.loss, mode.history.clone(), &runs)?;
    (fit.misfit, fit.noise, fit.converged) = (mode.misfit, mode.dispersion.sqrt(), mode.converged);
    [fit.rows, fit.columns] = [0, 1].map(|side| {
        let kernel = settings.priors()[side].kernel().with_lengths(&found.best.lengths[side]).to_string();
        Some(FittedPrior { kernel, link: found.best.links[side].to_string(), scale: posterior.sides[side].mean })
    });
    fit.choices = found.choices;
    if settings.samples > 0 {
        let Settings { chains, samples, seed, .. } = *settings;
        let sampler =
            Sampler { chains, draws: samples.div_ceil(chains), noise_unknown: settings.noise.is_none(), seed };
        let summary = intervals::summarise(sampler.run(&posterior, &mode, progress)?, &fit.factors(), progress)?;
        if let Some(warning) = summary.warning() {
            fit.warn(warning);
        }
        fit.posterior = Some(summary);
    }
    Ok(fit)
}
