//! The part of a recording that is held in memory to learn the voices from: all of a short one, and clips from all
//! over a long one.

use std::ops::Range;

use num_complex::Complex32;
use separate_audio::Reader;
use separate_base::{Progress, Result, has, join, pieces, runs};

use super::waveform::Samples;
use crate::cues::Annotations;
use crate::evidence::Evidence;
use crate::loudness::Loudness;
use crate::spectra::{Grid, SpectrumReader, frames};

/// About so many clips are taken from a long recording, and each has so many frames.
const CLIPS: usize = 75;
const CLIP: usize = frames(8.0);

pub(super) struct Survey {
    pub grid: Grid,
    /// Which frame of the recording each frame of the survey is. They are in order.
    pub places: Vec<usize>,
    /// The level of each frame in decibels.
    pub levels: Vec<f32>,
    pub loudness: Loudness,
    pub waveform: Samples,
    /// Whether each frame is loud enough for speech, and is no other sound.
    speech: Vec<bool>,
    /// One frame after another.
    spectra: Vec<Complex32>,
}

impl Survey {
    /// `owners` holds the speaker of each frame of the recording, as far as that is known.
    pub fn read(
        recording: &Reader,
        evidence: &Evidence,
        annotations: &Annotations,
        owners: &[Option<usize>],
        progress: Progress<'_>,
    ) -> Result<Self> {
        let Evidence { grid, loudness, .. } = *evidence;
        let allowed = |clip| runs(clip, |frame| !has(&annotations.excluded, frame) && !has(&evidence.rest, frame));
        let clips: Vec<Range<usize>> = choose_clips(owners, annotations).into_iter().flat_map(allowed).collect();
        let places: Vec<usize> = clips.iter().cloned().flatten().collect();

        let (mut reader, mut spectra) =
            (SpectrumReader::new(recording)?, Vec::with_capacity(places.len() * grid.bins()));
        let mut waveform = Samples::new(recording.format().rate);
        for piece in clips.into_iter().flat_map(|clip| pieces(clip, 2 * CLIP)) {
            progress.report("reading", (spectra.len() / grid.bins()) as u64, places.len() as u64)?;
            spectra.extend(reader.read(piece.clone())?);
            waveform.extend(reader.samples(), piece.len(), grid.step())?;
        }
        let is_voice =
            |place: usize| evidence.segments.as_ref().is_none_or(|segments| segments.voices[place].any() > 0.5);
        let is_speech =
            |place: &usize| evidence.levels[*place] > loudness.speech && (is_voice(*place) || owners[*place].is_some());
        let (levels, speech) =
            (places.iter().map(|place| evidence.levels[*place]).collect(), places.iter().map(is_speech).collect());
        Ok(Self { grid, places, levels, loudness, waveform, speech, spectra })
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn spectrum(&self, frame: usize) -> &[Complex32] {
        &self.spectra[frame * self.grid.bins()..][..self.grid.bins()]
    }

    pub fn is_speech(&self, frame: usize) -> bool {
        self.speech[frame]
    }
}

/// Clips in order, with none touching another. Everyone gets a few, however little they say, and so do corrections.
fn choose_clips(owners: &[Option<usize>], annotations: &Annotations) -> Vec<Range<usize>> {
    let length = owners.len();
    if length <= CLIPS * CLIP {
        return std::iter::once(0..length).collect();
    }
    let (mut clips, owned) = (Vec::new(), owners.iter().flatten().count());
    let mut take = |frames: Vec<usize>, count: usize| {
        let centres = frames.iter().step_by(frames.len().div_ceil(count).max(1));
        clips.extend(centres.map(|centre| centre.saturating_sub(CLIP / 4)..length.min(centre + 3 * CLIP / 4)));
    };
    for speaker in 0..crate::MOST_SPEAKERS {
        let own: Vec<usize> = (0..length).filter(|frame| owners[*frame] == Some(speaker)).collect();
        let marked = own.iter().copied().filter(|frame| annotations.marked[*frame].has(speaker)).collect();
        let count = (CLIPS * own.len() / owned.max(1)).max(6);
        take(own, count);
        take(marked, 6);
        take((0..length).filter(|frame| annotations.certain[*frame].has(speaker)).collect(), 15);
    }
    join(clips, 0)
}
