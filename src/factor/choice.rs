//! The record of a setting that the data chose.

use serde::Serialize;

/// Ranks are tried in rising order until this many in a row are no better.
const PATIENCE: usize = 2;

/// One setting that was learned, and the scores behind it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// Such as `rank`, `row link` or `column length, axis 1`.
    pub setting: String,
    /// What the scores are.
    pub criterion: Criterion,
    /// The value that was taken.
    pub chosen: String,
    /// The values that were tried, with the other settings at their best so far.
    pub trials: Vec<Trial>,
}

/// One value of a setting, and its score.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trial {
    /// As it is written on the command line.
    pub value: String,
    /// See [`Criterion`].
    pub score: f64,
}

/// How values of a setting were compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Criterion {
    /// The mean loss on entries that the fit did not see. Lower is better.
    HeldOut,
    /// Laplace's approximation of −ln p(data). Lower is better.
    Evidence,
    /// The length that each component is left with after pruning, as a share of the longest.
    Relevance,
}

impl Choice {
    pub(super) fn new<T: ToString>(setting: &str, criterion: Criterion, chosen: &T, trials: &[(T, f64)]) -> Self {
        let trials = trials.iter().map(|(value, score)| Trial { value: value.to_string(), score: *score }).collect();
        Self { setting: setting.to_owned(), criterion, chosen: chosen.to_string(), trials }
    }
}

/// Scores ranks from 1 up to at most `most`, and returns the best with the record.
///
/// A further component must lower the score by more than `margin` gives for the best score so far.
pub(super) fn climb_ranks<E>(
    most: usize,
    criterion: Criterion,
    margin: impl Fn(f64) -> f64,
    mut score: impl FnMut(usize) -> Result<f64, E>,
) -> Result<(usize, Choice), E> {
    let mut trials = vec![(1, score(1)?)];
    let mut best = trials[0];
    while trials.len() < most.min(best.0 + PATIENCE + best.0 / 4) {
        let trial = (trials.len() + 1, score(trials.len() + 1)?);
        if trial.1 + margin(best.1) < best.1 || !best.1.is_finite() {
            best = trial;
        }
        trials.push(trial);
    }
    Ok((best.0, Choice::new("rank", criterion, &best.0, &trials)))
}
