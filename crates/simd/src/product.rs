//! Products whose rows go straight to the caller while they are still in the first cache.

use std::mem::MaybeUninit;

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use crate::isa::vectorized;
use crate::kernel::{self, TILE_ROWS, Tile};
use crate::packed::Packed;

/// The most columns that are handed over at once.
const SPAN: usize = 512;
/// Words of the right operand that stay in the second cache while every row passes over them.
const CACHED_WORDS: usize = 112 << 10;

#[repr(align(64))]
struct Sums([[MaybeUninit<f32>; SPAN]; TILE_ROWS]);

/// Computes `left · right`, and calls `finish(row, first_column, values)` for each stretch of each row.
///
/// `left` may have any strides. `finish` is [`vectorized`], so mark it `#[inline(always)]`.
#[inline]
pub fn multiply(left: ArrayView2<'_, f32>, right: &Packed, mut finish: impl FnMut(usize, usize, &[f32])) {
    assert_eq!(left.ncols(), right.depth, "the operands' shapes do not match");
    let widest = (CACHED_WORDS / right.words().max(1) / 64 * 64).clamp(64, SPAN);
    let span = right.columns.div_ceil(right.columns.div_ceil(widest).max(1)).next_multiple_of(64).max(64);
    let mut sums = Sums([[MaybeUninit::uninit(); SPAN]; TILE_ROWS]);
    vectorized(
        #[inline(always)]
        || {
            for first in (0..right.columns).step_by(span) {
                let width = span.min(right.columns - first);
                for (tile, rows) in left.axis_chunks_iter(Axis(0), TILE_ROWS).enumerate() {
                    fill(rows, right, first, width, &mut sums);
                    for (row, sums) in sums.0[..rows.nrows()].iter().enumerate() {
                        // SAFETY: `fill` wrote these rows and columns.
                        finish(tile * TILE_ROWS + row, first, unsafe { sums[..width].assume_init_ref() });
                    }
                }
            }
        },
    );
}

/// Computes `left · right`, and calls `merge(entry of out, entry of the product)`. The rows of `out` have no gaps.
#[inline]
pub fn multiply_into(
    left: ArrayView2<'_, f32>,
    right: &Packed,
    mut out: ArrayViewMut2<'_, f32>,
    merge: impl Fn(&mut f32, f32),
) {
    assert_eq!(out.dim(), (left.nrows(), right.columns), "the result's shape does not match");
    multiply(
        left,
        right,
        #[inline(always)]
        |row, first, values| {
            let out = out.row_mut(row).into_slice().expect("the result's rows have gaps");
            for (out, value) in out[first..].iter_mut().zip(values) {
                merge(out, *value);
            }
        },
    );
}

/// Multiplies up to [`TILE_ROWS`] rows by `width` columns from `first` on.
fn fill(rows: ArrayView2<'_, f32>, right: &Packed, first: usize, width: usize, sums: &mut Sums) {
    #[cfg(target_arch = "x86_64")]
    let mut rounded = rounding::Rounded::ROOM;
    let (left, left_strides) = match right.isa {
        // SAFETY: the features were detected, and packing chose `bf16` only for a depth that fits.
        #[cfg(target_arch = "x86_64")]
        super::isa::Isa::Bf16 => unsafe { rounded.round(rows) },
        _ => (rows.as_ptr(), [rows.strides()[0], rows.strides()[1]]),
    };
    for start in (0..width).step_by(right.isa.panel()) {
        let tile = Tile {
            rows: rows.nrows(),
            columns: (width - start).next_multiple_of(16).min(right.isa.panel()),
            words: right.words(),
            left,
            left_strides,
            panel: right.panel(first + start),
            out: sums.0.as_mut_ptr().cast::<f32>().wrapping_add(start),
            out_stride: SPAN,
            resume: false,
        };
        // SAFETY: the shapes were checked, panels are padded to 16 columns, and so is `SPAN`.
        unsafe { kernel::run(right.isa, &tile) };
    }
}

#[cfg(target_arch = "x86_64")]
mod rounding {
    use std::mem::MaybeUninit;

    use ndarray::ArrayView2;

    use super::super::bf16::{pair_across, pair_along};
    use super::super::packed::BF16_DEPTH;
    use super::TILE_ROWS;

    /// Not a power of two, so that the rows fall in different cache sets.
    const ROW: usize = BF16_DEPTH / 2 + 16;

    /// A tile's rows as pairs of `bf16`.
    #[repr(align(64))]
    pub(super) struct Rounded(MaybeUninit<[f32; ROW * TILE_ROWS]>);

