//! The network's gradient on a few excerpts, which lie one after another in the rows of every matrix.
//!
//! `by_x` is the gradient of the loss with respect to `x`.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, Zip, s};
use rayon::prelude::*;

use super::architecture::{Architecture, Weights};
use super::net::{Net, normalise, sigmoid};
use super::taps::TAPS;
use crate::linalg::rows::{flat, row, row_mut};
use crate::linalg::{Packed, Precision, math, multiply, multiply_into, multiply_transposed, vectorized};

/// A network that is being trained: its weights packed for both ways.
pub(crate) struct Learner {
    pub net: Net,
    /// The transposes of the matrices after the first.
    transposed: Vec<Packed>,
    precision: Precision,
}

impl Learner {
    pub fn new(architecture: &Architecture, weights: &Weights, precision: Precision) -> Self {
        let transposed = weights.matrices[1..].iter().map(|matrix| Packed::new(matrix.t(), precision)).collect();
        Self { net: Net::new(architecture, weights, precision), transposed, precision }
    }

    /// Takes the weights after a step.
    pub fn set(&mut self, weights: &Weights) {
        let Self { net, transposed, precision } = self;
        let matrices = transposed.par_iter_mut().zip(&weights.matrices[1..]);
        rayon::join(
            || net.set(weights, *precision),
            || matrices.for_each(|(packed, matrix)| packed.set(matrix.t(), *precision)),
        );
    }
}

/// What a block keeps for the way back.
struct Block {
    normalised: Array2<f32>,
    taps: Array2<f32>,
    /// Values and gates, and on the way back their gradient.
    gates: Array2<f32>,
    scales: Vec<f32>,
}

pub(crate) struct Pass {
    pub features: Array2<f32>,
    /// The scores that the network corrects.
    pub prior: Array2<f32>,
    /// The network's scores. Before the way back, the caller replaces them by the gradient of a loss.
    pub scores: Array2<f32>,
    pub gradient: Weights,
    /// The length of an excerpt.
    frames: usize,
    precision: Precision,
    entered: Array2<f32>,
    hidden: Array2<f32>,
    blocks: Vec<Block>,
    by_hidden: Array2<f32>,
    by_normalised: Array2<f32>,
    packed: [Packed; 2],
}

impl Pass {
    pub fn new(architecture: &Architecture, excerpts: usize, frames: usize, precision: Precision) -> Self {
        let (rows, width) = (excerpts * frames, architecture.width);
        let matrix = |columns: usize| Array2::zeros((rows, columns));
        let block = |_| Block {
            normalised: matrix(width),
            taps: matrix(TAPS * width),
            gates: matrix(2 * width),
            scales: vec![0.0; rows],
        };
        Self {
            features: matrix(architecture.inputs),
            prior: matrix(architecture.scores),
            gradient: Weights::zeros(architecture),
            frames,
            precision,
            entered: matrix(width),
            hidden: matrix(width),
            blocks: architecture.dilations.iter().map(block).collect(),
            scores: matrix(architecture.scores),
            by_hidden: matrix(width),
            by_normalised: matrix(width),
            packed: Default::default(),
        }
    }

    /// Sets `scores` from `features` and `prior`.
    pub fn forward(&mut self, net: &Net) {
        let Self { hidden, frames, .. } = self;
        net.enter(self.features.view(), self.entered.view_mut());
        hidden.assign(&self.entered);
        for (index, (block, taps)) in self.blocks.iter_mut().zip(net.architecture.taps()).enumerate() {
            vectorized(
                #[inline(always)]
                || {
                    for (frame, scale) in block.scales.iter_mut().enumerate() {
                        *scale = normalise(row(hidden.view(), frame), row_mut(block.normalised.view_mut(), frame));
                    }
                },
            );
            for frame in 0..hidden.nrows() {
                let seen = row_mut(block.taps.view_mut(), frame);
                taps.gather(block.normalised.view(), frame, &excerpt_of(frame, *frames), seen);
            }
            net.block(index, block.taps.view(), block.gates.view_mut(), hidden.view_mut());
        }
        self.scores.assign(&self.prior);
        net.leave(hidden.view(), self.scores.view_mut());
    }

