//! The report on a factorization.

use askama::Template;
use ndarray::Axis;
use separate_report::{Bars, Chart, Curve, HeatMap, number};

use super::clusters::{Clustering, clusterings};
use super::components::{Factor, Panel, Points};
use super::{FactorFolder, choices, comparison, shares};
use crate::{Data, Fit, Posterior, Settings};

#[derive(Template)]
#[template(path = "factors.html")]
pub(super) struct Page<'a> {
    title: &'a str,
    fit: &'a Fit,
    warnings: &'a [String],
    components: Vec<String>,
    facts: Vec<Fact>,
    loss: String,
    d: Panel,
    leaders: Vec<String>,
    h: Panel,
    shares: Bars,
    share_table: Vec<(String, Vec<String>)>,
    /// The shares as images, if the columns form a grid.
    share_maps: Option<Panel>,
    matrices: Vec<HeatMap>,
    sample: Vec<String>,
    choices: Vec<String>,
    clusterings: Vec<Clustering>,
}

/// A row of the table at the top.
struct Fact {
    name: String,
    value: String,
}

impl<'a> Page<'a> {
    pub fn new(
        folder: &'a FactorFolder,
        data: &Data,
        settings: &Settings,
        fit: &'a Fit,
        warnings: &'a [String],
    ) -> Self {
        let names = &folder.names;
        let rows = Points::new("row", &names.corner, fit.d.nrows(), &names.rows, &settings.rows, &folder.axes[0]);
        let columns = Points::new("column", "", fit.h.ncols(), &names.columns, &settings.columns, &folder.axes[1]);
        let components = folder.component_names(fit.rank);
        let shares = fit.shares();
        let colours = &shares::colours(&shares);

        let peaks_at_one =
            fit.d.fold_axis(Axis(0), 0.0, |peak, value| value.max(*peak)).iter().all(|peak| (peak - 1.0).abs() < 1e-9);
        let (d_unit, h_unit) =
            if peaks_at_one { ("relative to its peak", "in the data's units") } else { ("value", "amount") };
        let mut d = Factor { values: fit.d.t(), ends: None, components: &components, colours, unit: d_unit };
        let mut h = Factor { values: fit.h.view(), ends: None, components: &components, colours, unit: h_unit };
        if let Some(found) = &fit.posterior {
            d = Factor { values: found.d.mean.t(), ends: Some([found.d.lower.t(), found.d.upper.t()]), ..d };
            h = Factor { values: found.h.mean.view(), ends: Some([found.h.lower.view(), found.h.upper.view()]), ..h };
        }
        let of_shares = Factor { values: shares.view(), ends: None, components: &components, colours, unit: "share" };
        let charts = fit.choices.iter().map(choices::chart).chain(choices::survey(&fit.survey, fit.rank));
        Self {
            title: &folder.title,
            fit,
            warnings,
            facts: facts(folder, data, settings, fit),
            loss: loss(&fit.history).responsive(),
            d: rows.panel(&d),
            leaders: rows.leaders(fit.d.t()),
            h: columns.panel(&h),
            shares: shares::bars(&shares, &fit.labels, &components, colours, &columns),
            share_table: shares::table(&shares, fit.posterior.as_ref().map(|found| &found.shares), &columns),
            share_maps: columns.is_grid().then(|| columns.panel(&of_shares)),
            matrices: comparison::matrices(data, fit, [&rows, &columns]),
            sample: if data.is_matrix() {
                comparison::largest_column(data, fit, [&rows, &columns])
            } else {
                Vec::new()
            },
            choices: charts.map(Chart::responsive).collect(),
            clusterings: clusterings(fit, &columns),
            components,
        }
    }
}

fn facts(folder: &FactorFolder, data: &Data, settings: &Settings, fit: &Fit) -> Vec<Fact> {
    let mut facts = Vec::new();
    let mut add = |name: &str, value: String| facts.push(Fact { name: name.to_owned(), value });
    let [rows, columns] = data.shape();
    add("Matrix", format!("{rows} × {columns}"));
    if let Some(sparse) = data.as_sparse() {
        add("Stored", format!("{} values that are not zero", sparse.stored().len()));
    }
    if !data.is_matrix() {
        add("Observations", format!("{} linear combinations", data.values().len()));
    }
    if data.missing() > 0 {
        add("Missing", format!("{} of {} values", data.missing(), data.values().len()));
    }
    add("Rank", fit.rank.to_string());
    add("Misfit", format!("{} ({})", number(fit.misfit), fit.loss));
    let times = if data.weights().is_some() { " times each value's uncertainty" } else { "" };
    add(
        "Noise",
        format!("{}{times} ({})", number(fit.noise), if settings.noise.is_some() { "given" } else { "estimated" }),
    );
    if let Some(weight) = fit.volume_weight {
        add("Weight of the volume", number(weight));
    }
    for (name, fitted, asked) in
        [("Prior on D", &fit.rows, &settings.rows), ("Prior on H", &fit.columns, &settings.columns)]
    {
        let Some(prior) = fitted else { continue };
        let mut text = format!("{}, {}, mean {}", prior.kernel, prior.link, number(prior.scale));
        if let Some(mirror) = asked.mirror {
            text += &format!(", mirrored along axis {} with strength {}", mirror.axis, mirror.strength);
        }
        add(name, text);
    }
    if let Some(baseline) = &fit.baseline {
        add("Baseline", format!("smooth over {}", number(baseline.length)));
    }
    if let Some(found) = &fit.posterior {
        posterior_facts(found, &mut add);
    }
    if let Some(truth) = &folder.truth {
        add("RMSE to the truth", number(truth.error(fit)));
    }
    facts
}

fn posterior_facts(found: &Posterior, mut add: impl FnMut(&str, String)) {
    let mixing = |r_hat: f64, effective: f64| format!("R-hat {r_hat:.2}, {effective:.0} effective samples");
    add("Samples", format!("{} in {} chains, {:.0}% accepted", found.samples, found.chains, 100.0 * found.acceptance));
    add("Worst of DH", mixing(found.r_hat, found.effective_samples));
    add("Worst of the factors", mixing(found.factor_r_hat, found.factor_effective_samples));
    add("Noise, 90% interval", format!("{} to {}", number(found.noise[0]), number(found.noise[2])));
    for sampled in &found.sampled {
        let [lower, mean, upper] = [sampled.lower, sampled.mean, sampled.upper].map(number);
        let name = sampled.setting.replacen("row", "Row", 1).replacen("column", "Column", 1);
        add(
            &name,
            format!("{mean}, 90% interval {lower} to {upper}; {}", mixing(sampled.r_hat, sampled.effective_samples)),
        );
    }
}

fn loss(history: &[f64]) -> Chart {
    let last = history.last().copied().unwrap_or(0.0);
    let excess = history.iter().enumerate().map(|(iteration, loss)| (iteration as f64, loss - last));
    let caption = format!("The loss ends at {} after {} iterations.", number(last), history.len().saturating_sub(1));
    Chart::new("iteration", "loss above its last value").log_y().with(Curve::new(excess)).caption(caption)
}
