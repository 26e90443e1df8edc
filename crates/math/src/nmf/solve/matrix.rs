//! The forms that the data of a fit can take.

use ndarray::{ArrayView2, Axis, aview1};

use super::Values;
use crate::linalg::sparse::Sparse;

/// The entries of X.
#[derive(Clone, Copy)]
pub enum Matrix<'a> {
    /// NaN marks a missing value. Under squares, each value's misfit may have a weight.
    Dense { values: Values<'a>, weights: Option<ArrayView2<'a, f64>> },
    /// With no missing values, for squares and KL.
    Sparse(&'a Sparse),
}

impl<'a> From<ArrayView2<'a, f64>> for Matrix<'a> {
    fn from(values: ArrayView2<'a, f64>) -> Self {
        Self::Dense { values: values.into(), weights: None }
    }
}

impl Matrix<'_> {
    /// The same with a shorter lifetime, which a view does not take by itself.
    pub fn reborrow(&self) -> Matrix<'_> {
        match self {
            Self::Dense { values, weights } => {
                Matrix::Dense { values: values.reborrow(), weights: weights.as_ref().map(|weights| weights.view()) }
            }
            Self::Sparse(sparse) => Matrix::Sparse(sparse),
        }
    }

    pub fn shape(&self) -> [usize; 2] {
        match self {
            Self::Dense { values, .. } => values.dim().into(),
            Self::Sparse(sparse) => sparse.shape(),
        }
    }

    /// The columns that were observed, and hold nothing but zeros.
    pub fn zero_columns(&self) -> Vec<usize> {
        let is_sparse = matches!(self, Self::Sparse(_));
        let (mut observed, mut used) = (vec![is_sparse; self.shape()[1]], vec![false; self.shape()[1]]);
        let mut see = |column: usize, value: f64| {
            observed[column] |= !value.is_nan();
            used[column] |= value.abs() > 0.0;
        };
        match self {
            Self::Dense { values, .. } => values.for_each_in_column(see),
            Self::Sparse(sparse) => sparse.entries().for_each(|entry| see(entry.column as usize, entry.value)),
        }
        (0..used.len()).filter(|column| observed[*column] && !used[*column]).collect()
    }

    /// The number of entries, stored or not.
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// The sum of `term` over the observed values. It must be 0 for a value of 0.
    pub(super) fn sum(&self, term: impl Fn(f64) -> f64) -> f64 {
        self.reduce(0.0, |value| if value.is_nan() { 0.0 } else { term(value) }, |a, b| a + b)
    }

    /// The number of values that are not missing.
    pub fn observed(&self) -> usize {
        self.len() - self.reduce(0.0, |value| f64::from(value.is_nan()), |a, b| a + b) as usize
    }

    /// The greatest size of an observed value, or NaN if there is none.
    pub fn largest(&self) -> f64 {
        let none = if matches!(self, Self::Sparse(_)) { 0.0 } else { -1.0 };
        let largest = self.reduce(none, f64::abs, |most, size| if size > most { size } else { most });
        if largest < 0.0 { f64::NAN } else { largest }
    }

    /// The least value that is stored, or infinity if there is none.
    pub fn least(&self) -> f64 {
        self.reduce(f64::INFINITY, |value| value, |least, value| if value < least { value } else { least })
    }

    /// Over the stored values, with those that are missing.
    fn reduce(&self, identity: f64, term: impl Fn(f64) -> f64, join: impl Fn(f64, f64) -> f64) -> f64 {
        let values = match self {
            Self::Dense { values, .. } => values.reborrow(),
            Self::Sparse(sparse) => aview1(sparse.stored()).insert_axis(Axis(0)).into(),
        };
        values.reduce(identity, term, join)
    }
}
