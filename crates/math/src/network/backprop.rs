//! The network's gradient on a few excerpts, which lie one after another in the rows of every matrix.
//!
//! `by_x` is the gradient of the loss with respect to `x`.

use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;
use separate_simd::{Packed, Precision, math, multiply, multiply_into, vectorized};

use super::architecture::{Architecture, BlockKind, Weights};
use super::gradient::Gradient;
use super::net::{Gating, Net, Sight, normalise, sigmoid};
use super::taps::{Excerpts, weigh};
use crate::linalg::rows::{row, row_mut};

/// A network that is being trained: its weights packed for both ways.
pub struct TrainingNet {
    pub net: Net,
    /// The transposes of the matrices after the first.
    transposed: Vec<Packed>,
    precision: Precision,
}

impl TrainingNet {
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
    scales: Vec<f32>,
    tapped: Array2<f32>,
    /// On the way back, its values and gates are replaced by their gradient.
    gating: Gating,
}

pub struct Pass {
    pub features: Array2<f32>,
    /// The scores that the network corrects.
    pub prior: Array2<f32>,
    /// The network's scores. Before the way back, the caller replaces them by the gradient of a loss.
    pub scores: Array2<f32>,
    excerpts: Excerpts,
    entered: Array2<f32>,
    hidden: Array2<f32>,
    blocks: Vec<Block>,
    by_hidden: Array2<f32>,
    by_normalised: Array2<f32>,
    by_tapped: Array2<f32>,
}

impl Pass {
    /// A pass over `count` excerpts.
    pub fn new(architecture: &Architecture, count: usize, excerpts: Excerpts) -> Self {
        let (rows, width) = (count * excerpts.frames, architecture.width);
        let matrix = |columns: usize| Array2::zeros((rows, columns));
        let block = |_| Block {
            normalised: matrix(width),
            scales: vec![0.0; rows],
            tapped: matrix(architecture.tapped()),
            gating: Gating::new(architecture, rows),
        };
        Self {
            features: matrix(architecture.inputs),
            prior: matrix(architecture.scores),
            scores: matrix(architecture.scores),
            excerpts,
            entered: matrix(width),
            hidden: matrix(width),
            blocks: architecture.dilations.iter().map(block).collect(),
            by_hidden: matrix(width),
            by_normalised: matrix(width),
            by_tapped: matrix(architecture.tapped()),
        }
    }

    /// Sets `scores` from `features` and `prior`.
    pub fn forward(&mut self, net: &Net) {
        let hidden = &mut self.hidden;
        net.enter(self.features.view(), self.entered.view_mut());
        hidden.assign(&self.entered);
        for (index, block) in self.blocks.iter_mut().enumerate() {
            vectorized(
                #[inline(always)]
                || {
                    for (frame, scale) in block.scales.iter_mut().enumerate() {
                        *scale = normalise(row(hidden.view(), frame), row_mut(block.normalised.view_mut(), frame));
                    }
                },
            );
            net.prepare(index, block.normalised.view(), block.tapped.view_mut());
            let sight = Sight { tapped: block.tapped.view(), first: 0, excerpts: self.excerpts };
            net.block(index, sight, &mut block.gating, hidden.view_mut());
        }
        self.scores.assign(&self.prior);
        net.leave(hidden.view(), self.scores.view_mut());
    }

    /// Sets `gradient`.
    pub fn backward(&mut self, learner: &TrainingNet, gradient: &mut Gradient) {
        let architecture = &learner.net.architecture;
        let by_trust = gradient.cleared(architecture.trust());
        vectorized(
            #[inline(always)]
            || {
                for frame in 0..self.prior.nrows() {
                    let [by_scores, priors] = [&self.scores, &self.prior]
                        .map(|of| row(of.view(), frame)[architecture.unguided..].chunks_exact(architecture.trusts));
                    for (by_score, prior) in by_scores.zip(priors) {
                        math::add_products(by_trust, by_score, prior);
                    }
                }
            },
        );
        let (last, by_output) = (self.blocks.len() + 1, self.scores.slice(s![.., ..architecture.outputs]));
        gradient.set_layer(last, self.hidden.view(), by_output);
        multiply_into(by_output, &learner.transposed[last - 1], self.by_hidden.view_mut(), |out, value| *out = value);

        for index in (0..self.blocks.len()).rev() {
            through_gates(self.by_hidden.view(), &mut self.blocks[index].gating.gates);
            match architecture.blocks {
                BlockKind::Dense => self.through_dense(index, learner, gradient),
                BlockKind::Separable => self.through_separable(index, learner, gradient),
            }
            through_normalisation(self.by_normalised.view(), &self.blocks[index], &mut self.by_hidden);
        }
        self.by_hidden.zip_mut_with(&self.entered, |by_hidden, entered| {
            *by_hidden = if *entered > 0.0 { *by_hidden } else { 0.0 };
        });
        gradient.set_layer(0, self.features.view(), self.by_hidden.view());
    }

