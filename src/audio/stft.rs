//! The short-time Fourier transform, one frame at a time, with a square-root Hann window that moves by a quarter.
//!
//! A window lasts the same time at every sample rate, so a bin is the same frequency and nothing needs resampling.

use std::ops::RangeInclusive;
use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

pub(crate) const WINDOWS_MS: RangeInclusive<f32> = 8.0..=512.0;

/// Whether a transform of this size is fast.
pub(crate) fn is_smooth(size: usize) -> bool {
    let without = |mut rest: usize, prime: usize| {
        while rest > 1 && rest.is_multiple_of(prime) {
            rest /= prime;
        }
        rest
    };
    [2, 3, 5, 7, 11].into_iter().fold(size, without) == 1
}

/// The samples from one frame to the next: a fast size if there is one within 0.3% (a twentieth of a semitone).
pub(crate) fn hop_size(window_ms: f32, rate: u32) -> usize {
    let exact = f64::from(window_ms) * f64::from(rate) / 4000.0;
    let near = ((exact * 0.997).ceil() as usize..=(exact * 1.003) as usize).filter(|hop| is_smooth(*hop));
    near.min_by_key(|hop| (*hop as f64 - exact).abs().to_bits()).unwrap_or(exact.round() as usize)
}

/// Both transforms of one size, with their memory.
#[derive(Clone)]
pub(crate) struct Stft {
    /// Scaled so that a tone's amplitude does not depend on the size.
    analysis: Vec<f32>,
    synthesis: Vec<f32>,
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
    time: Vec<f32>,
    spectrum: Vec<Complex32>,
    masked: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl Stft {
    /// `size` is the window's, and is even.
    pub(crate) fn new(size: usize) -> Self {
        let mut planner = RealFftPlanner::new();
        let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
        let window = (0..size).map(|n| (std::f64::consts::PI * n as f64 / size as f64).sin());
        Self {
            analysis: window.clone().map(|weight| (weight / size as f64) as f32).collect(),
            synthesis: window.map(|weight| (weight / 2.0) as f32).collect(),
            time: forward.make_input_vec(),
            spectrum: forward.make_output_vec(),
            masked: forward.make_output_vec(),
            scratch: vec![Complex32::ZERO; forward.get_scratch_len().max(inverse.get_scratch_len())],
            forward,
            inverse,
        }
    }

    pub(crate) fn size(&self) -> usize {
        self.time.len()
    }

    /// The spectrum of the window at the start of `samples`, which are padded with zeros if too few.
    pub(crate) fn analyse<S: Copy + Into<f32>>(&mut self, samples: &[S]) -> &[Complex32] {
        for ((out, sample), weight) in self.time.iter_mut().zip(samples).zip(&self.analysis) {
            *out = (*sample).into() * weight;
        }
        self.time.get_mut(samples.len()..).unwrap_or_default().fill(0.0);
        // It fails only on buffers of another size.
        let _ = self.forward.process_with_scratch(&mut self.time, &mut self.spectrum, &mut self.scratch);
        &self.spectrum
    }

    /// Adds the power in each bin of the window at the start of `samples` to `power`.
    pub(crate) fn add_power<S: Copy + Into<f32>>(&mut self, samples: &[S], power: &mut [f32]) {
        power.iter_mut().zip(self.analyse(samples)).for_each(|(power, bin)| *power += bin.norm_sqr());
    }

    /// The last analysed window with `mask` on its bins, weighted to be overlapped and added.
    pub(crate) fn synthesise(&mut self, mask: &[f32], out: &mut [f32]) {
        for ((out, bin), mask) in self.masked.iter_mut().zip(&self.spectrum).zip(mask) {
            *out = bin * mask;
        }
        // It fails only on buffers of another size, or on a spectrum that no real signal has.
        let _ = self.inverse.process_with_scratch(&mut self.masked, out, &mut self.scratch);
        out.iter_mut().zip(&self.synthesis).for_each(|(out, weight)| *out *= weight);
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn overlapped_windows_give_the_signal_back_at_any_rate() {
        for rate in [4_000, 11_025, 16_000, 22_050, 44_100, 47_999] {
            let hop = hop_size(64.0, rate);
            assert!((hop as f32 / (0.016 * rate as f32) - 1.0).abs() < 0.003, "{rate}");
            let mut random = crate::random::seeded(rate.into(), 0);
            let signal: Vec<f32> = (0..8 * hop).map(|_| random.random_range(-1.0..1.0)).collect();
            let (mut stft, mut window, mut sum) = (Stft::new(4 * hop), vec![0.0; 4 * hop], vec![0.0; 12 * hop]);
            for start in (0..8 * hop).step_by(hop) {
                stft.analyse(&signal[start..]);
                stft.synthesise(&vec![1.0; 2 * hop + 1], &mut window);
                crate::linalg::math::add_scaled(&mut sum[start..], 1.0, &window);
            }
            assert!((3 * hop..8 * hop).all(|n| (sum[n] - signal[n]).abs() < 1e-5), "{rate}");
        }
    }
}
