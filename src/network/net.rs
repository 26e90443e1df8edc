//! The network's layers. Rows are frames.

use ndarray::{ArrayView2, ArrayViewMut2};
use rayon::prelude::*;

use super::architecture::{Architecture, Weights};
use crate::linalg::rows::{row, row_mut};
use crate::linalg::{Packed, Precision, math, multiply, vectorized};

/// Weights, packed to be run.
pub(crate) struct Net {
    pub architecture: Architecture,
    layers: Vec<Packed>,
    vectors: Vec<Vec<f32>>,
}

impl Net {
    pub fn new(architecture: &Architecture, weights: &Weights, precision: Precision) -> Self {
        let mut net = Self {
            architecture: architecture.clone(),
            layers: vec![Packed::default(); weights.matrices.len()],
            vectors: vec![],
        };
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
                    let (values, gates) = row(gates.view(), frame).split_at(self.architecture.width);
                    for ((hidden, value), gate) in row_mut(hidden.view_mut(), frame).iter_mut().zip(values).zip(gates) {
                        *hidden += value * sigmoid(*gate);
                    }
                }
            },
        );
    }

    /// The last layer: turns the prior `scores` into the network's.
    pub fn leave(&self, hidden: ArrayView2<'_, f32>, mut scores: ArrayViewMut2<'_, f32>) {
        let trust = &self.vectors[self.layers.len()];
        for frame in 0..scores.nrows() {
            for part in row_mut(scores.view_mut(), frame).chunks_exact_mut(trust.len()) {
                part.iter_mut().zip(trust).for_each(|(score, trust)| *score *= trust);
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
pub(crate) fn sigmoid(x: f32) -> f32 {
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
