//! Kernels, and the choice of a root for each arrangement of points.

use std::sync::Arc;

use ndarray::{Array2, Axis};
use rayon::prelude::*;
use separate_base::{Error, Result, memory};
use separate_math::linalg::dense::{Cholesky, principal_columns, product};

use super::root::{Convolution, Dense, Family, Kronecker, Markov, Mirror, Root, White};

/// Up to this many points an axis is written in its kernel's eigenvectors, which need fewer unknowns and which a
/// diagonal preconditioner suits. Longer axes keep a root of linear cost.
const MOST_FOR_EIGENVECTORS: usize = 400;
/// Eigenvalues under this share of the largest are dropped.
const EIGENVALUE_CUT: f64 = 1e-7;
/// The roots in a family of lengths.
const FAMILY: usize = 13;
const JITTER: f64 = 1e-6;

/// A family of kernels with unit diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Covariance {
    White,
    Rbf,
    Matern32,
}

impl Covariance {
    /// The kernel at a distance given in length scales.
    fn at(self, distance: f64) -> f64 {
        match self {
            Self::White => f64::from(distance == 0.0),
            Self::Rbf => (-0.5 * distance * distance).exp(),
            Self::Matern32 => (1.0 + 3f64.sqrt() * distance) * (-(3f64.sqrt()) * distance).exp(),
        }
    }
}

/// Where a factor's entries lie.
#[derive(Clone, Debug)]
pub enum Geometry {
    /// The coordinates along each axis of a grid, and the axis and strength of a symmetry.
    Grid { axes: Vec<Vec<f64>>, mirror: Option<(usize, f64)> },
    /// A point in each row, with one length scale for all directions.
    Scattered(Array2<f64>),
}

/// The spacing of points along one direction.
#[derive(Clone, Copy, Debug)]
pub struct Spacing {
    /// The usual distance between neighbours.
    pub step: f64,
    /// The distance between the two ends.
    pub extent: f64,
}

impl Geometry {
    /// `count` points, one step apart.
    pub fn steps(count: usize) -> Vec<f64> {
        (0..count).map(|i| i as f64).collect()
    }

    /// A span for each length scale that a kernel needs here.
    pub fn spacings(&self) -> Vec<Spacing> {
        let extent = |values: &[f64]| {
            values.iter().copied().fold(f64::MIN, f64::max) - values.iter().copied().fold(f64::MAX, f64::min)
        };
        let span = |extent: f64, count: f64| match extent > 0.0 {
            true => Spacing { step: extent / (count - 1.0).max(1.0), extent },
            false => Spacing { step: 1.0, extent: 1.0 },
        };
        match self {
            Self::Grid { axes, .. } => axes.iter().map(|axis| span(extent(axis), axis.len() as f64)).collect(),
            Self::Scattered(points) => {
                let widest = points.columns().into_iter().map(|axis| extent(&axis.to_vec())).fold(0.0, f64::max);
                vec![span(widest, (points.nrows() as f64).powf(1.0 / points.ncols() as f64))]
            }
        }
    }

    /// A root of the kernel, given a length for each of [`Self::spacings`].
    pub fn root(&self, kernel: Covariance, lengths: &[f64]) -> Result<Arc<dyn Root>> {
        let roots = (0..self.spacings().len()).map(|axis| self.compact_root(axis, kernel, lengths[axis]));
        Ok(product_of(roots.collect::<Result<_>>()?))
    }

    /// The root along one span, at this length alone.
    pub fn fixed_family(&self, axis: usize, kernel: Covariance, length: f64) -> Result<Family> {
        Ok(Family(vec![self.compact_root(axis, kernel, length)?.into()]))
    }

