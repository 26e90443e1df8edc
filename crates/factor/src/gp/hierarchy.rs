//! The posterior with kernel lengths and link shapes among its unknowns.
//!
//! Each is one more standard normal coordinate w, after those of the factors. Its logarithm is linear in Φ(w), so its
//! prior is uniform in the logarithm, over a range around the value that the search found.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, Axis, concatenate, s};

use super::kernel::product_of;
use super::posterior::{Evaluation, Target};
use super::{Family, Mode, Pair, Posterior, Root, Weibull};

/// A setting of one side's prior that is sampled, from `middle / ratio` to `middle · ratio`.
#[derive(Clone, Copy)]
pub struct Hyperparameter {
    pub side: usize,
    /// The axis whose kernel length it is, or `None` for the shape of a Weibull link.
    pub axis: Option<usize>,
    pub middle: f64,
    pub ratio: f64,
}

impl Hyperparameter {
    fn value(&self, coordinate: f64) -> f64 {
        self.middle * self.ratio.powf(2.0 * place(coordinate) - 1.0)
    }
}

/// Φ: how far through its range a coordinate puts its setting.
fn place(coordinate: f64) -> f64 {
    0.5 * libm::erfc(-coordinate * FRAC_1_SQRT_2)
}

/// A posterior, and the settings of its priors that are sampled.
pub struct Hierarchy<'a> {
    /// The posterior with every setting at its middle.
    middle: Posterior<'a>,
    hyperparameters: Vec<Hyperparameter>,
    /// For a side with a sampled length, the roots along each of its axes. Otherwise empty.
    families: [Vec<Family>; 2],
}

impl<'a> Hierarchy<'a> {
    pub fn new(posterior: &Posterior<'a>, hyperparameters: Vec<Hyperparameter>, families: [Vec<Family>; 2]) -> Self {
        let mut hierarchy = Self { middle: posterior.clone(), hyperparameters, families };
        hierarchy.middle = hierarchy.at(Array1::zeros(hierarchy.hyperparameters.len()).view());
        hierarchy
    }

    /// With nothing more to sample than the factors.
    pub fn fixed(posterior: &Posterior<'a>) -> Self {
        Self::new(posterior, Vec::new(), Default::default())
    }

    /// The posterior with every setting at its middle. Its latent variables are not those of the one it was made from.
    pub fn middle(&self) -> &Posterior<'a> {
        &self.middle
    }

    pub(super) fn is_fixed(&self) -> bool {
        self.hyperparameters.is_empty()
    }

    pub(super) fn unknowns(&self) -> usize {
        self.middle.unknowns() + self.hyperparameters.len()
    }

    /// A mode of [`Self::middle`], with the further coordinates.
    pub(super) fn extended(&self, mode: &Mode) -> Mode {
        let mut extended = mode.clone();
        extended.latent = concatenate![Axis(0), mode.latent, Array1::zeros(self.hyperparameters.len())];
        extended
    }

    pub(super) fn factors(&self, point: ArrayView1<'_, f64>) -> Pair {
        let (latent, coordinates) = self.split(point);
        self.at(coordinates).factors(latent)
    }

    /// The value of each sampled setting.
    pub(super) fn values(&self, point: ArrayView1<'_, f64>) -> Vec<f64> {
        self.hyperparameters
            .iter()
            .zip(self.split(point).1)
            .map(|(setting, &coordinate)| setting.value(coordinate))
            .collect()
    }

    /// The Gauss–Newton curvature of the misfit.
    pub(super) fn curvature(&self, point: ArrayView1<'_, f64>) -> Array2<f64> {
        let (latent, coordinates) = self.split(point);
        let posterior = self.at(coordinates);
        if coordinates.is_empty() {
            return posterior.curvature(latent);
        }
        let count = latent.len();
        let mut matrix = Array2::zeros((point.len(), point.len()));
        matrix.slice_mut(s![..count, ..count]).assign(&posterior.curvature(latent));
        let (factors, derivatives) = posterior.unfold(latent);
        let tangents = self.tangents(point, &factors, &derivatives);
        let curvature = posterior.likelihood.curvature(&factors);
        for (index, tangent) in tangents.iter().enumerate() {
            let row = self.fold(&posterior, &derivatives, &tangents, curvature(tangent));
            matrix.row_mut(count + index).assign(&row);
            matrix.column_mut(count + index).assign(&row);
        }
        matrix
    }

    fn split<'p>(&self, point: ArrayView1<'p, f64>) -> (ArrayView1<'p, f64>, ArrayView1<'p, f64>) {
        point.split_at(Axis(0), point.len() - self.hyperparameters.len())
    }

    /// The posterior with its settings where these coordinates put them.
    fn at(&self, coordinates: ArrayView1<'_, f64>) -> Posterior<'a> {
        let mut posterior = self.middle.clone();
        for side in (0..2).filter(|&side| !self.families[side].is_empty()) {
            posterior.sides[side].root = self.root(side, coordinates, None);
        }
        for (setting, &coordinate) in self.hyperparameters.iter().zip(coordinates) {
            if setting.axis.is_none() {
                posterior.sides[setting.side].links = vec![Arc::new(Weibull::new(setting.value(coordinate)))];
            }
        }
        posterior
    }

    /// One side's root, or its derivative by the place of the length along the axis `differentiated`.
    fn root(&self, side: usize, coordinates: ArrayView1<'_, f64>, differentiated: Option<usize>) -> Arc<dyn Root> {
        let mut roots = Vec::new();
        for (axis, family) in self.families[side].iter().enumerate() {
            let sampled =
                self.hyperparameters.iter().position(|setting| setting.side == side && setting.axis == Some(axis));
            let place = sampled.map_or(0.5, |index| place(coordinates[index]));
            roots.push(if differentiated == Some(axis) { family.derivative(place) } else { family.at(place) });
        }
        product_of(roots)
    }

    /// The derivative of the factors by each further coordinate.
    fn tangents(&self, point: ArrayView1<'_, f64>, factors: &Pair, derivatives: &Pair) -> Vec<Pair> {
        let (latent, coordinates) = self.split(point);
        let mut tangents = Vec::new();
        for (setting, &coordinate) in self.hyperparameters.iter().zip(coordinates) {
            let side = setting.side;
            let mut tangent = factors.each_ref().map(|factor| Array2::zeros(factor.dim()));
            tangent[side] = if setting.axis.is_some() {
                self.root(side, coordinates, setting.axis).apply(self.middle.split(latent)[side]) * &derivatives[side]
            } else {
                let (link, mean) = (Weibull::new(setting.value(coordinate)), self.middle.sides[side].mean);
                let by_log_shape = link.by_log_shape();
                factors[side].mapv(|value| mean * by_log_shape(value / mean)) * (2.0 * setting.ratio.ln())
            };
            tangent[side] *= (-0.5 * coordinate * coordinate).exp() / TAU.sqrt();
            tangent[0].slice_mut(s![..self.middle.held(), ..]).fill(0.0);
            tangents.push(tangent);
        }
        tangents
    }

    /// Carries a gradient by the factors back to all the coordinates.
    fn fold(&self, posterior: &Posterior<'_>, derivatives: &Pair, tangents: &[Pair], gradients: Pair) -> Array1<f64> {
        let further: Array1<f64> = tangents.iter().map(|tangent| inner_product(tangent, &gradients)).collect();
        concatenate![Axis(0), posterior.fold(derivatives, gradients), further]
    }
}

