//! From the sources that a request names, or from nothing, to models and a refiner.

use super::conversation::Conversation;
use super::notice::{Notice, Notify};
use super::refining::RefinerChoice;
use super::request::{Quality, Request};
use super::sources::{self, Named};
use crate::audio::{Format, Reader};
use crate::turns::Turns;
use crate::{Model, Progress, Refiner, Refining, Result, Separator, Store, Training};

/// With less overlap than this in a whole recording, a refiner is not worth the wait.
const LEAST_OVERLAP_SECONDS: f64 = 2.0;

/// What stays the same through all the learning of one request.
pub(super) struct Learner {
    pub request: Request,
    pub store: Store,
    pub training: Training,
}

/// What recordings are separated with.
#[derive(Default)]
pub(super) struct Learned {
    pub models: Vec<Model>,
    pub refiner: Option<Refiner>,
    /// The turns of the one recording that it was learned from, if they were found on the way.
    pub turns: Option<Turns>,
}

impl Learner {
    /// Learns the `named` sources, to go with the `known` models. `timed` is the recording that times are about.
    pub(super) fn named(
        &self,
        mut known: Vec<Model>,
        Named { mut new, labels }: Named,
        timed: Option<&Reader>,
        progress: Progress<'_>,
        notify: Notify<'_>,
    ) -> Result<Learned> {
        let mut turns = None;
        if let Some(recording) = timed.filter(|_| self.request.follows_turns()) {
            turns = self.conversation(recording, progress).follow(&known, &mut new, labels.as_ref(), notify)?;
        }
        let learned = sources::learn(&new, &self.training, progress, notify)?;
        self.save(&learned)?;
        known.extend(learned);
        // Models that cannot work together are refused here, once, and before a refiner is trained.
        Separator::new(&known, None, Format::new(16_000, 1)?, &self.request.settings)?;
        let refiner = self.refiner(&known, turns.as_ref(), progress, notify)?;
        Ok(Learned { models: known, refiner, turns })
    }

    /// Finds the people in a recording, and learns them.
    pub(super) fn found(&self, recording: &Reader, progress: Progress<'_>, notify: Notify<'_>) -> Result<Learned> {
        let (models, turns) = self.conversation(recording, progress).find_speakers(notify)?;
        self.save(&models)?;
        let refiner = self.refiner(&models, Some(&turns), progress, notify)?;
        // One speaker has no masks to fall back on.
        let turns = (self.request.follows_turns() || models.len() == 1).then_some(turns);
        Ok(Learned { models, refiner, turns })
    }

    pub(super) fn conversation<'a>(&'a self, recording: &'a Reader, progress: Progress<'a>) -> Conversation<'a> {
        Conversation { request: &self.request, training: &self.training, recording, excluded: &[], progress }
    }

    fn save(&self, models: &[Model]) -> Result<()> {
        if self.request.save { sources::save(models, &self.store, self.request.job.existing) } else { Ok(()) }
    }

    fn refiner(
        &self,
        models: &[Model],
        turns: Option<&Turns>,
        progress: Progress<'_>,
        notify: Notify<'_>,
    ) -> Result<Option<Refiner>> {
        let request = &self.request;
        if let Some(refiner) = request.loaded.refiner.as_ref().filter(|_| request.quality != Some(Quality::Fast)) {
            notify(Notice::UsingRefiner { causal: refiner.info.causal });
            return Ok(Some(refiner.clone()));
        }
        let is_new = request.learns() || request.speakers().is_some();
        let choice = RefinerChoice {
            stored_only: false,
            quality: request.quality,
            refining: Refining { effort: request.effort, seed: request.learning.seed, ..Refining::default() },
            by_default: is_new,
            // Voices that are saved may overlap in the next recording.
            needless: !request.save && turns.is_some_and(|turns| turns.overlap_seconds() < LEAST_OVERLAP_SECONDS),
            transient: is_new && !request.save,
        };
        choice.choose(models, &self.store, progress, notify)
    }
}
