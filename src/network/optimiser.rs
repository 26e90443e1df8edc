//! Muon (Jordan and others 2024) for the matrices, and Adam (Kingma and Ba 2015) for the vectors.

use ndarray::{Array2, Zip};
use rayon::prelude::*;

use super::architecture::{Architecture, Weights};
use crate::linalg::rows::{flat, flat_mut};
use crate::linalg::{Packed, Precision, math, multiply_into, multiply_transposed, vectorized};

/// The shares of the steps over which the rate rises from zero, and falls to it.
const WARMING: f32 = 0.03;
const COOLING: f32 = 0.7;
const MOMENTUM: f32 = 0.95;
const DECAY: f32 = 0.1;

/// All that training must keep to go on exactly as it would have.
pub(crate) struct State {
    pub step: usize,
    pub weights: Weights,
    pub optimiser: Optimiser,
}

impl State {
    pub fn initial(architecture: &Architecture, seed: u64) -> Self {
        Self { step: 0, weights: Weights::initial(architecture, seed), optimiser: Optimiser::new(architecture) }
    }

    /// Takes the next of `steps` steps, down the sum of `gradients`. `peak` is the highest learning rate.
    pub fn descend(&mut self, gradients: &[&Weights], peak: f32, steps: usize) {
        self.optimiser.step(&mut self.weights, gradients, peak, self.step, steps);
        self.step += 1;
    }
}

/// The optimiser's memory.
#[derive(Clone)]
pub(crate) struct Optimiser {
    pub momentum: Weights,
    /// Adam's mean squares, for the vectors.
    pub squares: Vec<ndarray::Array1<f32>>,
}

impl Optimiser {
    pub fn new(architecture: &Architecture) -> Self {
        let momentum = Weights::zeros(architecture);
        Self { squares: momentum.vectors.clone(), momentum }
    }

    fn step(&mut self, weights: &mut Weights, gradients: &[&Weights], peak: f32, step: usize, steps: usize) {
        let done = step as f32 / steps as f32;
        let rate = peak * ((step + 1) as f32 / (WARMING * steps as f32)).min((1.0 - done) / COOLING).min(1.0);
        self.step_matrices(weights, gradients, rate);
        self.step_vectors(weights, gradients, rate, step);
    }

    fn step_matrices(&mut self, weights: &mut Weights, gradients: &[&Weights], rate: f32) {
        let (width, layers) = (weights.matrices[0].ncols(), weights.matrices.len());
        let mut pieces = Vec::new();
        for (layer, (matrix, momentum)) in weights.matrices.iter_mut().zip(&mut self.momentum.matrices).enumerate() {
            // A block's three taps are orthogonalised one by one, which is much cheaper.
            let height = if layer == 0 || layer == layers - 1 { matrix.nrows() } else { width };
            let columns = matrix.ncols();
            let momenta = flat_mut(momentum).chunks_mut(height * columns);
            for (index, (weights, momentum)) in flat_mut(matrix).chunks_mut(height * columns).zip(momenta).enumerate() {
                pieces.push(Piece { layer, start: index * height * columns, columns, weights, momentum });
            }
        }
        // In order, so that the largest, which is the first, never keeps the others waiting.
        pieces.into_iter().par_bridge().for_each(|piece| piece.step(gradients, rate));
    }

    fn step_vectors(&mut self, weights: &mut Weights, gradients: &[&Weights], rate: f32, step: usize) {
        let (first, second) = (1.0 - 0.9_f32.powi(step as i32 + 1), 1.0 - 0.99_f32.powi(step as i32 + 1));
        for (index, vector) in weights.vectors.iter_mut().enumerate() {
            let sum = gradients.iter().fold(&*vector * 0.0, |sum, gradient| sum + &gradient.vectors[index]);
            let memory = Zip::from(vector).and(&mut self.momentum.vectors[index]).and(&mut self.squares[index]);
            memory.and(&sum).for_each(|weight, mean, square, gradient| {
                *mean = 0.9 * *mean + 0.1 * gradient;
                *square = 0.99 * *square + 0.01 * gradient * gradient;
                *weight -= rate * (*mean / first) / ((*square / second).sqrt() + 1e-8);
            });
        }
    }
}

/// Some rows of one matrix, which are orthogonalised together.
struct Piece<'a> {
    layer: usize,
    /// Where it starts among the entries of that matrix.
    start: usize,
    columns: usize,
    weights: &'a mut [f32],
    momentum: &'a mut [f32],
}

impl Piece<'_> {
    fn step(self, gradients: &[&Weights], rate: f32) {
        let (entries, rows) = (self.start..self.start + self.weights.len(), self.weights.len() / self.columns);
        let mut direction = Array2::zeros((rows, self.columns));
        vectorized(
            #[inline(always)]
            || {
                let direction = flat_mut(&mut direction);
                for gradient in gradients {
                    math::add_scaled(direction, 1.0, &flat(&gradient.matrices[self.layer])[entries.clone()]);
                }
                for (gradient, momentum) in direction.iter_mut().zip(self.momentum) {
                    // The weights of a unit that has gone quiet would otherwise decay into denormal numbers.
                    *momentum = MOMENTUM * *momentum + *gradient + 1e-15;
                    *gradient += MOMENTUM * *momentum;
                }
            },
        );
        orthogonalise(&mut direction);
        let length = rate * 0.2 * (rows.max(self.columns) as f32).sqrt();
        for (weight, direction) in self.weights.iter_mut().zip(flat(&direction)) {
            *weight = *weight * (1.0 - rate * DECAY) - length * direction;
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
            let entries = flat(&gram);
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
