//! What is known of the speakers before the turns are found.

use std::ops::Range;

use ndarray::{Array2, Axis};
use separate_audio::Reader;
use separate_base::{Result, Span, join, runs};

use crate::evidence::Evidence;
use crate::parameters::PARAMETERS;
use crate::people::Blocks;
use crate::speaker_set::SpeakerSet;
use crate::spectra::{Grid, frames};

/// Gives each voice's power, by their models, in each of `frames` steps of `step` samples from the sample `start`.
pub type Estimator<'a> = &'a mut dyn FnMut(u64, usize, usize) -> Result<Array2<f32>>;

pub struct Cues<'a> {
    pub voices: &'a [Voice],
    /// Whether to look for other people too. Every voice then needs its `examples`.
    pub others: Option<Others<'a>>,
    /// Whether the voices' labels are to be followed exactly, and not just as evidence.
    pub exact: bool,
    /// Whether the marks are turns that were found before. Only the overlaps may then be unmarked.
    pub take_turns: bool,
    /// Nothing is learned from these stretches.
    pub excluded: &'a [Span],
    /// These are nobody's speech, except where a label has someone.
    pub rest: &'a [Span],
}

/// The people whom nobody has named yet.
#[derive(Clone, Copy)]
pub struct Others<'a> {
    /// How many people there are in all, if that is known.
    pub count: Option<usize>,
    /// They get these in order of first speech, and then numbers.
    pub names: &'a [String],
}

/// A speaker that the user has named.
#[derive(Default)]
pub struct Voice {
    pub name: String,
    /// Where they are said to be alone.
    pub marks: Vec<Span>,
    /// Where a label file has them, alone or not.
    pub labelled: Vec<Span>,
    /// Where the user has listened, and heard them, alone or not. The sound cannot overrule this.
    pub certain: Vec<Span>,
    /// Their speech from elsewhere, to know them by.
    pub examples: Option<Reader>,
    /// Whether they are left out of the turns if they are not heard.
    pub optional: bool,
}

/// The log-odds that the models of so many `voices` give, with a row for each block and a column for each voice.
pub(super) fn model_odds(
    estimator: Estimator<'_>,
    voices: usize,
    evidence: &Evidence,
    blocks: &Blocks,
) -> Result<Array2<f64>> {
    let mut odds = Array2::zeros((blocks.len(), voices));
    // Up to ten minutes, from all over the recording.
    let (step, clip) = (evidence.grid.step(), frames(8.0));
    for start in (0..evidence.len()).step_by(clip.max(evidence.len() / 75)) {
        let powers = estimator(start as u64 * step as u64, step, clip)?;
        for block in blocks.within(&(start..start + clip)) {
            let rows: Vec<usize> =
                blocks.frames(block).iter().map(|frame| frame - start).filter(|row| *row < clip).collect();
            let power = powers.select(Axis(0), &rows).sum_axis(Axis(0));
            let total = power.sum() + f32::MIN_POSITIVE;
            odds.row_mut(block).assign(&power.mapv(|power| f64::from(power / total + 0.1).ln()));
        }
    }
    Ok(odds)
}

/// What the cues say of each frame of the recording.
pub(super) struct Annotations {
    /// Who is marked as alone.
    pub marked: Vec<SpeakerSet>,
    /// Who is labelled.
    pub labelled: Vec<SpeakerSet>,
    /// Who is certain to be speaking.
    pub certain: Vec<SpeakerSet>,
    pub exact: bool,
    pub rest: Vec<Range<usize>>,
    /// With the rest.
    pub excluded: Vec<Range<usize>>,
}

impl Annotations {
    pub fn new(cues: &Cues<'_>, grid: Grid, length: usize) -> Self {
        let frames_of = |span: &Span| grid.frames_of(*span).start.min(length)..grid.frames_of(*span).end.min(length);
        let paint = |spans_of: fn(&Voice) -> &[Span]| {
            let mut frames = vec![SpeakerSet::NOBODY; length];
            for (speaker, voice) in cues.voices.iter().enumerate() {
                for frame in spans_of(voice).iter().flat_map(frames_of) {
                    frames[frame] = frames[frame].with(SpeakerSet::only(speaker));
                }
            }
            frames
        };
        let labelled = paint(|voice| &voice.labelled);
        let unlabelled = |span: &Span| runs(frames_of(span), |frame| labelled[frame] == SpeakerSet::NOBODY);
        let rest = join(cues.rest.iter().flat_map(unlabelled).collect(), 0);
        Self {
            marked: paint(|voice| &voice.marks),
            labelled,
            certain: paint(|voice| &voice.certain),
            exact: cues.exact,
            excluded: join(cues.excluded.iter().map(frames_of).chain(rest.iter().cloned()).collect(), 0),
            rest,
        }
    }

    /// Everyone whom the user has named in a frame, in any way.
    pub fn named(&self, frame: usize) -> SpeakerSet {
        self.marked[frame].with(self.labelled[frame]).with(self.certain[frame])
    }

    /// Who speaks in a frame whatever the sound says, if anyone does.
    pub fn law(&self, frame: usize) -> Option<SpeakerSet> {
        let labelled =
            if self.exact || self.labelled[frame].is_overlap() { self.labelled[frame] } else { SpeakerSet::NOBODY };
        [self.certain[frame], labelled].into_iter().find(|speaking| *speaking != SpeakerSet::NOBODY)
    }

    pub fn has_labels(&self) -> bool {
        self.labelled.iter().any(|speaking| *speaking != SpeakerSet::NOBODY)
    }

    /// The log-odds that marks and corrections give, with a row for each block and a column for each voice.
    pub fn block_odds(&self, blocks: &Blocks, voices: usize) -> Array2<f64> {
        let (mut odds, worth) = (Array2::zeros((blocks.len(), voices)), &PARAMETERS.clustering);
        for block in 0..blocks.len() {
            let frames = blocks.frames(block);
            for (named, worth) in [(&self.marked, worth.mark), (&self.certain, worth.correction)] {
                for speaker in frames.iter().filter_map(|frame| named[*frame].alone()) {
                    odds[(block, speaker)] += worth / frames.len() as f64;
                }
            }
        }
        odds
    }

    /// What it costs for `state` to depart from the labels and the corrections in a frame.
    pub fn cost(&self, frame: usize, state: SpeakerSet) -> f32 {
        let (labelled, costs) = (self.labelled[frame], &PARAMETERS.decoding);
        match self.law(frame) {
            Some(law) => costs.exact * state.differences(law) as f32,
            None if labelled == SpeakerSet::NOBODY => 0.0,
            // A transcript misses words that are thrown in.
            None if state.with(labelled) == state => costs.interjection * state.differences(labelled) as f32,
            None => costs.overruling,
        }
    }
}
