//! The turns of people who have a channel each, out of which the others have been taken.

use std::ops::Range;

use ndarray::{ArrayView1, Axis};
use separate_audio::Reader;
use separate_base::{Progress, Result, around, join, quantile, runs};

use crate::balance::Balance;
use crate::detector::Detections;
use crate::loudness::Loudness;
use crate::speaker_set::SpeakerSet;
use crate::spectra::{Grid, decibels, frames};
use crate::timeline::Turns;

/// A sound that is this many decibels under another person's voice may be what is left of that.
const LEFT_OVER_DB: f32 = 25.0;
/// A whole channel that is this far under another may hold nothing else.
const FAR_UNDER_DB: f32 = 15.0;

impl Turns {
    /// Each of the `names` talks when their channel is loud.
    pub fn of_microphones(recording: &Reader, names: Vec<String>, progress: Progress<'_>) -> Result<Self> {
        let powers = Balance::of(recording, progress)?.powers;
        let (length, channel) = (powers.nrows(), |powers: ArrayView1<'_, f32>| Channel::new(powers, recording));
        let channels: Vec<Channel> = powers.axis_iter(Axis(1)).map(channel).collect();
        let mut heights = Vec::new();
        for own in &channels {
            let is_silent = own.is_left_over(&channels);
            heights.push(if is_silent { vec![f32::MIN; length] } else { own.heights.clone() });
        }
        let highest = |frame: usize| heights.iter().fold(-LEFT_OVER_DB, |most, own| own[frame].max(most));
        let levels: Vec<f32> = (0..length).map(highest).collect();

        let mut path = vec![SpeakerSet::NOBODY; length];
        for (speaker, own) in heights.iter().enumerate() {
            for frame in speech(own, &levels).into_iter().flatten() {
                path[frame] = path[frame].with(SpeakerSet::only(speaker));
            }
        }
        share_pauses(&mut path);
        let loud = quantile(&mut levels.clone(), 0.95).unwrap_or(0.0);
        let (loudness, heard) =
            (Loudness { loud, speech: 0.0, floor: -LEFT_OVER_DB }, Detections::undecided(levels, names.len()));
        let mut turns = Self { names, path, ..Self::undecided(Grid::new(recording.format()), loudness, heard, None) };
        turns.sum_up();
        Ok(turns)
    }
}

struct Channel {
    /// The decibels by which each frame is above the least that is speech.
    heights: Vec<f32>,
    /// The level of its loud speech.
    loud: f32,
}

impl Channel {
    fn new(powers: ArrayView1<'_, f32>, recording: &Reader) -> Self {
        let levels = powers.iter().map(|power| decibels(*power));
        // A steady sound has no loudness of speech.
        let loudness = Loudness::of(levels.clone(), recording).ok();
        let (speech, loud) = loudness.map_or((f32::MAX, f32::MIN), |loudness| (loudness.speech, loudness.loud));
        Self { heights: levels.map(|level| level - speech).collect(), loud }
    }

    /// Whether its person never talks, so that it sounds only while much louder channels do.
    fn is_left_over(&self, all: &[Self]) -> bool {
        let louder: Vec<&Self> = all.iter().filter(|other| other.loud > self.loud + FAR_UNDER_DB).collect();
        let near = |frame: usize| around(frame, frames(0.3), self.heights.len());
        let is_covered = |frame: &usize| louder.iter().any(|other| near(*frame).any(|near| other.heights[near] > 0.0));
        let sounds = (0..self.heights.len()).filter(|frame| self.heights[*frame] > 10.0);
        let (covered, alone): (Vec<usize>, Vec<usize>) = sounds.partition(is_covered);
        !louder.is_empty() && 20 * alone.len() <= covered.len()
    }
}

/// When someone talks, from the decibels by which their `own` frames and anyone's `highest` are above those of a pause.
fn speech(own: &[f32], highest: &[f32]) -> Vec<Range<usize>> {
    let stands_out = |frame: usize| {
        let near = &highest[around(frame, frames(0.1), own.len())];
        own[frame] > 0.0 && near.iter().all(|level| own[frame] > level - LEFT_OVER_DB)
    };
    let mut sounds = runs(0..own.len(), stands_out);
    sounds.retain(|sound| sound.len() >= frames(0.06));
    // A word starts and ends softly.
    let widened = sounds
        .into_iter()
        .map(|sound| sound.start.saturating_sub(frames(0.1))..own.len().min(sound.end + frames(0.16)));
    join(widened.collect(), frames(0.1))
}

/// Gives each half of a pause to whoever talks next to it.
fn share_pauses(path: &mut [SpeakerSet]) {
    let first = |speaking: &SpeakerSet| speaking.speakers().next().map(SpeakerSet::only);
    for pause in runs(0..path.len(), |frame| path[frame] == SpeakerSet::NOBODY) {
        let (before, after) = (path[..pause.start].last().and_then(first), path.get(pause.end).and_then(first));
        path[pause.clone()].fill(before.or(after).unwrap_or(SpeakerSet::only(0)));
        if let Some(after) = after {
            path[pause.start + pause.len() / 2..pause.end].fill(after);
        }
    }
}
