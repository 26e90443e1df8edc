//! The error of a looped excerpt as sound, once its frames are overlapped and added.
//!
//! Errors in neighbouring frames can cancel there. A network that is judged on the sound learns to make them. The lopsided
//! frames of a short delay do not meet, so each is judged by itself.

use num_complex::Complex32;
use separate_audio::{Analyser, Framing, Synthesiser};
use separate_simd::math;

use super::material::STRIDE;

/// Transforms between frames that lie half a window apart and a loop of samples.
pub(super) struct Waveform {
    analyser: Analyser,
    synthesiser: Synthesiser,
    window: Vec<f32>,
    /// Half a window.
    hop: usize,
    /// The hops from one frame to the next in the loop.
    spacing: usize,
}

impl Waveform {
    pub fn new(framing: Framing) -> Self {
        Self {
            analyser: Analyser::for_judging(framing),
            synthesiser: Synthesiser::for_judging(framing),
            window: vec![0.0; framing.window()],
            hop: framing.hops(STRIDE),
            spacing: if framing.is_lopsided() { 2 } else { 1 },
        }
    }

    /// The bins that it can hold.
    pub fn bins(&self) -> usize {
        self.window.len() / 2
    }

    /// A silent loop.
    pub fn silence(&self, frames: usize) -> Vec<f32> {
        vec![0.0; frames * self.spacing * self.hop]
    }

    /// Adds a frame to the loop.
    #[inline(always)]
    pub fn add(&mut self, frame: usize, spectrum: &[Complex32], samples: &mut [f32]) {
        self.synthesiser.synthesise(spectrum, &mut self.window);
        for (half, start) in self.window.chunks_exact(self.hop).zip(self.halves(frame, samples)) {
            math::add_scaled(&mut samples[start..], 1.0, half);
        }
    }

    /// The mean square under a frame. For frames that agree with one another, it is the power of a frame's spectrum.
    #[inline(always)]
    pub fn power(&self, frame: usize, samples: &[f32]) -> f32 {
        let [first, second] = self.halves(frame, samples).map(|start| &samples[start..][..self.hop]);
        (math::dot(first, first) + math::dot(second, second)) / self.window.len() as f32
    }

    /// Adds to `by_sample` the gradient of `weight` times a frame's power.
    #[inline(always)]
    pub fn add_gradient(&self, frame: usize, weight: f32, samples: &[f32], by_sample: &mut [f32]) {
        for start in self.halves(frame, samples) {
            math::add_scaled(&mut by_sample[start..], weight / self.hop as f32, &samples[start..][..self.hop]);
        }
    }

    /// Writes the gradient in a frame's spectrum, from that in the loop.
    #[inline(always)]
    pub fn backward(&mut self, frame: usize, by_sample: &[f32], by_spectrum: &mut [Complex32]) {
        let starts = self.halves(frame, by_sample);
        for (half, start) in self.window.chunks_exact_mut(self.hop).zip(starts) {
            half.copy_from_slice(&by_sample[start..][..self.hop]);
        }
        // Analysis is the transpose of synthesis but for this scale. Every bin but the first stands for its mirror too.
        let scale = self.window.len() as f32;
        by_spectrum.iter_mut().zip(self.analyser.analyse(&self.window)).for_each(|(out, bin)| *out = bin * scale);
        by_spectrum[0] *= 0.5;
    }

    /// Where the two halves of a frame start in a loop.
    #[inline(always)]
    fn halves(&self, frame: usize, samples: &[f32]) -> [usize; 2] {
        let start = frame * self.spacing * self.hop;
        [start, (start + self.hop) % samples.len()]
    }
}
