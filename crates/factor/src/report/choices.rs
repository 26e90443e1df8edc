//! The scores behind what the data chose.

use separate_report::{Chart, Curve};

use crate::{Choice, Criterion, Surveyed};

pub(super) fn chart(choice: &Choice) -> Chart {
    let scores = || choice.trials.iter().map(|trial| trial.score);
    let least = scores().fold(f64::INFINITY, f64::min);
    let (label, shift) = match choice.criterion {
        Criterion::Evidence => ("log evidence lost", least),
        Criterion::HeldOut => ("held-out loss over the best", least),
        Criterion::Relevance => ("relevance", 0.0),
    };
    let numbers: Option<Vec<f64>> = choice.trials.iter().map(|trial| trial.value.parse().ok()).collect();
    let places = numbers.clone().unwrap_or_else(|| (0..choice.trials.len()).map(|place| place as f64).collect());
    let points: Vec<(f64, f64)> = places.into_iter().zip(scores().map(|score| score - shift)).collect();
    let x_label = if choice.criterion == Criterion::Relevance { "component" } else { &choice.setting };
    let mut chart = Chart::new(x_label, label).caption(format!("{}: {}", choice.setting, choice.chosen));
    if let Some(chosen) = choice.trials.iter().position(|trial| trial.value == choice.chosen) {
        chart = chart.ring(points[chosen]);
    }
    let chart = chart.with(Curve::new(points).dotted());
    // Short enough for a tick's label.
    let short = |value: &str| value.replace("weibull:", "W ").replace("exponential", "exp.").replace("-normal", "-n.");
    match numbers {
        None => chart.categories(choice.trials.iter().map(|trial| short(&trial.value)).collect()),
        Some(_) if choice.setting == "rank" => chart,
        Some(_) => chart.log_x(),
    }
}

/// The stability of the clusters and the misfit, against the rank.
pub(super) fn survey(survey: &[Surveyed], kept: usize) -> Vec<Chart> {
    let Some(kept) = survey.iter().find(|surveyed| surveyed.rank == kept) else { return Vec::new() };
    let chart = |label: &str, of: fn(&Surveyed) -> f64| {
        let point = |surveyed: &Surveyed| (surveyed.rank as f64, of(surveyed));
        Chart::new("rank", label).with(Curve::new(survey.iter().map(point)).dotted()).ring(point(kept))
    };
    let why =
        format!("The ring marks rank {}, which was kept: the lowest whose clusters are as stable as any.", kept.rank);
    vec![
        chart("cophenetic coefficient", |surveyed| surveyed.cophenetic).caption(why),
        chart("misfit", |surveyed| surveyed.misfit)
            .caption("The misfit always falls with the rank, so it does not choose."),
    ]
}
