//! Starting points.

use std::cell::LazyCell;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rand::RngExt;
use separate_simd::{Packed, Precision, multiply_into};

use super::{Matrix, Pair, Problem, Values, greatest, narrow};
use crate::linalg::dense::{principal_columns, product};
use crate::random::{Random, seeded};

/// Directions that the sketch keeps beyond those wanted.
const SPARE: usize = 8;

impl Problem<'_> {
    /// Uniform entries, whose product is as large as the data.
    pub fn random_start(&self, rank: usize, random: &mut Random) -> Pair {
        let mean = (self.scaling.unit / rank as f64).sqrt();
        let uniform = |points| Array2::from_shape_simple_fn((rank, points), || mean * random.random_range(0.02..1.98));
        self.data.shape().map(uniform)
    }

    /// These components of D, one in each row, with equal activations that make the product as large as the data.
    pub fn start_from(&self, d: Array2<f64>) -> Pair {
        let level = self.scaling.unit * d.ncols() as f64 / d.sum();
        let h = Array2::from_elem((d.nrows(), self.data.shape()[1]), level);
        [d, h]
    }

    /// The `known` components of D as they are, and then random ones.
    pub fn start_beside(&self, known: ArrayView2<'_, f64>, rank: usize, random: &mut Random) -> Pair {
        if rank == known.nrows() {
            return self.start_from(known.to_owned());
        }
        let [mut d, mut h] = self.random_start(rank, random);
        for (k, component) in known.outer_iter().enumerate() {
            let scale = d.row(k).sum() / component.sum();
            h.row_mut(k).mapv_inplace(|value| if scale.is_finite() { value * scale } else { 0.0 });
            d.row_mut(k).assign(&component);
        }
        [d, h]
    }

    /// NNDSVD (Boutsidis and Gallopoulos 2008): the stronger sign of each pair of singular vectors. A little of a
    /// random start is added, which lifts the zeros and stands for components beyond the matrix's own rank.
    pub fn singular_start(&self, rank: usize) -> Pair {
        let mut random = seeded(0, 0);
        let vectors = self.singular_pairs(rank, &mut random);
        let mut start = self.random_start(rank, &mut random);
        for k in 0..rank.min(vectors[0].nrows()) {
            let [positive, negative] = [1.0, -1.0]
                .map(|sign| vectors.each_ref().map(|side| side.row(k).mapv(|value| (sign * value).max(0.0))));
            let size = |parts: &[Array1<f64>; 2]| length(parts[0].view()) * length(parts[1].view());
            let parts = if size(&positive) >= size(&negative) { positive } else { negative };
            if size(&parts) > 0.0 {
                for side in 0..2 {
                    let balance = (length(parts[1 - side].view()) / length(parts[side].view())).sqrt();
                    start[side].row_mut(k).zip_mut_with(&parts[side], |out, part| *out = 0.3 * *out + balance * part);
                }
            }
        }
        start
    }

    /// The purest columns as D, by the successive projection algorithm (Araújo et al. 2001). It looks at the leading
    /// singular directions alone, which leaves most of the noise out.
    pub fn purest_start(&self, rank: usize) -> Pair {
        let mut random = seeded(0, 0);
        let [mut basis, mut columns] = self.singular_pairs(rank, &mut random);
        let lengths = (basis.map_axis(Axis(1), length) + f64::MIN_POSITIVE).insert_axis(Axis(1));
        basis /= &lengths;
        columns *= &lengths;
        // Each column is scaled to a sum of 1, but faint ones are not raised that far: they are mostly noise.
        let sums = basis.sum_axis(Axis(1)).dot(&columns).abs();
        let least = 0.25 * sums.sum() / sums.len() as f64 + f64::MIN_POSITIVE;
        columns /= &sums.mapv(|sum| sum.max(least));

        let [mut d, _] = self.random_start(rank, &mut random);
        let mut unexplained = columns.clone();
        for mut component in d.outer_iter_mut().take(basis.nrows()) {
            let purest = greatest(unexplained.columns().into_iter().map(length));
            let direction =
                unexplained.column(purest).to_owned() / (length(unexplained.column(purest)) + f64::MIN_POSITIVE);
            let along = direction.dot(&unexplained);
            unexplained -= &(&direction.insert_axis(Axis(1)) * &along);
            let pure = columns.column(purest).dot(&basis).mapv(|value| value.max(0.0));
            let scale = component.sum() / pure.sum();
            if scale.is_finite() {
                component.zip_mut_with(&pure, |out, pure| *out = 0.01 * *out + scale * pure);
            }
        }
        self.start_from(d)
    }

    /// The `rank` leading terms of the singular value decomposition, if there are so many, as rows whose outer
    /// products sum to the data.
    fn singular_pairs(&self, rank: usize, random: &mut Random) -> Pair {
        let unit = self.scaling.unit;
        match (self.data, &self.lines) {
            (Matrix::Dense { values, .. }, _) if self.has_gaps() => {
                self.dense_pairs(filled(values).view().into(), rank, random)
            }
            (Matrix::Dense { values, .. }, _) => self.dense_pairs(values, rank, random),
            (Matrix::Sparse(data), lines) => {
                let lines = lines.as_ref().expect("sparse data have lines");
                let times = |side: usize, vectors: &Array2<f64>| {
                    lines
                        .times(side, narrow(vectors.t(), 1.0).view())
                        .mapv(|value| f64::from(value) * unit)
                        .reversed_axes()
                };
                sketched_pairs(data.shape()[1], unit, rank, random, times)
            }
        }
    }

    /// The same for the dense `data` of this problem, with no gaps.
    fn dense_pairs(&self, data: Values<'_>, rank: usize, random: &mut Random) -> Pair {
        let (unit, (rows, columns)) = (self.scaling.unit, data.dim());
        let turned = rows > columns;
        let wide = if turned { data.transposed() } else { data };
        let [left, right] = if rows.min(columns) <= 4 * (rank + SPARE) {
            let wide = wide.double();
            let left = directions(wide.view());
            let left = left.slice(s![.., ..rank.min(left.ncols())]).t().to_owned();
            let right = product(left.view(), wide.view());
            [left, right]
        } else {
            // Single precision is enough for a start, and three times as fast.
            let narrowed = LazyCell::new(|| match wide.lies_by_rows() {
                true => wide.narrow(unit.recip()),
                false => wide.transposed().narrow(unit.recip()).reversed_axes(),
            });
            let times = |side: usize, vectors: &Array2<f64>| {
                let vectors = narrow(vectors.view(), 1.0);
                let product = match self.method.times(side ^ usize::from(turned), vectors.t()) {
                    Some(product) => product.reversed_axes(),
                    None => single_product(if side == 0 { narrowed.view() } else { narrowed.t() }, vectors.view()),
                };
                product.as_standard_layout().mapv(|value| f64::from(value) * unit)
            };
            sketched_pairs(rows.max(columns), unit, rank, random, times)
        };
        if turned { [right, left] } else { [left, right] }
    }
}

