//! Squares, with a smooth background under each column that is integrated out.
//!
//! A column's background is Φa, where ΦΦ' is a kernel and a is normal, with 1/λ times the noise's variance. With
//! weights W, the best a for a residual r solves (Φ'WΦ + λI)a = Φ'Wr. The misfit there is that of Gaussian noise whose
//! covariance includes the background's, so the factors are fitted and sampled as if it were only noise.

use std::sync::Arc;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, Zip, concatenate, s};
use rayon::prelude::*;
use separate_base::{Error, Result};
use separate_math::linalg::dense::{Cholesky, product};

use super::likelihood::Curvature;
use super::{Likelihood, Pair};

/// The passes in which a background sinks from the middle of the data to their foot.
const SINKING: usize = 40;

pub struct Background {
    /// Zero where one is missing, as its weight is.
    values: Array2<f64>,
    weights: Array2<f64>,
    basis: Array2<f64>,
    /// For each column, the root of Φ'WΦ + λI.
    systems: Vec<Arc<Cholesky>>,
    ridge: f64,
    /// If all columns have the same weights: the data's own [derivatives](Self::derivatives), and their misfit. No
    /// residual need then be formed.
    alike: Option<(Array2<f64>, f64)>,
}

impl Background {
    /// `basis` is Φ, and `ridge` is λ. NaN marks a value that was not observed.
    pub fn new(values: ArrayView2<'_, f64>, weights: Option<&[f64]>, basis: Array2<f64>, ridge: f64) -> Result<Self> {
        let weight = |(row, column): (usize, usize)| match values[[row, column]].is_nan() {
            true => 0.0,
            false => weights.map_or(1.0, |weights| weights[row * values.ncols() + column]),
        };
        let weights = Array2::from_shape_fn(values.dim(), weight);
        let system = |weights: ArrayView1<'_, f64>| {
            let gram = product(basis.t(), (&basis * &weights.insert_axis(Axis(1))).view());
            let root = Cholesky::new(gram + Array2::<f64>::eye(basis.ncols()) * ridge);
            root.map(Arc::new).ok_or_else(|| Error::invalid("these uncertainties are too uneven for a baseline"))
        };
        let first = system(weights.column(0))?;
        let own = |column| {
            if weights.column(column) == weights.column(0) { Ok(first.clone()) } else { system(weights.column(column)) }
        };
        let systems: Vec<_> = (0..values.ncols()).into_par_iter().map(own).collect::<Result<_>>()?;
        let values = values.mapv(|value| if value.is_nan() { 0.0 } else { value });
        let are_alike = systems.iter().all(|system| Arc::ptr_eq(system, &first));
        let mut background = Self { values, weights, basis, systems, ridge, alike: None };
        if are_alike {
            let derivatives = background.derivatives(&background.values);
            let misfit = 0.5 * (&derivatives * &background.values).sum();
            background.alike = Some((derivatives, misfit));
        }
        Ok(background)
    }

    /// The most probable background beside these factors.
    pub fn under(&self, [d, h]: &Pair) -> Array2<f64> {
        self.smooth(&(&self.values - &product(d.t(), h.view())))
    }

    /// A guess that needs no factors: a smooth curve along the foot of the peaks, with the `noise` around it.
    pub fn foot(&self, noise: f64) -> Array2<f64> {
        let (mut clipped, mut foot) = (self.values.clone(), self.smooth(&self.values));
        for _ in 0..SINKING {
            Zip::from(&mut clipped)
                .and(&self.values)
                .and(&foot)
                .for_each(|to, value, foot| *to = value.min(foot + noise));
            foot = self.smooth(&clipped);
        }
        foot
    }

    /// What the background's freedom adds to the negative log-likelihood. It does not depend on the factors.
    pub fn freedom(&self) -> f64 {
        let prior = self.basis.ncols() as f64 * self.ridge.ln();
        self.systems.iter().map(|system| 0.5 * (system.ln_determinant() - prior)).sum()
    }

    fn smooth(&self, residuals: &Array2<f64>) -> Array2<f64> {
        let mut amounts = product(self.weighted(residuals).t(), self.basis.view());
        for (mut amounts, system) in amounts.outer_iter_mut().zip(self.systems.iter().cycle()) {
            system.solve(amounts.view_mut());
            system.solve_transposed(amounts);
        }
        product(self.basis.view(), amounts.t())
    }

    /// The derivative of the misfit by DH, where that is off by these `residuals`.
    fn derivatives(&self, residuals: &Array2<f64>) -> Array2<f64> {
        self.weighted(&(residuals - &self.smooth(residuals)))
    }

    /// If the columns are alike, there may be any number of them.
    fn weighted(&self, columns: &Array2<f64>) -> Array2<f64> {
        if self.alike.is_some() { columns * &self.weights.slice(s![.., ..1]) } else { columns * &self.weights }
    }
}