    /// Sets `gradient`.
    pub fn backward(&mut self, learner: &Learner) {
        let (architecture, transposed) = (&learner.net.architecture, &learner.transposed);
        let Self { gradient, packed, precision, by_hidden, by_normalised, frames, .. } = self;
        let (last, width) = (architecture.dilations.len() + 1, architecture.width);
        let by_trust = &mut gradient.vectors[last + 1];
        by_trust.fill(0.0);
        let priors = flat(&self.prior).chunks_exact(architecture.trusts);
        for (by_score, prior) in flat(&self.scores).chunks_exact(architecture.trusts).zip(priors) {
            Zip::from(&mut *by_trust)
                .and(by_score)
                .and(prior)
                .for_each(|sum, by_score, prior| *sum += by_score * prior);
        }
        let mut layer_gradient = |layer: usize, input: ArrayView2<'_, f32>, by_output: ArrayView2<'_, f32>| {
            packed[0].set(input, *precision);
            packed[1].set(by_output, *precision);
            multiply_transposed(&packed[0], &packed[1], gradient.matrices[layer].view_mut());
            let by_bias = row_mut(gradient.vectors[layer].view_mut().insert_axis(Axis(0)), 0);
            by_bias.fill(0.0);
            vectorized(
                #[inline(always)]
                || (0..by_output.nrows()).for_each(|frame| math::add_scaled(by_bias, 1.0, row(by_output, frame))),
            );
        };
        let by_output = self.scores.slice(s![.., ..architecture.outputs]);
        layer_gradient(last, self.hidden.view(), by_output);
        multiply_into(by_output, &transposed[last - 1], by_hidden.view_mut(), |out, value| *out = value);

        for (index, (block, taps)) in self.blocks.iter_mut().zip(architecture.taps()).enumerate().rev() {
            through_gates(by_hidden.view(), &mut block.gates);
            layer_gradient(index + 1, block.taps.view(), block.gates.view());
            by_normalised.fill(0.0);
            multiply(
                block.gates.view(),
                &transposed[index],
                #[inline(always)]
                |frame, first, values| {
                    for tap in first / width..(first + values.len()).div_ceil(width) {
                        if let Some(seen) = taps.seen(frame, tap, &excerpt_of(frame, *frames)) {
                            let start = first.max(tap * width);
                            let out = &mut row_mut(by_normalised.view_mut(), seen)[start - tap * width..];
                            math::add_scaled(out, 1.0, &values[start - first..]);
                        }
                    }
                },
            );
            through_normalisation(by_normalised.view(), block, by_hidden);
        }
        by_hidden.zip_mut_with(&self.entered, |by_hidden, entered| {
            *by_hidden = if *entered > 0.0 { *by_hidden } else { 0.0 };
        });
        layer_gradient(0, self.features.view(), by_hidden.view());
    }
}

/// The rows of the excerpt that `frame` is in.
#[inline(always)]
fn excerpt_of(frame: usize, length: usize) -> Range<usize> {
    let start = frame - frame % length;
    start..start + length
}

/// Replaces values and gates by the gradient with respect to them.
fn through_gates(by_hidden: ArrayView2<'_, f32>, gates: &mut Array2<f32>) {
    vectorized(
        #[inline(always)]
        || {
            for frame in 0..by_hidden.nrows() {
                let (values, gates) = row_mut(gates.view_mut(), frame).split_at_mut(by_hidden.ncols());
                for ((value, gate), by_hidden) in values.iter_mut().zip(gates).zip(row(by_hidden, frame)) {
                    let open = sigmoid(*gate);
                    *gate = by_hidden * *value * open * (1.0 - open);
                    *value = by_hidden * open;
                }
            }
        },
    );
}

/// Adds to `by_hidden` the gradient that reaches a block's input through its normalisation.
fn through_normalisation(by_normalised: ArrayView2<'_, f32>, block: &Block, by_hidden: &mut Array2<f32>) {
    vectorized(
        #[inline(always)]
        || {
            for (frame, scale) in block.scales.iter().enumerate() {
                let (incoming, normalised) = (row(by_normalised, frame), row(block.normalised.view(), frame));
                let width = incoming.len() as f32;
                let (mean, along) = (math::sum(incoming) / width, math::dot(incoming, normalised) / width);
                let outs = row_mut(by_hidden.view_mut(), frame).iter_mut();
                for ((out, incoming), value) in outs.zip(incoming).zip(normalised) {
                    *out += scale * (incoming - mean - value * along);
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::stream::Stream;
    use super::*;
    use crate::linalg::tiles::Capacity;

    #[test]
    fn the_stream_gives_the_scores_of_the_training_pass() {
        const FRAMES: usize = 150;
        for (causal, batch) in [(false, 1), (false, 100), (true, 7)] {
            let architecture = Architecture {
                inputs: 14,
                width: 9,
                dilations: vec![1, 4, 2],
                causal,
                scores: 15,
                outputs: 10,
                trusts: 5,
            };
            let mut random = crate::random::seeded(batch as u64, 0);
            let (mut pass, mut weights) =
                (Pass::new(&architecture, 1, FRAMES, Precision::Full), Weights::zeros(&architecture));
            for matrix in weights.matrices.iter_mut().chain([&mut pass.features, &mut pass.prior]) {
                matrix.mapv_inplace(|_| random.random_range(-0.5..0.5));
            }
            weights.vectors.iter_mut().for_each(|vector| vector.mapv_inplace(|_| random.random_range(-0.5..0.5)));
            pass.forward(&Net::new(&architecture, &weights, Precision::Full));

            let net = Net::new(&architecture, &weights, Precision::Full);
            let (mut stream, ahead) =
                (Stream::new(net, Capacity { frames: batch, threads: 2 }), architecture.look_ahead());
            let mut late = Array2::zeros((ahead + FRAMES, pass.prior.ncols()));
            late.slice_mut(s![ahead.., ..]).assign(&pass.prior);
            for start in (0..FRAMES).step_by(batch) {
                let rows = s![start..FRAMES.min(start + batch), ..];
                stream.run(pass.features.slice(rows), late.slice_mut(rows));
            }
            // Near the ends, training sees zeros where the stream sees other frames.
            let behind = architecture.look_back();
            assert_eq!(late.slice(s![behind + ahead..FRAMES, ..]), pass.scores.slice(s![behind..FRAMES - ahead, ..]));
            assert_ne!(pass.scores, pass.prior);
        }
    }
}
