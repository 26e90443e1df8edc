//! Whitening a layer's input for the optimiser.
//!
//! Neighbouring bands and frames are much alike, so a few directions of the input hold most of its variance. Steps
//! taken as if the input were white, as in K-FAC (Martens and Grosse 2015), learn the other directions as fast.

use nalgebra::DMatrix;
use ndarray::{Array2, ArrayView2};

use crate::knob;
use crate::linalg::{Packed, Precision, multiply_transposed};

#[derive(Clone)]
pub(super) struct Whitener {
    /// The running mean of the input's outer product.
    pub moments: Array2<f32>,
    /// `L⁻¹`, where `L·Lᵀ` is those moments plus a ridge, and its transpose.
    pub factor: Array2<f32>,
    pub transposed: Array2<f32>,
}

impl Whitener {
    pub fn new(inputs: usize) -> Self {
        Self { moments: Array2::zeros((inputs, inputs)), factor: Array2::eye(inputs), transposed: Array2::eye(inputs) }
    }

    /// Gives the rows of `input` the share `weight` of the moments.
    pub fn observe(&mut self, input: ArrayView2<'_, f32>, weight: f32) {
        let (packed, mut product) = (Packed::new(input, Precision::Fast), Array2::zeros(self.moments.raw_dim()));
        multiply_transposed(&packed, &packed, product.view_mut());
        let scale = weight / input.nrows() as f32;
        self.moments.zip_mut_with(&product, |moment, product| *moment = (1.0 - weight) * *moment + scale * product);
    }

    pub fn refresh(&mut self) {
        let size = self.moments.nrows();
        let ridge = knob!("RIDGE", 0.3) * self.moments.diag().sum() / size as f32 + 1e-6;
        let damped = DMatrix::from_fn(size, size, |i, j| self.moments[(i, j)] + if i == j { ridge } else { 0.0 });
        let Some(lower) = damped.cholesky().map(|cholesky| cholesky.unpack()) else { return };
        // Forward substitution, a row of the inverse at a time.
        for row in 0..size {
            let (done, rest) = self.factor.as_slice_mut().unwrap_or_default().split_at_mut(row * size);
            let out = &mut rest[..=row];
            out.fill(0.0);
            out[row] = 1.0 / lower[(row, row)];
            crate::linalg::vectorized(
                #[inline(always)]
                || {
                    for (above, values) in done.chunks_exact(size).enumerate() {
                        crate::linalg::math::add_scaled(
                            out,
                            -lower[(row, above)] / lower[(row, row)],
                            &values[..=above],
                        );
                    }
                },
            );
        }
        self.transposed.assign(&self.factor.t());
    }
}
