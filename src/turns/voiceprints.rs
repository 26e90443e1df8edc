//! A vector for each frame of speech, which is near those of the same person making the same sound.

use ndarray::{Array1, Array2, Axis, s};

use super::runs::around;
use super::spectra::BIN_HZ;
use super::survey::Survey;
use crate::linalg::rows::{row, row_mut};
use crate::linalg::{Packed, Precision, math, multiply_into};

const BANDS: usize = 40;
const CEPSTRA: usize = 24;
/// A voiceprint joins the cepstra of a frame with those of this many frames before and after.
const CONTEXT: usize = 2;
/// The bands are even below about this frequency, and logarithmic above it. The mel scale's is 700 Hz, but voices
/// differ more in their higher formants than words do.
const KNEE_HZ: f32 = 2000.0;
const LOWEST_HZ: f32 = 60.0;

/// A row of unit length for each of the survey's frames in `speech`.
pub(super) fn voiceprints(survey: &Survey, speech: &[usize]) -> Array2<f32> {
    let mut cepstra = cepstra(survey);
    let spoken = cepstra.select(Axis(0), speech);
    // Whitened halfway, since the higher cepstra are more noise than voice.
    cepstra -= &spoken.mean_axis(Axis(0)).unwrap_or(Array1::zeros(CEPSTRA));
    cepstra /= &(spoken.std_axis(Axis(0), 0.0) + 1e-6).sqrt();

    let mut prints = Array2::zeros((speech.len(), 3 * CEPSTRA));
    for (index, frame) in speech.iter().enumerate() {
        let print = row_mut(prints.view_mut(), index);
        let centres = [frame.saturating_sub(CONTEXT), *frame, (frame + CONTEXT).min(survey.len() - 1)];
        for (part, centre) in print.chunks_exact_mut(CEPSTRA).zip(centres) {
            for near in around(centre, 1, survey.len()) {
                math::add_scaled(part, 1.0, row(cepstra.view(), near));
            }
        }
        let length = math::dot(print, print).sqrt() + 1e-9;
        print.iter_mut().for_each(|value| *value /= length);
    }
    prints
}

/// The cepstra of every frame, without the one that only says how loud it is.
fn cepstra(survey: &Survey) -> Array2<f32> {
    const BATCH: usize = 256;
    let bins = survey.grid.bins();
    let bank = Packed::new(filter_bank(bins).view(), Precision::Full);
    let cosine = |(band, order): (usize, usize)| {
        (std::f32::consts::PI * (order + 1) as f32 * (band as f32 + 0.5) / BANDS as f32).cos()
    };
    let cosines = Packed::new(Array2::from_shape_fn((BANDS, CEPSTRA), cosine).view(), Precision::Full);
    let (unit, floor) = (10.0_f32.powf(-survey.loudness.loud / 10.0), 2.5e-6 / BANDS as f32);

    let mut cepstra = Array2::zeros((survey.len(), CEPSTRA));
    let (mut power, mut logs) = (Array2::zeros((BATCH, bins)), Array2::zeros((BATCH, BANDS)));
    for (batch, out) in cepstra.axis_chunks_iter_mut(Axis(0), BATCH).enumerate() {
        for index in 0..out.nrows() {
            for (power, bin) in row_mut(power.view_mut(), index).iter_mut().zip(survey.spectrum(batch * BATCH + index))
            {
                *power = bin.norm_sqr() * unit;
            }
        }
        multiply_into(power.view(), &bank, logs.view_mut(), |log, power| *log = math::ln(power + floor));
        multiply_into(logs.slice(s![..out.nrows(), ..]), &cosines, out, |out, value| *out = value);
    }
    cepstra
}

/// Triangular bands, one in each column.
fn filter_bank(bins: usize) -> Array2<f32> {
    let warp = |hertz: f32| (1.0 + hertz / KNEE_HZ).ln();
    let (low, high) = (warp(LOWEST_HZ), warp(0.97 * bins as f32 * BIN_HZ));
    Array2::from_shape_fn((bins, BANDS), |(bin, band)| {
        let place = (warp(bin as f32 * BIN_HZ) - low) / (high - low) * (BANDS + 1) as f32;
        (1.0 - (place - (band + 1) as f32).abs()).max(0.0)
    })
}
