//! What a project tells a task of its speakers, and how it takes in those that a task finds.

use ndarray::Array2;
use separate_base::{Span, check_distinct};
use separate_math::nmf::solve::best_match;
use separate_turns::{MOST_SPEAKERS, Voice};

use super::project::{Mark, Project};

/// About this many seconds of each speaker's present turns tell the next search who is who.
const ANCHOR_SECONDS: f64 = 60.0;
/// A turn that is shorter than this many seconds may be anyone's.
const SHORTEST_ANCHOR: f64 = 1.0;

impl Project {
    /// What is known of a speaker: surely from the corrections, and less surely from the last search.
    pub(super) fn voice(&self, speaker: usize) -> Voice {
        let source = &self.speakers[speaker];
        let mut marks = self.examples(speaker);
        // A saved voice is known by its model.
        if source.saved_as.is_none() {
            marks.extend(self.anchors(speaker));
        }
        let certain = self.corrections.spans(|speaking| speaking.has(speaker));
        Voice { name: source.name.clone(), marks: Span::merge(marks), certain, ..Voice::default() }
    }

    /// Solo turns from all over the recording.
    fn anchors(&self, speaker: usize) -> Vec<Span> {
        let mut floor = self.floor();
        for span in self.doubts().into_iter().chain(self.marked(Mark::Excluded)) {
            floor.set(span, None);
        }
        let mut solos = floor.spans(|speaking| speaking.alone() == Some(speaker));
        if solos.iter().any(|solo| solo.end - solo.start >= SHORTEST_ANCHOR) {
            solos.retain(|solo| solo.end - solo.start >= SHORTEST_ANCHOR);
        }
        let seconds: f64 = solos.iter().map(|solo| solo.end - solo.start).sum();
        solos.into_iter().step_by(((seconds / ANCHOR_SECONDS) as usize).max(1)).collect()
    }

    pub(super) fn set_models(&mut self, ids: &[String]) {
        self.speakers.iter_mut().zip(ids).for_each(|(speaker, id)| speaker.model.clone_from(id));
    }

    /// Takes the turns that a task has `found` for the same speakers.
    pub(super) fn set_turns(&mut self, found: Self) {
        let Self { detected, detector, found, doubtful, warnings, .. } = found;
        (self.detected, self.detector) = (detected, detector);
        (self.found, self.doubtful, self.warnings) = (found, doubtful, warnings);
    }

    /// Takes the speakers that a task has `found`. Names and corrections go to those who speak at the same times.
    pub(super) fn replace_speakers(&mut self, mut found: Self) {
        let (heirs, is_same_person) = self.heirs(&found);
        self.corrections = self.corrections.map(|speaking| speaking.speakers().map(|old| heirs[old]).collect());
        self.needs_learning = !self.corrections.is_empty();
        self.refined = found.refined;
        if let Some(noise) = found.noise.take() {
            (self.noise, self.rest) = (Some(noise), false);
        }
        let before = std::mem::replace(&mut self.speakers, std::mem::take(&mut found.speakers));
        self.set_turns(found);

        for (old, speaker) in before.into_iter().enumerate() {
            let heir = &mut self.speakers[heirs[old]];
            if is_same_person[old] && heir.saved_as.is_none() && speaker.is_named() {
                heir.name = speaker.name;
            }
        }
    }

    /// For each speaker, the one in `found` who takes their place, and whether that one takes nobody else's name.
    fn heirs(&self, found: &Self) -> (Vec<usize>, Vec<bool>) {
        let (before, after) = (self.speakers.len(), found.speakers.len());
        let mut shared = Array2::zeros((before.max(after), before.max(after)));
        for (span, old) in self.floor().iter() {
            for (part, new) in found.found.within(span) {
                if let (Some(old), Some(new)) = (old.alone(), new.alone()) {
                    shared[(old, new)] += part.end - part.start;
                }
            }
        }
        let matched = best_match(&shared);
        let nearest = |old: usize| (0..after).max_by(|a, b| f64::total_cmp(&shared[(old, *a)], &shared[(old, *b)]));
        let heir =
            |old: usize| if matched[old] < after { (matched[old], true) } else { (nearest(old).unwrap_or(0), false) };
        (0..before).map(heir).unzip()
    }

    /// A name like `speaker3` that nobody has, from the number `first` on.
    pub(super) fn unused_name(&self, first: usize) -> String {
        let names: Vec<&str> = self.sources().map(|source| source.name.as_str()).collect();
        let is_free = |name: &String| check_distinct([&names[..], &[name]].concat()).is_ok();
        (first..=first + MOST_SPEAKERS + 1)
            .map(|speaker| separate_turns::name(speaker, &[]))
            .find(is_free)
            .unwrap_or_default()
    }
}
