//! The gradient of a loss in the weights, for one share of a batch.
//!
//! A matrix's gradient is its layer's input, transposed, times the gradient in that layer's output. A share keeps those
//! two and leaves the product for later, when all shares are summed at once. So shares can be many and small.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;
use separate_simd::{PANEL, Packed, Precision, math, sum_transposed, vectorized};

use super::architecture::Architecture;
use crate::linalg::rows::values;

pub struct Gradient {
    /// For each layer, its input and the gradient in its output.
    factors: Vec<[Packed; 2]>,
    /// In the order of the weights' vectors.
    pub vectors: Vec<Array1<f32>>,
    pub(super) precision: Precision,
}

impl Gradient {
    pub fn new(architecture: &Architecture, precision: Precision) -> Self {
        Self {
            factors: vec![Default::default(); architecture.matrices().len()],
            vectors: architecture.vectors().into_iter().map(Array1::zeros).collect(),
            precision,
        }
    }

    /// Sets the gradient in a layer's matrix and its bias.
    pub(super) fn set_layer(&mut self, layer: usize, input: ArrayView2<'_, f32>, by_output: ArrayView2<'_, f32>) {
        self.factors[layer][0].set(input, self.precision);
        self.factors[layer][1].set(by_output, self.precision);
        let by_bias = self.cleared(layer);
        vectorized(
            #[inline(always)]
            || values(by_output).chunks_exact(by_bias.len()).for_each(|part| math::add_scaled(by_bias, 1.0, part)),
        );
    }

    /// One of the vectors, set to zero.
    pub(super) fn cleared(&mut self, vector: usize) -> &mut [f32] {
        self.vectors[vector].fill(0.0);
        self.vectors[vector].as_slice_mut().unwrap_or_default()
    }

    /// Sets `out` to the gradient in a layer's matrix, summed over the `shares`.
    pub fn sum_matrix(shares: &[&Self], layer: usize, out: &mut Array2<f32>) {
        let pairs: Vec<[&Packed; 2]> = shares.iter().map(|share| share.factors[layer].each_ref()).collect();
        let panels: Vec<_> = out.axis_chunks_iter_mut(Axis(0), PANEL).collect();
        panels.into_par_iter().enumerate().for_each(|(index, rows)| sum_transposed(&pairs, index * PANEL, rows));
    }
}
