//! What a caller chooses about a refiner's training.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::EarlyStop;

/// How long a refiner trains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effort {
    /// A fifth of the usual work.
    Quick,
    /// A minute or two on two cores.
    #[default]
    Normal,
    /// Up to eight times the usual work, on a wider network.
    Long,
}

impl std::fmt::Display for Effort {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// How a refiner is trained.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Refining {
    /// How long it trains.
    pub effort: Effort,
    /// Steps of training, in place of the number that the effort gives.
    pub steps: Option<usize>,
    /// Sees no future frames, for live use.
    pub causal: bool,
    /// Seeds every random choice.
    pub seed: u64,
    /// A file in which training keeps its state when cancelled, and from which the same training resumes.
    pub checkpoint: Option<PathBuf>,
    /// Ends the training early, after a few steps more to settle, with a refiner that can be used.
    pub early_stop: EarlyStop,
}

impl Refining {
    pub(super) fn total_steps(&self) -> usize {
        self.steps.unwrap_or(match self.effort {
            Effort::Quick => 560,
            Effort::Normal => 2800,
            Effort::Long => 14_000,
        })
    }
}
