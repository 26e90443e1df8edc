//! The part of a recording that is held in memory to learn the voices from: all of a short one, and clips from all
//! over a long one.

use std::ops::Range;

use num_complex::Complex32;
use serde::{Deserialize, Serialize};

use super::runs::{meets, runs};
use super::spectra::{self, Grid, SpectrumReader, decibels, frames};
use super::waveform::Waveform;
use crate::audio::Reader;
use crate::error::ensure;
use crate::time::join;
use crate::{Progress, Result};

/// The frames that are taken evenly from a long recording, and the length of each clip.
const MOST_FRAMES: usize = frames(600.0);
const CLIP_FRAMES: usize = frames(8.0);
/// Speech is within this many decibels of the loud frames.
const SPEECH_RANGE_DB: f32 = 32.0;
/// A recording whose level varies by less than this is a steady noise.
const LEAST_RANGE_DB: f32 = 4.0;

pub(super) struct Survey {
    pub grid: Grid,
    /// The frames in the whole recording.
    pub length: usize,
    /// Which frame of the recording each frame of the survey is. They are in order.
    pub places: Vec<usize>,
    /// The level of each frame in decibels.
    pub levels: Vec<f32>,
    pub loudness: Loudness,
    pub waveform: Waveform,
    /// One frame after another.
    spectra: Vec<Complex32>,
}

/// The levels that tell speech from pauses, in decibels.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Loudness {
    /// That of loud speech.
    pub loud: f32,
    /// A frame above this holds speech.
    pub speech: f32,
    /// That of a pause.
    pub floor: f32,
}

impl Survey {
    /// `wanted` are frames that must be in it, besides the even clips. `excluded` frames never are.
    pub fn read(
        recording: &Reader,
        wanted: &[Range<usize>],
        excluded: &[Range<usize>],
        progress: Progress<'_>,
    ) -> Result<Self> {
        let grid = Grid::new(recording.format());
        let length = grid.frames_in(recording.frames().unwrap_or(0));
        let allowed = |clip| runs(clip, |frame| !meets(excluded, &(frame..frame + 1)));
        let clips: Vec<Range<usize>> = choose_clips(length, wanted).into_iter().flat_map(allowed).collect();
        let places: Vec<usize> = clips.iter().cloned().flatten().collect();

        let (mut reader, mut spectra) =
            (SpectrumReader::new(recording)?, Vec::with_capacity(places.len() * grid.bins()));
        let mut waveform = Waveform::new(recording.format().rate);
        for clip in clips {
            for start in clip.clone().step_by(2 * CLIP_FRAMES) {
                progress.report("reading", (spectra.len() / grid.bins()) as u64, places.len() as u64)?;
                let piece = start..clip.end.min(start + 2 * CLIP_FRAMES);
                spectra.extend(reader.read(piece.clone())?);
                waveform.extend(reader.samples(), piece.len(), grid.step())?;
            }
        }
        let levels: Vec<f32> = spectra.chunks_exact(grid.bins()).map(|frame| decibels(spectra::power(frame))).collect();
        let loudness = Loudness::of(&levels, recording)?;
        Ok(Self { grid, length, places, levels, loudness, waveform, spectra })
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn spectrum(&self, frame: usize) -> &[Complex32] {
        &self.spectra[frame * self.grid.bins()..][..self.grid.bins()]
    }

    pub fn is_speech(&self, frame: usize) -> bool {
        self.levels[frame] > self.loudness.speech
    }

    /// The frames of the survey that are among some frames of the recording.
    pub fn frames_at(&self, places: &Range<usize>) -> Range<usize> {
        let first_from = |wanted: usize| self.places.partition_point(|place| *place < wanted);
        first_from(places.start)..first_from(places.end)
    }

    /// The stretches of the survey that are unbroken stretches of the recording.
    pub fn clips(&self) -> Vec<Range<usize>> {
        let mut clips: Vec<Range<usize>> = Vec::new();
        for frame in 0..self.len() {
            match clips.last_mut() {
                Some(clip) if self.places[frame] == self.places[frame - 1] + 1 => clip.end = frame + 1,
                _ => clips.push(frame..frame + 1),
            }
        }
        clips
    }

    /// Whether the sound rises and falls as talk does, by syllables. Most music is much steadier.
    pub fn sounds_like_talk(&self) -> bool {
        let mut swings = Vec::new();
        for second in self.levels.chunks_exact(frames(1.0)) {
            let (low, high) =
                second.iter().fold((f32::MAX, f32::MIN), |(low, high), level| (low.min(*level), high.max(*level)));
            if high > self.loudness.loud - 10.0 {
                swings.push(high - low);
            }
        }
        swings.sort_by(f32::total_cmp);
        swings.get(swings.len() / 2).is_none_or(|usual| *usual > 14.0)
    }
}

impl Loudness {
    /// From the `levels` of frames of a recording. Fails if they hold nothing like speech.
    pub fn of(levels: &[f32], recording: &Reader) -> Result<Self> {
        let path = recording.path().display();
        // Digital silence says nothing of the room or of the voices.
        let mut heard: Vec<f32> = levels.iter().copied().filter(|level| *level > -250.0).collect();
        heard.sort_by(f32::total_cmp);
        ensure!(!heard.is_empty(), NoSpeech => "{path}: it is silent");
        let floor = heard[heard.len() / 20];
        // Taken among the frames that are not far below the loudest, so that long pauses do not lower it.
        let peak = heard[heard.len() * 199 / 200];
        let sounding = &heard[heard.partition_point(|level| *level < peak - 35.0)..];
        let loud = sounding[sounding.len() * 93 / 100];
        ensure!(peak - floor >= LEAST_RANGE_DB, NoSpeech => "{path}: it holds only a steady sound");
        Ok(Self { loud, speech: (loud - SPEECH_RANGE_DB).max(floor + 0.3 * (loud - floor).min(30.0)), floor })
    }
}

/// Clips in order, with none touching another.
fn choose_clips(length: usize, wanted: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut clips = wanted.to_vec();
    if length <= MOST_FRAMES {
        clips.push(0..length);
    } else {
        let count = MOST_FRAMES / CLIP_FRAMES;
        let starts = (0..count).map(|clip| clip * (length - CLIP_FRAMES) / (count - 1));
        clips.extend(starts.map(|start| start..start + CLIP_FRAMES));
    }
    clips.iter_mut().for_each(|clip| clip.end = clip.end.min(length));
    clips.retain(|clip| !clip.is_empty());
    join(clips, 0)
}
