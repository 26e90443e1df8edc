//! The survey's samples, from which a frame can be analysed again as if it were said a little higher or lower.

use separate_audio::{Analyser, Framing, resample};
use separate_base::Result;

use crate::spectra::Grid;

/// It holds all that the frames do.
const HIGHEST_RATE: u32 = 16_000;

pub(super) struct Samples {
    /// The recording's rate, and its own.
    from: u32,
    rate: u32,
    samples: Vec<f32>,
    /// The middle of each frame's window.
    centres: Vec<usize>,
}

impl Samples {
    pub fn new(recording_rate: u32) -> Self {
        Self { from: recording_rate, rate: recording_rate.min(HIGHEST_RATE), samples: Vec::new(), centres: Vec::new() }
    }

    /// Adds `frames` frames that are `step` apart, the first of which starts with `samples`.
    pub fn extend(&mut self, samples: &[f32], frames: usize, step: usize) -> Result<()> {
        let half = Grid::framing_at(self.from).window() / 2;
        for frame in 0..frames {
            let centre = (frame * step + half) as u64 * u64::from(self.rate) / u64::from(self.from);
            self.centres.push(self.samples.len() + centre as usize);
        }
        self.samples.extend(resample(samples.to_vec(), self.from, self.rate)?);
        Ok(())
    }

    pub fn framing(&self) -> Framing {
        Grid::framing_at(self.rate)
    }

    pub fn analysers(&self, spread: f32) -> Vec<Analyser> {
        self.framing().stretches(spread).map(Analyser::new).collect()
    }

    /// The samples from the start of a window of `length` that is centred `shift` samples after a frame.
    pub fn window(&self, frame: usize, length: usize, shift: isize) -> &[f32] {
        let start = self.centres[frame].saturating_add_signed(shift).saturating_sub(length / 2);
        &self.samples[start.min(self.samples.len())..]
    }
}
