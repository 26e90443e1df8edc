//! A pass through the network and back, on a few excerpts that lie one after another in the rows of every matrix.

use std::ops::Range;

use ndarray::Array2;
use separate_simd::{math, vectorized};

use super::architecture::Architecture;
use super::backprop::TrainingNet;
use super::gradient::Gradient;
use super::net::{Net, Sight};
use super::taps::Excerpts;
use crate::linalg::rows::{flat, flat_mut};

pub struct Pass {
    pub features: Array2<f32>,
    /// The scores that the network corrects.
    pub prior: Array2<f32>,
    /// The network's scores. Before the way back, the caller replaces them by the gradient of a loss.
    pub scores: Array2<f32>,
    excerpts: Excerpts,
    /// Each layer's output. The last of a block has the block's input added to it.
    outputs: Vec<Vec<f32>>,
    /// The gradient in the output of the layer at hand, room for that in its input, and that in its block's output.
    by_output: Vec<f32>,
    by_input: Vec<f32>,
    by_block: Vec<f32>,
}

impl Pass {
    /// A pass over `count` excerpts.
    pub fn new(architecture: &Architecture, count: usize, excerpts: Excerpts) -> Self {
        let frames = count * excerpts.frames;
        Self {
            features: Array2::zeros((frames, architecture.inputs)),
            prior: Array2::zeros((frames, architecture.prior.scores)),
            scores: Array2::zeros((frames, architecture.prior.scores)),
            excerpts,
            outputs: architecture.layers.iter().map(|placed| vec![0.0; frames * placed.outputs]).collect(),
            by_output: vec![0.0; frames * architecture.widest()],
            by_input: vec![0.0; frames * architecture.widest()],
            by_block: vec![0.0; frames * architecture.hidden()],
        }
    }

    /// Sets `scores` from `features` and `prior`.
    pub fn forward(&mut self, net: &Net) {
        let Architecture { entry, blocks, exit, .. } = &net.architecture;
        self.run(net, entry);
        for block in blocks {
            self.run(net, block);
            let (before, output) = self.outputs.split_at_mut(block.end - 1);
            add(&mut output[0], &before[block.start - 1]);
        }
        self.run(net, exit);
        self.scores.assign(&self.prior);
        net.correct(&self.outputs[exit.end - 1], flat_mut(&mut self.scores));
    }

    fn run(&mut self, net: &Net, layers: &Range<usize>) {
        for layer in layers.clone() {
            let (before, output) = self.outputs.split_at_mut(layer);
            let values = before.last().map_or(flat(&self.features), Vec::as_slice);
            net.run(layer, Sight { values, first: 0, excerpts: self.excerpts }, &mut output[0]);
        }
    }

    /// Sets `gradient`.
    pub fn backward(&mut self, learner: &TrainingNet, gradient: &mut Gradient) {
        let architecture = &learner.net.architecture;
        let (prior, by_trust) = (architecture.prior, gradient.cleared(architecture.trust()));
        let [by_scores, priors] = [&self.scores, &self.prior].map(|of| flat(of).chunks_exact(prior.scores));
        let by_outputs = self.by_output.chunks_exact_mut(architecture.outputs());
        for ((by_scores, priors), by_output) in by_scores.zip(priors).zip(by_outputs) {
            by_output.copy_from_slice(&by_scores[..by_output.len()]);
            let [by_scores, priors] = [by_scores, priors].map(|of| of[prior.unguided..].chunks_exact(prior.trusts));
            by_scores.zip(priors).for_each(|(by_score, prior)| math::add_products(by_trust, by_score, prior));
        }

        self.back(learner, &architecture.exit, gradient);
        for block in architecture.blocks.iter().rev() {
            let length = self.by_block.len();
            self.by_block.copy_from_slice(&self.by_output[..length]);
            self.back(learner, block, gradient);
            add(&mut self.by_output, &self.by_block);
        }
        self.back(learner, &architecture.entry, gradient);
    }

    /// Takes `by_output` back through some layers.
    fn back(&mut self, learner: &TrainingNet, layers: &Range<usize>, gradient: &mut Gradient) {
        for layer in layers.clone().rev() {
            let values = self.outputs[..layer].last().map_or(flat(&self.features), Vec::as_slice);
            let saw = Sight { values, first: 0, excerpts: self.excerpts };
            let by_output = &self.by_output[..self.outputs[layer].len()];
            if !learner.back(layer, saw, by_output, &mut self.by_input[..values.len()], gradient) {
                return;
            }
            std::mem::swap(&mut self.by_output, &mut self.by_input);
        }
    }
}

pub(super) fn add(out: &mut [f32], values: &[f32]) {
    vectorized(
        #[inline(always)]
        || math::add_scaled(out, 1.0, values),
    );
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use separate_simd::Precision;

    use super::super::{Layer, Prior, Taps, Weights};
    use super::*;

    #[test]
    fn gradients_through_patches_match_finite_differences() {
        let first = Layer::Affine { inputs: 3, outputs: 4, biases: 12 };
        let entry = vec![Layer::Pick(vec![9, 0, 1, 1, 2, 3, 3, 4, 9]), first];
        let overview = vec![Layer::affine(4, 2), Layer::affine(6, 12)];
        let blocks = vec![Layer::neighbour_block(4), Layer::dense_block(4, Taps::new(2, false)), overview];
        let exit = vec![Layer::affine(4, 2), Layer::Pick(vec![4, 0, 2, 2, 1])];
        let architecture = Architecture::new(5, entry, blocks, exit, Prior { scores: 7, unguided: 7, trusts: 1 });
        let mut random = crate::random::seeded(1, 0);
        let mut pass = Pass::new(&architecture, 2, Excerpts { frames: 5, looped: true });
        let (mut weights, mut by_scores) = (Weights::zeros(&architecture), pass.scores.clone());
        for value in weights.entries_mut().into_iter().chain(&mut pass.features).chain(&mut by_scores) {
            *value = random.random_range(-1.0..1.0);
        }
        let mut run = |weights: &Weights| {
            let learner = TrainingNet::new(&architecture, weights, Precision::Full);
            let mut gradient = Gradient::new(&architecture, Precision::Full);
            pass.forward(&learner.net);
            let loss = (&pass.scores * &by_scores).sum();
            pass.scores.assign(&by_scores);
            pass.backward(&learner, &mut gradient);
            (loss, gradient)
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
            let measured = (moved(0.004) - moved(-0.004)) / 0.008;
            assert!((measured - *exact).abs() < 5e-3 + 0.01 * exact.abs(), "{index}: {measured} against {exact}");
        }
    }
}
