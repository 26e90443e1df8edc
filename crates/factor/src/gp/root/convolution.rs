//! The RBF kernel at linear cost: white noise on a row of knots, blurred by a Gaussian (Higdon 2002).

use ndarray::{Array2, ArrayView2};

use super::Root;

/// The knots' spacing in length scales. The kernel's error is about 2·exp(−π²/2s²), or 2e-6.
const SPACING: f64 = 0.6;
/// A point sees this many knots to either side, which reach 3.6 length scales.
const REACH: f64 = 6.0;

/// A banded root of the RBF kernel on a line.
pub(in crate::gp) struct Convolution {
    bands: Vec<Band>,
    knots: usize,
}

/// The knots that one point sees.
#[derive(Clone, Default)]
struct Band {
    first: usize,
    weights: Vec<f64>,
}

impl Convolution {
    /// `sorted` holds each point's index and its position in length scales, by rising position.
    ///
    /// The kernel's length is `stretch` times that scale. All roots with the same `most_stretch` share their knots.
    pub fn new(sorted: &[(usize, f64)], stretch: f64, most_stretch: f64) -> Self {
        let [reach, most_reach] = [stretch, most_stretch].map(|stretch| (REACH * stretch).ceil() as usize);
        let mut bands = vec![Band::default(); sorted.len()];
        let (mut middle, mut previous) = (most_reach, None);
        for &(index, position) in sorted {
            let nearest = (position / SPACING).round();
            // Knots that fall in a gap, out of every point's reach, get no variable.
            middle += previous.map_or(0, |previous: f64| ((nearest - previous) as usize).min(2 * most_reach + 1));
            previous = Some(nearest);
            let offset = (position / SPACING - nearest) + reach as f64;
            let blur = |tap: usize| (-(SPACING * (tap as f64 - offset) / stretch).powi(2)).exp();
            let mut weights: Vec<f64> = (0..=2 * reach).map(blur).collect();
            let length = weights.iter().map(|weight| weight * weight).sum::<f64>().sqrt();
            weights.iter_mut().for_each(|weight| *weight /= length);
            bands[index] = Band { first: middle - reach, weights };
        }
        Self { bands, knots: middle + most_reach + 1 }
    }
}

impl Root for Convolution {
    fn shape(&self) -> (usize, usize) {
        (self.bands.len(), self.knots)
    }

    fn apply(&self, latent: ArrayView2<'_, f64>) -> Array2<f64> {
        Array2::from_shape_fn((latent.nrows(), self.bands.len()), |(row, point)| {
            let Band { first, weights } = &self.bands[point];
            weights.iter().zip(*first..).map(|(weight, knot)| weight * latent[[row, knot]]).sum()
        })
    }

    fn adjoint(&self, values: ArrayView2<'_, f64>) -> Array2<f64> {
        let mut latent = Array2::zeros((values.nrows(), self.knots));
        for (mut latent, values) in latent.outer_iter_mut().zip(values.outer_iter()) {
            for (Band { first, weights }, value) in self.bands.iter().zip(values) {
                weights.iter().zip(*first..).for_each(|(weight, knot)| latent[knot] += weight * value);
            }
        }
        latent
    }
}
