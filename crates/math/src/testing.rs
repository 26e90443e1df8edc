//! Matrices for the tests of this crate, and of those above it.

use ndarray::Array2;
use rand::RngExt;

/// Uniform numbers in (−1, 1).
pub fn noise(shape: (usize, usize), seed: u64) -> Array2<f64> {
    let mut random = crate::random::seeded(seed, 0);
    Array2::from_shape_simple_fn(shape, || random.random_range(-1.0..1.0))
}

pub fn distance(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    (a - b).pow2().sum().sqrt()
}
