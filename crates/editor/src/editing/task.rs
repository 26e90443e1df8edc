//! What takes time, and how far it has come.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use separate_base::results::Obstacle;
use separate_base::{EarlyStop, Result, Step};
use separate_engine::Effort;
use serde::{Deserialize, Serialize};

use super::deliver::{Delivery, Export};

/// A stage must have run for this many seconds before its speed is believed.
const SETTLING_SECONDS: f64 = 1.5;

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "task", rename_all = "snake_case")]
pub enum Task {
    /// Finds so many people afresh, or as many as there are.
    Find {
        count: Option<usize>,
    },
    /// Follows these voices from the store.
    UseSaved {
        names: Vec<String>,
    },
    /// Finds the turns again, from the corrections.
    Relearn,
    /// Learns again what the project's folder has lost.
    #[serde(skip)]
    Restore,
    /// Takes the names and corrections of an earlier version of the recording.
    CarryOver,
    /// Adds a speaker who is alone in this stretch.
    AddSpeaker {
        span: [f64; 2],
    },
    /// Takes the noise from the store.
    UseNoise {
        name: String,
    },
    Refine {
        effort: Effort,
    },
    /// `agreed` are the files in its way that the user has agreed to lose.
    Export {
        #[serde(flatten)]
        wanted: Export,
        #[serde(default)]
        agreed: Vec<Obstacle>,
    },
    SaveVoices {
        #[serde(default)]
        agreed: Vec<Obstacle>,
    },
}

/// One task of each kind can run at a time, but nothing else is learned beside a refiner.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Learn,
    Refine,
    Export,
    Save,
}

impl Kind {
    pub(super) fn changes_voices(self) -> bool {
        matches!(self, Self::Learn | Self::Refine)
    }
}

impl Task {
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Refine { .. } => Kind::Refine,
            Self::Export { .. } => Kind::Export,
            Self::SaveVoices { .. } => Kind::Save,
            _ => Kind::Learn,
        }
    }

    /// What undoing its result would undo.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Relearn => "what was learned from the corrections",
            Self::CarryOver => "what was carried over",
            Self::AddSpeaker { .. } => "the new speaker",
            Self::UseNoise { .. } => "the noise",
            Self::Refine { .. } => "the refiner",
            _ => "the change of speakers",
        }
    }
}

/// How a task ended.
pub struct Outcome {
    /// Each has a higher number than the one before.
    pub number: u64,
    pub kind: Kind,
    pub result: Result<Delivery>,
}

/// How far a task has come.
#[derive(Clone, Serialize)]
pub struct Status {
    kind: Kind,
    stage: String,
    /// The share of that stage that is done.
    done: Option<f64>,
    seconds_left: Option<f64>,
    stopping: bool,
}

pub(super) struct Running {
    pub kind: Kind,
    pub early_stop: EarlyStop,
    cancelled: AtomicBool,
    stage: Mutex<Stage>,
}

struct Stage {
    name: String,
    began: Instant,
    /// The units that were done when it began, as when a training resumes.
    first: u64,
    done: u64,
    total: u64,
}

impl Stage {
    fn new(name: &str, first: u64) -> Self {
        Self { name: name.to_owned(), began: Instant::now(), first, done: first, total: 0 }
    }
}

impl Running {
    pub fn new(kind: Kind) -> Self {
        let stage = Mutex::new(Stage::new("starting", 0));
        Self { kind, early_stop: EarlyStop::default(), cancelled: AtomicBool::new(false), stage }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// The task's progress callback.
    pub fn hear(&self, step: Step<'_>) -> ControlFlow<()> {
        let mut stage = self.stage.lock().unwrap_or_else(PoisonError::into_inner);
        // What a stage does before its first unit says nothing of its speed.
        if stage.name != step.stage || step.done < stage.done || stage.done == 0 {
            *stage = Stage::new(step.stage, step.done);
        }
        (stage.done, stage.total) = (step.done, step.total);
        if self.cancelled.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn status(&self) -> Status {
        let stage = self.stage.lock().unwrap_or_else(PoisonError::into_inner);
        let (elapsed, left) = (stage.began.elapsed().as_secs_f64(), stage.total.saturating_sub(stage.done));
        let is_steady = stage.total > 0 && stage.done > stage.first && elapsed > SETTLING_SECONDS;
        Status {
            kind: self.kind,
            stage: stage.name.clone(),
            done: (stage.total > 0).then(|| stage.done as f64 / stage.total as f64),
            seconds_left: is_steady.then(|| elapsed * left as f64 / (stage.done - stage.first) as f64),
            stopping: self.early_stop.is_requested() || self.cancelled.load(Ordering::Relaxed),
        }
    }
}
