//! Each kind of layer's gradient.
//!
//! `by_x` is the gradient of the loss with respect to `x`.

use rayon::prelude::*;
use separate_simd::{Packed, Precision, math, multiply, vectorized};

use super::architecture::{Architecture, Placed, Weights};
use super::gradient::Gradient;
use super::layer::Layer;
use super::net::{Net, Sight, moments, neighbourhood, rows, sigmoid};
use super::taps::{TAPS, weigh};

/// A network that is being trained: its weights packed for both ways.
pub struct TrainingNet {
    pub net: Net,
    /// The transposes of the matrices after the first.
    transposed: Vec<Packed>,
    precision: Precision,
}

impl TrainingNet {
    pub fn new(architecture: &Architecture, weights: &Weights, precision: Precision) -> Self {
        let transposed = weights.matrices[1..].iter().map(|matrix| Packed::new(matrix.t(), precision)).collect();
        Self { net: Net::new(architecture, weights, precision), transposed, precision }
    }

    /// Takes the weights after a step.
    pub fn set(&mut self, weights: &Weights) {
        let Self { net, transposed, precision } = self;
        let matrices = transposed.par_iter_mut().zip(&weights.matrices[1..]);
        rayon::join(
            || net.set(weights, *precision),
            || matrices.for_each(|(packed, matrix)| packed.set(matrix.t(), *precision)),
        );
    }

    /// From the gradient in a layer's output, sets that in its weights and in what it `saw`.
    ///
    /// Returns whether there are weights before it. If not, `by_input` is left as it was.
    pub(super) fn back(
        &self,
        layer: usize,
        Sight { values: input, excerpts, .. }: Sight<'_>,
        by_output: &[f32],
        by_input: &mut [f32],
        gradient: &mut Gradient,
    ) -> bool {
        let Placed { layer, inputs: size, outputs, weights } = &self.net.architecture.layers[layer];
        if let Layer::Affine { inputs, outputs, .. } = layer {
            gradient.set_layer(*weights, rows(input, *inputs), rows(by_output, *outputs));
            if *weights == 0 {
                return false;
            }
        }
        vectorized(
            #[inline(always)]
            || match layer {
                Layer::Affine { inputs, outputs, .. } => multiply(
                    rows(by_output, *outputs),
                    &self.transposed[weights - 1],
                    #[inline(always)]
                    |row, first, values| {
                        let out = &mut by_input[row * inputs + first..];
                        out.iter_mut().zip(values).for_each(|(out, value)| *out = value + 0.0);
                    },
                ),
                Layer::Rectify => {
                    for ((out, value), by_output) in by_input.iter_mut().zip(input).zip(by_output) {
                        *out = if *value > 0.0 { *by_output } else { 0.0 };
                    }
                }
                Layer::Normalise { width } => through_normalisation(*width, input, by_output, by_input),
                Layer::Gate { width } => through_gates(*width, input, by_output, by_input),
                Layer::Pick(places) => {
                    by_input.fill(0.0);
                    for (frame, by_output) in by_input.chunks_exact_mut(*size).zip(by_output.chunks_exact(*outputs)) {
                        for (place, by_output) in places.iter().zip(by_output).filter(|(place, _)| *place < size) {
                            frame[*place] += by_output;
                        }
                    }
                }
                Layer::Neighbours { width } => {
                    for (frame, by_output) in by_input.chunks_exact_mut(*size).zip(by_output.chunks_exact(*outputs)) {
                        frame.fill(0.0);
                        for (start, by_row) in (0..).step_by(*width).zip(by_output.chunks_exact(TAPS * width)) {
                            let (seen, gap) = neighbourhood(start, *width, *size);
                            math::add_scaled(&mut frame[seen], 1.0, &by_row[gap..]);
                        }
                    }
                }
                Layer::Frames { width, taps } => {
                    by_input.fill(0.0);
                    for (frame, by_output) in by_output.chunks_exact(*outputs).enumerate() {
                        let seen = taps.seen(frame, excerpts);
                        for (start, by_row) in (0..).step_by(*width).zip(by_output.chunks_exact(TAPS * width)) {
                            for (seen, by_tap) in seen.iter().zip(by_row.chunks_exact(*width)) {
                                if let Some(seen) = seen {
                                    math::add_scaled(&mut by_input[seen * size + start..], 1.0, by_tap);
                                }
                            }
                        }
                    }
                }
                Layer::Weigh { taps } => {
                    let by_weights = gradient.cleared(*weights);
                    for (frame, out) in by_input.chunks_exact_mut(*size).enumerate() {
                        let seeing = taps.seeing(frame, excerpts);
                        weigh(by_output, seeing, &self.net.vectors[*weights], out);
                        for (by_weights, seeing) in by_weights.chunks_exact_mut(*size).zip(seeing) {
                            if let Some(seeing) = seeing {
                                math::add_products(by_weights, &by_output[seeing * size..], &input[frame * size..]);
                            }
                        }
                    }
                }
            },
        );
        true
    }
}

#[inline(always)]
fn through_gates(width: usize, input: &[f32], by_output: &[f32], by_input: &mut [f32]) {
    let rows = input.chunks_exact(2 * width).zip(by_input.chunks_exact_mut(2 * width));
    for ((row, by_row), by_output) in rows.zip(by_output.chunks_exact(width)) {
        let ((values, gates), (by_values, by_gates)) = (row.split_at(width), by_row.split_at_mut(width));
        for index in 0..width {
            let open = sigmoid(gates[index]);
            by_gates[index] = by_output[index] * values[index] * open * (1.0 - open);
            by_values[index] = by_output[index] * open;
        }
    }
}

#[inline(always)]
fn through_normalisation(width: usize, input: &[f32], by_output: &[f32], by_input: &mut [f32]) {
    let rows = input.chunks_exact(width).zip(by_input.chunks_exact_mut(width));
    for ((row, by_row), incoming) in rows.zip(by_output.chunks_exact(width)) {
        let (mean, scale) = moments(row);
        let shared = math::sum(incoming) / width as f32;
        let along = math::sum_pairs(incoming, row, |by, value| by * ((value - mean) * scale)) / width as f32;
        for ((out, incoming), value) in by_row.iter_mut().zip(incoming).zip(row) {
            *out = scale * (incoming - shared - (value - mean) * scale * along);
        }
    }
}
