//! The running level that makes the refiner's input the same at any gain.

use separate_simd::math;

use crate::framing::Framing;

/// The level and the noise floor look this far back.
const MEMORY_MS: f32 = 3072.0;

/// The causal RMS of the frames that are not digital silence. It has no absolute floor.
#[derive(Clone)]
pub struct Level {
    /// Oldest first.
    powers: Vec<f32>,
}

impl Level {
    pub fn new(framing: Framing) -> Self {
        Self { powers: vec![0.0; Self::memory(framing)] }
    }

    /// How many frames it looks back.
    pub fn memory(framing: Framing) -> usize {
        framing.frames_per(MEMORY_MS)
    }

    /// Forgets everything, then acts as if the last `frames` frames had this mean power in a band.
    pub fn restart(&mut self, frames: usize, power: f32) {
        self.powers.fill(0.0);
        self.powers.iter_mut().rev().take(frames).for_each(|past| *past = power);
    }

    /// Takes a frame, and returns the gain that brings its amplitudes to the standard level: an RMS of two.
    #[inline(always)]
    pub fn gain(&mut self, amplitudes: &[f32]) -> f32 {
        let last = self.powers.len() - 1;
        self.powers.copy_within(1.., 0);
        self.powers[last] = math::dot(amplitudes, amplitudes) / amplitudes.len() as f32;
        let (sum, count) = (math::sum(&self.powers), self.powers.iter().filter(|power| **power > 0.0).count());
        if sum > 1e-36 { 2.0 / (sum / count as f32).sqrt() } else { 0.0 }
    }
}
