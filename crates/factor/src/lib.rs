//! Non-negative factorization of any matrix, X ≈ DH, with or without Gaussian-process priors.

mod arrange;
mod baseline;
mod check;
mod choice;
mod closure;
mod data;
mod example;
mod fit;
mod gp;
mod holdout;
mod intervals;
mod kernel;
mod log_grid;
mod min_volume;
mod model;
mod plain;
mod prior;
mod process;
mod record;
pub mod report;
mod restarts;
mod sampling;
mod search;
mod settings;
mod view;
mod warning;

use std::ops::RangeInclusive;

use separate_base::{Error, Progress, Result};

pub use arrange::shares_of;
pub use baseline::FittedBaseline;
pub use choice::{Choice, Criterion, Trial};
pub use data::{Data, Weight};
pub use example::{Example, Generated};
pub use fit::{Fit, FittedPrior, Surveyed};
pub use intervals::{Band, Posterior, Sampled};
pub use kernel::{Kernel, Length, Link};
pub use prior::{Grid, Mirror, Prior};
pub use restarts::Stability;
pub use settings::{Rank, Settings, Start, VolumeWeight};
pub use view::View;
pub use warning::Warning;

pub use separate_math::nmf::solve::Consensus;

/// Factors `data`. The same arguments give the same result on one machine, whatever the number of threads.
///
/// # Errors
/// If the settings contradict each other or the data, if the job cannot fit in memory, or if `progress` cancels.
pub fn factor(data: &Data, settings: &Settings, progress: Progress<'_>) -> Result<Fit> {
    check::check(data, settings)?;
    // From inside the thread pool, a small parallel step costs no more than a call.
    rayon::scope(|_| {
        let mut fit = match settings.rank {
            Rank::Survey(least, most) => survey(data, settings, least..=most, progress)?,
            _ => fit_once(data, settings, progress)?,
        };
        if settings.sum_to_one {
            fit.close(data, settings);
        }
        fit.add_warnings(data.as_matrix(), settings);
        fit.settings = record::record(data.weights().is_some(), settings);
        Ok(fit)
    })
}

fn fit_once(data: &Data, settings: &Settings, progress: Progress<'_>) -> Result<Fit> {
    match data.as_matrix().filter(|_| !settings.has_priors()) {
        Some(matrix) => plain::fit(data, matrix, settings, progress),
        None => process::fit(data, settings, progress),
    }
}

/// Fits each rank, and keeps the lowest whose clusters are as stable as any.
fn survey(data: &Data, settings: &Settings, ranks: RangeInclusive<usize>, progress: Progress<'_>) -> Result<Fit> {
    /// Cophenetic coefficients this close count as equal.
    const TIE: f64 = 0.01;
    let cophenetic = |fit: &Fit| fit.consensus.as_ref().map_or(1.0, |consensus| consensus.cophenetic);
    let (mut surveyed, mut tied, mut best) = (Vec::new(), Vec::new(), f64::MIN);
    for rank in ranks {
        let settings = Settings { rank: Rank::Fixed(rank), restarts: Some(settings.restarts()), ..settings.clone() };
        let fit = fit_once(data, &settings, progress)?;
        surveyed.push(Surveyed {
            rank,
            misfit: fit.misfit,
            cophenetic: cophenetic(&fit),
            clusters: fit.consensus.iter().flat_map(|consensus| consensus.clusters.clone()).collect(),
            least_similarity: fit.stability.iter().flat_map(|found| found.similarity.clone()).fold(1.0, f64::min),
            consensus: fit.consensus.clone(),
        });
        best = best.max(cophenetic(&fit));
        tied.push(fit);
        tied.retain(|fit| cophenetic(fit) >= best - TIE);
    }
    let fit = tied.into_iter().next().ok_or_else(|| Error::invalid("the survey has no ranks"))?;
    Ok(Fit { survey: surveyed, ..fit })
}
