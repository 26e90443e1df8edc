//! The layers of a network, and the numbers that it learns.

use std::ops::Range;

use ndarray::{Array1, Array2};
use rand::RngExt;

use super::layer::Layer;
use super::taps::{TAPS, Taps};

/// Layers in, residual blocks, and layers out.
///
/// Its output is added to a row of prior scores, which it first weighs by a learned trust.
#[derive(Clone, Debug)]
pub struct Architecture {
    pub inputs: usize,
    pub prior: Prior,
    pub(super) layers: Vec<Placed>,
    pub(super) entry: Range<usize>,
    pub(super) blocks: Vec<Range<usize>>,
    pub(super) exit: Range<usize>,
}

/// A row of scores. The network's outputs are added to the first of them.
#[derive(Clone, Copy, Debug)]
pub struct Prior {
    pub scores: usize,
    /// How many of them, from the first, have no prior.
    pub unguided: usize,
    /// The length of the trust, which repeats along the scores that have a prior.
    pub trusts: usize,
}

/// A layer in its place.
#[derive(Clone, Debug)]
pub(super) struct Placed {
    pub layer: Layer,
    /// The values of a frame before it and after it.
    pub inputs: usize,
    pub outputs: usize,
    /// The place of its vector among the weights, if it has one. An affine layer's matrix has the same.
    pub weights: usize,
}

/// The size of one matrix of weights.
pub struct Matrix {
    pub inputs: usize,
    pub outputs: usize,
    /// The rows that belong to one frame. They are fewer than all if it takes three frames side by side.
    pub(super) tap_rows: usize,
}

impl Architecture {
    /// Only the blocks may see other frames, each through one layer at most.
    pub fn new(inputs: usize, entry: Vec<Layer>, blocks: Vec<Vec<Layer>>, exit: Vec<Layer>, prior: Prior) -> Self {
        let (mut layers, mut size) = (Vec::new(), inputs);
        let mut place = |part: Vec<Layer>| {
            let start = layers.len();
            for layer in part {
                let (inputs, outputs) = (size, layer.size_after(size));
                layers.push(Placed { layer, inputs, outputs, weights: 0 });
                size = outputs;
            }
            start..layers.len()
        };
        let (entry, blocks, exit) = (place(entry), blocks.into_iter().map(&mut place).collect(), place(exit));
        let mut architecture = Self { inputs, prior, layers, entry, blocks, exit };
        let (mut matrices, mut tap_weights) = (0.., architecture.trust() + 1..);
        for placed in &mut architecture.layers {
            let next = match placed.layer {
                Layer::Affine { .. } => matrices.next(),
                Layer::Weigh { .. } => tap_weights.next(),
                _ => None,
            };
            placed.weights = next.unwrap_or(0);
        }
        architecture
    }

    /// The values of a frame between blocks.
    pub(super) fn hidden(&self) -> usize {
        self.layers[self.exit.start].inputs
    }

    /// The values of a frame that come out.
    pub(super) fn outputs(&self) -> usize {
        self.layers[self.exit.end - 1].outputs
    }

    /// The most values that a frame has anywhere.
    pub(super) fn widest(&self) -> usize {
        self.layers.iter().fold(self.inputs, |most, placed| most.max(placed.outputs))
    }

    fn taps(&self) -> impl Iterator<Item = Taps> {
        self.layers.iter().filter_map(|placed| placed.layer.taps())
    }

    /// The future frames that a frame's scores depend on.
    pub fn look_ahead(&self) -> usize {
        self.taps().map(Taps::ahead).sum()
    }

    /// The past frames that they depend on.
    pub fn look_back(&self) -> usize {
        self.taps().map(Taps::behind).sum()
    }

    /// The size of each of the [`Weights::matrices`].
    pub fn matrices(&self) -> Vec<Matrix> {
        let (mut matrices, mut frames) = (Vec::new(), 1);
        for placed in &self.layers {
            if let Layer::Affine { inputs, outputs, .. } = placed.layer {
                matrices.push(Matrix { inputs, outputs, tap_rows: inputs / frames });
            }
            frames = if matches!(placed.layer, Layer::Frames { .. }) { TAPS } else { 1 };
        }
        matrices
    }

    /// The length of each of the [`Weights::vectors`].
    pub fn vectors(&self) -> Vec<usize> {
        let (mut lengths, mut tap_weights) = (Vec::new(), vec![self.prior.trusts]);
        for placed in &self.layers {
            match placed.layer {
                Layer::Affine { biases, .. } => lengths.push(biases),
                Layer::Weigh { .. } => tap_weights.push(TAPS * placed.inputs),
                _ => {}
            }
        }
        [lengths, tap_weights].concat()
    }

    /// The place of the trust among the vectors.
    pub(super) fn trust(&self) -> usize {
        self.layers.iter().filter(|placed| matches!(placed.layer, Layer::Affine { .. })).count()
    }
}

/// Every number that is learned, or anything of the same shape, such as a gradient.
#[derive(Clone)]
pub struct Weights {
    pub matrices: Vec<Array2<f32>>,
    /// Each matrix's bias, then the trust in the prior, then each [`Layer::Weigh`]'s weights on one tap after another.
    pub vectors: Vec<Array1<f32>>,
}

impl Weights {
    pub fn zeros(architecture: &Architecture) -> Self {
        let matrices = architecture.matrices().iter().map(|size| Array2::zeros((size.inputs, size.outputs))).collect();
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
        for placed in &architecture.layers {
            let Layer::Weigh { taps } = placed.layer else { continue };
            for (index, weight) in weights.vectors[placed.weights].iter_mut().enumerate() {
                let is_present = index / placed.inputs == taps.present();
                *weight = random.random_range(-0.7..0.7) + if is_present { 0.5 } else { 0.0 };
            }
        }
        weights
    }

    /// Whether every number is finite. A rectifier turns a NaN into zero, so the loss alone may not show one.
    pub fn is_finite(&self) -> bool {
        self.entries().all(|weight| weight.is_finite())
    }

    /// Every weight: those of the matrices, then those of the vectors.
    pub fn entries(&self) -> impl Iterator<Item = &f32> {
        self.matrices.iter().flatten().chain(self.vectors.iter().flatten())
    }

    pub fn entries_mut(&mut self) -> Vec<&mut f32> {
        self.matrices.iter_mut().flatten().chain(self.vectors.iter_mut().flatten()).collect()
    }
}
