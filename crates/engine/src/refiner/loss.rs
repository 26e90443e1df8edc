//! The loss: the logarithm of each stem's squared error, on the waveform in the lower bins and on the spectrum above.
//!
//! `by_x` is the gradient of the loss with respect to `x`. The stems add up to the mixture, so the last one's error is
//! minus the sum of the others'.

use ndarray::{Array2, ArrayViewMut2, Axis};
use num_complex::Complex32;
use separate_audio::{Bands, Framing};
use separate_math::linalg::rows::row_mut;
use separate_simd::{math, vectorized};

use super::excerpt::Excerpt;
use super::filter::Filter;
use super::waveform::Waveform;

/// The weight of the frames' own errors against the excerpt's. They make quiet passages and pauses clean too.
const BY_FRAME: f32 = 0.5;
/// Errors below these count as they are, not by their logarithm. A source's mean power is 2. The excerpt's floor is high, or
/// giving a whole phrase to the wrong source would cost little more than a small leak.
const EXCERPT_FLOOR: f32 = 0.3;
const FRAME_FLOOR: f32 = 2e-2;

#[derive(Clone, Copy, Default)]
pub(super) struct Errors {
    pub loss: f32,
    /// The squared error of the stems, and of the mixture taken for each of them.
    pub separated: f32,
    pub mixed: f32,
}

/// One thread's memory for the loss.
pub(super) struct Loss {
    bands: Bands,
    filter: Filter,
    waveform: Waveform,
    /// The bins that are judged on the waveform.
    low: usize,
    stems: Vec<StemError>,
    /// For each frame and stem, the mean error in a band, and then the gradient in the frame's whole error.
    errors: Array2<f32>,
    /// The filter's terms in each frame.
    terms: Vec<Vec<Complex32>>,
    coefficients: Vec<f32>,
    by_mask: Vec<f32>,
    by_spectrum: Vec<Complex32>,
    scratch: Vec<f32>,
}

#[derive(Clone)]
struct StemError {
    /// For each frame.
    spectra: Vec<Vec<Complex32>>,
    /// Their low bins, overlapped and added.
    samples: Vec<f32>,
    by_sample: Vec<f32>,
}

impl Loss {
    /// For excerpts of `frames` frames. The waveform has the bins of `framing`.
    pub fn new(bands: &Bands, filter: Filter, framing: Framing, frames: usize) -> Self {
        let (waveform, spectrum) = (Waveform::new(framing), vec![Complex32::ZERO; bands.bins()]);
        let samples = waveform.silence(frames);
        let stem = StemError { spectra: vec![spectrum.clone(); frames], by_sample: samples.clone(), samples };
        Self {
            bands: bands.clone(),
            filter,
            low: waveform.bins().min(bands.bins()),
            waveform,
            stems: vec![stem; filter.sources],
            errors: Array2::zeros((frames, filter.sources)),
            terms: vec![vec![Complex32::ZERO; filter.terms()]; frames],
            coefficients: vec![0.0; filter.sources * filter.terms()],
            by_mask: vec![0.0; filter.sources * bands.len()],
            by_spectrum: spectrum,
            scratch: vec![0.0; bands.bins().max(2 * filter.terms())],
        }
    }

    /// Replaces the network's `scores` for an excerpt by the gradient of the loss, and adds to the `total`.
    pub fn gradient(&mut self, excerpt: &Excerpt, mut scores: ArrayViewMut2<'_, f32>, total: &mut Errors) {
        vectorized(
            #[inline(always)]
            || {
                self.stems.iter_mut().for_each(|stem| stem.samples.fill(0.0));
                for frame in 0..scores.nrows() {
                    self.separate(excerpt, frame, row_mut(scores.view_mut(), frame));
                }
                self.measure(excerpt, total);
                self.weigh(total);
                for frame in 0..scores.nrows() {
                    self.backward(excerpt, frame, row_mut(scores.view_mut(), frame));
                }
            },
        );
    }

    /// Turns a frame's scores into masks, and sets the stems' errors in it.
    #[inline(always)]
    fn separate(&mut self, excerpt: &Excerpt, frame: usize, scores: &mut [f32]) {
        let (filter, mixture) = (self.filter, &excerpt.mixture[frame]);
        let (weights, masks) = scores.split_at_mut(filter.weights());
        math::softmax(masks, 1.0, &mut self.scratch[..self.bands.len()]);
        filter.write_terms(excerpt.around(frame), &mut self.terms[frame]);
        filter.write_coefficients(weights, masks, &mut self.coefficients);

        let (others, last) = self.stems.split_at_mut(filter.sources - 1);
        let remainder = &mut last[0].spectra[frame];
        remainder.fill(Complex32::ZERO);
        for (source, stem) in others.iter_mut().enumerate() {
            let (error, truth) = (&mut stem.spectra[frame], &excerpt.sources[frame][source * mixture.len()..]);
            self.bands.spread(&masks[source * self.bands.len()..], 0.0, &mut self.scratch[..mixture.len()]);
            for (((error, bin), mask), truth) in error.iter_mut().zip(mixture).zip(&self.scratch).zip(truth) {
                *error = bin * mask - truth;
            }
            filter.add(&self.coefficients[source * filter.terms()..], &self.terms[frame], error);
            remainder[self.low..].iter_mut().zip(&error[self.low..]).for_each(|(sum, error)| *sum -= error);
            self.waveform.add(frame, &error[..self.low], &mut stem.samples);
        }
    }

