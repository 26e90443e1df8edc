//! The sizes of a network, and the numbers that it learns.

use ndarray::{Array1, Array2};
use rand::RngExt;

use super::taps::{TAPS, Taps};

/// A layer in, gated residual blocks that each see three frames, and a layer out.
///
/// Its output is added to a row of prior scores, which it first weighs by a learned trust.
#[derive(Clone, Debug)]
pub(crate) struct Architecture {
    pub inputs: usize,
    pub width: usize,
    /// For each block, the frames between the three that it sees.
    pub dilations: Vec<usize>,
    pub causal: bool,
    /// The length of a row of scores.
    pub scores: usize,
    /// How many of them, from the first, it adds to.
    pub outputs: usize,
    /// The length of the trust, which repeats along a row of scores.
    pub trusts: usize,
}

/// The size of one matrix of weights.
pub(crate) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
}

impl Architecture {
    /// What each block sees.
    pub(super) fn taps(&self) -> impl DoubleEndedIterator<Item = Taps> + ExactSizeIterator {
        self.dilations.iter().map(|dilation| Taps::new(*dilation, self.causal))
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
        layers.extend(self.dilations.iter().map(|_| Layer { inputs: TAPS * self.width, outputs: 2 * self.width }));
        layers.push(Layer { inputs: self.width, outputs: self.outputs });
        layers
    }

    /// The length of each of the [`Weights::vectors`].
    pub fn vectors(&self) -> Vec<usize> {
        self.layers().iter().map(|layer| layer.outputs).chain([self.trusts]).collect()
    }
}

/// Every number that is learned, or anything of the same shape, such as a gradient.
#[derive(Clone)]
pub(crate) struct Weights {
    pub matrices: Vec<Array2<f32>>,
    /// Each layer's bias, then the trust in the prior.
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
        weights.vectors[weights.matrices.len()].fill(1.0);
        weights
    }

    /// Whether every number is finite. A rectifier turns a NaN into zero, so the loss alone may not show one.
    pub fn is_finite(&self) -> bool {
        self.matrices.iter().flatten().chain(self.vectors.iter().flatten()).all(|weight| weight.is_finite())
    }
}
