//! Roots made from other roots: products over the axes of a grid, and mirror symmetry.

use ndarray::{Array1, Array2, ArrayView2, s};

use super::Root;

/// The product of one kernel per axis, on a grid whose last axis changes fastest.
pub(in crate::gp) struct Kronecker(pub Vec<Box<dyn Root>>);

impl Kronecker {
    /// Maps the last axis and moves it to the front, once for each axis, which brings all back to their places.
    fn along_each_axis(
        &self,
        input: ArrayView2<'_, f64>,
        width: impl Fn(&dyn Root) -> usize,
        map: impl Fn(&dyn Root, ArrayView2<'_, f64>) -> Array2<f64>,
    ) -> Array2<f64> {
        let mut block = input.to_owned();
        for root in self.0.iter().rev().map(Box::as_ref) {
            block = map(root, with_width(block, width(root)).view()).reversed_axes();
        }
        // The rows of the input have become the last axis.
        with_width(block, input.nrows()).reversed_axes()
    }
}

/// The same elements in row-major order, `width` to a row.
fn with_width(block: Array2<f64>, width: usize) -> Array2<f64> {
    let shape = (block.len() / width, width);
    block.into_shape_clone(shape).expect("an axis divides its grid")
}

impl Root for Kronecker {
    fn shape(&self) -> (usize, usize) {
        self.0.iter().map(|root| root.shape()).fold((1, 1), |(points, latent), (n, r)| (points * n, latent * r))
    }

    fn apply(&self, latent: ArrayView2<'_, f64>) -> Array2<f64> {
        self.along_each_axis(latent, |root| root.shape().1, |root, block| root.apply(block))
    }

    fn adjoint(&self, values: ArrayView2<'_, f64>) -> Array2<f64> {
        self.along_each_axis(values, |root| root.shape().0, |root, block| root.adjoint(block))
    }
}

/// The kernel k(i, j) + ρ·k(i, n−1−j), rescaled to unit diagonal, made by mixing a process with its reflection.
pub(in crate::gp) struct Mirror {
    inner: Box<dyn Root>,
    /// The share of the reflection, t, for which 2t/(1 + t²) = ρ.
    share: f64,
    scale: Array1<f64>,
}

impl Mirror {
    /// `opposite` holds the inner kernel between each point and its reflection.
    pub fn new(inner: Box<dyn Root>, strength: f64, opposite: impl Iterator<Item = f64>) -> Self {
        let share = strength / (1.0 + (1.0 - strength * strength).sqrt());
        let scale = opposite.map(|kernel| (1.0 + share * share + 2.0 * share * kernel).sqrt().recip()).collect();
        Self { inner, share, scale }
    }

    fn mix(&self, values: &Array2<f64>) -> Array2<f64> {
        values + &values.slice(s![.., ..;-1]) * self.share
    }
}

impl Root for Mirror {
    fn shape(&self) -> (usize, usize) {
        self.inner.shape()
    }

    fn apply(&self, latent: ArrayView2<'_, f64>) -> Array2<f64> {
        self.mix(&self.inner.apply(latent)) * &self.scale
    }

    fn adjoint(&self, values: ArrayView2<'_, f64>) -> Array2<f64> {
        self.inner.adjoint(self.mix(&(&values * &self.scale)).view())
    }
}
