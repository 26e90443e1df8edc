//! Looking over the turns for what the user should not trust.

use std::ops::Range;

use ndarray::Array2;

use super::cluster::Clustering;
use super::cues::{Said, Voice};
use super::decode::{decode, evidence, overlap_cost};
use super::doubts::Doubt;
use super::graph::Graph;
use super::people::People;
use super::speaking::Speaking;
use super::spectra::frames;
use super::survey::Survey;
use super::timeline::Turns;
use crate::Span;
use crate::time::join;

/// A mark with less speech than this is too short to judge.
pub(super) const SHORTEST_JUDGED: usize = frames(1.0);
/// Seconds of speech for each person under which voices are often confused.
const LITTLE_SPEECH: f64 = 12.0;
/// Someone with less solo speech than this is hardly heard.
const HARDLY_HEARD: usize = frames(1.5);
/// The nepers by which a stretch's owner must lead: in all by the graph, and in each frame by the detector.
const LEAST_LEAD_BY_LINKS: f32 = 2.0;
const LEAST_LEAD_BY_EAR: f32 = 1.2;

pub(super) struct Review<'a> {
    pub survey: &'a Survey,
    pub graph: &'a Graph,
    pub people: &'a People,
    /// Empty if the speakers were found with no help.
    pub voices: &'a [Voice],
    pub said: &'a Said,
}

