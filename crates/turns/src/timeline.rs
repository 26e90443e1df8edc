//! The turns of a whole recording, as the separator and the user see them.

use std::ops::Range;
use std::sync::Arc;

use separate_audio::Reader;
use separate_audio::labels::{DOUBTFUL, Labels};
use separate_base::{Clock, Progress, Result, Span, join, meets, runs};

use crate::balance::Balance;
use crate::detector::{Detections, Detector, Shares};
use crate::loudness::Loudness;
use crate::speaker_set::SpeakerSet;
use crate::spectra::{Grid, frames};

/// The name of the stem that takes what is no source's, and the label on stretches that are nobody's speech.
pub const REST: &str = "rest";
pub const NOBODY: &str = "(rest)";

/// Who has the floor at each moment of one recording. Nobody has it in music or a long noise.
#[derive(Clone, Debug)]
pub struct Turns {
    /// The speakers' names, by their numbers.
    pub names: Vec<String>,
    /// What [`Self::sum_up`] last found.
    pub speakers: Vec<Speaker>,
    /// The power of the room tone in each bin of the separator's frames. Empty if it is not to be shared.
    pub room_tone: Vec<f32>,
    /// The sources that take no turns, and go on under everyone. They also get what is nobody's speech.
    pub noises: Vec<String>,
    pub(super) grid: Grid,
    pub(super) loudness: Loudness,
    pub(super) path: Vec<SpeakerSet>,
    pub(super) detections: Detections,
    pub(super) shares: Shares,
    pub(super) balance: Option<Arc<Balance>>,
    pub(super) detector: Option<Arc<Detector>>,
    /// The detector's number for each speaker. One whom it does not know has a number past its last.
    pub detected: Vec<usize>,
    pub(super) doubtful: Vec<Range<usize>>,
    /// What nothing may be learned from.
    pub(super) excluded: Vec<Range<usize>>,
}

/// One person in a conversation.
#[derive(Clone, Debug, PartialEq)]
pub struct Speaker {
    /// What their stem is called.
    pub name: String,
    /// How long they talk for in the whole recording, without their pauses.
    pub seconds: f64,
    /// Up to three times at which a long turn of theirs starts, to hear who they are.
    pub heard_at: Vec<Clock>,
}

impl Turns {
    /// What was heard, with no names and nobody given the floor yet.
    pub(super) fn undecided(
        grid: Grid,
        loudness: Loudness,
        detections: Detections,
        detector: Option<Detector>,
    ) -> Self {
        Self {
            names: Vec::new(),
            speakers: Vec::new(),
            room_tone: Vec::new(),
            noises: Vec::new(),
            grid,
            loudness,
            path: vec![SpeakerSet::NOBODY; detections.len()],
            shares: Shares::default(),
            balance: None,
            detector: detector.map(Arc::new),
            detected: (0..detections.speakers).collect(),
            detections,
            doubtful: Vec::new(),
            excluded: Vec::new(),
        }
    }

    /// Asks the detector for each speaker's share of the overlaps within some `seconds`, and forgets all others.
    pub fn weigh_overlaps(&mut self, recording: &Reader, seconds: Range<f64>, progress: Progress<'_>) -> Result<()> {
        if let Some(detector) = &self.detector {
            let frames = self.frame_at(seconds.start)..self.frame_at(seconds.end) + 1;
            let overlaps = runs(frames, |frame| self.path[frame].is_overlap());
            self.shares = detector.share(recording, self.path.len(), overlaps, progress)?;
        }
        Ok(())
    }

    /// Whether a detector has a say in the overlaps.
    pub fn has_detector(&self) -> bool {
        self.detector.is_some()
    }

    /// Whether some of the recording is nobody's speech, and there is no noise to take it.
    pub fn needs_rest(&self) -> bool {
        self.noises.is_empty() && self.path.contains(&SpeakerSet::NOBODY)
    }

    /// The frame at a time. Before the start and after the end, it is the nearest.
    pub fn frame_at(&self, seconds: f64) -> usize {
        self.grid.frame_at(seconds.max(0.0)).min(self.path.len() - 1)
    }

    pub fn speaking(&self, frame: usize) -> SpeakerSet {
        self.path[frame]
    }

    /// Whether several speak at any time from `start` to `end`.
    pub fn overlaps_within(&self, start: f64, end: f64) -> bool {
        self.path[self.frame_at(start)..=self.frame_at(end)].iter().any(|speaking| speaking.is_overlap())
    }