    impl Rounded {
        pub(super) const ROOM: Self = Self(MaybeUninit::uninit());

        /// Returns the first word and the strides.
        ///
        /// # Safety
        /// `rows` is at most [`TILE_ROWS`] by [`BF16_DEPTH`].
        #[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
        pub(super) unsafe fn round(&mut self, rows: ArrayView2<'_, f32>) -> (*const f32, [isize; 2]) {
            let out = self.0.as_mut_ptr().cast::<f32>();
            if rows.strides()[1] == 1 {
                for (index, row) in rows.rows().into_iter().enumerate() {
                    // SAFETY: a row's words fit in `ROW`.
                    unsafe { pair_along(row.to_slice().unwrap_or_default(), out.add(index * ROW)) };
                }
                return (out, [ROW as isize, 1]);
            }
            let gathered;
            let rows = if rows.strides()[0] == 1 {
                rows.view()
            } else {
                gathered = rows.t().as_standard_layout().into_owned();
                gathered.t()
            };
            let column = |index: usize| {
                let length = if index < rows.ncols() { rows.nrows() } else { 0 };
                let start = rows.as_ptr().wrapping_offset(index as isize * rows.strides()[1]);
                // SAFETY: a column has no gaps, and one past the last is empty.
                unsafe { std::slice::from_raw_parts(start, length) }
            };
            for word in 0..rows.ncols().div_ceil(2) {
                // SAFETY: each write of 16 words is overlapped by the next, and the last ends inside the padding.
                unsafe { pair_across(column(2 * word), column(2 * word + 1), out.add(word * TILE_ROWS)) };
            }
            (out, [1, TILE_ROWS as isize])
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};
    use proptest::prelude::*;
    use rand::{RngExt, SeedableRng};

    use super::super::isa::Isa;
    use super::super::multiply_transposed;
    use super::super::packed::Precision;
    use super::*;

    /// A matrix with plain, transposed or scattered strides.
    fn laid_out(storage: &Array2<f32>, rows: usize, columns: usize, layout: u8) -> ArrayView2<'_, f32> {
        match layout {
            0 => storage.slice(s![..rows, ..columns]),
            1 => storage.slice(s![..columns, ..rows]).reversed_axes(),
            _ => storage.slice(s![..2 * rows;-2, ..2 * columns;2]),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 60, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_kernel_matches_the_naive_product_and_a_row_alone(
            rows in 1..20_usize, depth in 0..90_usize, columns in 1..600_usize, layouts in (0..3_u8, 0..3_u8), seed: u64,
        ) {
            let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
            let side = 2 * columns.max(90);
            let storage = Array2::from_shape_simple_fn((side, side), || random.random_range(-1.0..1.0));
            let left = laid_out(&storage, rows, depth, layouts.0);
            let right = laid_out(&storage, depth, columns, layouts.1);
            for isa in Isa::available() {
                for (precision, tolerance) in [(Precision::Full, 1e-6), (Precision::Fast, 8e-3)] {
                    let mut packed = Packed::default();
                    packed.set_for(isa, right, precision);
                    let mut product = Array2::from_elem((rows, columns), f32::NAN);
                    multiply_into(left, &packed, product.view_mut(), |out, value| *out = value);
                    for ((row, column), value) in product.indexed_iter() {
                        let terms = (0..depth).map(|k| f64::from(left[(row, k)]) * f64::from(right[(k, column)]));
                        let error = (f64::from(*value) - terms.clone().sum::<f64>()).abs();
                        prop_assert!(error <= tolerance * terms.map(f64::abs).sum::<f64>(), "{isa:?} {precision:?}");
                    }
                    let mut alone = Array2::zeros((1, columns));
                    multiply_into(left.slice(s![-1.., ..]), &packed, alone.view_mut(), |out, value| *out = value);
                    prop_assert_eq!(alone.row(0), product.row(rows - 1));
                    let (mut transposed, mut again) = (Packed::default(), Array2::zeros((rows, columns)));
                    transposed.set_for(isa, left.t(), precision);
                    multiply_transposed(&transposed, &packed, again.view_mut());
                    prop_assert_eq!(again, product);
                    let [mut gram, mut symmetric] = [(); 2].map(|()| Array2::zeros((columns, columns)));
                    multiply_transposed(&packed.clone(), &packed, gram.view_mut());
                    multiply_transposed(&packed, &packed, symmetric.view_mut());
                    prop_assert!(gram == symmetric);
                }
            }
        }
    }
}
