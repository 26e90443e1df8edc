//! The first stage: one pass over the whole recording, which keeps a few numbers of each frame.

mod cepstra;
mod repeats;
mod rest;
mod segments;

use std::ops::Range;
use std::sync::Arc;

use separate_audio::Reader;
use separate_base::{Progress, Result, has, pieces};

use self::segments::Segmenting;
use crate::balance::Balance;
use crate::loudness::{Loudness, peak_near};
use crate::parameters::{Distinctness, PARAMETERS};
use crate::segmenter::Segmenter;
use crate::spectra::{self, Grid, SpectrumReader, decibels, frames};

pub(super) use self::cepstra::{CEPSTRA, Cepstra, Voiceprints};
pub(super) use self::segments::Segments;

pub(super) struct Evidence {
    pub grid: Grid,
    /// Each frame's level in decibels.
    pub levels: Vec<f32>,
    pub loudness: Loudness,
    pub cepstra: Cepstra,
    /// What the segmenter made of it, if there is one and this is talk.
    pub segments: Option<Segments>,
    /// The stretches that are nobody's speech, such as music.
    pub rest: Vec<Range<usize>>,
    /// The channels' levels, once they have been measured and if they differ.
    pub balance: Option<Arc<Balance>>,
    /// How surely each frame is some other sound than speech. It is negative for speech, and zero in a pause.
    otherness: Vec<f32>,
}

impl Evidence {
    /// Listens to no more than the first `most` frames.
    pub fn gather(
        recording: &Reader,
        most: usize,
        segmenter: Option<&Segmenter>,
        progress: Progress<'_>,
    ) -> Result<Self> {
        let grid = Grid::new(recording.format());
        let length = grid.frames_in(recording.frames()).min(most);
        let (mut reader, mut cepstra) = (SpectrumReader::new(recording)?, Cepstra::new(grid.bins()));
        let mut segmenting = segmenter.map(|segmenter| Segmenting::new(segmenter, grid, length));
        let (mut levels, mut steadiness) = (Vec::with_capacity(length), Vec::with_capacity(length));
        for piece in pieces(0..length, frames(10.0)) {
            progress.report("listening", piece.start as u64, length as u64)?;
            let spectra = reader.read(piece)?;
            let (steady, added) = rayon::join(
                || {
                    levels.extend(spectra::each(&spectra).map(|spectrum| decibels(spectra::power(spectrum))));
                    cepstra.extend(&spectra);
                    rest::steadiness(&spectra)
                },
                || segmenting.as_mut().map_or(Ok(()), |segmenting| segmenting.push(reader.samples(), spectra.nrows())),
            );
            steadiness.extend(steady);
            added?;
        }

        let (segments, loudness) =
            (segmenting.map(Segmenting::finish), Loudness::of(levels.iter().copied(), recording)?);
        let otherness = rest::otherness(&levels, loudness, &steadiness, segments.as_ref());
        let rest = rest::stretches(&otherness);
        // A loud theme tune says nothing of the voices' level.
        let talk = (0..length).filter(|frame| !has(&rest, *frame)).map(|frame| levels[frame]);
        let loudness = Loudness::of(talk, recording).unwrap_or(loudness);
        Ok(Self { grid, levels, loudness, cepstra, segments, rest, balance: None, otherness })
    }

    pub fn len(&self) -> usize {
        self.levels.len()
    }

    /// How people are counted from this evidence.
    pub fn counting(&self) -> &'static Distinctness {
        if self.segments.is_some() {
            &PARAMETERS.counting.with_segmenter
        } else {
            &PARAMETERS.counting.without_segmenter
        }
    }

    /// Whether some frames hold more speech than other sound.
    pub fn is_talk(&self, frames: impl Iterator<Item = usize>) -> bool {
        frames.filter_map(|frame| self.otherness.get(frame)).sum::<f32>() <= 0.0
    }

    /// Whether there is a second of speech, or else no other sound either.
    pub fn has_talk(&self) -> bool {
        let is_speech = |frame: &usize| self.otherness[*frame] < 0.0 && !has(&self.rest, *frame);
        (0..self.len()).filter(is_speech).count() >= frames(1.0) || self.is_talk(0..self.len())
    }

    /// Takes every sound for a voice, as the turns of instruments need.
    pub fn take_all_for_speech(&mut self) {
        (self.segments, self.rest) = (None, Vec::new());
    }

    /// Whether one person can be heard well in a frame, however quietly they talk.
    pub fn is_solo(&self, frame: usize) -> bool {
        let level = self.levels[frame];
        let is_voice = match &self.segments {
            Some(segments) => level > self.loudness.above_room() && segments.voices[frame].one > 0.5,
            None => level > self.loudness.speech,
        };
        is_voice && level > peak_near(&self.levels, frame) - PARAMETERS.speech.range_db && !has(&self.rest, frame)
    }

    /// The frames of solo speech that are evidence of a voice: not `excluded`, and no copies.
    pub fn solo_speech(&self, excluded: &[Range<usize>]) -> Vec<usize> {
        let speech: Vec<usize> =
            (0..self.len()).filter(|frame| self.is_solo(*frame) && !has(excluded, *frame)).collect();
        repeats::without_copies(&Voiceprints::new(&self.cepstra, &speech), speech)
    }
}
