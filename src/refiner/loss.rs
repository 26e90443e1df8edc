//! The loss: the logarithm of the squared error of the masked complex spectrum.
//!
//! With a mixture `X` and a source `S`, a mask `m` on a band has the error `m²|X|² − 2m·Re(X·S̄) + |S|²`.

use ndarray::{Array2, ArrayViewMut2};

use super::shape::Shape;
use crate::linalg::rows::{row, row_mut};
use crate::linalg::{math, vectorized};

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

/// Replaces `scores` by the gradient of the loss, for excerpts of `frames` frames.
///
/// Each excerpt's error counts, and so does each frame's, which makes quiet passages and pauses clean too.
pub(super) fn gradient(targets: &Targets, frames: usize, mut scores: ArrayViewMut2<'_, f32>) -> Errors {
    let (bands, sources) = (targets.power.ncols(), targets.energy.ncols());
    let (mut total, mut scratch) = (Errors::default(), vec![0.0; bands]);
    let mut errors = Array2::zeros((frames, sources));
    let (mut weights, mut by_mask) = (vec![0.0; sources], vec![0.0; sources * bands]);
    vectorized(
        #[inline(always)]
        || {
            for start in (0..scores.nrows()).step_by(frames) {
                for index in 0..frames {
                    let masks = row_mut(scores.view_mut(), start + index);
                    math::softmax(masks, 1.0, &mut scratch);
                    targets.measure(start + index, masks, row_mut(errors.view_mut(), index), &mut total);
                }
                let means = errors.sum_axis(ndarray::Axis(0)) / frames as f32 + EXCERPT_FLOOR;
                let by_frame = (&errors + FRAME_FLOOR).ln().sum();
                total.loss += (1.0 - BY_FRAME) * means.ln().sum() + BY_FRAME * by_frame / frames as f32;

                for index in 0..frames {
                    for (source, weight) in weights.iter_mut().enumerate() {
                        let by_error =
                            (1.0 - BY_FRAME) / means[source] + BY_FRAME / (errors[(index, source)] + FRAME_FLOOR);
                        *weight = 2.0 * by_error / (frames * bands) as f32;
                    }
                    let masks = row_mut(scores.view_mut(), start + index);
                    targets.gradient_by_mask(start + index, masks, &weights, &mut by_mask);
                    through_softmax(masks, &by_mask, &mut scratch);
                }
            }
        },
    );
    total
}

impl Targets {
    /// Writes each source's mean error in a band of one frame, and adds the frame to the `total`.
    #[inline(always)]
    fn measure(&self, frame: usize, masks: &[f32], errors: &mut [f32], total: &mut Errors) {
        let power = row(self.power.view(), frame);
        let agreements = row(self.agreement.view(), frame).chunks_exact(power.len());
        for (source, (mask, agreement)) in masks.chunks_exact(power.len()).zip(agreements).enumerate() {
            let energy = self.energy[(frame, source)];
            let error = math::sum_pairs(mask, power, |m, p| m * m * p) - 2.0 * math::dot(mask, agreement) + energy;
            // Rounding can take it below zero. `max` would also hide a NaN, which must reach the loss.
            errors[source] = if error < 0.0 { 0.0 } else { error / power.len() as f32 };
            total.masked += error;
            total.unmasked += math::sum(power) - 2.0 * math::sum(agreement) + energy;
        }
    }

    /// Writes the gradient with respect to one frame's masks, with a weight on each source's error.
    #[inline(always)]
    fn gradient_by_mask(&self, frame: usize, masks: &[f32], weights: &[f32], out: &mut [f32]) {
        let (power, agreements) = (row(self.power.view(), frame), row(self.agreement.view(), frame));
        let bands = power.len();
        for (source, weight) in weights.iter().enumerate() {
            let own = source * bands;
            let (mask, agreement, out) =
                (&masks[own..][..bands], &agreements[own..][..bands], &mut out[own..][..bands]);
            for band in 0..bands {
                out[band] = weight * (mask[band] * power[band] - agreement[band]);
            }
        }
    }
}

