//! The report on a factorization.

use askama::Template;
use ndarray::{Array2, Axis};

use super::components::{Panel, Points};
use super::{FactorFolder, choices};
use crate::factor::{Consensus, Data, Fit, Settings};
use crate::report::plot::{Chart, Curve, HeatMap, number};

/// A cluster's list of columns stops at this many.
const MOST_LISTED: usize = 60;

#[derive(Template)]
#[template(path = "factors.html")]
pub(super) struct Page<'a> {
    title: &'a str,
    fit: &'a Fit,
    facts: Vec<(&'static str, String)>,
    loss: Chart,
    factors: [(&'static str, Panel); 2],
    leaders: Vec<String>,
    matrices: Vec<HeatMap>,
    sample: Vec<String>,
    choices: Vec<Chart>,
    consensus: Vec<HeatMap>,
    clusters: Vec<(usize, String)>,
}

impl<'a> Page<'a> {
    pub fn new(folder: &'a FactorFolder, data: &Data, settings: &Settings, fit: &'a Fit) -> Self {
        let rows = Points::new("row", fit.d.nrows(), &folder.names.rows, &settings.rows);
        let columns = Points::new("column", fit.h.ncols(), &folder.names.columns, &settings.columns);
        let (d, h) = match &fit.posterior {
            Some(found) => (
                rows.panel(found.d.mean.t(), Some([found.d.lower.t(), found.d.upper.t()])),
                columns.panel(found.h.mean.view(), Some([found.h.lower.view(), found.h.upper.view()])),
            ),
            None => (rows.panel(fit.d.t(), None), columns.panel(fit.h.view(), None)),
        };
        let predicted = data.predict(&fit.factors());
        let surveyed = fit.survey.iter().filter_map(|surveyed| Some((surveyed.rank, surveyed.consensus.as_ref()?)));
        let alone = fit.consensus.iter().filter(|_| fit.survey.is_empty()).map(|consensus| (fit.rank, consensus));
        Self {
            title: &folder.title,
            fit,
            facts: facts(folder, data, settings, fit),
            loss: loss(&fit.history),
            factors: [("D: what each component looks like", d), ("H: how much of it each column holds", h)],
            leaders: rows.leaders(fit.d.t()),
            matrices: matrices(data, &predicted),
            sample: data.as_matrix().map_or(Vec::new(), |_| sample(data, fit, &predicted, [&rows, &columns])),
            choices: fit.choices.iter().map(choices::chart).chain(choices::survey(&fit.survey, fit.rank)).collect(),
            consensus: surveyed.chain(alone).map(consensus).collect(),
            clusters: fit.consensus.iter().flat_map(|consensus| clusters(consensus, fit.rank, &columns)).collect(),
        }
    }
}

fn facts(folder: &FactorFolder, data: &Data, settings: &Settings, fit: &Fit) -> Vec<(&'static str, String)> {
    let ([rows, columns], (missing, count)) = (data.shape(), (data.missing(), data.values().len()));
    let mut facts = vec![("Matrix", format!("{rows} × {columns}")), ("Rank", fit.rank.to_string())];
    facts.extend(data.as_matrix().is_none().then(|| ("Observations", format!("{count} linear combinations"))));
    facts.extend((missing > 0).then(|| ("Missing", format!("{missing} of {count} values"))));
    facts.push(("Misfit", format!("{} ({})", number(fit.misfit), fit.loss)));
    facts.push((
        "Noise",
        format!("{} ({})", number(fit.noise), if settings.noise.is_some() { "given" } else { "estimated" }),
    ));
    for (name, prior) in [("Prior on D", &fit.rows), ("Prior on H", &fit.columns)] {
        facts.extend(prior.iter().map(|prior| (name, format!("{}, {}", prior.kernel, prior.link))));
    }
    facts.extend(fit.consensus.iter().map(|_| ("Restarts", settings.restarts().to_string())));
    if let Some(found) = &fit.posterior {
        let mixing = |r_hat: f64, effective: f64| format!("R-hat {r_hat:.2}, {effective:.0} effective samples");
        facts.extend([
            (
                "Samples",
                format!("{} in {} chains, {:.0}% accepted", found.samples, found.chains, 100.0 * found.acceptance),
            ),
            ("Worst of DH", mixing(found.r_hat, found.effective_samples)),
            ("Worst of the factors", mixing(found.factor_r_hat, found.factor_effective_samples)),
            ("Noise, 90% interval", format!("{} to {}", number(found.noise[0]), number(found.noise[2]))),
        ]);
    }
    facts.extend(folder.truth.iter().map(|truth| ("RMSE to the truth", number(truth.error(fit)))));
    facts
}

fn loss(history: &[f64]) -> Chart {
    let last = history.last().copied().unwrap_or(0.0);
    let excess = history.iter().enumerate().map(|(iteration, loss)| (iteration as f64, loss - last));
    let caption = format!("The loss ends at {} after {} iterations.", number(last), history.len().saturating_sub(1));
    Chart::new("iteration", "loss above its last value").log_y().with(Curve::new(excess)).caption(caption)
}

/// The data and the fit in the same colours, and what is left.
fn matrices(data: &Data, predicted: &Array2<f64>) -> Vec<HeatMap> {
    // A few huge entries must not leave all the others dark.
    let range = |values: &Array2<f64>| {
        let stride = (values.len() / 20_000) | 1;
        let mut some: Vec<f64> = values.iter().step_by(stride).copied().filter(|value| !value.is_nan()).collect();
        some.sort_by(f64::total_cmp);
        [0.01, 0.99].map(|share| some.get((share * some.len() as f64) as usize).copied().unwrap_or(0.0))
    };
    let residual = &data.values() - predicted;
    let (fitted, aspect) = (range(predicted), (predicted.ncols() as f64 / predicted.nrows() as f64).clamp(0.8, 2.5));
    [
        ("Data", data.values(), fitted),
        ("Fit", predicted.view(), fitted),
        ("Data − fit", residual.view(), range(&residual)),
    ]
    .map(|(name, values, [low, high])| HeatMap::new(values).range(low, high).aspect(aspect).caption(name).key(""))
    .into()
}

/// The column with the largest fit, beside its data.
fn sample(data: &Data, fit: &Fit, predicted: &Array2<f64>, [rows, columns]: [&Points<'_>; 2]) -> Vec<String> {
    let sums = predicted.sum_axis(Axis(0));
    let at = (0..sums.len()).max_by(|&a, &b| sums[a].total_cmp(&sums[b])).unwrap_or(0);
    let name = columns.names.get(at).cloned().unwrap_or_else(|| format!("column {}", at + 1));
    let (values, fitted) = (data.values(), predicted.column(at));
    if rows.is_grid() {
        let images = [("data", values.column(at)), ("fit", fitted)];
        return images
            .map(|(what, values)| rows.image(values).caption(format!("{name}: {what}")).key("").to_string())
            .into();
    }
    let ends = fit.posterior.as_ref().map(|found| [found.product.lower.column(at), found.product.upper.column(at)]);
    let chart = Chart::new(rows.label, "").size(1060.0, 260.0).caption(format!("in {name}, the largest"));
    let chart = chart.with(rows.curve(values.column(at), None).named("data").colour(5));
    vec![chart.with(rows.curve(fitted, ends).named("fit").colour(1)).to_string()]
}

fn consensus((rank, consensus): (usize, &Consensus)) -> HeatMap {
    let caption = format!("Rank {rank}: cophenetic coefficient {:.3}", consensus.cophenetic);
    HeatMap::new(consensus.matrix.view()).range(0.0, 1.0).caption(caption).key("")
}

/// The size and the members of each cluster.
fn clusters(consensus: &Consensus, rank: usize, columns: &Points<'_>) -> Vec<(usize, String)> {
    let name = |at: usize| columns.names.get(at).cloned().unwrap_or_else(|| (at + 1).to_string());
    let cluster = |number: usize| {
        let members = || (0..consensus.clusters.len()).filter(|&at| consensus.clusters[at] == number);
        let more = members().nth(MOST_LISTED).map(|_| "…".to_owned());
        (members().count(), members().take(MOST_LISTED).map(name).chain(more).collect::<Vec<_>>().join(", "))
    };
    (1..=rank).map(cluster).collect()
}
