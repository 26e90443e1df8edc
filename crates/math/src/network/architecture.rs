//! The sizes of a network, and the numbers that it learns.

use ndarray::{Array1, Array2};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::taps::{TAPS, Taps};

/// A layer in, gated residual blocks that each see three frames, and a layer out.
///
/// Its output is added to a row of prior scores, which it first weighs by a learned trust.
#[derive(Clone, Debug)]
pub struct Architecture {
    pub inputs: usize,
    pub width: usize,
    /// For each block, the frames between the three that it sees.
    pub dilations: Vec<usize>,
    pub causal: bool,
    pub blocks: BlockKind,
    /// The length of a row of scores.
    pub scores: usize,
    /// How many of them, from the first, have no prior.
    pub unguided: usize,
    /// How many of them, from the first, it adds to.
    pub outputs: usize,
    /// The length of the trust, which repeats along the scores that have a prior.
    pub trusts: usize,
}

/// How a block makes its values and gates from three frames.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BlockKind {
    /// One matrix takes all three.
    Dense,
    /// A matrix takes each alone, and each output then weighs its own three values. That is a third of the work.
    Separable,
}

/// The size of one matrix of weights.
pub struct Layer {
    pub inputs: usize,
    pub outputs: usize,
}

impl Architecture {
    /// What each block sees.
    pub(super) fn taps(&self) -> impl DoubleEndedIterator<Item = Taps> + ExactSizeIterator {
        (0..self.dilations.len()).map(|block| self.taps_of(block))
    }

    pub(super) fn taps_of(&self, block: usize) -> Taps {
        Taps::new(self.dilations[block], self.causal)
    }

    /// The future frames that a frame's scores depend on.
    pub fn look_ahead(&self) -> usize {
        self.taps().map(Taps::ahead).sum()
    }

    /// The past frames that they depend on.
    pub fn look_back(&self) -> usize {
        self.taps().map(Taps::behind).sum()
    }

    pub fn layers(&self) -> Vec<Layer> {
        let mut layers = vec![Layer { inputs: self.inputs, outputs: self.width }];
        let inputs = match self.blocks {
            BlockKind::Dense => TAPS * self.width,
            BlockKind::Separable => self.width,
        };
        layers.extend(self.dilations.iter().map(|_| Layer { inputs, outputs: 2 * self.width }));
        layers.push(Layer { inputs: self.width, outputs: self.outputs });
        layers
    }

    /// The length of each of the [`Weights::vectors`].
    pub fn vectors(&self) -> Vec<usize> {
        let mut lengths: Vec<usize> = self.layers().iter().map(|layer| layer.outputs).collect();
        lengths.push(self.trusts);
        if self.blocks == BlockKind::Separable {
            lengths.extend(self.dilations.iter().map(|_| TAPS * 2 * self.width));
        }
        lengths
    }

    /// The place of the trust among the vectors.
    pub(super) fn trust(&self) -> usize {
        self.dilations.len() + 2
    }

    /// The place among the vectors of a separable block's weights on its taps.
    pub(super) fn tap_weights(&self, block: usize) -> usize {
        self.trust() + 1 + block
    }

    /// The length of a row that a block's taps see.
    pub(super) fn tapped(&self) -> usize {
        match self.blocks {
            BlockKind::Dense => self.width,
            BlockKind::Separable => 2 * self.width,
        }
    }
}

/// Every number that is learned, or anything of the same shape, such as a gradient.
#[derive(Clone)]
pub struct Weights {
    pub matrices: Vec<Array2<f32>>,
    /// Each layer's bias, then the trust in the prior, then each separable block's weights on one tap after another.
    pub vectors: Vec<Array1<f32>>,
}

impl Weights {
    pub fn zeros(architecture: &Architecture) -> Self {
        let matrices = architecture.layers().iter().map(|layer| Array2::zeros((layer.inputs, layer.outputs))).collect();
        Self { matrices, vectors: architecture.vectors().into_iter().map(Array1::zeros).collect() }
    }

    /// Random weights but for a last layer of zeros, so that the untrained network gives the prior as it is.
    pub fn initial(architecture: &Architecture, seed: u64) -> Self {
        let (mut weights, mut random) = (Self::zeros(architecture), crate::random::seeded(seed, u64::MAX));
        for matrix in weights.matrices.iter_mut().rev().skip(1) {
            let bound = 1.0 / (matrix.nrows() as f32).sqrt();
            matrix.mapv_inplace(|_| random.random_range(-bound..bound));
        }
        weights.vectors[architecture.trust()].fill(1.0);
        for (vector, taps) in weights.vectors[architecture.tap_weights(0)..].iter_mut().zip(architecture.taps()) {
            for (index, weight) in vector.iter_mut().enumerate() {
                let is_present = index / architecture.tapped() == taps.present();
                *weight = random.random_range(-0.7..0.7) + if is_present { 0.5 } else { 0.0 };
            }
        }
        weights
    }

    /// Whether every number is finite. A rectifier turns a NaN into zero, so the loss alone may not show one.
    pub fn is_finite(&self) -> bool {
        self.matrices.iter().flatten().chain(self.vectors.iter().flatten()).all(|weight| weight.is_finite())
    }
}
