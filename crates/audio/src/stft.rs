//! The short-time Fourier transform and its inverse, one frame at a time.

use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use crate::framing::Framing;

/// The Fourier transform of `size` samples. All crates get theirs here, since each that planned its own would compile
/// every algorithm again.
pub fn forward_transform(size: usize) -> Arc<dyn RealToComplex<f32>> {
    RealFftPlanner::new().plan_fft_forward(size)
}

pub fn inverse_transform(size: usize) -> Arc<dyn ComplexToReal<f32>> {
    RealFftPlanner::new().plan_fft_inverse(size)
}

/// From a window of samples to its spectrum.
#[derive(Clone)]
pub struct Analyser {
    framing: Framing,
    weights: Vec<f32>,
    transform: Arc<dyn RealToComplex<f32>>,
    weighted: Vec<f32>,
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

impl Analyser {
    /// For spectra that are measured.
    pub fn new(framing: Framing) -> Self {
        Self::with_weights(framing, framing.analysis_weights())
    }

    /// For spectra that go to a [`Synthesiser`]. It differs only if the window is lopsided.
    pub fn for_masking(framing: Framing) -> Self {
        Self::with_weights(framing, framing.masking_weights())
    }

    /// The transpose of [`Synthesiser::for_judging`], but for a scale of the window's length.
    pub fn for_judging(framing: Framing) -> Self {
        let scale = 2.0 / framing.window() as f32;
        Self::with_weights(framing, framing.judging_weights().iter().map(|weight| weight * scale).collect())
    }

    fn with_weights(framing: Framing, weights: Vec<f32>) -> Self {
        let transform = forward_transform(framing.window());
        Self {
            framing,
            weights,
            weighted: transform.make_input_vec(),
            spectrum: transform.make_output_vec(),
            scratch: transform.make_scratch_vec(),
            transform,
        }
    }

    pub fn framing(&self) -> Framing {
        self.framing
    }

    /// The spectrum of the window at the start of `samples`, which are padded with zeros if too few.
    pub fn analyse<S: Copy + Into<f32>>(&mut self, samples: &[S]) -> &[Complex32] {
        for ((out, sample), weight) in self.weighted.iter_mut().zip(samples).zip(&self.weights) {
            *out = (*sample).into() * weight;
        }
        let given = samples.len().min(self.weighted.len());
        self.weighted[given..].fill(0.0);
        // It fails only on buffers of another size.
        let _ = self.transform.process_with_scratch(&mut self.weighted, &mut self.spectrum, &mut self.scratch);
        &self.spectrum
    }

    /// The same, and adds the power in each bin to `power`.
    pub fn add_power<S: Copy + Into<f32>>(&mut self, samples: &[S], power: &mut [f32]) -> &[Complex32] {
        let spectrum = self.analyse(samples);
        for (power, bin) in power.iter_mut().zip(spectrum) {
            *power += bin.norm_sqr();
        }
        spectrum
    }
}

/// From a spectrum to the samples of a frame's span.
#[derive(Clone)]
pub struct Synthesiser {
    /// The place of the span in the window.
    start: usize,
    weights: Vec<f32>,
    transform: Arc<dyn ComplexToReal<f32>>,
    spectrum: Vec<Complex32>,
    window: Vec<f32>,
    scratch: Vec<Complex32>,
}

impl Synthesiser {
    pub fn new(framing: Framing) -> Self {
        Self::with_weights(framing, framing.span().start, framing.synthesis_weights())
    }

    /// Writes whole windows, weighted to have their error judged. It differs only if the window is lopsided.
    pub fn for_judging(framing: Framing) -> Self {
        Self::with_weights(framing, 0, framing.judging_weights())
    }

    /// Writes whole windows, as they were before [`Analyser::for_masking`].
    pub fn unmasking(framing: Framing) -> Self {
        Self::with_weights(framing, 0, framing.unmasking_weights())
    }

    fn with_weights(framing: Framing, start: usize, weights: Vec<f32>) -> Self {
        let transform = inverse_transform(framing.window());
        Self {
            start,
            weights,
            spectrum: transform.make_input_vec(),
            window: transform.make_output_vec(),
            scratch: transform.make_scratch_vec(),
            transform,
        }
    }

    /// Writes the span of the window that has `spectrum`, weighted to be overlapped and added. Bins that it lacks
    /// count as zero.
    pub fn synthesise(&mut self, spectrum: &[Complex32], out: &mut [f32]) {
        let given = spectrum.len().min(self.spectrum.len());
        self.spectrum[..given].copy_from_slice(&spectrum[..given]);
        self.spectrum[given..].fill(Complex32::ZERO);
        // It fails only on buffers of another size, or on a spectrum that no real signal has.
        let _ = self.transform.process_with_scratch(&mut self.spectrum, &mut self.window, &mut self.scratch);
        for ((out, sample), weight) in out.iter_mut().zip(&self.window[self.start..]).zip(&self.weights) {
            *out = sample * weight;
        }
    }
}
