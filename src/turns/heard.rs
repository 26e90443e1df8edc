//! How loud each frame is and who the detector hears in it, in a few bytes.

use super::spectra::{self, SpectrumReader, decibels};
use crate::audio::Reader;
use crate::{Progress, Result};

/// Steps of a stored logarithm in one neper.
const STEPS: f32 = 16.0;

#[derive(Clone, Debug)]
pub(super) struct Heard {
    pub speakers: usize,
    /// Each frame's level in decibels.
    pub levels: Vec<f32>,
    /// For each frame, the log-odds that each speaker is heard.
    odds: Vec<i8>,
}

impl Heard {
    pub fn new(speakers: usize) -> Self {
        Self { speakers, levels: Vec::new(), odds: Vec::new() }
    }

    /// The `length` frames of a recording of one speaker, of which only the level matters.
    pub fn of_one(recording: &Reader, length: usize, progress: Progress<'_>) -> Result<Self> {
        const BATCH: usize = 2048;
        let (mut heard, mut reader) = (Self::new(1), SpectrumReader::new(recording)?);
        for start in (0..length).step_by(BATCH) {
            progress.report("finding the turns", start as u64, length as u64)?;
            for spectrum in reader.read(start..length.min(start + BATCH))?.rows() {
                heard.push(decibels(spectra::power(&spectrum.to_vec())), &[0.0]);
            }
        }
        Ok(heard)
    }

    pub fn len(&self) -> usize {
        self.levels.len()
    }

    /// Adds a frame, with the log-odds that each speaker is heard.
    pub fn push(&mut self, level: f32, odds: &[f32]) {
        self.levels.push(level);
        self.odds.extend(odds.iter().map(|odds| (odds * STEPS).round() as i8));
    }

    /// The log-odds that a speaker is heard in a frame.
    pub fn odds(&self, frame: usize, speaker: usize) -> f32 {
        f32::from(self.odds[frame * self.speakers + speaker]) / STEPS
    }
}
