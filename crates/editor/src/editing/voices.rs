//! What a project tells a task of its speakers.

use separate_base::Span;
use separate_turns::Voice;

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
}
