//! What the network is shown of each frame, in training and in use.

use ndarray::{ArrayView2, ArrayViewMut2};
use num_complex::Complex32;
use separate_math::linalg::rows::{row, row_mut};
use separate_math::nmf::Fit;
use separate_simd::{math, vectorized};

use crate::model::Stack;

/// The product of two bins under which their phases count for less than half, at the standard level.
const FAINT: f32 = 0.3;

/// Some frames of a mixture.
#[derive(Clone, Copy)]
pub struct Frames<'a> {
    pub amplitudes: ArrayView2<'a, f32>,
    /// What brings each to the standard level.
    pub gains: &'a [f32],
    /// The bins that the filter reads, as real and imaginary parts, of one channel after another.
    pub low_bins: ArrayView2<'a, f32>,
    pub channels: usize,
}

/// Writes the log amplitudes at the start of each row of `features`, and the steps in phase between the filtered bins at its
/// end.
pub fn write_spectrum(frames: Frames<'_>, mut features: ArrayViewMut2<'_, f32>) {
    let first_phase = features.ncols() + 2 - frames.low_bins.ncols() / frames.channels;
    vectorized(
        #[inline(always)]
        || {
            for (frame, gain) in frames.gains.iter().enumerate() {
                let (levels, phases) = row_mut(features.view_mut(), frame).split_at_mut(first_phase);
                for (level, amplitude) in levels.iter_mut().zip(row(frames.amplitudes, frame)) {
                    *level = math::ln(amplitude * gain + 0.02) / 1.5 + 1.0;
                }
                write_phase_steps(bytemuck::cast_slice(row(frames.low_bins, frame)), frames.channels, *gain, phases);
            }
        },
    );
}

/// From a `fit` of some frames, writes the dictionaries' `scores`, and the `features` that follow the amplitudes.
///
/// A score is a source's log-ratio to the last source. The features are the roots of the activations, and each source's
/// contrast with the last.
pub fn write_fit(
    stack: &Stack,
    fit: &Fit,
    gains: &[f32],
    mut scores: ArrayViewMut2<'_, f32>,
    mut features: ArrayViewMut2<'_, f32>,
) {
    let (bands, activations) = (stack.bands.len(), fit.gains());
    stack.parts(fit, scores.view_mut());
    vectorized(
        #[inline(always)]
        || {
            for (frame, gain) in gains.iter().enumerate() {
                let (roots, contrasts) = row_mut(features.view_mut(), frame)[bands..].split_at_mut(activations.ncols());
                let scale = gain * fit.mean(frame);
                for (root, activation) in roots.iter_mut().zip(row(activations, frame)) {
                    *root = (activation * scale).sqrt();
                }
                let first_of_last = scores.ncols() - bands;
                let (others, last) = row_mut(scores.view_mut(), frame).split_at_mut(first_of_last);
                for (source, contrasts) in others.chunks_exact_mut(bands).zip(contrasts.chunks_exact_mut(bands)) {
                    compare(source, last, scale, contrasts);
                }
                last.fill(0.0);
            }
        },
    );
}

/// Writes the cosine of the step in phase from each bin to the next, and then the sine. Faint bins give small values.
#[inline(always)]
fn write_phase_steps(bins: &[Complex32], channels: usize, gain: f32, out: &mut [f32]) {
    out.fill(0.0);
    let (cosines, sines) = out.split_at_mut(out.len() / 2);
    for channel in bins.chunks_exact(bins.len() / channels) {
        for ((cosine, sine), (bin, next)) in cosines.iter_mut().zip(&mut *sines).zip(channel.iter().zip(&channel[1..]))
        {
            let step = (next * gain) * (bin * gain).conj();
            *cosine += step.re;
            *sine += step.im;
        }
    }
    for (cosine, sine) in cosines.iter_mut().zip(sines) {
        let scale = 1.0 / ((*cosine * *cosine + *sine * *sine).sqrt() + FAINT);
        *cosine *= scale;
        *sine *= scale;
    }
}

/// Replaces a source's part in each band by its log-ratio to the `last` source's, and writes their contrast.
#[inline(always)]
fn compare(source: &mut [f32], last: &[f32], scale: f32, contrasts: &mut [f32]) {
    for ((part, contrast), last) in source.iter_mut().zip(contrasts).zip(last) {
        let (own, other) = (*part * scale + 1e-3, last * scale + 1e-3);
        *part = math::ln(own / other);
        *contrast = (own - other) / (own + other);
    }
}
