//! From the sources that a request names, or from nothing, to models and a refiner.

use separate_audio::{Format, Reader};
use separate_base::{Progress, Result};
use separate_engine::model::in_order;
use separate_engine::{Effort, Model, Purpose, Refiner, Refining, Separator, Store, Training};
use separate_turns::Turns;
use separate_turns::segmenter::Provider;

use crate::conversation::Conversation;
use crate::notice::{Notice, Notify, WhyFast};
use crate::refining::RefinerChoice;
use crate::request::{Quality, Request};
use crate::saving::save_models;
use crate::sources::{self, Named};

/// With less overlap than this in a whole recording, a refiner is not worth the wait.
const LEAST_OVERLAP_SECONDS: f64 = 2.0;

/// What stays the same through all the learning of one request.
pub(super) struct Learner {
    pub request: Request,
    pub store: Store,
    pub training: Training,
    pub segmenter: Provider,
    /// The length of the recording, if there is only one.
    pub seconds: Option<f64>,
}

/// What recordings are separated with.
#[derive(Clone, Default)]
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
        if let Some(recording) = timed.filter(|_| self.request.follows_turns() && !self.request.finds_people()) {
            // Those who gave labels, or asked for turns, expect them to be followed.
            let is_expected = labels.is_some() || self.request.turns == Some(true);
            let notify = &mut |notice| {
                if is_expected || !matches!(notice, Notice::TurnsNotFollowed { .. }) {
                    notify(notice);
                }
            };
            let labels = self.request.labels.as_ref().zip(labels.as_ref());
            turns = self.conversation(recording, progress).follow(&known, &mut new, labels, notify)?;
        }
        if turns.is_some() && self.wants_only_turns() {
            return Ok(Learned { turns, ..Learned::default() });
        }
        let learned = sources::learn(&new, &self.training, progress, notify)?;
        if self.request.save {
            self.save(&learned)?;
        }
        known.extend(learned);
        // Models that cannot work together are refused here, once, and before a refiner is trained.
        if known.len() > 1 {
            Separator::new(&known, None, Format::new(16_000, 1)?, &self.request.settings)?;
        }
        let mut refiner = None;
        if !self.request.finds_people() {
            refiner =
                self.refiner(&known, self.request.learns(), self.request.save, turns.as_ref(), progress, notify)?;
        }
        Ok(Learned { models: known, refiner, turns })
    }

    /// Finds the people in a recording, and learns those who are not among the `given` sources. Those who sound like
    /// someone from an `earlier` recording get that name. One that `gives_names` to later ones needs its models.
    pub(super) fn found(
        &self,
        given: &Learned,
        earlier: &[Model],
        gives_names: bool,
        recording: &Reader,
        progress: Progress<'_>,
        notify: Notify<'_>,
    ) -> Result<Learned> {
        let conversation = self.conversation(recording, progress);
        let people = conversation.find_turns(self.request.wanted(), &given.models, earlier, notify)?;
        if people.turns.is_some() && self.wants_only_turns() && !gives_names {
            return Ok(Learned { turns: people.turns, ..Learned::default() });
        }
        let (new, turns) = (conversation.learn(&people, notify)?, people.turns);
        let (is_new, mut refiner) = (!new.is_empty(), given.refiner.clone());
        // A stranger whom nobody asked for is not stored.
        let is_saved = self.request.save && self.request.finds_people();
        if is_saved {
            self.save(&new)?;
        }
        let models = [given.models.clone(), new].concat();
        if is_new || self.request.finds_people() {
            refiner =
                self.refiner(&models, is_new || self.request.learns(), is_saved, turns.as_ref(), progress, notify)?;
        }
        // One speaker has no masks to fall back on.
        let turns = turns.filter(|_| self.request.follows_turns() || models.len() == 1);
        Ok(Learned { models, refiner, turns })
    }

    /// The people in a recording who are not among the `given` sources, with no word to the user.
    pub(super) fn voices(&self, given: &Learned, recording: &Reader, progress: Progress<'_>) -> Result<Vec<Model>> {
        Ok(self.conversation(recording, progress).find_people(self.request.wanted(), &given.models, &mut |_| {})?.0)
    }

    /// Whether the turns are all that is written, so that no dictionary is needed.
    fn wants_only_turns(&self) -> bool {
        self.request.job.no_stems && !self.request.save && self.request.follows_turns()
    }

    pub(super) fn conversation<'a>(&'a self, recording: &'a Reader, progress: Progress<'a>) -> Conversation<'a> {
        let Self { training, segmenter, .. } = self;
        Conversation { training, segmenter, recording, excluded: &[], rest: &[], progress }
    }

    fn save(&self, models: &[Model]) -> Result<()> {
        save_models(models, &self.store, &self.request.origin(), self.request.job.existing)
    }

    /// `is_new` says whether any of the `models` has just been learned, and `is_saved` whether those were stored.
    fn refiner(
        &self,
        models: &[Model],
        is_new: bool,
        is_saved: bool,
        turns: Option<&Turns>,
        progress: Progress<'_>,
        notify: Notify<'_>,
    ) -> Result<Option<Refiner>> {
        let request = &self.request;
        if request.job.no_stems {
            return Ok(None);
        }
        let loaded = request.loaded.refiner.as_ref().filter(|_| request.quality != Some(Quality::Fast));
        if let Some(refiner) = loaded.filter(|refiner| in_order(models).is_ok_and(|models| refiner.is_for(&models))) {
            notify(Notice::UsingRefiner { causal: refiner.info.causal });
            return Ok(Some(refiner.clone()));
        }
        // Beside a noise, a refiner has to work on every frame, and not only where two people talk.
        let talk = turns.filter(|turns| is_new && turns.noises.is_empty());
        let purpose = match talk {
            Some(_) if is_saved || !request.follows_turns() => Purpose::Speakers,
            Some(_) => Purpose::Overlaps,
            None => Purpose::Sources,
        };
        let mut refining =
            Refining { effort: request.effort, seed: request.learning.seed, purpose, ..Refining::default() };
        let is_asked = is_saved || request.quality.is_some() || request.effort != Effort::default();
        if is_new && !is_asked {
            // Without turns, the sources may overlap throughout.
            refining = refining.worth(talk.map(Turns::overlap_seconds).or(self.seconds).unwrap_or(f64::INFINITY));
        }
        let choice = RefinerChoice {
            stored_only: false,
            quality: request.quality,
            refining,
            by_default: is_new,
            // Voices that are saved may overlap in the next recording.
            needless: turns.filter(|_| !is_saved).and_then(|turns| why_needless(turns, is_new)),
            transient: is_new && !is_saved,
        };
        choice.choose(models, &self.store, progress, notify)
    }
}

/// Why these turns leave a refiner nothing to gain, if they do. One for sources that are new would have to be trained.
fn why_needless(turns: &Turns, is_new: bool) -> Option<WhyFast> {
    if is_new && !turns.noises.is_empty() {
        return Some(WhyFast::Noise);
    }
    if turns.noises.is_empty() && turns.places().is_some_and(|places| places.are_apart()) {
        return Some(WhyFast::Apart);
    }
    (turns.overlap_seconds() < LEAST_OVERLAP_SECONDS).then_some(WhyFast::NoOverlap)
}
