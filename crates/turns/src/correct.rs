//! Turns as a user sees and redraws them: in seconds, and not in frames.

use separate_audio::Reader;
use separate_base::{Progress, Result, Span, join};

use crate::detector::Detections;
use crate::evidence::Evidence;
use crate::speaker_set::SpeakerSet;
use crate::timeline::Turns;

impl Turns {
    /// The turns of sources that take none: all of them have the floor throughout.
    pub fn throughout(recording: &Reader, sources: usize, progress: Progress<'_>) -> Result<Self> {
        let Evidence { grid, levels, loudness, .. } = Evidence::gather(recording, usize::MAX, None, progress)?;
        let mut turns = Self::undecided(grid, loudness, Detections::undecided(levels, sources), None);
        turns.path.fill((0..sources).collect());
        Ok(turns)
    }

    /// Who has the floor, from each change to the next.
    pub fn floor(&self) -> Vec<(Span, SpeakerSet)> {
        let (mut floor, mut start) = (Vec::new(), 0);
        for turn in self.path.chunk_by(|one, next| one == next) {
            floor.push((self.grid.span(&(start..start + turn.len())), turn[0]));
            start += turn.len();
        }
        floor
    }

    /// The stretches that may have gone to the wrong person.
    pub fn doubtful(&self) -> Vec<Span> {
        self.doubtful.iter().map(|stretch| self.grid.span(stretch)).collect()
    }

    /// Gives the floor to whom `floor` says. Each of its stretches holds until the next one starts.
    pub fn redraw(&mut self, floor: impl Iterator<Item = (Span, SpeakerSet)>, doubtful: &[Span], excluded: &[Span]) {
        let (length, mut done, mut last) = (self.path.len(), 0, SpeakerSet::NOBODY);
        for (span, speaking) in floor {
            let end = self.grid.frames_of(span).end.clamp(done, length);
            self.path[done..end].fill(speaking);
            (done, last) = (end, speaking);
        }
        self.path[done..].fill(last);
        let frames = |spans: &[Span]| join(spans.iter().map(|span| self.grid.frames_of(*span)).collect(), 0);
        (self.doubtful, self.excluded) = (frames(doubtful), frames(excluded));
    }
}
