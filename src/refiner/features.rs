//! What the network is shown of each frame, in training and in use.

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::linalg::rows::{row, row_mut};
use crate::linalg::{math, vectorized};
use crate::model::Stack;
use crate::nmf::Fit;

/// From a `fit` of `amplitudes`, writes the dictionaries' `scores` and the network's `features`.
///
/// A score is a source's log-ratio to the last source. The features are the log amplitudes, the roots of the
/// activations, and each source's contrast with the last, all at the standard level that `gains` give.
pub(crate) fn write_features(
    stack: &Stack,
    fit: &Fit,
    amplitudes: ArrayView2<'_, f32>,
    gains: &[f32],
    mut scores: ArrayViewMut2<'_, f32>,
    mut features: ArrayViewMut2<'_, f32>,
) {
    let (bands, activations) = (amplitudes.ncols(), fit.gains());
    stack.parts(fit, scores.view_mut());
    vectorized(
        #[inline(always)]
        || {
            for (frame, gain) in gains.iter().enumerate() {
                let (levels, rest) = row_mut(features.view_mut(), frame).split_at_mut(bands);
                let (roots, contrasts) = rest.split_at_mut(activations.ncols());
                let scale = gain * fit.mean(frame);
                for (level, amplitude) in levels.iter_mut().zip(row(amplitudes, frame)) {
                    *level = math::ln(amplitude * gain + 0.02) / 1.5 + 1.0;
                }
                for (root, activation) in roots.iter_mut().zip(row(activations, frame)) {
                    *root = (activation * scale).sqrt();
                }
                let (others, last) = row_mut(scores.view_mut(), frame).split_at_mut(contrasts.len());
                for (source, contrasts) in others.chunks_exact_mut(bands).zip(contrasts.chunks_exact_mut(bands)) {
                    compare(source, last, scale, contrasts);
                }
                last.fill(0.0);
            }
        },
    );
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