/// Carries a gradient by DH back to the factors.
fn fold(derivatives: &Array2<f64>, [d, h]: &Pair) -> Pair {
    [product(h.view(), derivatives.t()), product(d.view(), derivatives.view())]
}

impl Likelihood for Background {
    fn count(&self) -> usize {
        self.weights.iter().filter(|weight| **weight > 0.0).count()
    }

    fn misfit(&self, factors: &Pair) -> (f64, Pair) {
        if let Some((of_data, misfit)) = &self.alike {
            let ([d, h], [hx, dx]) = (factors, fold(of_data, factors));
            let of_d = self.derivatives(&d.t().to_owned());
            let (dd, hh) = (product(d.view(), of_d.view()), product(h.view(), h.t()));
            let misfit = misfit + 0.5 * (&dd * &hh).sum() - (d * &hx).sum();
            return (misfit.max(0.0), [product(hh.view(), of_d.t()) - hx, product(dd.view(), h.view()) - dx]);
        }
        let residuals = product(factors[0].t(), factors[1].view()) - &self.values;
        let derivatives = self.derivatives(&residuals);
        let misfit = Zip::from(&derivatives).and(&residuals).fold(0.0, |sum, one, other| sum + 0.5 * one * other);
        (misfit.max(0.0), fold(&derivatives, factors))
    }

    fn curvature<'a>(&'a self, factors: &'a Pair) -> Curvature<'a> {
        Box::new(move |change| {
            let (d, h) = (concatenate![Axis(0), change[0], factors[0]], concatenate![Axis(0), factors[1], change[1]]);
            fold(&self.derivatives(&product(d.t(), h.view())), factors)
        })
    }

    /// It leaves out what the background takes, and so is a little too large.
    fn diagonal(&self, factors: &Pair) -> Pair {
        fold(&self.weights, &factors.each_ref().map(|factor| factor.pow2()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use separate_math::testing::{distance, noise};

    #[test]
    fn it_is_gaussian_noise_whose_covariance_includes_the_background() {
        check([6, 6]);
        check([6, 5]);
    }

    /// So many values of each column are observed.
    fn check(observed: [usize; 2]) {
        let (mut values, basis, factors) = (noise((6, 2), 1), noise((6, 3), 2), [noise((3, 6), 3), noise((3, 2), 4)]);
        values.slice_mut(s![observed[1].., 1]).fill(f64::NAN);
        let background = Background::new(values.view(), Some(&[2.0; 12]), basis.clone(), 0.3).unwrap();
        let (residuals, mut expected) = (factors[0].t().dot(&factors[1]) - &values, 0.0);
        for (column, seen) in observed.into_iter().enumerate() {
            let (basis, mut residual) = (basis.slice(s![..seen, ..]), residuals.slice(s![..seen, column]).to_owned());
            let root = Cholesky::new(Array2::<f64>::eye(seen) + basis.dot(&basis.t()) * (2.0 / 0.3)).unwrap();
            root.solve(residual.view_mut());
            expected += residual.dot(&residual) + 0.5 * root.ln_determinant();
        }
        let (misfit, gradient) = background.misfit(&factors);
        assert!((misfit + background.freedom() - expected).abs() < 1e-9);

        let change = [noise((3, 6), 5), Array2::zeros((3, 2))];
        let (moved, moved_gradient) = background.misfit(&[&factors[0] + &change[0], factors[1].clone()]);
        let bent = &background.curvature(&factors)(&change)[0];
        assert!((moved - misfit - ((&gradient[0] + bent * 0.5) * &change[0]).sum()).abs() < 1e-9);
        assert!(distance(&(&gradient[0] + bent), &moved_gradient[0]) < 1e-9);
    }
}
