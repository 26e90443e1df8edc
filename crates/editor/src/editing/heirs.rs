//! When the speakers are found afresh: who is who, so that names and corrections stay with their people.

use ndarray::Array2;
use separate_base::name_key;
use separate_math::nmf::solve::best_match;
use separate_turns::SpeakerSet;
use serde::Serialize;

use super::project::Project;
use super::stretches::Stretches;

/// A speaker's heir has at least this share of their solo speech.
const LEAST_SHARE: f64 = 0.25;

/// Someone whom the user has named or corrected, and who is not among the new speakers.
#[derive(Clone, Debug, Serialize)]
pub struct Dropped {
    pub name: String,
    pub corrections: usize,
}

impl Project {
    /// Takes the speakers that a task has `found`. Each name and correction goes to its person's heir, or to nobody.
    pub(super) fn replace_speakers(&mut self, mut found: Self) -> Vec<Dropped> {
        let (heirs, mut dropped) = (self.heirs(&found), Vec::new());
        for (old, speaker) in self.speakers.iter().enumerate() {
            let corrections = self.corrections.spans(|speaking| speaking.has(old)).len();
            match heirs[old].map(|heir| &mut found.speakers[heir]) {
                Some(heir) if speaker.has_typed_name() || (speaker.is_named() && !heir.is_named()) => {
                    heir.name.clone_from(&speaker.name);
                }
                None if speaker.has_typed_name() || corrections > 0 => {
                    dropped.push(Dropped { name: speaker.name.clone(), corrections });
                }
                _ => {}
            }
        }

        let corrections = inherited(&self.corrections, &heirs);
        for old in (0..heirs.len()).filter(|old| heirs[*old].is_none()) {
            self.examples(old).into_iter().for_each(|example| self.marks.set(example, None));
        }
        // The search was told what the user gave to the rest. The earlier guess stays there, for a reset to go back to.
        let guesses = inherited(&self.found, &heirs);
        for span in corrections.spans(|speaking| speaking == SpeakerSet::NOBODY) {
            guesses.within(span).for_each(|(part, guess)| found.found.set(part, Some(guess)));
        }
        if let Some(noise) = found.noise.take() {
            (self.noise, self.rest) = (Some(noise), false);
        }
        let is_same = self.speakers.iter().map(|old| &old.model).eq(found.speakers.iter().map(|new| &new.model));
        self.refined = found.refined || (self.refined && is_same);
        (self.needs_learning, self.corrections) = (!corrections.is_empty(), corrections);
        self.speakers = std::mem::take(&mut found.speakers);
        self.set_turns(found);
        dropped
    }

    /// For each speaker, the one in `found` who has their name, or else who speaks at their times.
    fn heirs(&self, found: &Self) -> Vec<Option<usize>> {
        let (before, after) = (self.speakers.len(), found.speakers.len());
        let mut shared = Array2::zeros((before.max(after), before.max(after)));
        for (span, old) in self.floor().iter() {
            for (part, new) in found.found.within(span) {
                if let (Some(old), Some(new)) = (old.alone(), new.alone()) {
                    shared[(old, new)] += part.end - part.start;
                }
            }
        }
        let (mut solo_seconds, whole) = (Vec::new(), shared.sum() + 1.0);
        for (old, speaker) in self.speakers.iter().enumerate() {
            solo_seconds.push(shared.row(old).sum());
            let namesake = found.speakers.iter().position(|new| name_key(&new.name) == name_key(&speaker.name));
            if let Some(new) = namesake.filter(|_| speaker.is_named()) {
                shared[(old, new)] += whole;
            }
        }
        let matched = best_match(&shared);
        let heir = |old: usize| Some(matched[old]).filter(|new| shared[(old, *new)] > LEAST_SHARE * solo_seconds[old]);
        (0..before).map(heir).collect()
    }
}

/// The stretches with each speaker's heir in their place. One that would be left with nobody is left out.
fn inherited(stretches: &Stretches<SpeakerSet>, heirs: &[Option<usize>]) -> Stretches<SpeakerSet> {
    let mut inherited = Stretches::default();
    for (span, old) in stretches.iter() {
        let new: SpeakerSet = old.speakers().filter_map(|speaker| heirs[speaker]).collect();
        if new != SpeakerSet::NOBODY || old == SpeakerSet::NOBODY {
            inherited.set(span, Some(new));
        }
    }
    inherited
}
