//! A root of its own for each component.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, s};

use super::Root;

/// The k-th acts on the k-th row. A root with fewer latent variables than another leaves its last ones unused.
pub struct Each(pub Vec<Arc<dyn Root>>);

impl Root for Each {
    fn shape(&self) -> (usize, usize) {
        (self.0[0].shape().0, self.0.iter().map(|root| root.shape().1).max().unwrap_or(0))
    }

    fn apply(&self, latent: ArrayView2<'_, f64>) -> Array2<f64> {
        let mut values = Array2::zeros((self.0.len(), self.shape().0));
        for (k, root) in self.0.iter().enumerate() {
            values.slice_mut(s![k..=k, ..]).assign(&root.apply(latent.slice(s![k..=k, ..root.shape().1])));
        }
        values
    }

    fn adjoint(&self, values: ArrayView2<'_, f64>) -> Array2<f64> {
        let mut latent = Array2::zeros((self.0.len(), self.shape().1));
        for (k, root) in self.0.iter().enumerate() {
            latent.slice_mut(s![k..=k, ..root.shape().1]).assign(&root.adjoint(values.slice(s![k..=k, ..])));
        }
        latent
    }
}
