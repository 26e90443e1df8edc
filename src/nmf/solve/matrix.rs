//! The forms that the data of a fit can take.

use ndarray::ArrayView2;

use crate::linalg::sparse::Sparse;

/// The entries of X.
#[derive(Clone, Copy)]
pub(crate) enum Matrix<'a> {
    /// NaN marks a missing value. Under squares, each value's misfit may have a weight.
    Dense { values: ArrayView2<'a, f64>, weights: Option<ArrayView2<'a, f64>> },
    /// With no missing values, for squares and KL.
    Sparse(&'a Sparse),
}

impl<'a> From<ArrayView2<'a, f64>> for Matrix<'a> {
    fn from(values: ArrayView2<'a, f64>) -> Self {
        Self::Dense { values, weights: None }
    }
}

impl Matrix<'_> {
    /// The same with a shorter lifetime, which a view does not take by itself.
    pub(crate) fn reborrow(&self) -> Matrix<'_> {
        match self {
            Self::Dense { values, weights } => {
                Matrix::Dense { values: values.view(), weights: weights.as_ref().map(|weights| weights.view()) }
            }
            Self::Sparse(sparse) => Matrix::Sparse(sparse),
        }
    }

    pub(crate) fn shape(&self) -> [usize; 2] {
        match self {
            Self::Dense { values, .. } => values.dim().into(),
            Self::Sparse(sparse) => sparse.shape(),
        }
    }

    /// The number of entries, stored or not.
    pub(crate) fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// The sum of `term` over the observed values. It must be 0 for a value of 0.
    pub(super) fn sum(&self, term: impl Fn(f64) -> f64) -> f64 {
        let add = |sum: f64, value: &f64| if value.is_nan() { sum } else { sum + term(*value) };
        match self {
            Self::Dense { values, .. } => values.fold(0.0, add),
            Self::Sparse(sparse) => sparse.stored().iter().fold(0.0, add),
        }
    }

    pub(super) fn observed(&self) -> usize {
        match self {
            Self::Dense { values, .. } => values.fold(0, |count, value| count + usize::from(!value.is_nan())),
            Self::Sparse(_) => self.len(),
        }
    }
}