    /// From the gradient in a block's values and gates, sets that in its weights, and `by_normalised`.
    fn through_dense(&mut self, index: usize, learner: &TrainingNet, gradient: &mut Gradient) {
        let Gating { gathered, gates: by_gates } = &self.blocks[index].gating;
        let (taps, width) = (learner.net.architecture.taps_of(index), self.hidden.ncols());
        gradient.set_layer(index + 1, gathered.view(), by_gates.view());
        self.by_normalised.fill(0.0);
        multiply(
            by_gates.view(),
            &learner.transposed[index],
            #[inline(always)]
            |frame, first, values| {
                for tap in first / width..(first + values.len()).div_ceil(width) {
                    if let Some(seen) = taps.seen(frame, tap, self.excerpts) {
                        let start = first.max(tap * width);
                        let out = &mut row_mut(self.by_normalised.view_mut(), seen)[start - tap * width..];
                        math::add_scaled(out, 1.0, &values[start - first..]);
                    }
                }
            },
        );
    }

    /// The same for a separable block.
    fn through_separable(&mut self, index: usize, learner: &TrainingNet, gradient: &mut Gradient) {
        let (block, architecture) = (&self.blocks[index], &learner.net.architecture);
        let (taps, length) = (architecture.taps_of(index), architecture.tapped());
        let (weights, by_weights) = (learner.net.tap_weights(index), gradient.cleared(architecture.tap_weights(index)));
        let by_gates = block.gating.gates.view();
        vectorized(
            #[inline(always)]
            || {
                for frame in 0..by_gates.nrows() {
                    let seeing = std::array::from_fn(|tap| taps.seeing(frame, tap, self.excerpts));
                    weigh(by_gates, seeing, weights, row_mut(self.by_tapped.view_mut(), frame));
                    for (by_weights, seeing) in by_weights.chunks_exact_mut(length).zip(seeing) {
                        if let Some(seeing) = seeing {
                            math::add_products(by_weights, row(by_gates, seeing), row(block.tapped.view(), frame));
                        }
                    }
                }
            },
        );
        gradient.set_layer(index + 1, block.normalised.view(), self.by_tapped.view());
        let by_normalised = self.by_normalised.view_mut();
        multiply_into(self.by_tapped.view(), &learner.transposed[index], by_normalised, |out, value| *out = value);
    }
}

/// Replaces values and gates by the gradient with respect to them.
fn through_gates(by_hidden: ArrayView2<'_, f32>, gates: &mut Array2<f32>) {
    for frame in 0..by_hidden.nrows() {
        let (values, gates) = row_mut(gates.view_mut(), frame).split_at_mut(by_hidden.ncols());
        let by_hidden = row(by_hidden, frame);
        // Frame by frame. Over all frames, the compiler takes values and gates to overlap, and does not vectorize.
        vectorized(
            #[inline(always)]
            || {
                for ((value, gate), by_hidden) in values.iter_mut().zip(gates).zip(by_hidden) {
                    let open = sigmoid(*gate);
                    *gate = by_hidden * *value * open * (1.0 - open);
                    *value = by_hidden * open;
                }
            },
        );
    }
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
        let cases = [(false, 1), (false, 100), (true, 7)];
        for (blocks, (causal, batch)) in
            [BlockKind::Dense, BlockKind::Separable].into_iter().flat_map(|blocks| cases.map(|case| (blocks, case)))
        {
            let architecture = Architecture {
                inputs: 14,
                width: 9,
                dilations: vec![1, 4, 2],
                causal,
                blocks,
                scores: 18,
                unguided: 3,
                outputs: 13,
                trusts: 5,
            };
            let mut random = crate::random::seeded(batch as u64, 0);
            let (mut pass, mut weights) =
                (Pass::new(&architecture, 1, Excerpts { frames: FRAMES, looped: true }), Weights::zeros(&architecture));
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
            // Near the ends, training sees the other end where the stream sees other frames.
            let behind = architecture.look_back();
            assert_eq!(late.slice(s![behind + ahead..FRAMES, ..]), pass.scores.slice(s![behind..FRAMES - ahead, ..]));
            assert_ne!(pass.scores, pass.prior);
        }
    }
}
