//! The network: a layer in, gated residual blocks that each see three frames, and a layer out.
//!
//! Rows are frames. It corrects the logarithms of the dictionaries' estimates, so untrained it gives their mask.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2};
use rand::RngExt;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::linalg::{Packed, Precision, math, multiply, vectorized};
use crate::nmf::Fit;
use crate::separation::rows::{row, row_mut};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::separation) struct Shape {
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

    /// Which of a block's three frames is the present one.
    pub fn present(&self) -> usize {
        if self.causal { 2 } else { 1 }
    }

    pub fn look_ahead(&self) -> usize {
        (2 - self.present()) * self.dilations.iter().sum::<usize>()
    }

    /// The inputs and outputs of each layer.
    pub fn layers(&self) -> Vec<(usize, usize)> {
        let blocks = self.dilations.iter().map(|_| (3 * self.width, 2 * self.width));
        [(self.inputs(), self.width)].into_iter().chain(blocks).chain([(self.width, self.outputs())]).collect()
    }

    /// The length of each of the [`Weights::vectors`].
    pub fn vectors(&self) -> impl Iterator<Item = usize> {
        self.layers().into_iter().map(|layer| layer.1).chain([self.bands])
    }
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
        Self { matrices: shape.layers().into_iter().map(Array2::zeros).collect(), vectors }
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

/// Writes the network's input, and turns the sources' `parts` into scores: their log-ratios to the last source.
///
/// The input is the log amplitudes, the roots of the activations and those ratios, at the level that `gains` give.
pub(in crate::separation) fn describe(
    amplitudes: ArrayView2<'_, f32>,
    gains: &[f32],
    fit: &Fit,
    mut parts: ArrayViewMut2<'_, f32>,
    mut features: ArrayViewMut2<'_, f32>,
) {
    let (bands, activations) = (amplitudes.ncols(), fit.gains());
    vectorized(
        #[inline(always)]
        || {
            for (frame, gain) in gains.iter().enumerate() {
                let (levels, rest) = row_mut(features.view_mut(), frame).split_at_mut(bands);
                let (roots, ratios) = rest.split_at_mut(activations.ncols());
                let (scale, parts) = (gain * fit.mean(frame), row_mut(parts.view_mut(), frame));
                for (level, amplitude) in levels.iter_mut().zip(row(amplitudes, frame)) {
                    *level = math::ln(amplitude * gain + 0.02) / 1.5 + 1.0;
                }
                for (root, activation) in roots.iter_mut().zip(row(activations, frame)) {
                    *root = (activation * scale).sqrt();
                }
                let (others, last) = parts.split_at_mut(ratios.len());
                for (source, ratios) in others.chunks_exact_mut(bands).zip(ratios.chunks_exact_mut(bands)) {
                    for ((part, ratio), last) in source.iter_mut().zip(ratios).zip(&*last) {
                        let (mine, last) = (*part * scale + 1e-3, last * scale + 1e-3);
                        (*part, *ratio) = (math::ln(mine / last), (mine - last) / (mine + last));
                    }
                }
                last.fill(0.0);
            }
        },
    );
}
