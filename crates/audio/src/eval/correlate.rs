//! The sums that every score is a function of, gathered in one pass.

use num_complex::Complex64;
use rustfft::algorithm::Radix4;
use rustfft::{Fft, FftDirection};

/// The length of the filter that BSS Eval forgives.
pub(super) const TAPS: usize = 512;
const SIZE: usize = 1 << 14;
/// Frames in every block but the last.
pub(super) const BLOCK: usize = SIZE - TAPS;

/// Sums over an estimate `e` and a reference `r`.
#[derive(Clone, Default)]
pub(super) struct Moments {
    pub count: f64,
    pub e: f64,
    pub r: f64,
    pub ee: f64,
    pub er: f64,
    pub rr: f64,
}

impl Moments {
    pub(super) fn add(&mut self, estimate: &[f32], reference: &[f32]) {
        for (e, r) in estimate.iter().zip(reference).map(|(e, r)| (f64::from(*e), f64::from(*r))) {
            (self.count, self.e, self.r) = (self.count + 1.0, self.e + e, self.r + r);
            (self.ee, self.er, self.rr) = (self.ee + e * e, self.er + e * r, self.rr + r * r);
        }
    }
}

/// Signals are numbered references first, then estimates, then the mixture.
pub(super) struct Correlations {
    /// For each source, the moments of its estimate and of the mixture.
    pub moments: Vec<[Moments; 2]>,
    /// The cross-spectrum of each reference with each reference and estimate, summed over blocks and channels.
    spectra: Vec<Vec<Vec<Complex64>>>,
    /// The last frames of each reference.
    tails: Vec<Vec<f32>>,
    channels: usize,
    /// A planner would compile every algorithm again, in double precision.
    forward: Radix4<f64>,
}

impl Correlations {
    pub(super) fn new(sources: usize, channels: usize) -> Self {
        let forward = Radix4::new(SIZE, FftDirection::Forward);
        let spectra = vec![vec![vec![Complex64::ZERO; SIZE]; 2 * sources]; sources];
        let (moments, tails) = (vec![Default::default(); sources], vec![vec![0.0; TAPS * channels]; sources]);
        Self { moments, spectra, tails, channels, forward }
    }

    pub(super) fn add(&mut self, blocks: &[Vec<f32>]) {
        let sources = self.moments.len();
        for (source, [estimate, mixture]) in self.moments.iter_mut().enumerate() {
            estimate.add(&blocks[sources + source], &blocks[source]);
            mixture.add(&blocks[2 * sources], &blocks[source]);
        }
        let silence = vec![0.0; TAPS * self.channels];
        for channel in 0..self.channels {
            let transform = |before: &[f32], block: &[f32]| {
                let samples = before.iter().chain(block).skip(channel).step_by(self.channels).map(|s| f64::from(*s));
                let mut spectrum: Vec<Complex64> = samples.map(Complex64::from).collect();
                spectrum.resize(SIZE, Complex64::ZERO);
                self.forward.process(&mut spectrum);
                spectrum
            };
            let signals: Vec<_> = blocks[..2 * sources].iter().map(|block| transform(&silence, block)).collect();
            for ((sums, tail), block) in self.spectra.iter_mut().zip(&self.tails).zip(blocks) {
                let reference = transform(tail, block);
                for (sum, signal) in sums.iter_mut().zip(&signals) {
                    sum.iter_mut().zip(signal).zip(&reference).for_each(|((sum, x), r)| *sum += x * r.conj());
                }
            }
        }
        for (tail, block) in self.tails.iter_mut().zip(blocks) {
            tail.extend(block);
            tail.drain(..block.len());
        }
    }

    pub(super) fn energy(&self, reference: usize) -> f64 {
        self.moments[reference][0].rr
    }

    /// For each reference `r` and signal `x`, `Σ r[t − lag]·x[t]` at each lag below [`TAPS`].
    pub(super) fn by_lag(&self) -> Vec<Vec<Vec<f64>>> {
        let inverse = Radix4::new(SIZE, FftDirection::Inverse);
        let lags = |spectrum: &Vec<Complex64>| {
            let mut time = spectrum.clone();
            inverse.process(&mut time);
            time[..TAPS].iter().map(|sum| sum.re / SIZE as f64).collect()
        };
        self.spectra.iter().map(|sums| sums.iter().map(lags).collect()).collect()
    }
}
