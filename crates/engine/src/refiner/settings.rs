//! What a caller chooses about a refiner's training.

use std::path::PathBuf;

use separate_base::EarlyStop;
use serde::{Deserialize, Serialize};

use crate::Model;

/// How long a refiner trains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    /// A fifth of the usual steps.
    Quick,
    /// A minute or two on two cores.
    #[default]
    Normal,
    /// Up to ten times the usual work, on a wider network.
    Long,
}

impl std::fmt::Display for Effort {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What a refiner will be used on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// Any mixture of the sources, which may be voices, noises or instruments.
    #[default]
    Sources,
    /// Conversations of people who were learned from one.
    Speakers,
    /// The overlaps in that one conversation, and nothing else.
    Overlaps,
}

impl Purpose {
    /// Whether it is for spontaneous talk, in which two are heard at most, and seldom sound as they did in the examples.
    pub(super) fn is_talk(self) -> bool {
        self != Self::Sources
    }
}

/// How a refiner is trained.
#[derive(Clone, Debug, Default)]
pub struct Refining {
    /// How long it trains.
    pub effort: Effort,
    /// Steps of training, in place of the number that the effort gives.
    pub steps: Option<usize>,
    /// Sees no future frames, for live use.
    pub causal: bool,
    /// Trains a causal one for this [`Settings::delay_ms`](crate::Settings::delay_ms), which then serves no other.
    pub delay_ms: Option<f32>,
    /// Seeds every random choice.
    pub seed: u64,
    /// A file in which training keeps its state when cancelled, and from which the same training resumes.
    pub checkpoint: Option<PathBuf>,
    /// Ends the training early, after a few steps more to settle, with a refiner that can be used.
    pub early_stop: EarlyStop,
    #[doc(hidden)]
    pub purpose: Purpose,
    /// Ends the training early when it no longer gains on the examples that were kept out.
    #[doc(hidden)]
    pub while_gaining: bool,
}

/// The steps that any overlap is worth, those that each second of it adds, and the most. The first keeps a minute of talk
/// within half a minute on two cores, and the last an hour within two minutes.
const LEAST_STEPS: f64 = 600.0;
const STEPS_A_SECOND: f64 = 4.0;
const MOST_STEPS: f64 = 2200.0;
/// The share of those steps that other sources than talk get, since each of theirs takes over twice as long.
const SOURCES_SHARE: f64 = 0.4;

impl Refining {
    /// The same, for no longer than `seconds` of overlap are worth.
    #[doc(hidden)]
    pub fn worth(self, seconds: f64) -> Self {
        let share = if self.purpose.is_talk() { 1.0 } else { SOURCES_SHARE };
        let steps = (share * (LEAST_STEPS + STEPS_A_SECOND * seconds).min(MOST_STEPS)) as usize;
        Self { effort: Effort::Quick, steps: Some(steps), while_gaining: true, ..self }
    }

    /// The same, as it applies to some models: a delay makes it causal, and one of a window or more is none.
    #[doc(hidden)]
    pub fn applied_to(&self, models: &[Model]) -> Self {
        let is_short = |delay_ms: &f32| !models.iter().any(|model| model.info.training.window_ms <= *delay_ms);
        Self {
            causal: self.causal || self.delay_ms.is_some(),
            delay_ms: self.delay_ms.filter(is_short),
            ..self.clone()
        }
    }

    pub(super) fn total_steps(&self) -> usize {
        self.steps.unwrap_or(match self.effort {
            Effort::Quick => 560,
            Effort::Normal => 2800,
            Effort::Long => 14_000,
        })
    }
}
