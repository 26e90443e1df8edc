//! Starting points.

use ndarray::{Array2, ArrayView2, Axis, CowArray, s};
use rand::RngExt;

use super::{Pair, Problem, narrow};
use crate::linalg::dense::{principal_columns, product};
use crate::linalg::{Packed, Precision, multiply_into};
use crate::random::{Random, seeded};

/// Directions that the sketch keeps beyond those wanted.
const SPARE: usize = 8;

impl Problem<'_> {
    /// Uniform entries, whose product is as large as the data.
    pub(crate) fn random_start(&self, rank: usize, random: &mut Random) -> Pair {
        let mean = (self.unit / rank as f64).sqrt();
        [self.data.nrows(), self.data.ncols()]
            .map(|points| Array2::from_shape_simple_fn((rank, points), || mean * random.random_range(0.02..1.98)))
    }

    /// This dictionary, with equal activations that make the product as large as the data.
    pub(crate) fn start_from(&self, dictionary: ArrayView2<'_, f64>) -> Pair {
        let level = self.unit * dictionary.nrows() as f64 / dictionary.sum();
        [dictionary.t().to_owned(), Array2::from_elem((dictionary.ncols(), self.data.ncols()), level)]
    }

    /// NNDSVD (Boutsidis and Gallopoulos 2008): the stronger sign of each pair of singular vectors. A little of a
    /// random start is added, which lifts the zeros and stands for components beyond the matrix's own rank.
    pub(crate) fn singular_start(&self, rank: usize) -> Pair {
        let mut random = seeded(0, 0);
        let filled = match self.has_gaps() {
            true => CowArray::from(self.filled()),
            false => CowArray::from(self.data),
        };
        let vectors = singular_pairs(filled.view(), self.unit, rank, &mut random);
        let mut start = self.random_start(rank, &mut random);
        for k in 0..rank.min(vectors[0].nrows()) {
            let [positive, negative] = [1.0, -1.0].map(|sign| {
                let parts = vectors.each_ref().map(|side| side.row(k).mapv(|value| (sign * value).max(0.0)));
                (parts.each_ref().map(|part| part.dot(part).sqrt()), parts)
            });
            let (lengths, parts) =
                if positive.0[0] * positive.0[1] >= negative.0[0] * negative.0[1] { positive } else { negative };
            if lengths[0] * lengths[1] > 0.0 {
                for side in 0..2 {
                    let balance = (lengths[1 - side] / lengths[side]).sqrt();
                    start[side].row_mut(k).zip_mut_with(&parts[side], |out, part| *out = 0.3 * *out + balance * part);
                }
            }
        }
        start
    }

    /// The data with each gap at its row's mean.
    fn filled(&self) -> Array2<f64> {
        let mut filled = self.data.to_owned();
        for mut row in filled.rows_mut() {
            let (sum, count) = row.iter().filter(|x| !x.is_nan()).fold((0.0, 0.0), |(sum, n), x| (sum + x, n + 1.0));
            row.mapv_inplace(|value| if value.is_nan() { sum / f64::max(count, 1.0) } else { value });
        }
        filled
    }
}

/// The `rank` leading terms of the singular value decomposition, if there are so many, as rows whose outer
/// products sum to the data. Found by subspace iteration on the shorter side (Halko, Martinsson and Tropp 2011).
/// `unit` is the data's usual size.
fn singular_pairs(data: ArrayView2<'_, f64>, unit: f64, rank: usize, random: &mut Random) -> Pair {
    if data.nrows() > data.ncols() {
        let [right, left] = singular_pairs(data.t(), unit, rank, random);
        return [left, right];
    }
    let directions = |matrix: ArrayView2<'_, f64>| {
        let columns = principal_columns(matrix, 1e-13);
        &columns / &columns.pow2().sum_axis(Axis(0)).sqrt()
    };
    if data.nrows() > 4 * (rank + SPARE) {
        // Single precision is enough for a start, and three times as fast.
        let narrowed = if data.is_standard_layout() {
            narrow(data, unit.recip())
        } else {
            narrow(data.t(), unit.recip()).reversed_axes()
        };
        let times = |left: ArrayView2<'_, f32>, right: &Array2<f64>| {
            let mut out = Array2::zeros((left.nrows(), right.ncols()));
            let packed = Packed::new(narrow(right.view(), 1.0).view(), Precision::Full);
            multiply_into(left, &packed, out.view_mut(), |out, value| *out = value);
            out.mapv(|value| f64::from(value) * unit)
        };
        let sketch = Array2::from_shape_simple_fn((data.ncols(), rank + SPARE), || random.random_range(-1.0..1.0));
        let basis = directions(times(narrowed.view(), &sketch).view());
        let basis = directions(times(narrowed.view(), &(times(narrowed.t(), &basis) / unit)).view());
        let right = times(narrowed.t(), &basis).reversed_axes();
        let turn = directions(right.view());
        let turn = turn.slice(s![.., ..rank.min(turn.ncols())]).reversed_axes();
        return [product(turn, basis.t()), product(turn, right.view())];
    }
    let left = directions(data);
    let left = left.slice(s![.., ..rank.min(left.ncols())]).t().to_owned();
    let right = product(left.view(), data);
    [left, right]
}