    /// The roots along one span, for lengths from `middle / ratio` to `middle · ratio`.
    pub fn family(&self, axis: usize, kernel: Covariance, middle: f64, ratio: f64) -> Result<Family> {
        if let Self::Scattered(points) = self {
            let bytes = 8.0 * (FAMILY + 2) as f64 * (points.nrows() as f64).powi(2);
            memory::room_for(bytes, || format!("sampling a length on {} scattered points", points.nrows()))?;
        }
        let stretch = |step: usize| ratio.powf(2.0 * step as f64 / (FAMILY - 1) as f64);
        let root = |step| self.stretched_root(axis, kernel, middle / ratio, stretch(step), stretch(FAMILY - 1));
        let roots = (0..FAMILY).map(root).collect::<Result<Vec<_>>>()?;
        if roots[0].shape().0 > MOST_FOR_EIGENVECTORS {
            return Ok(Family(roots.into_iter().map(Arc::from).collect()));
        }
        // The symmetric root changes smoothly with the length, as eigenvectors do not. It is written in those of the
        // shortest kernel, which span the others.
        let columns: Vec<Array2<f64>> = roots.par_iter().map(|root| eigenvector_columns(&**root)).collect();
        let directions = |columns: &Array2<f64>| columns / &columns.pow2().sum_axis(Axis(0)).sqrt();
        let basis = directions(&columns[0]);
        let symmetric = |columns: &Array2<f64>| -> Arc<dyn Root> {
            Arc::new(Dense(product(columns.view(), product(directions(columns).t(), basis.view()).view())))
        };
        Ok(Family(columns.iter().map(symmetric).collect()))
    }

    fn compact_root(&self, axis: usize, kernel: Covariance, length: f64) -> Result<Box<dyn Root>> {
        let root = self.stretched_root(axis, kernel, length, 1.0, 1.0)?;
        if kernel == Covariance::White || root.shape().0 > MOST_FOR_EIGENVECTORS {
            return Ok(root);
        }
        Ok(Box::new(Dense(eigenvector_columns(&*root))))
    }

    /// The root at a length of `shortest · stretch`. Its shape is the same for every stretch up to `most_stretch`.
    fn stretched_root(
        &self,
        axis: usize,
        kernel: Covariance,
        shortest: f64,
        stretch: f64,
        most_stretch: f64,
    ) -> Result<Box<dyn Root>> {
        let length = shortest * stretch;
        let (coordinates, mirror) = match self {
            Self::Scattered(points) => return scattered(points, kernel, length),
            Self::Grid { axes, mirror } => (&axes[axis], mirror.filter(|&(mirrored, _)| mirrored == axis)),
        };
        let in_units_of = |length: f64| match kernel {
            Covariance::White => Self::steps(coordinates.len()),
            _ => coordinates.iter().map(|x| (x - coordinates[0]) / length).collect(),
        };
        let sorted = |positions: Vec<f64>| {
            let mut sorted: Vec<(usize, f64)> = positions.into_iter().enumerate().collect();
            sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
            sorted
        };
        let root: Box<dyn Root> = match kernel {
            Covariance::White => Box::new(White(coordinates.len())),
            Covariance::Rbf => Box::new(Convolution::new(&sorted(in_units_of(shortest)), stretch, most_stretch)),
            Covariance::Matern32 => Box::new(Markov::new(&sorted(in_units_of(length)))),
        };
        let Some((_, strength)) = mirror else { return Ok(root) };
        let positions = in_units_of(length);
        let opposite = positions.iter().zip(positions.iter().rev()).map(|(a, b)| kernel.at((a - b).abs()));
        Ok(Box::new(Mirror::new(root, strength, opposite)))
    }
}

/// The root on a grid, from one for each of its axes.
pub(super) fn product_of(mut roots: Vec<Box<dyn Root>>) -> Arc<dyn Root> {
    if roots.len() == 1 { roots.remove(0).into() } else { Arc::new(Kronecker(roots)) }
}

/// A root with a single latent variable, for a factor that is known and needs none.
pub fn flat_root(points: usize) -> Arc<dyn Root> {
    Arc::new(Dense(Array2::ones((points, 1))))
}

fn scattered(points: &Array2<f64>, kernel: Covariance, length: f64) -> Result<Box<dyn Root>> {
    let n = points.nrows();
    if kernel == Covariance::White {
        return Ok(Box::new(White(n)));
    }
    let matrix = Array2::from_shape_fn((n, n), |(i, j)| {
        let squared: f64 = points.row(i).iter().zip(points.row(j)).map(|(a, b)| (a - b) * (a - b)).sum();
        if i == j { 1.0 } else { (1.0 - JITTER) * kernel.at(squared.sqrt() / length) }
    });
    let root = Cholesky::new(matrix).ok_or_else(|| Error::invalid("these coordinates give no valid kernel"))?;
    Ok(Box::new(Dense(root.into_lower())))
}

