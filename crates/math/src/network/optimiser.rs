//! Muon (Jordan and others 2024) for the matrices, and Adam (Kingma and Ba 2015) for the vectors.

use ndarray::{Array1, Array2, ArrayViewMut2, Axis, Zip};
use rayon::prelude::*;
use separate_simd::{Precision, vectorized};

use super::architecture::{Architecture, Weights};
use super::gradient::Gradient;
use super::orthogonal::orthogonalise;
use crate::linalg::rows::{flat, flat_mut};

/// The shares of the steps over which the rate rises from zero, and falls to it.
const WARMING: f32 = 0.03;
const COOLING: f32 = 0.7;
const MOMENTUM: f32 = 0.95;
const DECAY: f32 = 0.1;
/// The weights on a separable block's taps are larger than the others, and move so much faster.
const TAP_SPEED: f32 = 4.0;

/// The share of its peak that the learning rate has at one of `steps` steps.
pub fn learning_rate(step: usize, steps: usize) -> f32 {
    let done = step as f32 / steps as f32;
    ((step + 1) as f32 / (WARMING * steps as f32)).min((1.0 - done) / COOLING).min(1.0)
}

/// All that training must keep to go on exactly as it would have.
pub struct State {
    pub step: usize,
    pub weights: Weights,
    pub optimiser: Optimiser,
}

/// The optimiser's memory.
#[derive(Clone)]
pub struct Optimiser {
    pub momentum: Weights,
    /// Adam's mean squares, for the vectors.
    pub squares: Vec<Array1<f32>>,
}

impl State {
    pub fn initial(architecture: &Architecture, seed: u64) -> Self {
        let momentum = Weights::zeros(architecture);
        let optimiser = Optimiser { squares: momentum.vectors.clone(), momentum };
        Self { step: 0, weights: Weights::initial(architecture, seed), optimiser }
    }

    /// Takes a step down the sum of the `gradients`, in their precision.
    pub fn descend(&mut self, architecture: &Architecture, gradients: &[&Gradient], rate: f32) {
        let Self { step, weights: Weights { matrices, vectors }, optimiser: Optimiser { momentum, squares } } = self;
        let (sizes, precision) = (architecture.matrices(), gradients[0].precision);
        let step_matrices = || {
            let matrices = matrices.par_iter_mut().zip(&mut momentum.matrices).enumerate().with_max_len(1);
            matrices.for_each(|(layer, (matrix, momentum))| {
                let direction = with_momentum(gradients, layer, momentum);
                // A dense block's three taps are orthogonalised one by one, which is much cheaper.
                let height = sizes[layer].tap_rows;
                let pieces =
                    matrix.axis_chunks_iter_mut(Axis(0), height).zip(direction.axis_chunks_iter(Axis(0), height));
                pieces.for_each(|(weights, direction)| muon(weights, direction.to_owned(), rate, precision));
            });
        };
        let step_vectors = || {
            let vectors = vectors.par_iter_mut().zip(&mut momentum.vectors).zip(squares).enumerate();
            vectors.for_each(|(index, ((vector, means), squares))| {
                let sum = gradients.iter().fold(Array1::zeros(vector.len()), |sum, share| sum + &share.vectors[index]);
                let rate = if index > architecture.trust() { TAP_SPEED * rate } else { rate };
                adam(vector, &sum, [means, squares], rate, *step);
            });
        };
        rayon::join(step_matrices, step_vectors);
        self.step += 1;
    }
}

/// Takes a layer's gradient into its `momentum`, and returns Nesterov's direction.
fn with_momentum(gradients: &[&Gradient], layer: usize, momentum: &mut Array2<f32>) -> Array2<f32> {
    let mut direction = Array2::zeros(momentum.raw_dim());
    Gradient::sum_matrix(gradients, layer, &mut direction);
    vectorized(
        #[inline(always)]
        || {
            for (gradient, momentum) in flat_mut(&mut direction).iter_mut().zip(flat_mut(momentum)) {
                // The weights of a unit that has gone quiet would otherwise decay into denormal numbers.
                *momentum = MOMENTUM * *momentum + *gradient + 1e-15;
                *gradient += MOMENTUM * *momentum;
            }
        },
    );
    direction
}

fn muon(weights: ArrayViewMut2<'_, f32>, mut direction: Array2<f32>, rate: f32, precision: Precision) {
    orthogonalise(&mut direction, precision);
    let length = rate * 0.2 * (weights.nrows().max(weights.ncols()) as f32).sqrt();
    for (weight, direction) in weights.into_slice().unwrap_or_default().iter_mut().zip(flat(&direction)) {
        *weight = *weight * (1.0 - rate * DECAY) - length * direction;
    }
}

fn adam(
    vector: &mut Array1<f32>,
    gradient: &Array1<f32>,
    [means, squares]: [&mut Array1<f32>; 2],
    rate: f32,
    step: usize,
) {
    let (first, second) = (1.0 - 0.9_f32.powi(step as i32 + 1), 1.0 - 0.99_f32.powi(step as i32 + 1));
    Zip::from(vector).and(means).and(squares).and(gradient).for_each(|weight, mean, square, gradient| {
        *mean = 0.9 * *mean + 0.1 * gradient;
        *square = 0.99 * *square + 0.01 * gradient * gradient;
        *weight -= rate * (*mean / first) / ((*square / second).sqrt() + 1e-8);
    });
}
