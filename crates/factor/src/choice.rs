//! The record of a setting that the data chose.

use std::ops::RangeInclusive;

use ndarray::aview1;
use separate_base::Result;
use serde::Serialize;

/// Ranks are tried in rising order until this many in a row are no better.
const PATIENCE: usize = 2;

/// One setting that was learned, and the scores behind it.
#[derive(Clone, Debug, Serialize)]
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
pub struct Trial {
    /// As it is written on the command line.
    pub value: String,
    /// See [`Criterion`].
    pub score: f64,
}

/// How values of a setting were compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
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

impl ChosenRank {
    /// The rank that pruning leaves, given each component's relevance in falling order.
    pub fn surviving(relevances: Vec<f64>) -> Self {
        let rank = relevances.iter().filter(|&&share| share > 0.0).count().max(1);
        let trials: Vec<_> = (1..).zip(relevances).map(|(value, score)| Scored { value, score }).collect();
        Self { rank, choice: Choice::new("rank", Criterion::Relevance, &rank, &trials) }
    }
}

/// How well a model did. Lower is better.
#[derive(Clone, Debug)]
pub(super) struct Score {
    pub total: f64,
    /// For a held-out loss: the part of the total that falls in each row, and in each column.
    pub parts: Option<[Vec<f64>; 2]>,
    /// A difference from the total that is too small to be worth a component.
    pub margin: f64,
}

impl Score {
    /// Whether the data cannot tell this from the `best` score.
    ///
    /// Errors in one row or column go together, so it is whole rows and columns that must agree on a difference. One
    /// that halves the loss counts however few of them show it.
    fn ties_with(&self, best: &Self) -> bool {
        let excess = self.total - best.total;
        let (Some(parts), Some(best_parts)) = (&self.parts, &best.parts) else { return excess <= best.margin };
        let error = standard_error(&parts[0], &best_parts[0]).max(standard_error(&parts[1], &best_parts[1]));
        excess <= best.margin + (2.0 * error).min(best.total)
    }
}

/// The standard error of the sum of the differences between paired parts.
fn standard_error(first: &[f64], second: &[f64]) -> f64 {
    if first.len() < 3 {
        return 0.0;
    }
    (&aview1(first) - &aview1(second)).std(1.0) * (first.len() as f64).sqrt()
}

/// Scores ranks in rising order until they stop improving, and returns the lowest that ties with the best.
pub(super) fn climb_ranks(
    ranks: RangeInclusive<usize>,
    criterion: Criterion,
    mut score: impl FnMut(usize) -> Result<Score>,
) -> Result<ChosenRank> {
    let first = *ranks.start();
    let (mut scores, mut best) = (Vec::<Score>::new(), 0);
    for rank in ranks {
        let best_rank = first + best;
        if rank > best_rank + PATIENCE + best_rank / 4 {
            break;
        }
        let next = score(rank)?;
        if scores.get(best).is_some_and(|best| next.total + best.margin < best.total || !best.total.is_finite()) {
            best = scores.len();
        }
        scores.push(next);
    }
    let rank = first + (0..best).find(|&at| scores[at].ties_with(&scores[best])).unwrap_or(best);
    let trials: Vec<_> = (first..).zip(&scores).map(|(value, score)| Scored { value, score: score.total }).collect();
    Ok(ChosenRank { rank, choice: Choice::new("rank", criterion, &rank, &trials) })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rank chosen when each rank's loss falls in the columns like this.
    fn chosen(columns: [[f64; 6]; 3]) -> usize {
        let score = |rank: usize| {
            let total = columns[rank - 1].iter().sum();
            Ok(Score { total, parts: Some([vec![total], columns[rank - 1].to_vec()]), margin: 0.0 })
        };
        climb_ranks(1..=3, Criterion::HeldOut, score).unwrap().rank
    }

    #[test]
    fn a_component_must_help_many_columns_or_help_a_lot() {
        assert_eq!(chosen([[9.0; 6], [1.0; 6], [0.9; 6]]), 3);
        assert_eq!(chosen([[9.0; 6], [1.0; 6], [1.1, 0.9, 1.0, 1.0, 1.0, 0.4]]), 2);
        assert_eq!(chosen([[9.0; 6], [1.0, 1.0, 1.0, 1.0, 1.0, 30.0], [1.0; 6]]), 3);
    }
}
