//! The network: a layer in, gated residual blocks that each see three frames, and a layer out.
//!
//! Rows are frames. It corrects the logarithms of the dictionaries' estimates, so untrained it gives their mask.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2};
use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::taps::{TAPS, Taps};
use crate::linalg::rows::{row, row_mut};
use crate::linalg::{Packed, Precision, math, multiply, vectorized};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub sources: usize,
    pub bands: usize,
    pub atoms: usize,
    /// Updates of the activations that it was trained on.
    pub iterations: usize,
    pub width: usize,
    /// For each block, the frames between the three that it sees.
    pub dilations: Vec<usize>,
    pub causal: bool,
}

impl Shape {
    pub fn inputs(&self) -> usize {
        self.sources * self.bands + self.atoms
    }

    /// The last source's scores need no correction, since only differences count.
    pub fn outputs(&self) -> usize {
        (self.sources - 1) * self.bands
    }

    /// What each block sees.
    pub(super) fn taps(&self) -> impl DoubleEndedIterator<Item = Taps> + ExactSizeIterator {
        self.dilations.iter().map(|dilation| Taps::new(*dilation, self.causal))
    }

    /// The future frames that a frame's scores depend on.
    pub fn look_ahead(&self) -> usize {
        self.taps().map(Taps::ahead).sum()
    }

    pub(super) fn layers(&self) -> Vec<Layer> {
        let mut layers = vec![Layer { inputs: self.inputs(), outputs: self.width }];
        layers.extend(self.dilations.iter().map(|_| Layer { inputs: TAPS * self.width, outputs: 2 * self.width }));
        layers.push(Layer { inputs: self.width, outputs: self.outputs() });
        layers
    }

    /// The length of each of the [`Weights::vectors`].
    pub(super) fn vectors(&self) -> impl Iterator<Item = usize> {
        self.layers().into_iter().map(|layer| layer.outputs).chain([self.bands])
    }
}

/// The size of one matrix of weights.
pub(super) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
}

/// Every number that is learned, or anything of the same shape, such as a gradient.
#[derive(Clone)]
pub(super) struct Weights {
    pub matrices: Vec<Array2<f32>>,
    /// Each layer's bias, then the trust in the dictionaries in each band.
    pub vectors: Vec<Array1<f32>>,
}

impl Weights {
    pub fn zeros(shape: &Shape) -> Self {
        let vectors = shape.vectors().map(Array1::zeros).collect();
        let matrices = shape.layers().iter().map(|layer| Array2::zeros((layer.inputs, layer.outputs))).collect();
        Self { matrices, vectors }
    }

    pub fn initial(shape: &Shape, seed: u64) -> Self {
        let (mut weights, mut random) = (Self::zeros(shape), crate::random::seeded(seed, u64::MAX));
        for matrix in weights.matrices.iter_mut().rev().skip(1) {
            let bound = 1.0 / (matrix.nrows() as f32).sqrt();
            matrix.mapv_inplace(|_| random.random_range(-bound..bound));
        }
        weights.vectors[shape.dilations.len() + 2].fill(1.0);
        weights
    }
}

/// Weights, packed to be run.
pub(super) struct Net {
    pub shape: Shape,
    layers: Vec<Packed>,
    vectors: Vec<Vec<f32>>,
}

impl Net {
    pub fn new(shape: &Shape, weights: &Weights, precision: Precision) -> Self {
        let mut net =
            Self { shape: shape.clone(), layers: vec![Packed::default(); weights.matrices.len()], vectors: vec![] };
        net.set(weights, precision);
        net
    }

    pub fn set(&mut self, weights: &Weights, precision: Precision) {
        self.layers
            .par_iter_mut()
            .zip(&weights.matrices)
            .for_each(|(layer, matrix)| layer.set(matrix.view(), precision));
        self.vectors = weights.vectors.iter().map(|vector| vector.to_vec()).collect();
    }

    /// The first layer.
    pub fn enter(&self, features: ArrayView2<'_, f32>, mut hidden: ArrayViewMut2<'_, f32>) {
        self.affine(0, features, hidden.view_mut(), |out, value| *out = if value > 0.0 { value } else { 0.0 });
    }

    /// Adds a block's output to `hidden`. `taps` holds its three normalised frames; `gates` gets values, then gates.
    pub fn block(
        &self,
        block: usize,
        taps: ArrayView2<'_, f32>,
        mut gates: ArrayViewMut2<'_, f32>,
        mut hidden: ArrayViewMut2<'_, f32>,
    ) {
        self.affine(block + 1, taps, gates.view_mut(), |out, value| *out = value);
        vectorized(
            #[inline(always)]
            || {
                for frame in 0..hidden.nrows() {
                    let (values, gates) = row(gates.view(), frame).split_at(self.shape.width);
                    for ((hidden, value), gate) in row_mut(hidden.view_mut(), frame).iter_mut().zip(values).zip(gates) {
                        *hidden += value * sigmoid(*gate);
                    }
                }
            },
        );
    }

    /// The last layer: turns the dictionaries' scores into the refiner's.
    pub fn leave(&self, hidden: ArrayView2<'_, f32>, mut scores: ArrayViewMut2<'_, f32>) {
        let trust = &self.vectors[self.layers.len()];
        for frame in 0..scores.nrows() {
            for source in row_mut(scores.view_mut(), frame).chunks_exact_mut(trust.len()) {
                source.iter_mut().zip(trust).for_each(|(score, trust)| *score *= trust);
            }
        }
        self.affine(self.layers.len() - 1, hidden, scores, |out, value| *out += value);
    }

    #[inline(always)]
    fn affine(
        &self,
        layer: usize,
        input: ArrayView2<'_, f32>,
        mut out: ArrayViewMut2<'_, f32>,
        merge: impl Fn(&mut f32, f32),
    ) {
        multiply(
            input,
            &self.layers[layer],
            #[inline(always)]
            |frame, first, values| {
                let outs = row_mut(out.view_mut(), frame)[first..].iter_mut();
                for ((out, value), bias) in outs.zip(values).zip(&self.vectors[layer][first..]) {
                    merge(out, value + bias);
                }
            },
        );
    }
}

#[inline(always)]
pub(super) fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + math::exp(-x))
}

/// Writes `hidden` at a mean of zero and a variance of one, and returns the scale that took.
#[inline(always)]
pub(super) fn normalise(hidden: &[f32], out: &mut [f32]) -> f32 {
    let mean = math::sum(hidden) / hidden.len() as f32;
    let variance = math::sum_pairs(hidden, hidden, |value, _| (value - mean) * (value - mean)) / hidden.len() as f32;
    let scale = 1.0 / (variance + 1e-5).sqrt();
    out.iter_mut().zip(hidden).for_each(|(out, value)| *out = (value - mean) * scale);
    scale
}
