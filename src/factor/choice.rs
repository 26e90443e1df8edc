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

/// A value of a setting, and its score.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scored<T> {
    pub value: T,
    pub score: f64,
}

/// The value with the lowest score.
pub(super) fn lowest<T: Copy>(trials: &[Scored<T>]) -> T {
    trials.iter().min_by(|a, b| a.score.total_cmp(&b.score)).expect("at least one trial").value
}

impl Choice {
    pub(super) fn new<T: ToString>(setting: &str, criterion: Criterion, chosen: &T, trials: &[Scored<T>]) -> Self {
        let trials = trials.iter().map(|trial| Trial { value: trial.value.to_string(), score: trial.score }).collect();
        Self { setting: setting.to_owned(), criterion, chosen: chosen.to_string(), trials }
    }
}

/// A rank that the data chose, and the record of that.
pub(super) struct ChosenRank {
    pub rank: usize,
    pub choice: Choice,
}

/// Scores ranks from 1 up to at most `most`, and returns the best.
///
/// A further component must lower the score by more than `margin` gives for the best score so far.
pub(super) fn climb_ranks<E>(
    most: usize,
    criterion: Criterion,
    margin: impl Fn(f64) -> f64,
    mut score: impl FnMut(usize) -> Result<f64, E>,
) -> Result<ChosenRank, E> {
    let mut best = Scored { value: 1, score: score(1)? };
    let mut trials = vec![best];
    while trials.len() < most.min(best.value + PATIENCE + best.value / 4) {
        let rank = trials.len() + 1;
        let trial = Scored { value: rank, score: score(rank)? };
        if trial.score + margin(best.score) < best.score || !best.score.is_finite() {
            best = trial;
        }
        trials.push(trial);
    }
    Ok(ChosenRank { rank: best.value, choice: Choice::new("rank", criterion, &best.value, &trials) })
}