    /// Sets each stem's mean error in a band of each frame.
    #[inline(always)]
    fn measure(&mut self, excerpt: &Excerpt, total: &mut Errors) {
        let (others, last) = self.stems.split_at_mut(self.filter.sources - 1);
        for stem in others {
            math::add_scaled(&mut last[0].samples, -1.0, &stem.samples);
        }
        for (source, stem) in self.stems.iter().enumerate() {
            for (frame, mixture) in excerpt.mixture.iter().enumerate() {
                let high = parts(&stem.spectra[frame][self.low..]);
                let error = self.waveform.power(frame, &stem.samples) + math::dot(high, high);
                self.errors[(frame, source)] = error / self.bands.len() as f32;
                let truth = parts(&excerpt.sources[frame][source * mixture.len()..]);
                total.separated += error;
                total.mixed += math::sum_pairs(parts(mixture), truth, |bin, truth| (bin - truth) * (bin - truth));
            }
        }
    }

    /// Adds the loss to the `total`, and sets its gradient in the errors and in the waveforms.
    #[inline(always)]
    fn weigh(&mut self, total: &mut Errors) {
        let frames = self.errors.nrows() as f32;
        for (stem, mut errors) in self.stems.iter_mut().zip(self.errors.axis_iter_mut(Axis(1))) {
            let mean = errors.sum() / frames + EXCERPT_FLOOR;
            total.loss += (1.0 - BY_FRAME) * mean.ln();
            stem.by_sample.fill(0.0);
            for (frame, error) in errors.iter_mut().enumerate() {
                total.loss += BY_FRAME * (*error + FRAME_FLOOR).ln() / frames;
                *error =
                    ((1.0 - BY_FRAME) / mean + BY_FRAME / (*error + FRAME_FLOOR)) / (frames * self.bands.len() as f32);
                self.waveform.add_gradient(frame, *error, &stem.samples, &mut stem.by_sample);
            }
        }
        let (others, last) = self.stems.split_at_mut(self.filter.sources - 1);
        for stem in others {
            math::add_scaled(&mut stem.by_sample, -1.0, &last[0].by_sample);
        }
    }

    /// Replaces a frame's weights and masks by the gradient in the scores that they came from.
    #[inline(always)]
    fn backward(&mut self, excerpt: &Excerpt, frame: usize, scores: &mut [f32]) {
        let (filter, bands, last) = (self.filter, self.bands.len(), self.filter.sources - 1);
        let (weights, masks) = scores.split_at_mut(filter.weights());
        for (source, stem) in self.stems[..last].iter().enumerate() {
            let (by_low, by_high) = self.by_spectrum.split_at_mut(self.low);
            self.waveform.backward(frame, &stem.by_sample, by_low);
            let [own_weight, last_weight] = [source, last].map(|stem| 2.0 * self.errors[(frame, stem)]);
            let errors = stem.spectra[frame][self.low..].iter().zip(&self.stems[last].spectra[frame][self.low..]);
            for (by_bin, (own, last)) in by_high.iter_mut().zip(errors) {
                *by_bin = own * own_weight - last * last_weight;
            }

            for ((out, bin), by_bin) in self.scratch.iter_mut().zip(&excerpt.mixture[frame]).zip(&self.by_spectrum) {
                *out = bin.re * by_bin.re + bin.im * by_bin.im;
            }
            self.bands.gather(&self.scratch, &mut self.by_mask[source * bands..]);
            let by_coefficient = &mut self.coefficients[source * filter.terms()..];
            filter.gradient_by_coefficient(&self.terms[frame], &self.by_spectrum, by_coefficient);
        }
        let (by_coefficient, scratch) =
            (&self.coefficients[..filter.weights()], &mut self.scratch[..2 * filter.terms()]);
        filter.backward(by_coefficient, masks, weights, &mut self.by_mask, scratch);
        through_softmax(masks, &self.by_mask, &mut self.scratch[..bands]);
        // What is smaller would only breed denormal numbers.
        scores.iter_mut().for_each(|by_score| *by_score = if by_score.abs() < 1e-15 { 0.0 } else { *by_score });
    }
}

