//! The loss: the logarithm of the squared error of the masked complex spectrum.
//!
//! With a mixture `X` and a source `S`, a mask `m` on a band has the error `m²|X|² − 2m·Re(X·S̄) + |S|²`.

use ndarray::{Array2, ArrayViewMut2};

use super::net::Shape;
use crate::linalg::{math, vectorized};
use crate::separation::mask::softmax;
use crate::separation::rows::{row, row_mut};

/// The weight of the frames' own errors against the excerpt's.
const BY_FRAME: f32 = 0.7;
/// Errors below these hardly count. A source's mean power is 2.
const EXCERPT_FLOOR: f32 = 4e-3;
const FRAME_FLOOR: f32 = 2e-2;

/// The terms of the error, a row for each frame.
pub(super) struct Targets {
    /// `|X|²` in each band.
    pub power: Array2<f32>,
    /// `Re(X·S̄)` in each band, one source after another.
    pub agreement: Array2<f32>,
    /// `|S|²` for each source, summed over the bands.
    pub energy: Array2<f32>,
}

impl Targets {
    pub fn new(rows: usize, &Shape { bands, sources, .. }: &Shape) -> Self {
        let matrix = |columns: usize| Array2::zeros((rows, columns));
        Self { power: matrix(bands), agreement: matrix(sources * bands), energy: matrix(sources) }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Errors {
    pub loss: f32,
    /// The squared error with the masks, and of the mixture as it is.
    pub masked: f32,
    pub unmasked: f32,
}

/// Replaces `scores` by the slopes of the loss, for excerpts of `frames` frames.
///
/// Each excerpt's error counts, and so does each frame's, which makes quiet passages and pauses clean too.
pub(super) fn slopes(targets: &Targets, frames: usize, mut scores: ArrayViewMut2<'_, f32>) -> Errors {
    let (bands, sources) = (targets.power.ncols(), targets.energy.ncols());
    let (mut total, mut scratch) = (Errors::default(), vec![0.0; bands]);
    let (mut errors, mut mask_slopes) = (Array2::zeros((frames, sources)), vec![0.0; sources * bands]);
    vectorized(
        #[inline(always)]
        || {
            for start in (0..scores.nrows()).step_by(frames) {
                for (index, frame) in (start..start + frames).enumerate() {
                    let (masks, power) = (row_mut(scores.view_mut(), frame), row(targets.power.view(), frame));
                    softmax(masks, 1.0, &mut scratch);
                    let agreements = row(targets.agreement.view(), frame).chunks_exact(bands);
                    for (source, (mask, agreement)) in masks.chunks_exact(bands).zip(agreements).enumerate() {
                        let energy = targets.energy[(frame, source)];
                        let error =
                            math::sum_pairs(mask, power, |m, p| m * m * p) - 2.0 * math::dot(mask, agreement) + energy;
                        errors[(index, source)] = error.max(0.0) / bands as f32;
                        total.masked += error;
                        total.unmasked += math::sum(power) - 2.0 * math::sum(agreement) + energy;
                    }
                }
                let means = errors.sum_axis(ndarray::Axis(0)) / frames as f32 + EXCERPT_FLOOR;
                total.loss +=
                    (1.0 - BY_FRAME) * means.ln().sum() + BY_FRAME * (&errors + FRAME_FLOOR).ln().sum() / frames as f32;
                for (index, frame) in (start..start + frames).enumerate() {
                    let (masks, power) = (row_mut(scores.view_mut(), frame), row(targets.power.view(), frame));
                    let agreements = row(targets.agreement.view(), frame).chunks_exact(bands);
                    scratch.fill(0.0);
                    let each = masks.chunks_exact(bands).zip(agreements).zip(mask_slopes.chunks_exact_mut(bands));
                    for (source, ((mask, agreement), slopes)) in each.enumerate() {
                        let weight =
                            (1.0 - BY_FRAME) / means[source] + BY_FRAME / (errors[(index, source)] + FRAME_FLOOR);
                        let weight = 2.0 * weight / (frames * bands) as f32;
                        let terms = mask.iter().zip(power).zip(agreement);
                        for ((slope, mean), ((mask, power), agreement)) in
                            slopes.iter_mut().zip(&mut scratch).zip(terms)
                        {
                            *slope = weight * (mask * power - agreement);
                            *mean += mask * *slope;
                        }
                    }
                    for (mask, slopes) in masks.chunks_exact_mut(bands).zip(mask_slopes.chunks_exact(bands)) {
                        for ((mask, slope), mean) in mask.iter_mut().zip(slopes).zip(&scratch) {
                            let slope = *mask * (slope - mean);
                            *mask = if slope.abs() > 1e-15 { slope } else { 0.0 };
                        }
                    }
                }
            }
        },
    );
    total
}