fn inner_product(first: &Pair, second: &Pair) -> f64 {
    (&first[0] * &second[0]).sum() + (&first[1] * &second[1]).sum()
}

impl Target for Hierarchy<'_> {
    fn count(&self) -> usize {
        self.middle.count()
    }

    fn evaluate(&self, point: ArrayView1<'_, f64>, dispersion: f64) -> Evaluation {
        let (latent, coordinates) = self.split(point);
        let posterior = self.at(coordinates);
        let (factors, derivatives) = posterior.unfold(latent);
        let (misfit, gradients) = posterior.likelihood.misfit(&factors);
        let tangents = self.tangents(point, &factors, &derivatives);
        let gradient = self.fold(&posterior, &derivatives, &tangents, gradients) / dispersion + point;
        Evaluation { cost: misfit / dispersion + 0.5 * point.dot(&point), misfit, gradient }
    }

    fn diagonal(&self, point: ArrayView1<'_, f64>) -> Array1<f64> {
        let (latent, coordinates) = self.split(point);
        let posterior = self.at(coordinates);
        let (factors, derivatives) = posterior.unfold(latent);
        let curvature = posterior.likelihood.curvature(&factors);
        let tangents = self.tangents(point, &factors, &derivatives);
        let further: Array1<f64> = tangents.iter().map(|tangent| inner_product(tangent, &curvature(tangent))).collect();
        concatenate![Axis(0), posterior.diagonal_at(&factors, &derivatives), further]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gp::posterior::standard_normal;
    use crate::gp::{Covariance, Exponential, Geometry, Identity, Side, likelihood};
    use separate_math::nmf::Divergence;
    use separate_math::testing::noise;

    #[test]
    fn gradients_by_lengths_and_shapes_agree_with_finite_differences() {
        let geometries = [
            Geometry::Grid { axes: vec![Geometry::steps(5)], mirror: None },
            Geometry::Grid { axes: [3, 4].map(Geometry::steps).to_vec(), mirror: Some((1, 0.5)) },
        ];
        let values = noise((5, 12), 1).abs().into_raw_vec_and_offset().0;
        let likelihood = likelihood(Divergence::Kl, &Identity([5, 12]), &values, None);
        let known = noise((1, 5), 2).abs();
        for kernel in [Covariance::Rbf, Covariance::Matern32] {
            let side = |at: &Geometry| Side {
                root: at.root(kernel, &[1.5; 2]).unwrap(),
                links: vec![Arc::new(Exponential)],
                mean: 0.7,
            };
            let posterior = Posterior {
                sides: geometries.each_ref().map(side),
                rank: 2,
                likelihood: &*likelihood,
                known: Some(&known),
            };
            let families = [
                vec![geometries[0].family(0, kernel, 1.5, 3.0).unwrap()],
                vec![
                    geometries[1].fixed_family(0, kernel, 1.5).unwrap(),
                    geometries[1].family(1, kernel, 1.5, 3.0).unwrap(),
                ],
            ];
            let sampled = [(0, Some(0)), (0, None), (1, Some(1)), (1, None)];
            let sampled = sampled.map(|(side, axis)| Hyperparameter { side, axis, middle: 1.5, ratio: 3.0 });
            let hierarchy = Hierarchy::new(&posterior, sampled.to_vec(), families);
            let point = standard_normal(hierarchy.unknowns(), &mut separate_math::random::seeded(3, 0));
            let gradient = hierarchy.evaluate(point.view(), 0.3).gradient;
            for (unit, found) in Array2::eye(point.len()).outer_iter().zip(&gradient) {
                let [above, below] =
                    [1e-6, -1e-6].map(|step| hierarchy.evaluate((&point + &unit * step).view(), 0.3).cost);
                let expected = (above - below) / 2e-6;
                assert!((found - expected).abs() < 1e-4 * (1.0 + expected.abs()), "{found} for {expected}");
            }
        }
    }
}
