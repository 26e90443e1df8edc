//! The posterior over the latent variables: its value, gradient and curvature.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use separate_math::random::{Random, seeded};

use super::{Likelihood, Link, Pair, Root};

/// The prior of one factor.
#[derive(Clone)]
pub struct Side {
    pub root: Arc<dyn Root>,
    /// One for all components, or one for each.
    pub links: Vec<Arc<dyn Link>>,
    /// The prior mean of the factor's entries.
    pub mean: f64,
}

impl Side {
    fn link(&self, component: usize) -> &dyn Link {
        &*self.links[component.min(self.links.len() - 1)]
    }

    /// The factor, and the derivative of each entry by its Gaussian.
    pub fn unfold(&self, latent: ArrayView2<'_, f64>) -> (Array2<f64>, Array2<f64>) {
        let gaussian = self.root.apply(latent);
        let flat: Vec<f64> = gaussian.iter().copied().collect();
        let mut warped = vec![(0.0, 0.0); flat.len()];
        let parts = warped.par_chunks_mut(gaussian.ncols()).zip(flat.par_chunks(gaussian.ncols()));
        parts.with_min_len(2048 / gaussian.ncols()).enumerate().for_each(|(k, (warped, flat))| {
            let link = self.link(k);
            warped.par_iter_mut().zip(flat).with_min_len(2048).for_each(|(warped, &g)| *warped = link.warp(g));
        });
        let at = |(k, point)| warped[k * gaussian.ncols() + point];
        (
            Array2::from_shape_fn(gaussian.dim(), |index| self.mean * at(index).0),
            Array2::from_shape_fn(gaussian.dim(), |index| self.mean * at(index).1),
        )
    }

    fn gaussians(&self, factor: &Array2<f64>) -> Array2<f64> {
        Array2::from_shape_fn(factor.dim(), |(k, point)| self.link(k).unwarp(factor[[k, point]] / self.mean))
    }

    /// For each component's prior, how unlikely a curve is under it, whatever the curve's scale.
    pub fn surprise(&self, curve: ArrayView1<'_, f64>, rank: usize, ridge: f64) -> Array1<f64> {
        let scale = self.mean / curve.mean().unwrap_or(1.0).max(1e-100);
        let factor = Array2::from_shape_fn((rank, curve.len()), |(_, point)| scale * curve[point]);
        let latent = self.latent_near(&factor, ridge);
        let missed = self.root.apply(latent.view()) - self.gaussians(&factor);
        missed.pow2().sum_axis(Axis(1)) / ridge + latent.pow2().sum_axis(Axis(1))
    }

    /// Likely latent variables that give about this factor: ridge regression, by conjugate gradients.
    fn latent_near(&self, factor: &Array2<f64>, ridge: f64) -> Array2<f64> {
        let mut residual = self.root.adjoint(self.gaussians(factor).view());
        let (mut latent, mut direction) = (Array2::zeros(residual.dim()), residual.clone());
        let mut energy = residual.pow2().sum();
        let enough = 1e-8 * energy;
        for _ in 0..100 {
            if energy <= enough {
                break;
            }
            let image = self.root.adjoint(self.root.apply(direction.view()).view()) + &direction * ridge;
            let step = energy / (&direction * &image).sum();
            latent.scaled_add(step, &direction);
            residual.scaled_add(-step, &image);
            let before = std::mem::replace(&mut energy, residual.pow2().sum());
            direction = direction * (energy / before) + &residual;
        }
        latent
    }
}

/// J, its likelihood part before the division by the dispersion, and its gradient.
#[derive(Clone)]
pub struct Evaluation {
    pub cost: f64,
    pub misfit: f64,
    pub gradient: Array1<f64>,
}

/// A J that can be descended.
pub trait Target {
    /// The number of observed values.
    fn count(&self) -> usize;
    fn evaluate(&self, latent: ArrayView1<'_, f64>, dispersion: f64) -> Evaluation;
    /// Roughly the diagonal of the misfit's curvature.
    fn diagonal(&self, latent: ArrayView1<'_, f64>) -> Array1<f64>;
}

/// The model and its data. A latent vector holds D's components one after another, then H's.
#[derive(Clone)]
pub struct Posterior<'a> {
    pub sides: [Side; 2],
    pub rank: usize,
    pub likelihood: &'a dyn Likelihood,
    /// The first components of D, if they are known. Their latent variables then have no effect.
    pub known: Option<&'a Array2<f64>>,
}

impl Posterior<'_> {
    pub fn unknowns(&self) -> usize {
        self.rank * self.sides.iter().map(|side| side.root.shape().1).sum::<usize>()
    }

