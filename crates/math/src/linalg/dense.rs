//! Double-precision products and decompositions.

use nalgebra::DMatrix;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis, s};
use rayon::prelude::*;
use separate_simd::vectorized;

/// Multiply-adds below which a product is not worth sharing among threads.
const SHARED_WORK: usize = 1 << 21;
/// Up to this many rows or terms, plain loops beat a product that first packs its operands.
const THIN: usize = 6;

/// A·B. Large products are cut into strips that depend on the shapes alone, so threads do not change the result.
pub fn product(a: ArrayView2<'_, f64>, b: ArrayView2<'_, f64>) -> Array2<f64> {
    let mut out = Array2::zeros((a.nrows(), b.ncols()));
    let (axis, long, whole) =
        if a.nrows() >= b.ncols() { (Axis(0), a.view(), b.view()) } else { (Axis(1), b.view(), a.view()) };
    let strip = (SHARED_WORK / whole.len().max(1)).max(1).next_multiple_of(64);
    if long.len_of(axis) <= strip {
        add_product(a, b, out.view_mut());
    } else {
        let strips: Vec<_> = out.axis_chunks_iter_mut(axis, strip).zip(long.axis_chunks_iter(axis, strip)).collect();
        strips.into_par_iter().for_each(|(out, part)| match axis {
            Axis(0) => add_product(part, whole, out),
            _ => add_product(whole, part, out),
        });
    }
    out
}

/// Adds A·B to `out`, whose rows have no gaps.
fn add_product(a: ArrayView2<'_, f64>, b: ArrayView2<'_, f64>, mut out: ArrayViewMut2<'_, f64>) {
    let (few_rows, few_terms) = (a.nrows() <= THIN, a.ncols() <= THIN);
    if (few_rows || few_terms) && b.ncols() >= 32 && b.strides()[1] == 1 {
        let terms: Vec<&[f64]> = b.outer_iter().filter_map(|row| row.to_slice()).collect();
        let mut sums: Vec<&mut [f64]> = out.outer_iter_mut().filter_map(|row| row.into_slice()).collect();
        vectorized(
            #[inline(always)]
            || {
                // A few terms at a time, so that both they and the sums stay in the cache.
                for (group, terms) in terms.chunks(THIN).enumerate() {
                    for (i, sum) in sums.iter_mut().enumerate() {
                        for (l, term) in terms.iter().enumerate() {
                            let weight = a[[i, group * THIN + l]];
                            sum.iter_mut().zip(*term).for_each(|(sum, term)| *sum += weight * term);
                        }
                    }
                }
            },
        );
    } else if few_rows && b.nrows() >= 32 && b.strides()[0] == 1 {
        let a = a.as_standard_layout();
        let rows: Vec<&[f64]> = a.outer_iter().filter_map(|row| row.to_slice()).collect();
        vectorized(
            #[inline(always)]
            || {
                for (j, column) in b.columns().into_iter().filter_map(|column| column.to_slice()).enumerate() {
                    for (i, row) in rows.iter().enumerate() {
                        out[[i, j]] += dot(row, column);
                    }
                }
            },
        );
    } else {
        general_mat_mul(1.0, &a, &b, 1.0, &mut out);
    }
}

/// The inner product of two slices of one length, summed in an order that suits any vector width.
#[inline(always)]
pub fn dot(first: &[f64], second: &[f64]) -> f64 {
    let ((first, first_rest), (second, second_rest)) = (first.as_chunks::<16>(), second.as_chunks::<16>());
    let mut lanes = [0.0; 16];
    for (a, b) in first.iter().zip(second) {
        for lane in 0..16 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    let rest: f64 = first_rest.iter().zip(second_rest).map(|(a, b)| a * b).sum();
    // Passed through memory, or the compiler narrows the loop above to suit the additions below.
    let lanes = std::hint::black_box(lanes);
    (0..4).map(|i| (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12])).sum::<f64>() + rest
}

/// The eigenvalues of a symmetric matrix, largest first, and its eigenvectors as columns.
pub fn eigen(matrix: ArrayView2<'_, f64>) -> (Vec<f64>, Array2<f64>) {
    let n = matrix.nrows();
    if n == 0 {
        return Default::default();
    }
    let found = DMatrix::from_fn(n, n, |i, j| matrix[[i, j]]).symmetric_eigen();
    let mut order: Vec<usize> = (0..n).collect();
    order.sort_by(|&a, &b| found.eigenvalues[b].total_cmp(&found.eigenvalues[a]));
    let vectors = Array2::from_shape_fn((n, n), |(i, j)| found.eigenvectors[(i, order[j])]);
    (order.iter().map(|&j| found.eigenvalues[j]).collect(), vectors)
}

