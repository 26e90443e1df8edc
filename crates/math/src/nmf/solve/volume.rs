//! The volume that D's components span, as a penalty (Leplat, Ang and Gillis 2019).
//!
//! With each component scaled to a mean of 1, and G their mean products with each other, the penalty is a weight times
//! ln det(I + G/δ). It is concave in G, so its tangent bounds it.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::linalg::dense::{eigen, product};

/// δ. Differences between components that are small beside its root are drawn together no faster than by a spring.
const SOFTENING: f64 = 0.1;

/// The penalty near one D.
pub(super) struct Volume {
    /// The components at a mean of 1.
    scaled: Array2<f64>,
    means: Array1<f64>,
    pub value: f64,
    /// The tangent is a constant plus half of tr(S'·curvature·S), where S holds the scaled components.
    pub curvature: Array2<f64>,
}

impl Volume {
    pub fn new(d: ArrayView2<'_, f32>, weight: f64) -> Self {
        let points = d.ncols() as f64;
        let d = d.mapv(f64::from);
        let means = d.sum_axis(Axis(1)) / points + f64::MIN_POSITIVE;
        let scaled = d / means.view().insert_axis(Axis(1));
        let (values, vectors) = eigen((product(scaled.view(), scaled.t()) / points).view());
        let values = Array1::from(values).mapv(|value| value.max(0.0) + SOFTENING);
        let value = weight * (&values / SOFTENING).ln().sum();
        let curvature = (&vectors / &values).dot(&vectors.t()) * (2.0 * weight / points);
        Self { scaled, means, value, curvature }
    }

    /// The gradient by D itself, as two positive parts: the one that raises D, and the one that lowers it.
    pub fn gradient(&self) -> [Array2<f32>; 2] {
        let part = |sign: f64| product(self.curvature.mapv(|value| (sign * value).max(0.0)).view(), self.scaled.view());
        let (raising, lowering) = (part(-1.0), part(1.0));
        // A component is divided by its mean, so a rise anywhere is a fall everywhere.
        let along =
            |part: &Array2<f64>| ((part * &self.scaled).sum_axis(Axis(1)) / part.ncols() as f64).insert_axis(Axis(1));
        let parts = [&raising + &along(&lowering), &lowering + &along(&raising)];
        parts.map(|part| (part / self.means.view().insert_axis(Axis(1))).mapv(|value| value as f32))
    }
}

/// Replaces `values` with the nearest ones that have a mean of 1 and none below zero (Michelot 1986).
pub(super) fn project_on_simplex(values: &mut [f64]) {
    let total = values.len() as f64;
    let mut shift = f64::NEG_INFINITY;
    loop {
        let above = || values.iter().filter(|&&value| value > shift);
        let next = (above().sum::<f64>() - total) / above().count() as f64;
        if next.partial_cmp(&shift).is_none_or(|order| order.is_le()) {
            break;
        }
        shift = next;
    }
    for value in values {
        *value = (*value - shift).max(0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::noise;

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let d = (noise((3, 7), 1) + 1.2).mapv(|value| value as f32);
        let [up, down] = Volume::new(d.view(), 5.0).gradient();
        for at in ndarray::indices(d.dim()) {
            let [above, below] = [1e-2, -1e-2].map(|step| {
                let mut moved = d.clone();
                moved[at] += step;
                Volume::new(moved.view(), 5.0).value
            });
            assert!(((above - below) / 2e-2 - f64::from(down[at] - up[at])).abs() < 1e-3);
        }
    }

    #[test]
    fn the_simplex_is_reached_by_one_shift() {
        let mut values = [4.0, -1.0, 2.0, 0.5];
        project_on_simplex(&mut values);
        assert_eq!(values, [3.0, 0.0, 1.0, 0.0]);
    }
}