    /// A point near the prior's centre. At the centre itself the components would stay equal for ever.
    pub fn random_start(&self, random: &mut Random) -> Array1<f64> {
        standard_normal(self.unknowns(), random) * 0.1
    }

    /// A point whose factors are close to these, once each component is split in the priors' proportion.
    /// Components that are known must have their own scale already.
    pub fn start_near(&self, factors: &Pair, ridge: f64) -> Array1<f64> {
        let levels = [0, 1].map(|side| {
            factors[side].sum_axis(Axis(1)).insert_axis(Axis(1))
                / (factors[side].ncols() as f64 * self.sides[side].mean)
        });
        let parts = [0, 1].map(|side| {
            let mut balance =
                (&levels[1 - side] / &levels[side]).mapv(|ratio| if ratio.is_finite() { ratio.sqrt() } else { 0.0 });
            balance.slice_mut(s![..self.held(), ..]).fill(1.0);
            let mut latent = self.sides[side].latent_near(&(&factors[side] * &balance), ridge);
            if side == 0 {
                latent.slice_mut(s![..self.held(), ..]).fill(0.0);
            }
            latent
        });
        parts.iter().flatten().copied().collect()
    }

    pub fn factors(&self, latent: ArrayView1<'_, f64>) -> Pair {
        self.unfold(latent).0
    }

    /// The Gauss–Newton curvature of the misfit.
    pub(super) fn curvature(&self, latent: ArrayView1<'_, f64>) -> Array2<f64> {
        let (factors, derivatives) = self.unfold(latent);
        let curvature = self.likelihood.curvature(&factors);
        let mut matrix = Array2::eye(latent.len());
        matrix.outer_iter_mut().collect::<Vec<_>>().into_par_iter().for_each(|mut row| {
            let unit = self.split(row.view());
            let change = [0, 1].map(|side| self.sides[side].root.apply(unit[side]) * &derivatives[side]);
            row.assign(&self.fold(&derivatives, curvature(&change)));
        });
        matrix
    }

    /// An estimate of that curvature's diagonal, which asks nothing of a root but its adjoint: for independent
    /// signs s, the mean of (L'(s√c))² is the diagonal of L' diag(c) L.
    pub(super) fn diagonal_at(&self, factors: &Pair, derivatives: &Pair) -> Array1<f64> {
        const PROBES: u32 = 24;
        let spread = self.likelihood.diagonal(factors).map(|diagonal| diagonal.sqrt());
        let mut random = seeded(0, 0);
        let mut sum = Array1::zeros(self.unknowns());
        for _ in 0..PROBES {
            let probe = spread.each_ref().map(|spread| spread.mapv(|v| v.copysign(random.random::<i32>().into())));
            sum += &self.fold(derivatives, probe).pow2();
        }
        sum / f64::from(PROBES)
    }

    /// The number of components that are known.
    pub fn held(&self) -> usize {
        self.known.map_or(0, Array2::nrows)
    }

    /// The latent variables of each side, with a component in each row.
    pub(super) fn split<'z>(&self, latent: ArrayView1<'z, f64>) -> [ArrayView2<'z, f64>; 2] {
        let (first, second) = latent.split_at(Axis(0), self.rank * self.sides[0].root.shape().1);
        [first, second].map(|part| part.into_shape_with_order((self.rank, part.len() / self.rank)).expect("K rows"))
    }

    /// The factors, and the derivative of each entry by its Gaussian.
    pub(super) fn unfold(&self, latent: ArrayView1<'_, f64>) -> (Pair, Pair) {
        let parts = self.split(latent);
        let [(mut d, mut d_derivatives), (h, h_derivatives)] = [0, 1].map(|side| self.sides[side].unfold(parts[side]));
        if let Some(known) = self.known {
            d.slice_mut(s![..known.nrows(), ..]).assign(known);
            d_derivatives.slice_mut(s![..known.nrows(), ..]).fill(0.0);
        }
        ([d, h], [d_derivatives, h_derivatives])
    }

    /// Carries a gradient by the factors back to the latent variables.
    pub(super) fn fold(&self, derivatives: &Pair, gradients: Pair) -> Array1<f64> {
        let mut latent = Vec::with_capacity(self.unknowns());
        for ((side, derivatives), gradient) in self.sides.iter().zip(derivatives).zip(gradients) {
            side.root.adjoint((gradient * derivatives).view()).iter().for_each(|&value| latent.push(value));
        }
        latent.into()
    }
}

