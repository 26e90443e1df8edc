//! The activations of one sample on a fixed dictionary, in double precision.
//!
//! Squares are a non-negative least-squares problem, which coordinate descent solves. The other losses take Newton
//! steps, each of which is such a problem.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use separate_simd::vectorized;

use super::Shrink;
use crate::linalg::dense::{dot, product};
use crate::nmf::Divergence;

const MOST_PASSES: usize = 1000;
/// Coordinate descent ends when a pass moves the fit by less than this share of its length.
const SETTLED: f64 = 1e-8;
/// Multiplicative updates before the first Newton step. They cost far less, and suit a poor start better.
const WARM_UP: usize = 15;
const MOST_NEWTON_STEPS: usize = 100;
const MOST_HALVINGS: i32 = 30;
/// Newton's method ends with a step that promises less than this share of the sample's size.
const NEGLIGIBLE: f64 = 1e-8;

/// One column of the data. A feature that is in neither list is zero.
#[derive(Default)]
pub struct Sample {
    features: Vec<usize>,
    values: Vec<f64>,
    gaps: Vec<usize>,
}

impl Sample {
    /// NaN marks a missing value.
    pub fn push(&mut self, feature: usize, value: f64) {
        if value.is_nan() {
            self.gaps.push(feature);
        } else if value != 0.0 {
            self.features.push(feature);
            self.values.push(value);
        }
    }
}

/// A dictionary made ready for any number of samples.
pub struct Projection {
    /// A feature in each row, in row-major order.
    dictionary: Array2<f64>,
    loss: Divergence,
    shrink: Shrink,
    /// The sum of each component.
    totals: Array1<f64>,
    /// Under squares, the products of the components with each other.
    gram: Option<Array2<f64>>,
}

impl Projection {
    pub fn new(dictionary: ArrayView2<'_, f64>, loss: Divergence, shrink: Shrink) -> Self {
        let dictionary = dictionary.as_standard_layout().into_owned();
        let gram = (loss == Divergence::Squares).then(|| product(dictionary.t(), dictionary.view()));
        Self { totals: dictionary.sum_axis(Axis(0)), dictionary, loss, shrink, gram }
    }

    pub fn solve(&self, sample: &Sample) -> Array1<f64> {
        if sample.gaps.is_empty() {
            return self.solve_observed(sample);
        }
        // A feature that no component has bears on none, just as a missing one does.
        let mut observed = self.dictionary.clone();
        for &gap in &sample.gaps {
            observed.row_mut(gap).fill(0.0);
        }
        Self::new(observed.view(), self.loss, self.shrink).solve_observed(sample)
    }

    fn solve_observed(&self, sample: &Sample) -> Array1<f64> {
        let Some(gram) = &self.gram else { return self.newton(sample) };
        let rank = self.totals.len();
        let (dictionary, mut gradient) = (self.dictionary.as_slice().expect("row-major"), vec![self.shrink.l1; rank]);
        vectorized(
            #[inline(always)]
            || {
                for (&feature, value) in sample.features.iter().zip(&sample.values) {
                    add_scaled(&mut gradient, -value, &dictionary[feature * rank..][..rank]);
                }
            },
        );
        descend(gram, self.shrink.l2, gradient, Array1::zeros(rank))
    }

    fn newton(&self, sample: &Sample) -> Array1<f64> {
        let (components, values) = self.explained(sample);
        if values.is_empty() {
            return Array1::zeros(self.totals.len());
        }
        let Shrink { l1, l2 } = self.shrink;
        // Under KL a value of zero adds its prediction to the loss. Itakura–Saito takes no zeros.
        let linear = &self.totals - components.sum_axis(Axis(1)) + l1;
        let evaluate = |activations: Array1<f64>| {
            let predicted = predict(&components, &activations);
            let (mut slopes, mut loss) = (Vec::with_capacity(values.len()), 0.0);
            for (&x, &y) in values.iter().zip(&predicted) {
                let (misfit, slope) = self.loss.between(x, y);
                loss += misfit;
                slopes.push(slope);
            }
            loss += linear.dot(&activations) + 0.5 * l2 * activations.dot(&activations);
            let gradient = correlate(&components, &slopes) + &linear + l2 * &activations;
            Point { activations, predicted, loss, gradient }
        };
        // Itakura–Saito is not convex, so its expected curvature, 1/y², stands in for the true one. KL has x/y².
        let strengths = if self.loss == Divergence::Kl { values.clone() } else { Array1::ones(values.len()) };
        let (size, roots) = (strengths.sum(), strengths.sqrt());

        let mut point = evaluate(self.warm_start(&components, &values));
        for _ in 0..MOST_NEWTON_STEPS {
            let weighted = &components * &(&roots / &point.predicted);
            let curvature = product(weighted.view(), weighted.t());
            let step = descend(&curvature, l2, point.gradient.to_vec(), point.activations.clone()) - &point.activations;
            let promised = -point.gradient.dot(&step);
            let mut trials =
                (0..MOST_HALVINGS).map(|halvings| evaluate(&point.activations + &step * 0.5_f64.powi(halvings)));
            let Some(lower) = trials.find(|trial| trial.loss <= point.loss) else { break };
            point = lower;
            if promised < NEGLIGIBLE * size {
                break;
            }
        }
        point.activations
    }

