//! Progress reports and cancellation for long work.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// How far a piece of long work has come.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// What is being done, such as `learning`.
    pub stage: &'a str,
    /// Units of work finished in this stage.
    pub done: u64,
    /// Units of work in this stage, or 0 when that is not known.
    pub total: u64,
    /// The current score in decibels, for work that has one.
    pub score: Option<f32>,
}

/// A callback that long work reports to, from any thread. It cancels the work by returning `Break`.
#[derive(Clone, Copy)]
pub struct Progress<'a>(&'a (dyn Fn(Step<'_>) -> ControlFlow<()> + Sync));

impl<'a> Progress<'a> {
    /// Hears nothing and never cancels.
    pub const NONE: Progress<'static> = Progress(&|_| ControlFlow::Continue(()));

    /// Reports to `callback`.
    pub fn new(callback: &'a (dyn Fn(Step<'_>) -> ControlFlow<()> + Sync)) -> Self {
        Self(callback)
    }

    #[doc(hidden)]
    pub fn report(self, stage: &str, done: u64, total: u64) -> Result<()> {
        self.send(Step { stage, done, total, score: None })
    }

    #[doc(hidden)]
    pub fn send(self, step: Step<'_>) -> Result<()> {
        if (self.0)(step).is_break() { Err(Error::cancelled()) } else { Ok(()) }
    }
}

/// A way to end a refiner's training early, from any thread, and keep what it has learned. Clones share one switch.
#[derive(Clone, Debug, Default)]
pub struct EarlyStop(Arc<AtomicBool>);

impl EarlyStop {
    /// Asks the training to finish.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether that has been asked.
    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