impl Target for Posterior<'_> {
    fn count(&self) -> usize {
        self.likelihood.count()
    }

    fn evaluate(&self, latent: ArrayView1<'_, f64>, dispersion: f64) -> Evaluation {
        let (factors, derivatives) = self.unfold(latent);
        let (misfit, gradients) = self.likelihood.misfit(&factors);
        let gradient = self.fold(&derivatives, gradients) / dispersion + latent;
        Evaluation { cost: misfit / dispersion + 0.5 * latent.dot(&latent), misfit, gradient }
    }

    fn diagonal(&self, latent: ArrayView1<'_, f64>) -> Array1<f64> {
        let (factors, derivatives) = self.unfold(latent);
        self.diagonal_at(&factors, &derivatives)
    }
}

pub fn standard_normal(count: usize, random: &mut Random) -> Array1<f64> {
    Array1::from_shape_simple_fn(count, || random.sample(StandardNormal))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gp::link::tests::every_link;
    use crate::gp::operator::tests::every_operator;
    use crate::gp::{Covariance, Geometry, likelihood};
    use separate_math::nmf::Divergence;
    use separate_math::testing::noise;

    const LOSSES: [Divergence; 3] = [Divergence::Squares, Divergence::Kl, Divergence::ItakuraSaito];

    /// Priors for a 5 × 6 matrix, with every kernel and link.
    fn every_prior() -> Vec<[Side; 2]> {
        let rows = Geometry::Grid { axes: vec![vec![0.0, 0.5, 2.0, 2.2, 5.0]], mirror: None };
        let columns = Geometry::Grid { axes: [3, 2].map(Geometry::steps).to_vec(), mirror: Some((0, 0.7)) };
        let sides = |kernel, link: Arc<dyn Link>| {
            [&rows, &columns].map(|at| Side {
                root: at.root(kernel, &[1.5, 0.8]).unwrap(),
                links: vec![link.clone()],
                mean: 0.7,
            })
        };
        let kernels = [Covariance::White, Covariance::Rbf, Covariance::Matern32];
        kernels.into_iter().flat_map(|kernel| every_link().map(|link| sides(kernel, link))).collect()
    }

    /// Runs `check` at a random point of every model, whose data are its own prediction there, times `error`.
    fn for_every_model(error: f64, check: impl Fn(&Posterior<'_>, &Array1<f64>)) {
        for operator in every_operator() {
            for (sides, loss) in every_prior().iter().flat_map(|sides| LOSSES.map(|loss| (sides, loss))) {
                let parts = sides.each_ref().map(|side| noise((2, side.root.shape().1), 1));
                let mut values = operator.apply(&[0, 1].map(|side| sides[side].unfold(parts[side].view()).0));
                values.iter_mut().step_by(2).for_each(|value| *value *= error);
                let uneven: Vec<f64> = (0..values.len()).map(|at| 0.5 + (at % 3) as f64).collect();
                for gap in [values[3], f64::NAN] {
                    let weights = (loss == Divergence::Squares && gap.is_nan()).then_some(&uneven[..]);
                    values[3] = gap;
                    let likelihood = likelihood(loss, &*operator, &values, weights);
                    let posterior = Posterior { sides: sides.clone(), rank: 2, likelihood: &*likelihood, known: None };
                    check(&posterior, &parts.iter().flatten().copied().collect());
                }
            }
        }
    }

    fn either_side(posterior: &Posterior<'_>, latent: &Array1<f64>, direction: &Array1<f64>) -> [Evaluation; 2] {
        [1e-5, -1e-5].map(|step| posterior.evaluate((latent + direction * step).view(), 0.3))
    }

    #[test]
    fn gradients_agree_with_finite_differences_for_every_kernel_link_operator_and_loss() {
        for_every_model(1.7, |posterior, latent| {
            let gradient = posterior.evaluate(latent.view(), 0.3).gradient;
            for (unit, found) in Array2::eye(latent.len()).outer_iter().zip(&gradient) {
                let [above, below] = either_side(posterior, latent, &unit.to_owned());
                let expected = (above.cost - below.cost) / 2e-5;
                assert!((found - expected).abs() < 1e-5 * (1.0 + expected.abs()), "{found} for {expected}");
            }
        });
    }

    #[test]
    fn the_curvature_is_the_hessian_where_the_fit_is_exact() {
        for_every_model(1.0, |posterior, latent| {
            let direction = standard_normal(latent.len(), &mut seeded(2, 0));
            let [above, below] = either_side(posterior, latent, &direction);
            let expected = (above.gradient - below.gradient) / 2e-5;
            let found = posterior.curvature(latent.view()).dot(&direction) / 0.3 + &direction;
            assert!((&found - &expected).pow2().sum() < 1e-10 * expected.pow2().sum());
        });
    }
}
