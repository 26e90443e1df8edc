//! Running each kind of layer. Values lie frame after frame.

use std::ops::Range;

use ndarray::ArrayView2;
use rayon::prelude::*;
use separate_simd::{Packed, Precision, math, multiply, vectorized};

use super::architecture::{Architecture, Placed, Weights};
use super::layer::Layer;
use super::taps::{Excerpts, TAPS, weigh};

/// Weights, packed to be run.
pub struct Net {
    pub architecture: Architecture,
    matrices: Vec<Packed>,
    pub(super) vectors: Vec<Vec<f32>>,
}

/// What a layer is shown.
#[derive(Clone, Copy)]
pub(super) struct Sight<'a> {
    pub values: &'a [f32],
    /// The first of the frames whose output is wanted.
    pub first: usize,
    pub excerpts: Excerpts,
}

impl Net {
    /// It starts no thread, which would outlive a plug-in that its host unloads.
    pub fn new(architecture: &Architecture, weights: &Weights, precision: Precision) -> Self {
        Self {
            architecture: architecture.clone(),
            matrices: weights.matrices.iter().map(|matrix| Packed::new(matrix.view(), precision)).collect(),
            vectors: weights.vectors.iter().map(|vector| vector.to_vec()).collect(),
        }
    }

    pub fn set(&mut self, weights: &Weights, precision: Precision) {
        self.matrices
            .par_iter_mut()
            .zip(&weights.matrices)
            .for_each(|(packed, matrix)| packed.set(matrix.view(), precision));
        self.vectors = weights.vectors.iter().map(|vector| vector.to_vec()).collect();
    }

    /// Fills `out` with one layer's output, for as many frames as it has room for.
    pub(super) fn run(&self, layer: usize, Sight { values, first, excerpts }: Sight<'_>, out: &mut [f32]) {
        let Placed { layer, inputs: size, outputs, weights } = &self.architecture.layers[layer];
        let present = &values[first * size..][..out.len() / outputs * size];
        vectorized(
            #[inline(always)]
            || match layer {
                Layer::Affine { inputs, outputs, .. } => self.affine(*weights, rows(present, *inputs), *outputs, out),
                Layer::Rectify => {
                    out.iter_mut().zip(present).for_each(|(out, value)| *out = if *value > 0.0 { *value } else { 0.0 });
                }
                Layer::Normalise { width } => {
                    for (row, out) in present.chunks_exact(*width).zip(out.chunks_exact_mut(*width)) {
                        let (mean, scale) = moments(row);
                        out.iter_mut().zip(row).for_each(|(out, value)| *out = (value - mean) * scale);
                    }
                }
                Layer::Gate { width } => {
                    for (row, out) in present.chunks_exact(2 * width).zip(out.chunks_exact_mut(*width)) {
                        let (values, gates) = row.split_at(*width);
                        for ((out, value), gate) in out.iter_mut().zip(values).zip(gates) {
                            *out = value * sigmoid(*gate);
                        }
                    }
                }
                Layer::Pick(places) => {
                    for (frame, out) in present.chunks_exact(*size).zip(out.chunks_exact_mut(*outputs)) {
                        out.iter_mut().zip(places).for_each(|(out, place)| *out = *frame.get(*place).unwrap_or(&0.0));
                    }
                }
                Layer::Neighbours { width } => {
                    for (frame, out) in present.chunks_exact(*size).zip(out.chunks_exact_mut(*outputs)) {
                        for (start, out) in (0..).step_by(*width).zip(out.chunks_exact_mut(TAPS * width)) {
                            let (seen, gap) = neighbourhood(start, *width, *size);
                            if seen.len() < out.len() {
                                out.fill(0.0);
                            }
                            copy(Some(&frame[seen]), &mut out[gap..]);
                        }
                    }
                }
                Layer::Frames { width, taps } => {
                    for (frame, out) in (first..).zip(out.chunks_exact_mut(*outputs)) {
                        let seen = taps.seen(frame, excerpts);
                        for (start, out) in (0..).step_by(*width).zip(out.chunks_exact_mut(TAPS * width)) {
                            for (seen, out) in seen.iter().zip(out.chunks_exact_mut(*width)) {
                                copy(seen.map(|seen| &values[seen * size + start..]), out);
                            }
                        }
                    }
                }
                Layer::Weigh { taps } => {
                    for (frame, out) in (first..).zip(out.chunks_exact_mut(*outputs)) {
                        weigh(values, taps.seen(frame, excerpts), &self.vectors[*weights], out);
                    }
                }
            },
        );
    }

    /// Turns the prior `scores` into the network's, from the `outputs` of its last layer.
    pub(super) fn correct(&self, outputs: &[f32], scores: &mut [f32]) {
        let (prior, trust) = (self.architecture.prior, &self.vectors[self.architecture.trust()]);
        let outputs = outputs.chunks_exact(self.architecture.outputs());
        for (scores, outputs) in scores.chunks_exact_mut(prior.scores).zip(outputs) {
            let (unguided, guided) = scores.split_at_mut(prior.unguided);
            unguided.fill(0.0);
            for part in guided.chunks_exact_mut(trust.len()) {
                part.iter_mut().zip(trust).for_each(|(score, trust)| *score *= trust);
            }
            math::add_scaled(scores, 1.0, outputs);
        }
    }

    #[inline(always)]
    fn affine(&self, index: usize, input: ArrayView2<'_, f32>, width: usize, out: &mut [f32]) {
        let biases = &self.vectors[index];
        multiply(
            input,
            &self.matrices[index],
            #[inline(always)]
            |row, first, values| {
                let start = row * width + first;
                let biases = &biases[if biases.len() == width { first } else { start % biases.len() }..];
                for ((out, value), bias) in out[start..].iter_mut().zip(values).zip(biases) {
                    *out = value + bias;
                }
            },
        );
    }
}

/// Some values as rows of `width`.
#[inline(always)]
pub(super) fn rows(values: &[f32], width: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((values.len() / width, width), values).expect("the rows lie within the values")
}

/// The values of the row at `start` and of those beside it, in a frame of `size`, and how many are missing before them.
#[inline(always)]
pub(super) fn neighbourhood(start: usize, width: usize, size: usize) -> (Range<usize>, usize) {
    (start.saturating_sub(width)..size.min(start + 2 * width), width.saturating_sub(start))
}

/// Fills `out` from the start of `values`, or with zeros.
#[inline(always)]
fn copy(values: Option<&[f32]>, out: &mut [f32]) {
    match values {
        // The addition keeps this a loop. Rows are too short for a call to pay.
        Some(values) => out.iter_mut().zip(values).for_each(|(out, value)| *out = value + 0.0),
        None => out.fill(0.0),
    }
}

#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + math::exp(-x))
}

/// The mean of a row, and the scale that gives it a variance of one.
#[inline(always)]
pub(super) fn moments(row: &[f32]) -> (f32, f32) {
    let mean = math::sum(row) / row.len() as f32;
    let variance = math::sum_pairs(row, row, |value, _| (value - mean) * (value - mean)) / row.len() as f32;
    (mean, 1.0 / (variance + 1e-5).sqrt())
}