    /// The components, one in each row, and the sample, at the features where both have something.
    fn explained(&self, sample: &Sample) -> (Array2<f64>, Array1<f64>) {
        let (rank, dictionary) = (self.totals.len(), self.dictionary.as_slice().expect("row-major"));
        let (mut rows, mut values) = (Vec::new(), Vec::new());
        for (&feature, &value) in sample.features.iter().zip(&sample.values) {
            let row = &dictionary[feature * rank..][..rank];
            if row.iter().any(|&entry| entry > 0.0) {
                rows.push(row);
                values.push(value);
            }
        }
        (Array2::from_shape_fn((rank, rows.len()), |(k, at)| rows[at][k]), values.into())
    }

    fn warm_start(&self, components: &Array2<f64>, values: &Array1<f64>) -> Array1<f64> {
        let reciprocals = self.totals.mapv(|total| if total > 0.0 { total.recip() } else { 0.0 });
        let mut activations = &reciprocals * values.sum();
        for _ in 0..WARM_UP {
            let ratios = values / predict(components, &activations);
            activations *= &(correlate(components, ratios.as_slice().expect("no gaps")) * &reciprocals);
        }
        activations
    }
}

/// Some activations, and what Newton's method needs to know there.
struct Point {
    activations: Array1<f64>,
    predicted: Array1<f64>,
    loss: f64,
    gradient: Array1<f64>,
}

fn rows(matrix: &Array2<f64>) -> std::slice::Chunks<'_, f64> {
    matrix.as_slice().expect("row-major").chunks(matrix.ncols())
}

/// The sum of the components, each times its activation. It is above zero.
fn predict(components: &Array2<f64>, activations: &Array1<f64>) -> Array1<f64> {
    let mut sum = vec![Divergence::TINY; components.ncols()];
    vectorized(
        #[inline(always)]
        || {
            for (component, &activation) in rows(components).zip(activations) {
                add_scaled(&mut sum, activation, component);
            }
        },
    );
    sum.into()
}

/// The product of each component with `values`.
fn correlate(components: &Array2<f64>, values: &[f64]) -> Array1<f64> {
    let mut products = Array1::zeros(components.nrows());
    vectorized(
        #[inline(always)]
        || {
            for (k, component) in rows(components).enumerate() {
                products[k] = dot(component, values);
            }
        },
    );
    products
}

/// The least non-negative point of a quadratic, which has this `gradient` at `point`, and whose second derivatives are
/// `curvature` plus `ridge` on the diagonal.
fn descend(curvature: &Array2<f64>, ridge: f64, mut gradient: Vec<f64>, mut point: Array1<f64>) -> Array1<f64> {
    vectorized(
        #[inline(always)]
        || {
            for _ in 0..MOST_PASSES {
                let (mut moved, mut length) = (0.0, 0.0);
                for (k, row) in rows(curvature).enumerate() {
                    let own = row[k] + ridge;
                    let next = if own > 0.0 { (point[k] - gradient[k] / own).max(0.0) } else { 0.0 };
                    let step = next - point[k];
                    if step != 0.0 {
                        point[k] = next;
                        add_scaled(&mut gradient, step, row);
                        gradient[k] += step * ridge;
                    }
                    moved += own * step * step;
                    length += own * next * next;
                }
                if moved <= SETTLED * SETTLED * length {
                    break;
                }
            }
        },
    );
    point
}

#[inline(always)]
fn add_scaled(out: &mut [f64], scale: f64, values: &[f64]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out += scale * value;
    }
}
