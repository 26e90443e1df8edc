//! The posterior's local shape: the Gauss–Newton matrix CC' of J, whole or only its diagonal.

use ndarray::{Array1, Array2, ArrayView1};
use separate_math::linalg::dense::Cholesky;

use super::Hierarchy;
use super::posterior::Target;

/// Beyond this many unknowns the sampler keeps only the diagonal.
const MOST_FOR_DENSE: usize = 2500;

/// A change of variables after which the posterior is roughly a standard normal.
pub(super) enum Metric {
    Dense(Cholesky),
    Diagonal(Array1<f64>),
}

impl Metric {
    /// The curvature averaged over `points`, dense where that is affordable.
    pub fn new(posterior: &Hierarchy<'_>, points: &[ArrayView1<'_, f64>], dispersion: f64) -> Self {
        let affordable = posterior.unknowns() <= MOST_FOR_DENSE;
        if affordable && let Some(root) = Self::dense(posterior, points, dispersion) {
            return Self::Dense(root);
        }
        let sum =
            points.iter().fold(Array1::zeros(posterior.unknowns()), |sum, &point| sum + posterior.diagonal(point));
        Self::Diagonal((sum / (points.len() as f64 * dispersion) + 1.0).sqrt())
    }

    /// C, or `None` if rounding errors leave the matrix indefinite.
    pub fn dense(posterior: &Hierarchy<'_>, points: &[ArrayView1<'_, f64>], dispersion: f64) -> Option<Cholesky> {
        let mut matrix = Array2::eye(posterior.unknowns());
        for &point in points {
            matrix.scaled_add((points.len() as f64 * dispersion).recip(), &posterior.curvature(point));
        }
        Cholesky::new(matrix)
    }

    /// C⁻¹g: a gradient in the new variables.
    pub fn whiten(&self, mut gradient: Array1<f64>) -> Array1<f64> {
        match self {
            Self::Dense(root) => root.solve(gradient.view_mut()),
            Self::Diagonal(root) => gradient /= root,
        }
        gradient
    }

    /// C'⁻¹u: a step in the new variables as a step in the latent ones.
    pub fn colour(&self, mut step: Array1<f64>) -> Array1<f64> {
        match self {
            Self::Dense(root) => root.solve_transposed(step.view_mut()),
            Self::Diagonal(root) => step /= root,
        }
        step
    }
}
