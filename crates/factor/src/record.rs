//! The settings as text, so that a saved fit says how it was made.

use std::collections::BTreeMap;

use crate::prior::written;
use crate::{Prior, Rank, Settings, Start, VolumeWeight};

/// Every setting that bears on the fit. One that is off is left out. `weighted` data have uncertainties.
pub(super) fn record(weighted: bool, settings: &Settings) -> BTreeMap<String, String> {
    let mut record = BTreeMap::new();
    let mut note = |name: &str, value: String| {
        record.insert(name.to_owned(), value);
    };
    note(
        "rank",
        match settings.rank {
            Rank::Fixed(rank) => rank.to_string(),
            Rank::Auto => "auto".to_owned(),
            Rank::Pruned => "ard".to_owned(),
            Rank::Survey(least, most) => format!("{least}-{most}"),
        },
    );
    if matches!(settings.rank, Rank::Auto | Rank::Pruned) {
        note("max rank", settings.max_rank.to_string());
    }
    note("loss", settings.loss.to_string());
    note("restarts", settings.restarts().to_string());
    let start = if settings.start == Start::Random { "random" } else { "nndsvd" };
    note("start", if settings.initial.is_some() { "given" } else { start }.to_owned());
    note("seed", settings.seed.to_string());
    note("iterations", settings.iterations.to_string());
    note("tolerance", format!("{:e}", settings.tolerance));
    if let Some(noise) = settings.noise {
        note("noise", noise.to_string());
    }
    if let Some(length) = settings.baseline {
        note("baseline", length.to_string());
    }
    if settings.sum_to_one {
        note("sum to one", "yes".to_owned());
    }
    if weighted {
        note("uncertainty", "one for each value".to_owned());
    }
    if settings.dictionary.is_some() {
        note("dictionary", format!("{} components", settings.held()));
    }
    match settings.min_volume {
        Some(VolumeWeight::Auto) => note("min volume", "auto".to_owned()),
        Some(VolumeWeight::Fixed(weight)) => note("min volume", weight.to_string()),
        None => {}
    }
    if settings.samples > 0 {
        note("samples", settings.samples.to_string());
        note("chains", settings.chains.to_string());
    }
    for (side, prior) in ["row", "column"].into_iter().zip(settings.priors()) {
        record_prior(prior, |name, value| note(&format!("{side} {name}"), value));
    }
    record
}

fn record_prior(prior: &Prior, mut note: impl FnMut(&str, String)) {
    if prior.has_kernel() {
        note("kernel", written(prior.each_kernel()));
    }
    if prior.link.is_some() || !prior.links.is_empty() {
        note("link", written(prior.each_link()));
    }
    if let Some(grid) = &prior.grid {
        note("grid", grid.0.iter().map(usize::to_string).collect::<Vec<_>>().join("x"));
    }
    if !prior.coordinates.is_empty() {
        note("coordinates", "given".to_owned());
    }
    if let Some(mirror) = prior.mirror {
        note("mirror", format!("{}:{}", mirror.axis, mirror.strength));
    }
    if let Some(scale) = prior.scale {
        note("scale", scale.to_string());
    }
    for (name, weight) in [("l1", prior.l1), ("l2", prior.l2)] {
        if weight > 0.0 {
            note(name, weight.to_string());
        }
    }
    if prior.unimodal {
        note("unimodal", "yes".to_owned());
    }
}
