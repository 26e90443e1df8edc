//! What is known of the speakers before the turns are found.

use std::ops::Range;

use ndarray::Array2;

use super::graph::Graph;
use super::speaking::Speaking;
use super::spectra::{Grid, frames};
use super::survey::Survey;
use crate::{Result, Span};

/// What a user's mark on a block is worth, in nepers. The graph's own evidence is several times that, so that a mark
/// on the wrong person does not spread.
const MARK_EVIDENCE: f64 = 1.0;
/// The same for a stretch that the user has listened to, which outweighs the graph.
const CERTAIN_EVIDENCE: f64 = 20.0;
/// What it costs in each frame to hear someone besides the speaker of a transcript, and to hear another instead.
const INTERJECTION_COST: f32 = 0.4;
const OVERRULING_COST: f32 = 2.5;
/// What it costs to depart from labels that mark overlaps.
const EXACT_COST: f32 = 10.0;
/// How much of each person's marks the survey of a long recording is sure to hold.
const SURVEYED_MARKS: usize = frames(45.0);
/// The same of the stretches that they are certain to speak in.
const SURVEYED_CERTAIN: usize = frames(120.0);
/// Labels that overlap for more than this share of their time were made with overlaps in mind.
const EXACT_OVERLAP: f64 = 0.002;

/// Gives each speaker's power, by their models, in each of `frames` steps of `step` samples from the sample `start`.
pub(crate) type Estimator<'a> = &'a mut dyn FnMut(u64, usize, usize) -> Result<Array2<f32>>;

pub(crate) enum Cues<'a> {
    /// Nothing but perhaps the number of speakers. They get the `names` in order of first speech, and then numbers.
    Unknown { count: Option<usize>, names: &'a [String] },
    /// The speakers are known. If some have no marks, an `estimator` is needed.
    Known { voices: &'a [Voice], estimator: Option<Estimator<'a>> },
}

/// A speaker that the user has named.
#[derive(Clone, Debug, Default)]
pub(crate) struct Voice {
    pub name: String,
    /// Where they are said to be alone.
    pub marks: Vec<Span>,
    /// Where a label file has them, alone or not.
    pub labelled: Vec<Span>,
    /// Where the user has listened, and heard them, alone or not. The sound cannot overrule this.
    pub certain: Vec<Span>,
}

/// What the user says of each frame of the recording.
pub(super) struct Said {
    /// Who is marked as alone.
    pub marked: Vec<Speaking>,
    /// Who is labelled.
    pub labelled: Vec<Speaking>,
    /// Who is certain to be speaking.
    certain: Vec<Speaking>,
    /// Whether the labels mark overlaps. If not, as in a transcript, they may miss whatever is said during a turn.
    pub exact: bool,
}

impl Said {
    pub fn new(voices: &[Voice], survey: &Survey) -> Self {
        let paint = |spans_of: fn(&Voice) -> &[Span]| {
            let mut frames = vec![Speaking::NOBODY; survey.length];
            for (speaker, voice) in voices.iter().enumerate() {
                for frame in spans_of(voice).iter().flat_map(|span| survey.grid.frames_of(*span)) {
                    let Some(speaking) = frames.get_mut(frame) else { continue };
                    *speaking = speaking.with(Speaking::only(speaker));
                }
            }
            frames
        };
        let (marked, labelled) = (paint(|voice| &voice.marks), paint(|voice| &voice.labelled));
        let overlapped = labelled.iter().filter(|speaking| speaking.is_overlap()).count();
        let all = labelled.iter().filter(|speaking| **speaking != Speaking::NOBODY).count();
        let certain = paint(|voice| &voice.certain);
        Self { exact: overlapped as f64 > EXACT_OVERLAP * all as f64, marked, labelled, certain }
    }

    /// Whether the user has said that there are turns, by labels that mark overlaps or by correcting some.
    pub fn vouches_for_turns(&self) -> bool {
        self.exact || self.certain.iter().any(|speaking| *speaking != Speaking::NOBODY)
    }

