//! Square roots of kernels, as operators that never need the kernel's matrix.

mod convolution;
mod each;
mod family;
mod grid;
mod markov;

pub(super) use convolution::Convolution;
pub use each::Each;
pub use family::Family;
pub(super) use grid::{Kronecker, Mirror};
pub(super) use markov::Markov;
use ndarray::{Array2, ArrayView2};
use separate_math::linalg::dense::product;

/// A matrix L with LL' = kernel. Both methods act on each row of their argument.
pub trait Root: Send + Sync {
    /// The number of points, and of latent variables: the shape of L.
    fn shape(&self) -> (usize, usize);
    /// Lz, from latent variables to points.
    fn apply(&self, latent: ArrayView2<'_, f64>) -> Array2<f64>;
    /// L'v, from points to latent variables.
    fn adjoint(&self, values: ArrayView2<'_, f64>) -> Array2<f64>;
}

/// This many independent points.
pub(super) struct White(pub usize);

impl Root for White {
    fn shape(&self) -> (usize, usize) {
        (self.0, self.0)
    }

    fn apply(&self, latent: ArrayView2<'_, f64>) -> Array2<f64> {
        latent.to_owned()
    }

    fn adjoint(&self, values: ArrayView2<'_, f64>) -> Array2<f64> {
        values.to_owned()
    }
}

/// L written out.
pub(super) struct Dense(pub Array2<f64>);

impl Root for Dense {
    fn shape(&self) -> (usize, usize) {
        self.0.dim()
    }

    fn apply(&self, latent: ArrayView2<'_, f64>) -> Array2<f64> {
        product(latent, self.0.t())
    }

    fn adjoint(&self, values: ArrayView2<'_, f64>) -> Array2<f64> {
        product(values, self.0.view())
    }
}
