//! The Matérn 3/2 kernel at linear cost, from its state-space form (Hartikainen and Särkkä 2010).
//!
//! The process and its slope are Markov. A Kalman filter that sees each point exactly turns independent innovations
//! into the process, which is the product with the kernel's Cholesky factor.

use ndarray::{Array2, ArrayView2};

use super::Root;

/// From the expected (value, slope) at one point to those at the next.
struct Step {
    point: usize,
    transition: [[f64; 2]; 2],
    gain: [f64; 2],
}

/// The Cholesky factor of the Matérn 3/2 kernel on a line, as a recursion.
pub(in crate::gp) struct Markov(Vec<Step>);

impl Markov {
    /// `sorted` holds each point's index and its position in length scales, by rising position.
    pub fn new(sorted: &[(usize, f64)]) -> Self {
        // Time runs in units of length/√3, where value and slope both have variance 1. Once a value is known, the
        // state's covariance is diag(0, 1 − explained).
        let (mut previous, mut explained) = (f64::NEG_INFINITY, 0.0);
        let steps = sorted.iter().map(|&(point, position)| {
            let gap = (3f64.sqrt() * (position - previous)).min(100.0);
            let decay = (-gap).exp();
            let transition @ [[a, b], [c, d]] = [[1.0 + gap, gap], [-gap, 1.0 - gap]].map(|row| row.map(|v| v * decay));
            let variance = 1.0 - a * a - explained * b * b;
            let gain = match variance > 1e-14 {
                true => [variance, -a * c - explained * b * d].map(|v| v / variance.sqrt()),
                false => [0.0; 2],
            };
            (previous, explained) = (position, (c * c + explained * d * d + gain[1] * gain[1]).min(1.0));
            Step { point, transition, gain }
        });
        Self(steps.collect())
    }
}

impl Root for Markov {
    fn shape(&self) -> (usize, usize) {
        (self.0.len(), self.0.len())
    }

    fn apply(&self, latent: ArrayView2<'_, f64>) -> Array2<f64> {
        let mut values = Array2::zeros(latent.dim());
        for (mut values, latent) in values.outer_iter_mut().zip(latent.outer_iter()) {
            let mut state = [0.0; 2];
            for (Step { point, transition, gain }, innovation) in self.0.iter().zip(latent) {
                state =
                    [0, 1].map(|i| transition[i][0] * state[0] + transition[i][1] * state[1] + gain[i] * innovation);
                values[*point] = state[0];
            }
        }
        values
    }

    fn adjoint(&self, values: ArrayView2<'_, f64>) -> Array2<f64> {
        let mut latent = Array2::zeros(values.dim());
        for (mut latent, values) in latent.outer_iter_mut().zip(values.outer_iter()) {
            let mut state = [0.0; 2];
            for (index, Step { point, transition, gain }) in self.0.iter().enumerate().rev() {
                state[0] += values[*point];
                latent[index] = gain[0] * state[0] + gain[1] * state[1];
                state = [0, 1].map(|i| transition[0][i] * state[0] + transition[1][i] * state[1]);
            }
        }
        latent
    }
}
