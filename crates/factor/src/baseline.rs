//! A smooth background under each column: its settings, and the sign that a fit lacks one.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, concatenate, s};
use separate_base::{Result, ensure, memory, quantile};
use separate_math::linalg::dense::principal_columns;
use serde::Serialize;

use crate::Data;
use crate::gp::{Background, Covariance, Geometry};

/// The most smooth curves that a background is made of, and the most variables that they are found from.
const MOST_CURVES: usize = 400;
const MOST_VARIABLES: usize = 2000;
/// Curves with less than this share of the first one's variance are left out.
const LEAST_VARIANCE: f64 = 1e-10;
/// The background's curves may be this many times as large as the variation in a column.
const HEADROOM: f64 = 2.0;
/// A component is judged in this many parts, of at least eight points each. In a coarser spectrum, a band would pass for a peak.
const PARTS: usize = 30;

/// The background that was fitted beside DH.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FittedBaseline {
    /// Its most probable value at each entry.
    #[serde(skip)]
    pub values: Array2<f64>,
    /// The length of its RBF kernel, as given or learned.
    pub length: f64,
}

/// What a background takes from the data, whatever its length.
pub(super) struct Scales {
    /// The noise's usual standard deviation, roughly.
    pub noise: f64,
    /// The mean weight of a value.
    pub weight: f64,
    spread: f64,
    /// How much larger a column's values are than their variation, which is `spread`.
    offset: f64,
}

impl Scales {
    /// The noise shows in the differences between neighbours.
    pub fn of(data: &Data) -> Self {
        let (mut steps, mut squares, mut variations, mut count) = (Vec::new(), 0.0, 0.0, 0.0);
        for column in data.values().columns() {
            let seen: Array1<f64> = column.iter().copied().filter(|value| !value.is_nan()).collect();
            steps.extend(seen.windows(3).into_iter().map(|near| (near[0] - 2.0 * near[1] + near[2]).abs()));
            squares += seen.pow2().sum();
            variations += (&seen - seen.mean().unwrap_or(0.0)).pow2().sum();
            count += seen.len() as f64;
        }
        let size = f64::sqrt(squares / count);
        let spread = f64::sqrt(variations / count).max(1e-4 * size);
        // The median second difference of standard normal noise is 1.652.
        let noise = (quantile(&mut steps, 0.5).unwrap_or(0.1 * size) / 1.652).max(1e-3 * spread);
        let weight = data.weights().map_or(1.0, |weights| weights.iter().sum::<f64>() / count);
        Self { noise, weight, spread, offset: size / spread }
    }

    /// The likelihood of `values`, which are those of the `data` or of a fold, with a background of this `length`.
    pub fn background(&self, data: &Data, values: &[f64], rows: &Geometry, length: f64) -> Result<Background> {
        let root = rows.root(Covariance::Rbf, &vec![length; rows.spacings().len()])?;
        let too_short = format!("a baseline of length {length} is too short to be told from the components");
        ensure!(root.shape().1 <= MOST_VARIABLES, OverLimit => "{too_short}");
        let basis = principal_columns(root.apply(Array2::eye(root.shape().1).view()).t(), LEAST_VARIANCE);
        ensure!(basis.ncols() <= MOST_CURVES, OverLimit => "{too_short}");
        let basis = concatenate![Axis(1), Array2::from_elem((basis.nrows(), 1), self.offset), basis];
        let values = ArrayView2::from_shape(data.shape(), values).expect("a plain matrix");
        let systems =
            if data.weights().is_some() || values.iter().any(|value| value.is_nan()) { values.ncols() } else { 1 };
        let numbers = (systems * basis.ncols().pow(2) + 8 * values.len()) as f64;
        memory::room_for(8.0 * numbers, || format!("a baseline of length {length}"))?;
        Background::new(values, data.weights(), basis, self.weight * (self.noise / (HEADROOM * self.spread)).powi(2))
    }
}

/// How many columns of `d` are mostly a smooth background, if several are and narrow peaks stand on any.
pub(super) fn shared_background(d: ArrayView2<'_, f64>) -> Option<usize> {
    let shapes: Vec<Shape> = d.columns().into_iter().filter_map(Shape::of).filter(|shape| shape.foot > 0.6).collect();
    (shapes.len() > 1 && shapes.iter().any(|shape| shape.peak > 0.2)).then_some(shapes.len())
}

struct Shape {
    /// The share of a component's sum that lies under the least value of each part.
    foot: f64,
    /// The height of its highest narrow peak, as a share of its greatest value.
    peak: f64,
}

impl Shape {
    /// `None` unless it is a curve, whose neighbouring points are alike.
    fn of(component: ArrayView1<'_, f64>) -> Option<Self> {
        let steps = &component.slice(s![1..]) - &component.slice(s![..-1]);
        if component.len() < 8 * PARTS || steps.pow2().mean()? >= 0.5 * component.var(0.0) {
            return None;
        }
        let ends = |part: ArrayView1<'_, f64>| (part.fold(f64::MAX, |a, b| a.min(*b)), part.fold(0.0, |a, b| b.max(a)));
        let parts: Vec<(f64, f64)> =
            component.axis_chunks_iter(Axis(0), component.len().div_ceil(PARTS)).map(ends).collect();
        let height = |near: &[(f64, f64)]| near[1].1 - near[0].0.max(near[2].0);
        let foot = parts.iter().map(|(least, _)| least).sum::<f64>() / parts.len() as f64;
        Some(Self {
            foot: foot / component.mean()?,
            peak: parts.windows(3).map(height).fold(0.0, f64::max) / ends(component).1,
        })
    }
}