/// Replaces `masks` by the gradient with respect to the scores that they came from.
#[inline(always)]
fn through_softmax(masks: &mut [f32], by_mask: &[f32], mean: &mut [f32]) {
    let bands = mean.len();
    mean.fill(0.0);
    for (mask, by_mask) in masks.chunks_exact(bands).zip(by_mask.chunks_exact(bands)) {
        for band in 0..bands {
            mean[band] += mask[band] * by_mask[band];
        }
    }
    for (mask, by_mask) in masks.chunks_exact_mut(bands).zip(by_mask.chunks_exact(bands)) {
        for band in 0..bands {
            let gradient = mask[band] * (by_mask[band] - mean[band]);
            // What is smaller would only breed denormal numbers.
            mask[band] = if gradient.abs() > 1e-15 { gradient } else { 0.0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::linalg::Precision;
    use crate::network::{Learner, Pass, Weights};

    #[test]
    fn a_nan_in_any_term_reaches_the_loss() {
        let shape = Shape { sources: 2, bands: 3, atoms: 1, iterations: 1, width: 1, dilations: vec![], causal: false };
        for spoilt in 0..5 {
            let (mut targets, mut scores) = (Targets::new(4, &shape), Array2::zeros((4, 6)));
            let terms = [&mut targets.power, &mut targets.agreement, &mut targets.energy, &mut scores];
            if let Some(term) = terms.into_iter().nth(spoilt) {
                term[(2, 1)] = f32::NAN;
            }
            assert_eq!(gradient(&targets, 4, scores.view_mut()).loss.is_finite(), spoilt == 4, "{spoilt}");
        }
    }

    #[test]
    fn gradients_match_finite_differences() {
        for (sources, causal) in [(2, false), (3, true)] {
            let shape = Shape { sources, bands: 5, atoms: 4, iterations: 1, width: 7, dilations: vec![1, 3], causal };
            let (architecture, mut targets) = (shape.architecture(), Targets::new(18, &shape));
            let mut random = crate::random::seeded(sources as u64, 0);
            let mut pass = Pass::new(&architecture, 2, 9, Precision::Full);
            let mut weights = Weights::zeros(&architecture);
            for matrix in weights.matrices.iter_mut().chain([&mut pass.features, &mut pass.prior]) {
                matrix.mapv_inplace(|_| random.random_range(-0.5..0.5));
            }
            weights.vectors.iter_mut().for_each(|vector| vector.mapv_inplace(|_| random.random_range(-0.5..0.5)));
            // No unit of the first layer may sit near its kink.
            weights.vectors[0].mapv_inplace(|bias| 2.0 * bias.signum());
            targets.agreement.mapv_inplace(|_| random.random());
            targets.power.fill(1.0);
            targets.energy.fill(5.0);
            let mut run = |weights: &Weights| {
                let learner = Learner::new(&architecture, weights, Precision::Full);
                pass.forward(&learner.net);
                let loss = gradient(&targets, 9, pass.scores.view_mut()).loss;
                pass.backward(&learner);
                (loss, pass.gradient.clone())
            };
            fn entries(weights: &mut Weights) -> Vec<&mut f32> {
                weights.matrices.iter_mut().flatten().chain(weights.vectors.iter_mut().flatten()).collect()
            }
            for (index, exact) in entries(&mut run(&weights).1).into_iter().enumerate() {
                let mut moved = |step: f32| {
                    let mut weights = weights.clone();
                    *entries(&mut weights)[index] += step;
                    run(&weights).0
                };
                let measured = (moved(0.01) - moved(-0.01)) / 0.02;
                assert!((measured - *exact).abs() < 2e-4 + 0.01 * exact.abs(), "{index}: {measured} against {exact}");
            }
        }
    }
}
