//! Muon (Jordan and others 2024) for the matrices, and Adam (Kingma and Ba 2015) for the vectors.

use ndarray::{Array2, Axis, Zip, s};
use rayon::prelude::*;

use super::net::{Shape, Weights};
use crate::linalg::{Packed, Precision, math, multiply_into, multiply_transposed, vectorized};

const RATE: f32 = 1.5e-3;
/// The shares of the steps over which the rate rises from zero, and falls to it.
const WARMING: f32 = 0.03;
const COOLING: f32 = 0.7;
const MOMENTUM: f32 = 0.95;
const DECAY: f32 = 0.1;

/// The optimiser's memory.
#[derive(Clone)]
pub(super) struct Optimiser {
    pub momentum: Weights,
    /// Adam's mean squares, for the vectors.
    pub squares: Vec<ndarray::Array1<f32>>,
}

impl Optimiser {
    pub fn new(shape: &Shape) -> Self {
        let momentum = Weights::zeros(shape);
        Self { squares: momentum.vectors.clone(), momentum }
    }

    /// Takes step number `step` of `steps`, down the sum of `gradients`.
    pub fn step(&mut self, weights: &mut Weights, gradients: &[&Weights], step: usize, steps: usize) {
        let done = step as f32 / steps as f32;
        let rate = RATE * ((step + 1) as f32 / (WARMING * steps as f32)).min((1.0 - done) / COOLING).min(1.0);
        let (width, layers) = (weights.matrices[0].ncols(), weights.matrices.len());
        let mut pieces = Vec::new();
        for (layer, (matrix, momentum)) in weights.matrices.iter_mut().zip(&mut self.momentum.matrices).enumerate() {
            // A block's three taps are orthogonalised one by one, which is much cheaper.
            let rows = if layer == 0 || layer == layers - 1 { matrix.nrows() } else { width };
            let pairs = matrix.axis_chunks_iter_mut(Axis(0), rows).zip(momentum.axis_chunks_iter_mut(Axis(0), rows));
            pieces.extend(pairs.enumerate().map(|(piece, pair)| (layer, piece * rows, pair)));
        }
        // In order, so that the largest, which is the first, never keeps the others waiting.
        pieces.into_iter().par_bridge().for_each(|(layer, first, (mut matrix, mut momentum))| {
            let rows = s![first..first + matrix.nrows(), ..];
            let mut direction = gradients[0].matrices[layer].slice(rows).to_owned();
            vectorized(
                #[inline(always)]
                || {
                    let direction = direction.as_slice_mut().unwrap_or_default();
                    for gradient in &gradients[1..] {
                        math::add_scaled(
                            direction,
                            1.0,
                            gradient.matrices[layer].slice(rows).to_slice().unwrap_or_default(),
                        );
                    }
                    for (slope, momentum) in direction.iter_mut().zip(momentum.as_slice_mut().unwrap_or_default()) {
                        // The weights of a unit that has gone quiet would otherwise decay into denormal numbers.
                        *momentum = MOMENTUM * *momentum + *slope + 1e-15;
                        *slope += MOMENTUM * *momentum;
                    }
                },
            );
            orthogonalise(&mut direction);
            let length = rate * 0.2 * (matrix.nrows().max(matrix.ncols()) as f32).sqrt();
            matrix.zip_mut_with(&direction, |weight, slope| *weight = *weight * (1.0 - rate * DECAY) - length * slope);
        });

        let (first, second) = (1.0 - 0.9_f32.powi(step as i32 + 1), 1.0 - 0.99_f32.powi(step as i32 + 1));
        for (index, vector) in weights.vectors.iter_mut().enumerate() {
            let slopes = gradients.iter().fold(&*vector * 0.0, |sum, gradient| sum + &gradient.vectors[index]);
            let memory = Zip::from(vector).and(&mut self.momentum.vectors[index]).and(&mut self.squares[index]);
            memory.and(&slopes).for_each(|weight, mean, square, slope| {
                (*mean, *square) = (0.9 * *mean + 0.1 * slope, 0.99 * *square + 0.01 * slope * slope);
                *weight -= rate * (*mean / first) / ((*square / second).sqrt() + 1e-8);
            });
        }
    }
}

/// Moves the singular values of `matrix` towards one, by the quintic Newton–Schulz iteration.
fn orthogonalise(matrix: &mut Array2<f32>) {
    const STEP: [f32; 3] = [3.4445, -4.775, 2.0315];
    let (shape, side) = (matrix.raw_dim(), matrix.nrows().min(matrix.ncols()));
    let (mut gram, mut factor) = (Array2::zeros((side, side)), Array2::zeros((side, side)));
    let (mut next, mut packed, tall) = (Array2::zeros(shape), Packed::default(), shape[1] == side);
    for iteration in 0..3 {
        packed.set(if tall { matrix.view() } else { matrix.t() }, Precision::Fast);
        multiply_transposed(&packed, &packed, gram.view_mut());
        // The root of the Gram matrix's norm bounds the largest singular value closely, which saves an iteration.
        let mut scale = 1.0;
        if iteration == 0 {
            let entries = gram.as_slice().unwrap_or_default();
            let norm = math::dot(entries, entries).sqrt() + 1e-18;
            gram /= norm;
            scale = 1.0 / norm.sqrt();
        }
        packed.set(gram.view(), Precision::Fast);
        factor.assign(&gram);
        multiply_into(gram.view(), &packed, factor.view_mut(), |out, value| {
            *out = scale * (STEP[1] * *out + STEP[2] * value)
        });
        factor.diag_mut().mapv_inplace(|value| value + scale * STEP[0]);
        let (left, right) = if tall { (&*matrix, &factor) } else { (&factor, &*matrix) };
        packed.set(right.view(), Precision::Fast);
        multiply_into(left.view(), &packed, next.view_mut(), |out, value| *out = value);
        std::mem::swap(matrix, &mut next);
    }
}
