//! The last stage: looking over the turns for what the user should not trust.

use std::ops::Range;

use ndarray::{Axis, s};
use separate_base::{Span, join, pieces};

use crate::cues::{Annotations, Cues};
use crate::doubts::Doubt;
use crate::parameters::PARAMETERS;
use crate::people::People;
use crate::speaker_set::SpeakerSet;
use crate::spectra::frames;
use crate::timeline::Turns;
use crate::viterbi::viterbi;

/// A mark with less speech than this is too short to judge.
pub(super) const SHORTEST_JUDGED: usize = frames(1.0);

pub(super) struct Review<'a> {
    pub cues: &'a Cues<'a>,
    pub annotations: &'a Annotations,
    pub people: &'a People,
    /// Whether the recording holds speech.
    pub is_talk: bool,
}

impl Review<'_> {
    /// Marks the doubtful stretches of `turns`, and returns all that the user should be told.
    pub fn run(&self, turns: &mut Turns) -> Vec<Doubt> {
        let mut doubts = Vec::from_iter(self.about_the_recording(turns));
        doubts.extend(self.about_the_people(turns));
        let unsure = self.unsure_stretches(turns);
        let (mut doubtful, grid) = (unsure.clone(), turns.grid);
        let spans =
            |stretches: &[Range<usize>]| -> Vec<Span> { stretches.iter().map(|stretch| grid.span(stretch)).collect() };

        // That there may be one more person is never said beside a doubt that there are so many.
        let is_count_doubted = doubts.iter().any(|doubt| !matches!(doubt, Doubt::LittleSpeech { .. }));
        let stranger = join(self.people.stranger.iter().map(|frame| *frame..frame + 1).collect(), frames(0.5));
        if !stranger.is_empty() && !self.cues.voices.is_empty() {
            doubts.retain(|doubt| !matches!(doubt, Doubt::Alike { .. }));
            doubts.push(Doubt::UnknownVoice { spans: spans(&stranger) });
            doubtful.extend(stranger);
        } else if !stranger.is_empty() && !is_count_doubted {
            let given =
                |speaker: &usize| self.people.stranger.iter().filter(|frame| turns.path[**frame].has(*speaker)).count();
            let host = (0..turns.names.len()).max_by_key(given).unwrap_or(0);
            doubts.push(Doubt::TwoPeople { name: turns.names[host].clone(), spans: spans(&stranger) });
        }

        for doubt in self.wrong_marks(turns) {
            if let Doubt::WrongMark { span, .. } = &doubt {
                doubtful.push(turns.grid.frames_of(*span));
            }
            doubts.push(doubt);
        }
        if !unsure.is_empty() {
            doubts.push(Doubt::Stretches { spans: spans(&unsure) });
        }
        turns.doubtful = join(doubtful, 0);
        doubts
    }

    fn about_the_recording(&self, turns: &Turns) -> Option<Doubt> {
        let seconds = turns.seconds_of(&turns.speech(|speaking| speaking != SpeakerSet::NOBODY));
        if !self.cues.voices.is_empty() {
            None
        } else if !self.is_talk {
            Some(Doubt::NotTalk)
        } else {
            let enough = PARAMETERS.review.little_speech * turns.names.len().max(2) as f64;
            (seconds < enough).then_some(Doubt::LittleSpeech { seconds })
        }
    }

    fn about_the_people(&self, turns: &Turns) -> Vec<Doubt> {
        let (mut doubts, mut heard) = (Vec::new(), Vec::new());
        for (speaker, name) in turns.names.iter().cloned().enumerate() {
            let alone = turns.seconds_of(&turns.speech(|speaking| speaking == SpeakerSet::only(speaker)));
            if alone >= 1.5 {
                heard.push((turns.detected[speaker], name));
            } else if alone == 0.0 && self.cues.others.is_some() && turns.detected[speaker] < self.cues.voices.len() {
                doubts.push(Doubt::Absent { name });
            } else {
                doubts.push(Doubt::Unheard { name });
            }
        }
        let found = (0..turns.names.len()).filter(|speaker| turns.path.iter().any(|who| who.has(*speaker))).count();
        if let Some(asked) = self.cues.others.and_then(|others| others.count).filter(|asked| *asked > found) {
            doubts.push(Doubt::Fewer { asked, found });
        }
        for (index, (other, second)) in heard.iter().enumerate() {
            for (one, first) in &heard[..index] {
                let mut pairs =
                    self.people.pairs.iter().filter(|pair| pair.distinctness > f64::MIN && pair.distinctness < 0.0);
                if pairs.any(|pair| pair.speakers.contains(one) && pair.speakers.contains(other)) {
                    doubts.push(Doubt::Alike { names: [first.clone(), second.clone()] });
                }
            }
        }
        doubts
    }

    /// The solo stretches that the rest of the recording does not bear out.
    ///
    /// The detector has trained on them, and is too sure. Each kind of evidence judges each block by
    /// the others alone, and where they disagree, their sum gives nobody a lead.
    fn unsure_stretches(&self, turns: &Turns) -> Vec<Range<usize>> {
        let (affinities, mut unsure) = (&self.people.affinities, Vec::new());
        let support = affinities.support(&self.people.partition.chances);
        for (speaker, own) in turns.detected.iter().enumerate().filter(|_| turns.has_detector()) {
            for stretch in turns.speech(|speaking| speaking == SpeakerSet::only(speaker)) {
                // A few words of someone else can hide in a long turn.
                let length = stretch.len().div_ceil(stretch.len().div_ceil(frames(2.0)));
                for piece in pieces(stretch.clone(), length) {
                    let blocks = affinities.blocks.within(&piece);
                    let sums = support.slice(s![blocks.clone(), ..]).sum_axis(Axis(0));
                    let mut rivals = turns.detected.iter().filter(|other| *other != own);
                    let is_torn = rivals.any(|other| sums[*own] - sums[*other] < PARAMETERS.review.least_lead);
                    // A long piece with no block is a copy, or was excluded. A short one was no solo to the segmenter.
                    let is_judged = !blocks.is_empty() || (frames(0.3)..frames(0.8)).contains(&stretch.len());
                    if is_torn && is_judged && self.annotations.law(piece.start + piece.len() / 2).is_none() {
                        unsure.push(piece);
                    }
                }
            }
        }
        join(unsure, 0)
    }

    /// The marks of which under three fifths of the speech is their owner's alone.
    fn wrong_marks(&self, turns: &Turns) -> Vec<Doubt> {
        // Labels are judged without their own say.
        let (everyone, favour) =
            (turns.detected.iter().copied().collect(), |_, state: SpeakerSet| -0.5 * f32::from(state.is_overlap()));
        let by_ear = (self.annotations.has_labels() && turns.has_detector())
            .then(|| viterbi(&turns.detections, turns.loudness, everyone, favour));
        let (path, mut doubts) = (by_ear.as_ref().unwrap_or(&turns.path), Vec::new());
        for (speaker, voice) in self.cues.voices.iter().enumerate() {
            for span in &voice.marks {
                let frames = turns.grid.frames_of(*span).take_while(|frame| *frame < path.len());
                let speech: Vec<SpeakerSet> =
                    frames.filter(|frame| turns.is_speech(*frame)).map(|frame| path[frame]).collect();
                let alone = |speaker: usize| speech.iter().filter(|speaking| speaking.alone() == Some(speaker)).count();
                if speech.len() >= SHORTEST_JUDGED && 5 * alone(speaker) < 3 * speech.len() {
                    let other = (0..self.cues.voices.len()).find(|other| 4 * alone(*other) > 3 * speech.len());
                    let sounds_like = other.map(|other| self.cues.voices[other].name.clone());
                    doubts.push(Doubt::WrongMark { name: voice.name.clone(), span: *span, sounds_like });
                }
            }
        }
        doubts
    }
}