    /// The zone in which the detector gives its shares at a frequency.
    pub fn zone_of(&self, hertz: f32) -> usize {
        self.shares.zone_of(hertz)
    }

    /// Adds `weight` times the logarithm of a speaker's share of an overlap to `scores`, whose zones are `zones`.
    #[inline(always)]
    pub fn add_log_shares(&self, frame: usize, speaker: usize, weight: f32, zones: &[usize], scores: &mut [f32]) {
        self.shares.add_logs(frame, self.detected[speaker], weight, zones, scores);
    }

    /// The seconds for which several speak at once.
    pub fn overlap_seconds(&self) -> f64 {
        self.seconds_of(&self.speech(SpeakerSet::is_overlap))
    }

    /// Works out each person's talk time, and where to hear them.
    pub fn sum_up(&mut self) {
        self.speakers = self.speakers_within(0.0, f64::INFINITY);
    }

    /// The same from `start` to `end` seconds.
    pub fn speakers_within(&self, start: f64, end: f64) -> Vec<Speaker> {
        let (first, last) = (self.frame_at(start), self.frame_at(end.min(self.grid.seconds(self.path.len()))));
        let speech = |wanted: &dyn Fn(SpeakerSet) -> bool| {
            let cut =
                self.speech(wanted).into_iter().map(|stretch| stretch.start.max(first)..stretch.end.min(last + 1));
            cut.filter(|stretch| !stretch.is_empty()).collect::<Vec<_>>()
        };
        let speaker = |(speaker, name): (usize, &String)| {
            let mut solos = speech(&|speaking| speaking == SpeakerSet::only(speaker));
            solos.retain(|solo| !self.is_doubtful(solo) && self.grid.seconds(solo.start).ceil() < end);
            // The longest in each third of them.
            let thirds = solos.chunks(solos.len().div_ceil(3).max(1));
            let longest = thirds.filter_map(|third| third.iter().max_by_key(|solo| solo.len()));
            Speaker {
                name: name.clone(),
                seconds: self.seconds_of(&speech(&|speaking| speaking.has(speaker))),
                heard_at: longest.map(|solo| Clock(self.grid.seconds(solo.start).ceil())).collect(),
            }
        };
        self.names.iter().enumerate().map(speaker).collect()
    }

    /// Who speaks when, and the doubtful stretches, from `start` to `end` seconds.
    pub fn labels(&self, start: f64, end: f64) -> Labels {
        let mut labels = Labels::default();
        let mut add = |name: &str, stretches: &[Range<usize>]| {
            for Span { start: from, end: to } in stretches.iter().map(|stretch| self.grid.span(stretch)) {
                if from.max(start) < to.min(end) {
                    labels.add(Span { start: from.max(start), end: to.min(end) }, name);
                }
            }
        };
        for (speaker, name) in self.names.iter().enumerate() {
            add(name, &self.speech(|speaking| speaking.has(speaker)));
        }
        add(NOBODY, &runs(0..self.path.len(), |frame| self.path[frame] == SpeakerSet::NOBODY));
        add(DOUBTFUL, &self.doubtful);
        labels.sort();
        labels
    }

    /// The stretches of speech in which `wanted` holds of the speakers. They reach a little into the quiet at each end.
    pub(super) fn speech(&self, wanted: impl Fn(SpeakerSet) -> bool) -> Vec<Range<usize>> {
        let (mut stretches, edge) = (Vec::new(), frames(0.06));
        for turn in runs(0..self.path.len(), |frame| wanted(self.path[frame])) {
            // A breath does not end a stretch, and a click is none.
            let mut sounds = join(runs(turn.clone(), |frame| self.is_speech(frame)), frames(0.3));
            sounds.retain(|sound| sound.len() >= frames(0.1));
            let widened =
                |sound: Range<usize>| sound.start.saturating_sub(edge).max(turn.start)..turn.end.min(sound.end + edge);
            stretches.extend(sounds.into_iter().map(widened));
        }
        stretches
    }

    pub(super) fn is_speech(&self, frame: usize) -> bool {
        self.detections.levels[frame] > self.loudness.speech
    }

    pub(super) fn is_doubtful(&self, stretch: &Range<usize>) -> bool {
        meets(&self.doubtful, stretch)
    }

    pub(super) fn seconds_of(&self, stretches: &[Range<usize>]) -> f64 {
        self.grid.seconds(stretches.iter().map(Range::len).sum())
    }
}