/// The kernel's leading eigenvectors, each times the root of its eigenvalue.
fn eigenvector_columns(root: &dyn Root) -> Array2<f64> {
    principal_columns(root.adjoint(Array2::eye(root.shape().0).view()).view(), EIGENVALUE_CUT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use separate_math::testing::{distance, noise};

    /// Checks that `apply` and `adjoint` are one matrix, and that its square is the kernel.
    fn assert_root_of(root: &dyn Root, kernel: impl Fn(usize, usize) -> f64) {
        let (points, latent) = root.shape();
        let matrix = root.adjoint(Array2::eye(points).view());
        let z = noise((3, latent), 1);
        assert!(distance(&root.apply(z.view()), &z.dot(&matrix.t())) < 1e-9);
        for ((i, j), found) in matrix.dot(&matrix.t()).indexed_iter() {
            assert!((found - kernel(i, j)).abs() < 2e-5, "at {i}, {j}: {found} for {}", kernel(i, j));
        }
    }

    const KERNELS: [Covariance; 3] = [Covariance::White, Covariance::Rbf, Covariance::Matern32];

    #[test]
    fn short_and_long_lines_take_unsorted_uneven_coordinates_with_gaps_and_ties() {
        for (count, kernel) in [30, 450].into_iter().flat_map(|n| [(n, Covariance::Rbf), (n, Covariance::Matern32)]) {
            let mut x: Vec<f64> = noise((1, count), 2).iter().map(|v| v * count as f64).collect();
            (x[3], x[7]) = (x[4], 1e9);
            let root = Geometry::Grid { axes: vec![x.clone()], mirror: None }.root(kernel, &[9.0]).unwrap();
            assert!(root.shape().1 <= count);
            assert_root_of(&*root, |i, j| kernel.at((x[i] - x[j]).abs() / 9.0));
        }
    }

    #[test]
    fn a_grid_is_a_product_and_its_mirror_adds_the_reflection() {
        for (kernel, strength) in KERNELS.into_iter().flat_map(|kernel| [(kernel, 0.7), (kernel, 1.0)]) {
            let axes = [2, 5, 3].map(Geometry::steps).to_vec();
            let root = Geometry::Grid { axes, mirror: Some((1, strength)) }.root(kernel, &[1.0, 2.0, 0.7]).unwrap();
            let k = |i: usize, j: usize, length: f64| kernel.at(i.abs_diff(j) as f64 / length);
            let both = |i, j| k(i, j, 2.0) + strength * k(i, 4 - j, 2.0);
            let mirrored = |i, j| both(i, j) / (both(i, i) * both(j, j)).sqrt();
            assert_root_of(&*root, |i, j| {
                k(i / 15, j / 15, 1.0) * mirrored(i / 3 % 5, j / 3 % 5) * k(i % 3, j % 3, 0.7)
            });
        }
    }

    #[test]
    fn a_family_gives_the_kernel_at_its_own_lengths_and_nearly_between_them() {
        for (count, kernel) in [40, 420].into_iter().flat_map(|n| [(n, Covariance::Rbf), (n, Covariance::Matern32)]) {
            let line = Geometry::Grid { axes: vec![Geometry::steps(count)], mirror: None };
            let family = line.family(0, kernel, 6.0, 3.0).unwrap();
            for (place, tolerance) in [(0.0, 1e-4), (0.5, 1e-4), (1.0, 1e-4), (0.37, 0.01)] {
                let length = 2.0 * 9_f64.powf(place);
                let matrix = family.at(place).adjoint(Array2::eye(count).view());
                for ((i, j), found) in matrix.dot(&matrix.t()).indexed_iter() {
                    let expected = kernel.at(i.abs_diff(j) as f64 / length);
                    assert!(
                        (found - expected).abs() < tolerance,
                        "{kernel:?} on {count} at {place}: {found} for {expected}"
                    );
                }
            }
        }
    }

    #[test]
    fn scattered_points_use_their_distances() {
        let points = noise((40, 2), 3);
        for kernel in KERNELS {
            let root = Geometry::Scattered(points.clone()).root(kernel, &[0.4]).unwrap();
            assert_root_of(&*root, |i, j| kernel.at((&points.row(i) - &points.row(j)).pow2().sum().sqrt() / 0.4));
        }
    }
}