/// Orthogonal columns B with BB' = AA', longest first: the left singular vectors of A times its singular values.
/// Those whose squared length is at most `cut` times the first one's are dropped.
pub fn principal_columns(a: ArrayView2<'_, f64>, cut: f64) -> Array2<f64> {
    let tall = a.nrows() >= a.ncols();
    let (values, vectors) = eigen(if tall { product(a.t(), a) } else { product(a, a.t()) }.view());
    let kept = values.iter().take_while(|&&value| value > cut * values[0]).count();
    let vectors = vectors.slice(s![.., ..kept]);
    if tall { product(a, vectors) } else { &vectors * &ArrayView1::from(&values[..kept]).mapv(f64::sqrt) }
}

/// The lower triangle C of a positive definite matrix CC'.
pub struct Cholesky(Array2<f64>);

impl Cholesky {
    /// `None` if the matrix is not positive definite. Reads only the lower triangle, in row-major order.
    ///
    /// Works by blocks of columns, so that nearly all the time goes to matrix products.
    pub fn new(mut matrix: Array2<f64>) -> Option<Self> {
        let n = matrix.nrows();
        for start in (0..n).step_by(64) {
            let end = n.min(start + 64);
            let known = product(matrix.slice(s![start.., ..start]), matrix.slice(s![start..end, ..start]).t());
            matrix.slice_mut(s![start.., start..end]).scaled_add(-1.0, &known);
            let width = end - start;
            let corner = DMatrix::from_fn(width, width, |i, j| matrix[[start + i, start + j]]).cholesky()?.unpack();
            let corner = Self(Array2::from_shape_fn((width, width), |at| corner[at]));
            matrix.slice_mut(s![end.., start..end]).rows_mut().into_iter().for_each(|row| corner.solve(row));
            matrix.slice_mut(s![start..end, start..end]).assign(&corner.0);
            matrix.slice_mut(s![start..end, end..]).fill(0.0);
        }
        Some(Self(matrix))
    }

    pub fn into_lower(self) -> Array2<f64> {
        self.0
    }

    /// ln det CC'.
    pub fn ln_determinant(&self) -> f64 {
        2.0 * self.0.diag().iter().map(|value| value.ln()).sum::<f64>()
    }

    /// Replaces v, which has no gaps, with C⁻¹v.
    pub fn solve(&self, v: ArrayViewMut1<'_, f64>) {
        let v = v.into_slice().expect("no gaps");
        vectorized(
            #[inline(always)]
            || {
                for (i, row) in self.rows().enumerate() {
                    v[i] = (v[i] - dot(&row[..i], &v[..i])) / row[i];
                }
            },
        );
    }

    /// Replaces v, which has no gaps, with C'⁻¹v.
    pub fn solve_transposed(&self, v: ArrayViewMut1<'_, f64>) {
        let v = v.into_slice().expect("no gaps");
        vectorized(
            #[inline(always)]
            || {
                for (i, row) in self.rows().enumerate().rev() {
                    let solved = v[i] / row[i];
                    v[i] = solved;
                    v[..i].iter_mut().zip(row).for_each(|(v, weight)| *v -= solved * weight);
                }
            },
        );
    }

    fn rows(&self) -> std::slice::Chunks<'_, f64> {
        self.0.as_slice().expect("row-major").chunks(self.0.ncols().max(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{distance, noise};

    #[test]
    fn strips_give_the_whole_product() {
        for (m, k, n) in [(3, 4, 5), (700, 90, 130), (130, 90, 700), (2, 0, 3), (3, 700, 1100), (90, 2, 70)] {
            let (a, b, turned) = (noise((m, k), 1), noise((k, n), 2), noise((n, k), 3));
            assert!(distance(&product(a.view(), turned.t()), &a.dot(&turned.t())) < 1e-10);
            assert!(distance(&product(a.view(), b.view()), &a.dot(&b)) < 1e-10);
        }
    }

    #[test]
    fn cholesky_factors_and_solves_across_blocks() {
        let a = noise((150, 200), 3);
        let square = a.dot(&a.t());
        let root = Cholesky::new(square.clone()).unwrap();
        assert!(distance(&root.0.dot(&root.0.t()), &square) < 1e-9);
        let expected: f64 = eigen(square.view()).0.iter().map(|value| value.ln()).sum();
        assert!((root.ln_determinant() - expected).abs() < 1e-8);
        let mut x = noise((1, 150), 4);
        root.solve(x.row_mut(0));
        root.solve_transposed(x.row_mut(0));
        assert!(distance(&x.dot(&square), &noise((1, 150), 4)) < 1e-9);
        assert!(Cholesky::new(-square).is_none());
    }

    #[test]
    fn principal_columns_keep_the_square_and_drop_the_null_space() {
        for (m, n) in [(9, 6), (6, 9)] {
            let a = noise((m, 3), 5).dot(&noise((3, n), 6));
            let b = principal_columns(a.view(), 1e-10);
            assert_eq!(b.dim(), (m, 3));
            assert!(distance(&b.dot(&b.t()), &a.dot(&a.t())) < 1e-10);
        }
    }
}
