//! Working on a matrix that the caller keeps: factoring it, and finding its activations on known components.

use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use separate_base::{Progress, Result, ensure};
use separate_math::linalg::sparse::Sparse;
use separate_math::nmf::Divergence;
use separate_math::nmf::solve::{Matrix, Projection, Sample};

use crate::check::{self, Observed};
use crate::data::{check_size, suits_sparse};
use crate::{Data, Fit, Rank, Settings, closure, factor, plain, record};

/// A borrowed matrix, with a feature in each row and a sample in each column. NaN marks a missing value.
#[derive(Clone, Copy, Debug)]
pub enum View<'a> {
    /// In double precision, with any strides.
    Double(ArrayView2<'a, f64>),
    /// In single precision, with any strides.
    Single(ArrayView2<'a, f32>),
    /// Mostly zero.
    Sparse(&'a Sparse),
}

impl<'a> View<'a> {
    fn matrix(self) -> Matrix<'a> {
        match self {
            Self::Double(values) => Matrix::Dense { values: values.into(), weights: None },
            Self::Single(values) => Matrix::Dense { values: values.into(), weights: None },
            Self::Sparse(values) => Matrix::Sparse(values),
        }
    }

    /// Like [`factor`]. Plain NMF of a given rank reads the matrix where it is, and other fits copy it to a [`Data`].
    ///
    /// ```
    /// use separate::Progress;
    /// use separate::factor::{Example, Rank, Settings, View};
    ///
    /// let x = Example::Toy.generate(0).x.mapv(|value| value as f32);
    /// let mut settings = Settings::new(Rank::Fixed(2));
    /// let fit = View::Single(x.view()).factor(&settings, Progress::NONE)?;
    ///
    /// settings.dictionary = Some(fit.d);
    /// let h = View::Single(x.view()).activations(&settings, Progress::NONE)?;
    /// assert!((h - &fit.h).abs().sum() < 0.01 * fit.h.sum());
    /// # Ok::<(), separate::Error>(())
    /// ```
    pub fn factor(self, settings: &Settings, progress: Progress<'_>) -> Result<Fit> {
        let matrix = self.matrix();
        if let Self::Sparse(sparse) = self
            && !suits_sparse(sparse, settings.loss)
        {
            return factor(&Data::sparse(sparse.clone())?, settings, progress);
        }
        check::observed(Observed::entries(matrix), settings)?;
        let (Rank::Fixed(rank), false) = (settings.rank, settings.has_priors() || settings.sum_to_one) else {
            let data = match matrix {
                Matrix::Dense { values, .. } => Data::matrix(values.double().as_standard_layout().into_owned())?,
                Matrix::Sparse(sparse) => Data::sparse(sparse.clone())?,
            };
            return factor(&data, settings, progress);
        };
        check_size(matrix.largest())?;
        let mut fit = rayon::scope(|_| plain::fit_rank(matrix, rank, settings, progress))?;
        fit.add_warnings(Some(matrix), settings);
        fit.settings = record::record(false, settings);
        Ok(fit)
    }

    /// The H that best explains the matrix, with D held at [`Settings::dictionary`].
    ///
    /// Each column is solved alone and in double precision, so its result does not depend on the others. Of the
    /// settings, only the dictionary, the loss, the L1 and L2 penalties on the columns, and `sum_to_one` count.
    pub fn activations(self, settings: &Settings, progress: Progress<'_>) -> Result<Array2<f64>> {
        let matrix = self.matrix();
        let dictionary = check::projection(matrix, settings)?;
        let projection = Projection::new(dictionary.view(), settings.loss, settings.columns.shrink());
        let by_columns = if let Self::Sparse(sparse) = self { Some(sparse.0.transposed()) } else { None };
        let sample = |column: usize| {
            let mut sample = Sample::default();
            if let Some((features, values)) = by_columns.as_ref().map(|columns| columns.row(column)) {
                features.iter().zip(values).for_each(|(&feature, &value)| sample.push(feature as usize, value));
            } else if let Matrix::Dense { values, .. } = matrix {
                values.columns(column..column + 1).for_each(|feature, _, value| sample.push(feature, value));
            }
            sample
        };

        let (samples, done) = (matrix.shape()[1], AtomicU64::new(0));
        let mut found = Array2::zeros((samples, dictionary.ncols()));
        let outputs = found.as_slice_mut().expect("row-major").par_chunks_mut(dictionary.ncols());
        outputs.enumerate().try_for_each(|(column, output)| {
            progress.report("projecting", done.fetch_add(1, Ordering::Relaxed), samples as u64)?;
            output.iter_mut().zip(projection.solve(&sample(column))).for_each(|(output, value)| *output = value);
            Ok(())
        })?;
        ensure!(found.iter().all(|value| value.is_finite()), "the fit overflowed; bring the data nearer to 1");
        let mut h = found.reversed_axes();
        if settings.sum_to_one {
            if let (Matrix::Dense { values, .. }, Divergence::Squares) = (matrix, settings.loss) {
                h = closure::amounts(dictionary.view(), values.double().view(), None)
                    * h.sum_axis(Axis(0)).mapv(|sum| f64::from(sum > 0.0));
            }
            closure::normalise(&mut h);
        }
        Ok(h)
    }
}
