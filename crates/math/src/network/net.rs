//! The network's layers. Rows are frames.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};
use rayon::prelude::*;
use separate_simd::{Packed, Precision, math, multiply, vectorized};

use super::architecture::{Architecture, BlockKind, Weights};
use super::taps::{Excerpts, TAPS, weigh};
use crate::linalg::rows::{row, row_mut};

/// Weights, packed to be run.
pub struct Net {
    pub architecture: Architecture,
    layers: Vec<Packed>,
    vectors: Vec<Vec<f32>>,
}

/// What a block is shown.
#[derive(Clone, Copy)]
pub(super) struct Sight<'a> {
    /// The rows from [`Net::prepare`].
    pub tapped: ArrayView2<'a, f32>,
    /// The first of them whose output is wanted.
    pub first: usize,
    pub excerpts: Excerpts,
}

/// The memory that a block works in.
pub(super) struct Gating {
    /// Three frames side by side. Empty for a separable block.
    pub gathered: Array2<f32>,
    /// Values, then gates.
    pub gates: Array2<f32>,
}

impl Gating {
    pub fn new(&Architecture { width, blocks, .. }: &Architecture, rows: usize) -> Self {
        let gathered = if blocks == BlockKind::Dense { TAPS * width } else { 0 };
        Self { gathered: Array2::zeros((rows, gathered)), gates: Array2::zeros((rows, 2 * width)) }
    }
}

impl Net {
    /// It starts no thread, which would outlive a plug-in that its host unloads.
    pub fn new(architecture: &Architecture, weights: &Weights, precision: Precision) -> Self {
        Self {
            architecture: architecture.clone(),
            layers: weights.matrices.iter().map(|matrix| Packed::new(matrix.view(), precision)).collect(),
            vectors: weights.vectors.iter().map(|vector| vector.to_vec()).collect(),
        }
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

    /// Writes the rows that a block's taps will see, from its normalised input.
    pub(super) fn prepare(&self, block: usize, normalised: ArrayView2<'_, f32>, mut tapped: ArrayViewMut2<'_, f32>) {
        match self.architecture.blocks {
            BlockKind::Dense => tapped.assign(&normalised),
            BlockKind::Separable => self.affine(block + 1, normalised, tapped, |out, value| *out = value),
        }
    }

    /// Adds a block's output to `hidden`, for some frames of what it `sees`.
    pub(super) fn block(&self, block: usize, sees: Sight<'_>, gating: &mut Gating, mut hidden: ArrayViewMut2<'_, f32>) {
        let (architecture, rows) = (&self.architecture, s![..hidden.nrows(), ..]);
        let Sight { tapped, first, excerpts } = sees;
        let (taps, mut gates) = (architecture.taps_of(block), gating.gates.slice_mut(rows));
        match architecture.blocks {
            BlockKind::Dense => {
                for index in 0..hidden.nrows() {
                    taps.gather(tapped, first + index, excerpts, row_mut(gating.gathered.view_mut(), index));
                }
                self.affine(block + 1, gating.gathered.slice(rows), gates.view_mut(), |out, value| *out = value);
            }
            BlockKind::Separable => vectorized(
                #[inline(always)]
                || {
                    for index in 0..hidden.nrows() {
                        let seen = std::array::from_fn(|tap| taps.seen(first + index, tap, excerpts));
                        weigh(tapped, seen, self.tap_weights(block), row_mut(gates.view_mut(), index));
                    }
                },
            ),
        }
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

    pub(super) fn tap_weights(&self, block: usize) -> &[f32] {
        &self.vectors[self.architecture.tap_weights(block)]
    }

    /// The last layer: turns the prior `scores` into the network's.
    pub fn leave(&self, hidden: ArrayView2<'_, f32>, mut scores: ArrayViewMut2<'_, f32>) {
        let trust = &self.vectors[self.architecture.trust()];
        for frame in 0..scores.nrows() {
            let (unguided, guided) = row_mut(scores.view_mut(), frame).split_at_mut(self.architecture.unguided);
            unguided.fill(0.0);
            for part in guided.chunks_exact_mut(trust.len()) {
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
pub fn sigmoid(x: f32) -> f32 {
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