impl Review<'_> {
    /// Marks the doubtful stretches of `turns`, and returns all that the user should be told.
    pub fn run(&self, turns: &mut Turns) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        doubts.extend(self.about_the_recording(turns));
        doubts.extend(self.about_the_people(turns));
        let unsure = self.unsure_stretches(turns);
        let mut doubtful = unsure.clone();

        let places = self.people.stranger.iter().map(|frame| self.survey.places[*frame]);
        let stranger = join(places.clone().map(|place| place..place + 1).collect(), frames(0.5));
        if !stranger.is_empty() && self.voices.is_empty() {
            let given = |speaker: &usize| places.clone().filter(|place| turns.path[*place].has(*speaker)).count();
            let host = (0..turns.names.len()).max_by_key(given).unwrap_or(0);
            doubts.push(Doubt::TwoPeople { name: turns.names[host].clone(), spans: self.spans(&stranger) });
        } else if !stranger.is_empty() {
            doubts.push(Doubt::UnknownVoice { spans: self.spans(&stranger) });
            doubtful.extend(stranger);
        }

        for doubt in self.wrong_marks(turns) {
            if let Doubt::WrongMark { span, .. } = &doubt {
                doubtful.push(turns.grid.frames_of(*span));
            }
            doubts.push(doubt);
        }
        if !unsure.is_empty() {
            doubts.push(Doubt::Stretches { spans: self.spans(&unsure) });
        }
        turns.doubtful = join(doubtful, 0);
        doubts
    }

    fn about_the_recording(&self, turns: &Turns) -> Option<Doubt> {
        let seconds = turns.seconds_of(&turns.speech(|_| true));
        if !self.voices.is_empty() {
            None
        } else if !self.survey.sounds_like_talk() {
            Some(Doubt::NotTalk)
        } else {
            (seconds < LITTLE_SPEECH * turns.names.len().max(2) as f64).then_some(Doubt::LittleSpeech { seconds })
        }
    }

    fn about_the_people(&self, turns: &Turns) -> Vec<Doubt> {
        let alone = |speaker: usize| turns.speech(|speaking| speaking == Speaking::only(speaker));
        let is_heard = |speaker: usize| alone(speaker).iter().map(Range::len).sum::<usize>() >= HARDLY_HEARD;
        let (heard, unheard): (Vec<usize>, Vec<usize>) = (0..turns.names.len()).partition(|speaker| is_heard(*speaker));
        let name = |speaker: usize| turns.names[speaker].clone();

        let mut doubts: Vec<Doubt> =
            unheard.into_iter().map(|speaker| Doubt::Unheard { name: name(speaker) }).collect();
        for (index, other) in heard.iter().enumerate() {
            for one in &heard[..index] {
                if Clustering::may_be_one(&self.people.partition, turns.detected[*one], turns.detected[*other]) {
                    doubts.push(Doubt::Alike { names: [name(*one), name(*other)] });
                }
            }
        }
        doubts
    }

    /// The solo stretches in which the detector is torn, or that the graph does not bear out.
    ///
    /// The detector has trained on the survey, and is too sure of it. The graph judges a stretch by the others alone.
    fn unsure_stretches(&self, turns: &Turns) -> Vec<Range<usize>> {
        let (support, mut unsure) = (self.support(), Vec::new());
        for (speaker, own) in turns.detected.iter().enumerate().filter(|_| turns.detected.len() > 1) {
            let lead = |score: &dyn Fn(usize) -> f32| {
                let rivals = turns.detected.iter().filter(|other| *other != own);
                score(*own) - rivals.map(|other| score(*other)).fold(f32::MIN, f32::max)
            };
            for stretch in turns.speech(|speaking| speaking == Speaking::only(speaker)) {
                let speech: Vec<usize> = stretch.clone().filter(|frame| turns.is_speech(*frame)).collect();
                let is_vouched_for = self.said.exact && self.said.labelled[stretch.start] != Speaking::NOBODY;
                if speech.len() < frames(0.2) || is_vouched_for {
                    continue;
                }
                let by_ear =
                    lead(&|who| speech.iter().map(|frame| evidence(&turns.heard, turns.loudness, *frame, who)).sum());
                let surveyed = self.survey.frames_at(&stretch);
                let by_links = lead(&|who| surveyed.clone().map(|frame| support[(frame, who)]).sum());
                let is_unsupported = surveyed.len() == stretch.len() && by_links < LEAST_LEAD_BY_LINKS;
                if is_unsupported || by_ear < LEAST_LEAD_BY_EAR * speech.len() as f32 {
                    unsure.push(stretch);
                }
            }
        }
        join(unsure, 0)
    }

    /// The graph's support for each speaker, with each block's spread over its frames of the survey.
    fn support(&self) -> Array2<f32> {
        let by_block = self.people.partition.support(self.graph);
        let mut support = Array2::zeros((self.survey.len(), by_block.ncols()));
        for (block, whole) in by_block.rows().into_iter().enumerate() {
            let frames = self.graph.frames_of(block);
            for frame in frames {
                support.row_mut(*frame).assign(&whole.mapv(|whole| whole as f32 / frames.len() as f32));
            }
        }
        support
    }

    /// The marks of which under three fifths of the speech is their owner's alone.
    fn wrong_marks(&self, turns: &Turns) -> Vec<Doubt> {
        // Labels are judged without their own say.
        let by_ear =
            self.said.has_labels().then(|| decode(&turns.heard, turns.loudness, overlap_cost(1.0), |_, _| 0.0));
        let (path, mut doubts) = (by_ear.as_ref().unwrap_or(&turns.path), Vec::new());
        for (speaker, voice) in self.voices.iter().enumerate() {
            for span in &voice.marks {
                let frames = turns.grid.frames_of(*span).take_while(|frame| *frame < path.len());
                let speech: Vec<Speaking> =
                    frames.filter(|frame| turns.is_speech(*frame)).map(|frame| path[frame]).collect();
                let alone = |speaker: usize| speech.iter().filter(|speaking| speaking.alone() == Some(speaker)).count();
                if speech.len() >= SHORTEST_JUDGED && 5 * alone(speaker) < 3 * speech.len() {
                    let other = (0..self.voices.len()).find(|other| 4 * alone(*other) > 3 * speech.len());
                    let sounds_like = other.map(|other| self.voices[other].name.clone());
                    doubts.push(Doubt::WrongMark { name: voice.name.clone(), span: *span, sounds_like });
                }
            }
        }
        doubts
    }

    fn spans(&self, stretches: &[Range<usize>]) -> Vec<Span> {
        stretches.iter().map(|stretch| self.survey.grid.span(stretch)).collect()
    }
}
