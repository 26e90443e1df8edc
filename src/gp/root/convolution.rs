//! The RBF kernel at linear cost: white noise on a row of knots, blurred by a Gaussian (Higdon 2002).

use ndarray::{Array2, ArrayView2};

use super::Root;

/// The knots' spacing in length scales. The kernel's error is about 2·exp(−π²/2s²), or 2e-6.
const SPACING: f64 = 0.6;
/// The knots that each point sees, which reach 3.6 length scales to either side.
const TAPS: usize = 13;

/// A banded root of the RBF kernel on a line.
pub(in crate::gp) struct Convolution {
    /// For each point, its first knot and the weights from there on.
    bands: Vec<(usize, [f64; TAPS])>,
    knots: usize,
}

impl Convolution {
    /// `sorted` holds each point's index and its position in length scales, by rising position.
    pub fn new(sorted: &[(usize, f64)]) -> Self {
        let mut bands = vec![(0, [0.0; TAPS]); sorted.len()];
        let (mut first, mut previous) = (0, None);
        for &(index, position) in sorted {
            let nearest = (position / SPACING).round();
            // Knots that fall in a gap, out of every point's reach, get no variable.
            first += previous.map_or(0, |previous: f64| ((nearest - previous) as usize).min(TAPS));
            previous = Some(nearest);
            let offset = (position / SPACING - nearest) + (TAPS / 2) as f64;
            let weights: [f64; TAPS] = std::array::from_fn(|tap| (-(SPACING * (tap as f64 - offset)).powi(2)).exp());
            let length = weights.iter().map(|weight| weight * weight).sum::<f64>().sqrt();
            bands[index] = (first, weights.map(|weight| weight / length));
        }
        Self { bands, knots: first + TAPS }
    }
}

impl Root for Convolution {
    fn shape(&self) -> (usize, usize) {
        (self.bands.len(), self.knots)
    }

    fn apply(&self, latent: ArrayView2<'_, f64>) -> Array2<f64> {
        Array2::from_shape_fn((latent.nrows(), self.bands.len()), |(row, point)| {
            let (first, weights) = &self.bands[point];
            weights.iter().zip(*first..).map(|(weight, knot)| weight * latent[[row, knot]]).sum()
        })
    }

    fn adjoint(&self, values: ArrayView2<'_, f64>) -> Array2<f64> {
        let mut latent = Array2::zeros((values.nrows(), self.knots));
        for (mut latent, values) in latent.outer_iter_mut().zip(values.outer_iter()) {
            for ((first, weights), value) in self.bands.iter().zip(values) {
                weights.iter().zip(*first..).for_each(|(weight, knot)| latent[knot] += weight * value);
            }
        }
        latent
    }
}
