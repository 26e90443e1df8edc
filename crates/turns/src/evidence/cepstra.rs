//! The shape of each frame's spectrum, and the voiceprints that are made of it.

use ndarray::Array2;
use num_complex::Complex32;
use separate_base::around;
use separate_math::linalg::rows::{flat, row, row_mut};
use separate_simd::{Packed, Precision, math, multiply_into};

use crate::spectra::{self, BIN_HZ};

const BANDS: usize = 60;
pub const CEPSTRA: usize = 48;

/// The cepstra of every frame, without the one that only says how loud it is. A change of level changes none of them.
pub struct Cepstra {
    bins: usize,
    bank: Packed,
    cosines: Packed,
    /// In sixteenths, to halve the memory that a long recording takes.
    frames: Vec<[i16; CEPSTRA]>,
}

impl Cepstra {
    /// Only the first `bins` of a spectrum are heard.
    pub fn new(bins: usize) -> Self {
        let cosine = |(band, order): (usize, usize)| {
            16.0 * (std::f32::consts::PI * (order + 1) as f32 * (band as f32 + 0.5) / BANDS as f32).cos()
        };
        let cosines = Packed::new(Array2::from_shape_fn((BANDS, CEPSTRA), cosine).view(), Precision::Full);
        Self { bins, bank: Packed::new(filter_bank(bins).view(), Precision::Full), cosines, frames: Vec::new() }
    }

    pub fn extend(&mut self, spectra: &Array2<Complex32>) {
        let mut shares = Array2::zeros((spectra.nrows(), self.bins));
        for (frame, spectrum) in spectra::each(spectra).enumerate() {
            let unit = 1.0 / (spectra::power(spectrum) + 1e-30);
            for (share, bin) in row_mut(shares.view_mut(), frame).iter_mut().zip(spectrum) {
                *share = (bin.norm_sqr() * unit).min(1e6);
            }
        }
        // What is 46 dB under the frame is more the room's than the voice's.
        let (mut logs, floor) = (Array2::zeros((spectra.nrows(), BANDS)), 2.5e-5 / BANDS as f32);
        multiply_into(shares.view(), &self.bank, logs.view_mut(), |log, share| *log = math::ln(share + floor));
        let mut cepstra = Array2::zeros((spectra.nrows(), CEPSTRA));
        multiply_into(logs.view(), &self.cosines, cepstra.view_mut(), |out, value| *out = value);
        let rounded = |cepstra: &[f32; CEPSTRA]| cepstra.map(|value| value.round() as i16);
        self.frames.extend(flat(&cepstra).as_chunks().0.iter().map(rounded));
    }

    pub fn of(&self, frame: usize) -> [f32; CEPSTRA] {
        self.frames[frame].map(f32::from)
    }
}

/// Triangular bands, one in each column. They are even below about 2 kHz, and logarithmic above. The mel scale bends at
/// 700 Hz, but voices differ more in their higher formants than words do.
fn filter_bank(bins: usize) -> Array2<f32> {
    let warp = |hertz: f32| (1.0 + hertz / 2000.0).ln();
    let (low, high) = (warp(60.0), warp(0.97 * bins as f32 * BIN_HZ));
    Array2::from_shape_fn((bins, BANDS), |(bin, band)| {
        let place = (warp(bin as f32 * BIN_HZ) - low) / (high - low) * (BANDS + 1) as f32;
        (1.0 - (place - (band + 1) as f32).abs()).max(0.0)
    })
}

/// Makes a vector of unit length for a frame, which is near those of the same person making the same sound.
pub struct Voiceprints<'a> {
    cepstra: &'a Cepstra,
    means: [f32; CEPSTRA],
    scales: [f32; CEPSTRA],
}

impl<'a> Voiceprints<'a> {
    /// The lower cepstra that are taken of each of three moments.
    pub const PART: usize = 32;

    /// They are centred on the frames of `speech`.
    pub fn new(cepstra: &'a Cepstra, speech: &[usize]) -> Self {
        let (mut sums, mut squares, count) = ([0.0; CEPSTRA], [0.0; CEPSTRA], speech.len().max(1) as f64);
        for frame in speech {
            for (order, value) in cepstra.frames[*frame].map(f64::from).into_iter().enumerate() {
                sums[order] += value / count;
                squares[order] += value * value / count;
            }
        }
        // Whitened most of the way, since the higher cepstra are more noise than voice.
        let scale = |order: usize| (squares[order] - sums[order] * sums[order] + 1.0).powf(-0.375) as f32;
        Self { cepstra, means: sums.map(|mean| mean as f32), scales: std::array::from_fn(scale) }
    }

    /// A row for each of the `frames`. It joins the frame's cepstra with those 40 ms before and after.
    pub fn of(&self, frames: impl ExactSizeIterator<Item = usize>) -> Array2<f32> {
        let (mut prints, length) = (Array2::zeros((frames.len(), 3 * Self::PART)), self.cepstra.frames.len());
        for (index, frame) in frames.enumerate() {
            let print = row_mut(prints.view_mut(), index);
            let centres = [frame.saturating_sub(2), frame, (frame + 2).min(length - 1)];
            for (part, centre) in print.chunks_exact_mut(Self::PART).zip(centres) {
                for near in &self.cepstra.frames[around(centre, 1, length)] {
                    for order in 0..Self::PART {
                        part[order] += (f32::from(near[order]) - self.means[order]) * self.scales[order];
                    }
                }
            }
            let size = math::dot(print, print).sqrt() + 1e-9;
            print.iter_mut().for_each(|value| *value /= size);
        }
        prints
    }

    /// The cosine between each row of `prints` and the voiceprint of the matching one of `frames`.
    pub fn likeness(&self, prints: &Array2<f32>, frames: impl ExactSizeIterator<Item = usize>) -> Vec<f32> {
        let others = self.of(frames);
        (0..others.nrows()).map(|index| math::dot(row(prints.view(), index), row(others.view(), index))).collect()
    }
}