    /// Gives the speech that is certain to its owner, and that of a certain overlap to nobody.
    pub fn insist(&self, survey: &Survey, owners: &mut [Option<usize>]) {
        for (frame, owner) in owners.iter_mut().enumerate() {
            let certain = self.certain[survey.places[frame]];
            if certain != Speaking::NOBODY && survey.is_speech(frame) {
                *owner = certain.alone();
            }
        }
    }

    pub fn has_labels(&self) -> bool {
        self.labelled.iter().any(|speaking| *speaking != Speaking::NOBODY)
    }

    /// The log-odds that the marks give, with a row for each block and a column for each speaker.
    pub fn evidence(&self, survey: &Survey, graph: &Graph, speakers: usize) -> Array2<f64> {
        let mut evidence = Array2::zeros((graph.blocks.len(), speakers));
        for block in 0..graph.blocks.len() {
            let frames = graph.frames_of(block);
            for (said, worth) in [(&self.marked, MARK_EVIDENCE), (&self.certain, CERTAIN_EVIDENCE)] {
                for speaker in frames.iter().filter_map(|frame| said[survey.places[*frame]].alone()) {
                    evidence[(block, speaker)] += worth / frames.len() as f64;
                }
            }
        }
        evidence
    }

    /// What the labels add to the log-likelihood of a state in one frame.
    pub fn favour(&self, frame: usize, state: Speaking) -> f32 {
        let (labelled, certain) = (self.labelled[frame], self.certain[frame]);
        if certain != Speaking::NOBODY {
            -EXACT_COST * state.differences(certain) as f32
        } else if labelled == Speaking::NOBODY {
            0.0
        } else if self.exact {
            -EXACT_COST * state.differences(labelled) as f32
        } else if state.with(labelled) == state {
            -INTERJECTION_COST * state.differences(labelled) as f32
        } else {
            -OVERRULING_COST
        }
    }
}

/// The frames that a survey must hold for every marked voice to be in it.
pub(super) fn wanted(voices: &[Voice], grid: Grid) -> Vec<Range<usize>> {
    let mut wanted = Vec::new();
    let said = voices.iter().flat_map(|voice| [(&voice.marks, SURVEYED_MARKS), (&voice.certain, SURVEYED_CERTAIN)]);
    for (spans, mut left) in said {
        let mut marks: Vec<Range<usize>> = spans.iter().map(|span| grid.frames_of(*span)).collect();
        marks.sort_by_key(|mark| std::cmp::Reverse(mark.len()));
        for mark in marks {
            let length = mark.len().min(left).min(SURVEYED_MARKS / 2);
            wanted.push(mark.start..mark.start + length);
            left -= length;
        }
    }
    wanted
}

/// The log-odds that models give, with a row for each block and a column for each speaker.
pub(super) fn model_evidence(
    survey: &Survey,
    graph: &Graph,
    speakers: usize,
    estimator: Estimator<'_>,
) -> Result<Array2<f64>> {
    let (mut powers, step) = (Array2::zeros((survey.len(), speakers)), survey.grid.step());
    for clip in survey.clips() {
        let start = survey.places[clip.start] as u64 * step as u64;
        powers.slice_mut(ndarray::s![clip.clone(), ..]).assign(&estimator(start, step, clip.len())?);
    }
    let mut evidence = Array2::zeros((graph.blocks.len(), speakers));
    for (block, mut evidence) in evidence.rows_mut().into_iter().enumerate() {
        let power = powers.select(ndarray::Axis(0), graph.frames_of(block)).sum_axis(ndarray::Axis(0));
        let total = power.sum() + f32::MIN_POSITIVE;
        evidence.assign(&power.mapv(|power| f64::from(power / total + 0.1).ln()));
    }
    Ok(evidence)
}
