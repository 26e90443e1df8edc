//! What was observed, and how.

use std::sync::OnceLock;

use ndarray::{Array2, ArrayView2};
use separate_base::{Result, ensure};
use separate_math::linalg::sparse::Sparse;
use separate_math::nmf::Divergence;
use separate_math::nmf::solve::{Matrix, Pair};

use crate::check::Observed;
use crate::gp::{Bilinear, Identity, Operator, Term, Weighted};

/// Sizes beyond this, or all under its reciprocal, would leave the range of the arithmetic once squared twice.
pub(super) const LARGEST: f64 = 1e50;
/// A matrix with more than this share of its entries stored is faster to fit as a dense one.
const DENSE_SHARE: f64 = 0.25;

/// Noisy observations of DH: its entries, or linear combinations of them. NaN marks a missing value.
pub struct Data {
    /// In row-major order. For sparse data, made only if something needs it.
    dense: OnceLock<Array2<f64>>,
    sparse: Option<Sparse>,
    /// One over the variance of each observation.
    weights: Option<Array2<f64>>,
    operator: Box<dyn Operator>,
    /// Whether the operator has a negative coefficient.
    signed: bool,
}

/// The part of one entry of DH in one observation. All three indices count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weight {
    /// Which observation, in row-major order.
    pub observation: usize,
    pub row: usize,
    pub column: usize,
    /// What the entry is multiplied by.
    pub weight: f64,
}

impl Data {
    /// The entries themselves: a feature in each row, and a sample in each column.
    pub fn matrix(values: Array2<f64>) -> Result<Self> {
        let operator = Box::new(Identity(values.dim().into()));
        Self::new(values, operator, false)
    }

    /// The entries of `left · DH · right'`, such as a blurred or decimated image. `None` is the identity.
    pub fn bilinear(values: Array2<f64>, left: Option<Array2<f64>>, right: Option<Array2<f64>>) -> Result<Self> {
        let (matrices, observed) = ([left, right], Identity(values.dim().into()));
        for (side, (name, axis)) in [("left", "rows"), ("right", "columns")].into_iter().enumerate() {
            let Some(matrix) = &matrices[side] else { continue };
            let (found, wanted) = (matrix.nrows(), observed.0[side]);
            ensure!(found == wanted, "the {name} matrix has {found} rows, but the data have {wanted} {axis}");
            ensure!(matrix.iter().all(|value| value.abs() < LARGEST), "the {name} matrix has a missing or huge value");
            ensure!(matrix.iter().any(|&value| value != 0.0), "the {name} matrix is all zero");
        }
        let signed = matrices.iter().flatten().flatten().any(|&value| value < 0.0);
        Self::new(values, Box::new(Bilinear { matrices, observed }), signed)
    }

    /// Weighted sums of a few entries each, where DH has this `shape`.
    pub fn weighted(values: Array2<f64>, shape: [usize; 2], weights: &[Weight]) -> Result<Self> {
        let (observations, [rows, columns]) = (values.len(), shape);
        ensure!(
            rows.max(columns).max(observations) <= u32::MAX as usize,
            "a list of weights cannot index past 4,294,967,295"
        );
        let mut weighted = vec![false; observations];
        for &Weight { observation, row, column, weight } in weights {
            ensure!(
                observation < observations,
                "a weight is for observation {observation}, but they count from 0 and there are {observations}"
            );
            ensure!(
                row < rows && column < columns,
                "a weight is for entry [{row}, {column}], outside a {rows} × {columns} matrix"
            );
            ensure!(weight.abs() < LARGEST, "a weight of observation {observation} is missing or huge");
            weighted[observation] |= weight != 0.0;
        }
        let bare = values.iter().zip(weighted).position(|(value, weighted)| !weighted && !value.is_nan());
        ensure!(bare.is_none(), "observation {} has no weight; observations count from 0", bare.unwrap_or(0));
        let term = |w: &Weight| Term {
            observation: w.observation as u32,
            row: w.row as u32,
            column: w.column as u32,
            weight: w.weight,
        };
        let operator = Weighted { shape, observations, terms: weights.iter().map(term).collect() };
        Self::new(values, Box::new(operator), weights.iter().any(|w| w.weight < 0.0))
    }

    /// The entries themselves, of a matrix that is mostly zero. Plain NMF under squares or KL then takes time and
    /// memory in proportion to the stored entries. Other fits write the zeros out, if there is room.
    pub fn sparse(values: Sparse) -> Result<Self> {
        let [rows, columns] = values.shape();
        if !suits_sparse(&values, Divergence::Squares) {
            return Self::matrix(values.to_dense()?);
        }
        check_size(Matrix::Sparse(&values).largest())?;
        let operator = Box::new(Identity([rows, columns]));
        Ok(Self { dense: OnceLock::new(), sparse: Some(values), weights: None, operator, signed: false })
    }

    /// Gives each observation a standard deviation, for the squares loss. Each residual is then measured in its own
    /// deviation. That of a missing value may be anything.
    pub fn with_uncertainty(mut self, deviations: ArrayView2<'_, f64>) -> Result<Self> {
        if let Some(sparse) = self.sparse.take() {
            self.dense = sparse.to_dense()?.into();
        }
        let (found, wanted) = (deviations.dim(), self.values().dim());
        ensure!(
            found == wanted,
            "the uncertainties are {} × {}, but the data are {} × {}",
            found.0,
            found.1,
            wanted.0,
            wanted.1
        );
        let mut weights = Array2::zeros(wanted);
        for ((row, column), _) in self.values().indexed_iter().filter(|(_, value)| !value.is_nan()) {
            let deviation = deviations[[row, column]];
            ensure!(
                (LARGEST.recip()..LARGEST).contains(&deviation),
                "feature {} of sample {} has an uncertainty of {deviation}, and it must be above 0",
                row + 1,
                column + 1
            );
            weights[[row, column]] = deviation.powi(-2);
        }
        Ok(Self { weights: Some(weights), ..self })
    }

