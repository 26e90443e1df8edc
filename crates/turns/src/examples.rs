//! The solo speech that dictionaries and a refiner are learned from.

use std::ops::Range;

use separate_base::{Span, has, join, meets, pieces, runs};

use crate::speaker_set::SpeakerSet;
use crate::spectra::frames;
use crate::timeline::Turns;

/// Kept clear of anyone else's turn.
const MARGIN: usize = frames(0.1);
pub(super) const SHORTEST: usize = frames(0.3);
/// More than this teaches little, and takes time to read.
const MOST: usize = frames(600.0);
/// A long turn is cut into pieces of this length, so that a sample of them comes from all over the recording.
const PIECE: usize = frames(20.0);
/// What is said in an overlap is mostly like a short reply or the end of a turn, so that is what is kept out.
const TRIAL_PIECE: usize = frames(1.2);
/// With less than this, all is needed for learning.
const ENOUGH_TO_KEEP_OUT: usize = frames(15.0);
const MOST_KEPT_OUT: usize = frames(30.0);

/// Where one person is alone.
#[derive(Default)]
pub struct Solos {
    pub training: Vec<Span>,
    /// Kept out of training, to forecast on.
    pub trial: Vec<Span>,
}

impl Turns {
    /// The stretches in which a speaker is surely alone, or if there are none, those in which they seem to be.
    pub fn solos(&self, speaker: usize) -> Solos {
        let mut solos = self.sure_solos(speaker);
        if solos.is_empty() {
            solos = self.speech(|speaking| speaking == SpeakerSet::only(speaker));
            solos.retain(|solo| !meets(&self.excluded, solo));
        }
        let total: usize = solos.iter().map(Range::len).sum();
        let trial =
            if total < ENOUGH_TO_KEEP_OUT { vec![] } else { keep_out(&mut solos, (total / 10).min(MOST_KEPT_OUT)) };

        let (mut training, mut seen, mut taken) = (Vec::new(), 0, 0);
        for piece in solos.into_iter().flat_map(|solo| pieces(solo, PIECE)).filter(|piece| piece.len() >= SHORTEST) {
            seen += piece.len();
            if taken as u64 * total as u64 <= seen as u64 * MOST as u64 {
                taken += piece.len();
                training.push(self.grid.span(&piece));
            }
        }
        Solos { training, trial: trial.iter().map(|piece| self.grid.span(piece)).collect() }
    }

    fn sure_solos(&self, speaker: usize) -> Vec<Range<usize>> {
        let is_fit = |frame: usize| !has(&self.doubtful, frame) && !has(&self.excluded, frame);
        let mut solos = Vec::new();
        for turn in runs(0..self.path.len(), |frame| self.path[frame] == SpeakerSet::only(speaker)) {
            let clear = turn.start + MARGIN..turn.end.saturating_sub(MARGIN);
            // With its short pauses, from which a model knows the room.
            for sound in join(runs(clear.clone(), |frame| self.is_speech(frame)), 2 * SHORTEST) {
                let solo = sound.start.saturating_sub(MARGIN).max(clear.start)..clear.end.min(sound.end + MARGIN);
                solos.extend(runs(solo, is_fit));
            }
        }
        solos.retain(|solo| solo.len() >= SHORTEST);
        solos
    }
}

/// Takes about `wanted` frames out of `solos`: the ends of every second one, the shortest first.
fn keep_out(solos: &mut [Range<usize>], wanted: usize) -> Vec<Range<usize>> {
    let mut by_length: Vec<&mut Range<usize>> = solos.iter_mut().collect();
    by_length.sort_by_key(|solo| solo.len());
    let (mut kept, mut total) = (Vec::new(), 0);
    for solo in by_length.into_iter().step_by(2) {
        if total >= wanted {
            break;
        }
        let start = solo.end - solo.len().min(TRIAL_PIECE);
        total += solo.end - start;
        kept.push(start..solo.end);
        solo.end = start;
    }
    kept
}