/// The real and imaginary parts, in turn.
#[inline(always)]
fn parts(bins: &[Complex32]) -> &[f32] {
    bytemuck::cast_slice(bins)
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
            mask[band] *= by_mask[band] - mean[band];
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::shape::{BlockKind, Shape};
    use super::*;
    use separate_math::network::{Excerpts, Gradient, Pass, TrainingNet, Weights};
    use separate_simd::Precision;

    const FRAMES: usize = 7;

    /// Eight bins, of which six are judged on the waveform.
    fn problem(sources: usize, causal: bool, blocks: BlockKind, delay_ms: Option<f32>) -> (Shape, Loss, Excerpt) {
        let (bands, dilations) = (Bands::new(8.0, 2000), vec![1, 3]);
        let shape = Shape {
            sources,
            bands: 8,
            atoms: 2,
            iterations: 1,
            width: 5,
            dilations,
            causal,
            blocks,
            filtered: 3,
            rate: None,
        };
        let (mut excerpt, mut random) = (Excerpt::new(FRAMES, sources, 8), separate_math::random::seeded(1, 0));
        for bin in excerpt.sources.iter_mut().flatten() {
            *bin = Complex32::new(random.random_range(-1.0..1.0), random.random_range(-1.0..1.0));
        }
        excerpt.add_up();
        let loss = Loss::new(&bands, shape.filter(), Framing::new(8.0, 1500).with_delay(delay_ms), FRAMES);
        (shape, loss, excerpt)
    }

    #[test]
    fn a_nan_in_a_score_or_a_source_reaches_the_loss() {
        for (score, bin) in [(None, None), (Some(1), None), (Some(16), None), (Some(22), None), (None, Some(3))] {
            let (shape, mut loss, mut excerpt) = problem(2, false, BlockKind::Separable, None);
            let (mut scores, mut total) =
                (Array2::zeros((FRAMES, shape.architecture().prior.scores)), Errors::default());
            score.into_iter().for_each(|score| scores[(2, score)] = f32::NAN);
            bin.into_iter().for_each(|bin: usize| excerpt.sources[2][bin].re = f32::NAN);
            loss.gradient(&excerpt, scores.view_mut(), &mut total);
            assert_eq!(total.loss.is_finite(), score.or(bin).is_none(), "{score:?} {bin:?}");
        }
    }

    #[test]
    fn gradients_match_finite_differences() {
        let cases = [
            (2, false, BlockKind::Separable, None),
            (3, false, BlockKind::Dense, None),
            (3, true, BlockKind::Separable, None),
            (2, true, BlockKind::Separable, Some(6.0)),
        ];
        for (sources, causal, blocks, delay_ms) in cases {
            let (shape, mut loss, excerpt) = problem(sources, causal, blocks, delay_ms);
            let (architecture, mut random) = (shape.architecture(), separate_math::random::seeded(sources as u64, 0));
            let mut pass =
                Pass::new(&architecture, 2, Excerpts { frames: FRAMES, looped: blocks == BlockKind::Separable });
            let mut weights = Weights::zeros(&architecture);
            for matrix in weights.matrices.iter_mut().chain([&mut pass.features, &mut pass.prior]) {
                matrix.mapv_inplace(|_| random.random_range(-0.5..0.5));
            }
            weights.vectors.iter_mut().for_each(|vector| vector.mapv_inplace(|_| random.random_range(-0.5..0.5)));
            // No unit of the first layer may sit near its kink.
            weights.vectors[0].mapv_inplace(|bias| 2.0 * bias.signum());
            let mut run = |weights: &Weights| {
                let (learner, mut total) =
                    (TrainingNet::new(&architecture, weights, Precision::Full), Errors::default());
                let mut gradient = Gradient::new(&architecture, Precision::Full);
                pass.forward(&learner.net);
                for scores in pass.scores.axis_chunks_iter_mut(Axis(0), FRAMES) {
                    loss.gradient(&excerpt, scores, &mut total);
                }
                pass.backward(&learner, &mut gradient);
                (total.loss, gradient)
            };
            let (gradient, mut exact) = (run(&weights).1, Weights::zeros(&architecture));
            for (layer, matrix) in exact.matrices.iter_mut().enumerate() {
                Gradient::sum_matrix(&[&gradient], layer, matrix);
            }
            exact.vectors = gradient.vectors;
            for (index, exact) in exact.entries_mut().into_iter().enumerate() {
                let mut moved = |step: f32| {
                    let mut weights = weights.clone();
                    *weights.entries_mut()[index] += step;
                    run(&weights).0
                };
                let measured = (moved(0.01) - moved(-0.01)) / 0.02;
                assert!((measured - *exact).abs() < 2e-4 + 0.01 * exact.abs(), "{index}: {measured} against {exact}");
            }
        }
    }
}