    fn new(values: Array2<f64>, operator: Box<dyn Operator>, signed: bool) -> Result<Self> {
        check_size(Matrix::from(values.view()).largest())?;
        let values = if values.is_standard_layout() { values } else { values.as_standard_layout().into_owned() };
        Ok(Self { dense: values.into(), sparse: None, weights: None, operator, signed })
    }

    /// The observations. For [sparse](Self::sparse) data, the first call writes every zero out.
    pub fn values(&self) -> ArrayView2<'_, f64> {
        self.dense.get_or_init(|| self.sparse.as_ref().expect("dense or sparse").written_out()).view()
    }

    /// The rows and columns of DH.
    pub fn shape(&self) -> [usize; 2] {
        self.operator.shape()
    }

    /// Whether the observations are the entries of DH.
    pub(crate) fn is_matrix(&self) -> bool {
        self.sparse.is_some() || self.operator.as_matrix(self.flat()).is_some()
    }

    /// The observations, if they are the entries of DH, in the form that is cheapest to fit.
    pub(crate) fn as_matrix(&self) -> Option<Matrix<'_>> {
        match &self.sparse {
            Some(sparse) => Some(Matrix::Sparse(sparse)),
            None => self.matrix_of(self.flat()),
        }
    }

    /// The same for other `values` in the place of the observations, such as those with a fold hidden.
    pub(super) fn matrix_of<'a>(&'a self, values: &'a [f64]) -> Option<Matrix<'a>> {
        let values = self.operator.as_matrix(values)?;
        Some(Matrix::Dense { values: values.into(), weights: self.weights.as_ref().map(|weights| weights.view()) })
    }

    pub(crate) fn as_sparse(&self) -> Option<&Sparse> {
        self.sparse.as_ref()
    }

    /// One over the variance of each observation, if uncertainties were given.
    pub(crate) fn weights(&self) -> Option<&[f64]> {
        self.weights.as_ref().map(|weights| weights.as_slice().expect("row-major"))
    }

    pub(crate) fn missing(&self) -> usize {
        if self.sparse.is_some() { 0 } else { self.flat().iter().filter(|value| value.is_nan()).count() }
    }

    /// What these factors would make of the observations.
    pub(crate) fn predict(&self, factors: &Pair) -> Array2<f64> {
        Array2::from_shape_vec(self.values().dim(), self.operator.apply(factors)).expect("a prediction for each value")
    }

    /// The loss of a prediction, over the values that were observed.
    pub(super) fn misfit(&self, predicted: &Array2<f64>, loss: Divergence) -> f64 {
        let observed = self.flat().iter().zip(predicted).enumerate().filter(|(_, (value, _))| !value.is_nan());
        let weight = |at: usize| self.weights().map_or(1.0, |weights| weights[at]);
        observed.map(|(at, (value, predicted))| weight(at) * loss.between(*value, *predicted).0).sum()
    }

    pub(super) fn flat(&self) -> &[f64] {
        self.values().to_slice().expect("row-major")
    }

    pub(super) fn operator(&self) -> &dyn Operator {
        &*self.operator
    }

    pub(super) fn observed(&self) -> Observed<'_> {
        let weights = self.weights.as_ref().map(|weights| weights.view());
        let values = match &self.sparse {
            Some(sparse) => Matrix::Sparse(sparse),
            None => Matrix::Dense { values: self.values().into(), weights },
        };
        Observed { values, shape: self.shape(), is_matrix: self.is_matrix(), signed: self.signed }
    }

    /// The constant DH that fits best, kept above its own standard error: the mean, for a plain matrix.
    pub(super) fn level(&self) -> f64 {
        let ones = self.shape().map(|points| Array2::ones((1, points)));
        let (responses, powers) = (self.operator.apply(&ones), self.operator.squared().apply(&ones));
        let [mut along, mut gain, mut energy, mut power, mut count] = [0.0; 5];
        for (at, value) in self.flat().iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            along += responses[at] * value;
            gain += responses[at] * responses[at];
            energy += value * value;
            power += powers[at];
            count += 1.0;
        }
        // Differences do not see a constant, and only tell the size of what varies.
        if gain < 1e-3 * power { (energy / power).sqrt() } else { (along / gain).max((energy / count / gain).sqrt()) }
    }
}

/// Whether a matrix can be fitted under this loss without its zeros, and is faster that way.
pub(super) fn suits_sparse(values: &Sparse, loss: Divergence) -> bool {
    let ([rows, columns], stored) = (values.shape(), values.stored());
    let few = stored.len() as f64 <= DENSE_SHARE * rows as f64 * columns as f64;
    few && loss != Divergence::ItakuraSaito && !stored.iter().any(|x| x.is_nan())
}

/// Refuses data by the size of their `largest` value, which is NaN if they have none.
pub(super) fn check_size(largest: f64) -> Result<()> {
    ensure!(!largest.is_nan(), "the data hold no values");
    ensure!(largest > 0.0, "the data are all zero");
    ensure!(
        (LARGEST.recip()..LARGEST).contains(&largest),
        "the data reach {largest:e}; rescale them to between 1e-50 and 1e50"
    );
    Ok(())
}
