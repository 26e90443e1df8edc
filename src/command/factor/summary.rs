//! What is printed after a fit.

use std::path::PathBuf;

use crate::factor::{Fit, Posterior};
use crate::report::FactorFolder;

use crate::command::ui;

/// Longer lists of components are left to `fit.json` and the report.
const MOST_LISTED: usize = 12;

pub fn print(fit: &Fit, folder: &FactorFolder, files: &[PathBuf]) {
    for surveyed in &fit.survey {
        ui::say(format_args!(
            "rank {}: cophenetic {:.3}, misfit {}, least stability {:.3}",
            surveyed.rank,
            surveyed.cophenetic,
            short(surveyed.misfit),
            surveyed.least_similarity
        ));
    }
    let (rows, columns, iterations) = (fit.d.nrows(), fit.h.ncols(), fit.history.len() - 1);
    ui::say(format_args!("{rows} × {columns} at rank {}, after {iterations} iterations", fit.rank));
    ui::say(format_args!("misfit {} ({}), noise {}", short(fit.misfit), fit.loss, short(fit.noise)));
    if let Some(weight) = fit.volume_weight {
        ui::say(format_args!("minimum volume, with a weight of {weight:e}"));
    }
    if let (Some(d), Some(h)) = (&fit.rows, &fit.columns) {
        ui::say(format_args!("rows {} {}, columns {} {}", d.kernel, d.link, h.kernel, h.link));
    }
    if let Some(baseline) = &fit.baseline {
        ui::say(format_args!("a baseline of length {}", baseline.length));
    }
    if let Some(consensus) = &fit.consensus {
        let size = |cluster| consensus.clusters.iter().filter(|&&other| other == cluster).count().to_string();
        let sizes: Vec<String> = (1..=fit.rank).map(size).collect();
        ui::say(format_args!("clusters of {}, cophenetic {:.3}", sizes.join(", "), consensus.cophenetic));
    }
    if let Some(stability) = &fit.stability {
        let each: Vec<String> =
            stability.similarity.iter().take(MOST_LISTED).map(|cosine| format!("{cosine:.3}")).collect();
        ui::say(format_args!(
            "stability of each component {}{}; {} of {} other restarts fit as well",
            each.join(", "),
            if fit.rank > MOST_LISTED { ", …" } else { "" },
            stability.equally_good,
            stability.compared
        ));
    }
    if let Some(posterior) = &fit.posterior {
        print_posterior(posterior);
    }
    if let Some(truth) = &folder.truth {
        ui::say(format_args!("RMSE to the noiseless matrix {}", short(truth.error(fit))));
    }
    let names: Vec<_> = files.iter().filter_map(|file| file.file_name()?.to_str()).collect();
    ui::say(format_args!("wrote {} in {}", names.join(", "), folder.path.display()));
}

fn print_posterior(found: &Posterior) {
    // The worst of everything that is written, so that a healthy product cannot hide unhealthy factors.
    let r_hats = found.sampled.iter().map(|sampled| sampled.r_hat).chain([found.factor_r_hat]);
    let sizes = found.sampled.iter().map(|sampled| sampled.effective_samples).chain([found.factor_effective_samples]);
    ui::say(format_args!(
        "{} samples: R-hat {:.2}, at least {:.0} effective",
        found.samples,
        r_hats.fold(found.r_hat, f64::max),
        sizes.fold(found.effective_samples, f64::min)
    ));
    for sampled in &found.sampled {
        let [lower, mean, upper] = [sampled.lower, sampled.mean, sampled.upper].map(short);
        ui::say(format_args!("{} {mean}, 90% interval {lower} to {upper}", sampled.setting));
    }
}

fn short(value: f64) -> String {
    if (0.1..1e4).contains(&value) { format!("{value:.3}") } else { format!("{value:.3e}") }
}