fn single_product(left: ArrayView2<'_, f32>, right: ArrayView2<'_, f32>) -> Array2<f32> {
    let mut out = Array2::zeros((left.nrows(), right.ncols()));
    multiply_into(left, &Packed::new(right, Precision::Full), out.view_mut(), |out, value| *out = value);
    out
}

fn length(vector: ArrayView1<'_, f64>) -> f64 {
    vector.dot(&vector).sqrt()
}

/// The data with each gap at its row's mean.
fn filled(data: Values<'_>) -> Array2<f64> {
    let mut filled = data.double().into_owned();
    for mut row in filled.rows_mut() {
        let observed = || row.iter().filter(|x| !x.is_nan());
        let mean = observed().sum::<f64>() / observed().count().max(1) as f64;
        row.mapv_inplace(|value| if value.is_nan() { mean } else { value });
    }
    filled
}

/// Orthonormal columns that span those of a matrix, the most important first.
fn directions(matrix: ArrayView2<'_, f64>) -> Array2<f64> {
    let columns = principal_columns(matrix, 1e-13);
    &columns / &columns.pow2().sum_axis(Axis(0)).sqrt()
}

/// Subspace iteration (Halko, Martinsson and Tropp 2011). `times` multiplies by X for side 0, and by X' for side 1.
fn sketched_pairs(
    columns: usize,
    unit: f64,
    rank: usize,
    random: &mut Random,
    times: impl Fn(usize, &Array2<f64>) -> Array2<f64>,
) -> Pair {
    let sketch = Array2::from_shape_simple_fn((columns, rank + SPARE), || random.random_range(-1.0..1.0));
    let basis = directions(times(0, &sketch).view());
    let basis = directions(times(0, &(times(1, &basis) / unit)).view());
    let right = times(1, &basis).reversed_axes();
    let turn = directions(right.view());
    let turn = turn.slice(s![.., ..rank.min(turn.ncols())]).reversed_axes();
    [product(turn, basis.t()), product(turn, right.view())]
}
