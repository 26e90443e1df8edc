//! Moving a matrix's singular values towards one, by the quintic Newton–Schulz iteration.

use ndarray::{Array2, Axis};
use rayon::prelude::*;
use separate_simd::{Packed, Precision, math, multiply_into, multiply_transposed};

use crate::linalg::rows::flat;
use crate::linalg::tiles::TILE;

/// A singular value `s` becomes `a·s + b·s³ + c·s⁵`.
const STEP: [f32; 3] = [3.4445, -4.775, 2.0315];
const ITERATIONS: usize = 3;

pub(super) fn orthogonalise(matrix: &mut Array2<f32>, precision: Precision) {
    let (shape, side) = (matrix.raw_dim(), matrix.nrows().min(matrix.ncols()));
    let (mut gram, mut factor) = (Array2::zeros((side, side)), Array2::zeros((side, side)));
    let (mut next, mut packed, tall) = (Array2::zeros(shape), Packed::default(), shape[1] == side);
    for iteration in 0..ITERATIONS {
        packed.set(if tall { matrix.view() } else { matrix.t() }, precision);
        multiply_transposed(&packed, &packed, gram.view_mut());
        // The root of the Gram matrix's norm bounds the largest singular value closely, which saves an iteration.
        let mut scale = 1.0;
        if iteration == 0 {
            let norm = math::dot(flat(&gram), flat(&gram)).sqrt() + 1e-18;
            gram *= 1.0 / norm;
            scale = 1.0 / norm.sqrt();
        }
        packed.set(gram.view(), precision);
        multiply_transposed(&packed, &packed, factor.view_mut());
        factor.zip_mut_with(&gram, |square, gram| *square = scale * (STEP[1] * gram + STEP[2] * *square));
        factor.diag_mut().mapv_inplace(|value| value + scale * STEP[0]);

        let (left, right) = if tall { (&*matrix, &factor) } else { (&factor, &*matrix) };
        packed.set(right.view(), precision);
        let tiles: Vec<_> =
            left.axis_chunks_iter(Axis(0), 2 * TILE).zip(next.axis_chunks_iter_mut(Axis(0), 2 * TILE)).collect();
        tiles.into_par_iter().for_each(|(left, out)| multiply_into(left, &packed, out, |out, value| *out = value));
        std::mem::swap(matrix, &mut next);
    }
}
