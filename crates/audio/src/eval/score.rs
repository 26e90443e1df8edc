//! Scores from sums.

use std::ops::Range;

use ndarray::{Array1, Array2};
use separate_base::{Error, Result};
use separate_math::linalg::dense::Cholesky;

use super::Scores;
use super::correlate::{Correlations, Moments, TAPS};

fn decibels(wanted: f64, unwanted: f64) -> f64 {
    if wanted > 0.0 { (10.0 * (wanted / unwanted.max(0.0)).log10()).clamp(-150.0, 150.0) } else { -150.0 }
}

pub(super) fn si_sdr(&Moments { count, e, r, ee, er, rr }: &Moments) -> f64 {
    let (ee, er, rr) = (ee - e * e / count, er - e * r / count, rr - r * r / count);
    decibels(er * er / rr, ee - er * er / rr)
}

pub(super) fn all(correlations: &Correlations) -> Result<Vec<Scores>> {
    let (lags, sources) = (correlations.by_lag(), correlations.moments.len());
    // The energy of each estimate's projection on the delayed copies of some references.
    let projections = |references: Range<usize>| -> Result<Vec<f64>> {
        let (size, split) = (references.len() * TAPS, |index: usize| (references.start + index / TAPS, index % TAPS));
        let gram = Array2::from_shape_fn((size, size), |(row, column)| {
            let ((i, a), (j, b)) = (split(row), split(column));
            // The ridge lets a reference lack some frequencies altogether.
            (if a >= b { lags[i][j][a - b] } else { lags[j][i][b - a] }) * if row == column { 1.0 + 1e-12 } else { 1.0 }
        });
        let alike = || Error::invalid("one reference is a filtered copy of the others");
        let factor = Cholesky::new(gram).ok_or_else(alike)?;
        let energy = |estimate: usize| {
            let mut right = Array1::from_shape_fn(size, |row| lags[split(row).0][sources + estimate][split(row).1]);
            factor.solve(right.view_mut());
            right.dot(&right)
        };
        Ok((0..sources).map(energy).collect())
    };
    let on_all = projections(0..sources)?;
    let score = |(source, [estimate, mixture]): (usize, &[Moments; 2])| {
        let (target, explained) = (projections(source..source + 1)?[source], on_all[source]);
        Ok(Scores {
            si_sdr: si_sdr(estimate),
            si_sdr_improvement: si_sdr(estimate) - si_sdr(mixture),
            sdr: decibels(target, estimate.ee - target),
            sir: decibels(target, explained - target),
            sar: decibels(explained, estimate.ee - explained),
        })
    };
    correlations.moments.iter().enumerate().map(score).collect()
}
