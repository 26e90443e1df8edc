//! Products `leftᵀ · right` of two packed matrices, such as the gradient of a layer's weights.
//!
//! They are faster than a product with a transposed view, which gathers every tile from all over its operand.

use ndarray::{ArrayViewMut2, s};

use crate::kernel::{self, TILE_ROWS, Tile};
use crate::packed::Packed;

/// The widest panel of any instruction set, and a multiple of the others.
pub const PANEL: usize = 64;

/// The sums of one panel times another, which stay in the first cache.
#[repr(align(64))]
struct Sums([[f32; PANEL]; PANEL]);

/// Sets `out` to `leftᵀ · right`. Both were packed with one depth and precision.
pub fn multiply_transposed(left: &Packed, right: &Packed, mut out: ArrayViewMut2<'_, f32>) {
    assert_eq!(out.nrows(), left.columns, "the result's shape does not match");
    if !std::ptr::eq(left, right) {
        return fill(&[[left, right]], 0, 0, out);
    }
    // A matrix times itself is symmetric, so the panels under the diagonal are copied from above it.
    for first in (0..left.columns).step_by(PANEL) {
        let rows = first..left.columns.min(first + PANEL);
        fill(&[[left, right]], first, first, out.slice_mut(s![rows.clone(), ..]));
        let (mut under, above) = out.multi_slice_mut((s![rows.clone(), ..first], s![..first, rows]));
        under.assign(&above.t());
    }
}

/// Sets `out` to some rows of the sum of `leftᵀ · right` over the `pairs`: those from `first`, a multiple of [`PANEL`].
///
/// Each entry is one chain of additions through all pairs, so the way the rows are shared out changes nothing.
pub fn sum_transposed(pairs: &[[&Packed; 2]], first: usize, out: ArrayViewMut2<'_, f32>) {
    fill(pairs, first, 0, out);
}

/// The same, for the columns from `first_column` on.
fn fill(pairs: &[[&Packed; 2]], first_row: usize, first_column: usize, mut out: ArrayViewMut2<'_, f32>) {
    let [model, _] = pairs[0];
    let (isa, end_row, columns) = (model.isa, first_row + out.nrows(), out.ncols());
    assert!(first_row.is_multiple_of(PANEL) && first_column.is_multiple_of(PANEL) && end_row <= model.columns);
    for [left, right] in pairs {
        assert_eq!((left.isa, left.columns, left.depth), (isa, model.columns, right.depth));
        assert_eq!((right.isa, right.columns), (isa, columns));
    }
    let mut sums = Sums([[0.0; PANEL]; PANEL]);
    for top in (first_row..end_row).step_by(isa.panel()) {
        let height = isa.panel().min(end_row - top);
        let left_stride = isa.panel().min(model.columns - top).next_multiple_of(16);
        for column in (first_column..columns).step_by(isa.panel()) {
            let width = isa.panel().min(columns - column);
            for (index, [left, right]) in pairs.iter().enumerate() {
                for row in (0..height).step_by(TILE_ROWS) {
                    let tile = Tile {
                        rows: TILE_ROWS.min(height - row),
                        columns: width.next_multiple_of(16),
                        words: right.words(),
                        left: left.panel(top).wrapping_add(row),
                        left_strides: [1, left_stride as isize],
                        panel: right.panel(column),
                        out: sums.0[row..].as_mut_ptr().cast(),
                        out_stride: PANEL,
                        resume: index > 0,
                    };
                    // SAFETY: the shapes were checked, panels are padded to 16 columns, and `sums` holds any panel.
                    unsafe { kernel::run(isa, &tile) };
                }
            }
            for (row, sums) in (top - first_row..).zip(&sums.0[..height]) {
                let out = out.row_mut(row).into_slice().expect("the result's rows have gaps");
                out[column..column + width].copy_from_slice(&sums[..width]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Axis};
    use rand::{RngExt, SeedableRng};

    use super::super::isa::Isa;
    use super::super::packed::Precision;
    use super::*;

    #[test]
    fn a_sum_over_parts_is_the_product_of_the_wholes_in_any_rows() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let [left, right] = [150, 70].map(|columns| Array2::from_shape_simple_fn((23, columns), || random.random()));
        for isa in Isa::available() {
            let pack = |matrix: ndarray::ArrayView2<'_, f32>| {
                let mut packed = Packed::default();
                packed.set_for(isa, matrix, Precision::Fast);
                packed
            };
            let (mut whole, mut sum) = (Array2::zeros((150, 70)), Array2::zeros((150, 70)));
            multiply_transposed(&pack(left.view()), &pack(right.view()), whole.view_mut());
            let parts =
                [0..8, 8..18, 18..23].map(|rows| [&left, &right].map(|of| pack(of.slice(s![rows.clone(), ..]))));
            for (index, rows) in sum.axis_chunks_iter_mut(Axis(0), PANEL).enumerate() {
                sum_transposed(&parts.each_ref().map(<[Packed; 2]>::each_ref), index * PANEL, rows);
            }
            assert_eq!(sum, whole, "{isa:?}");
            assert!((whole - left.t().dot(&right)).iter().all(|error| error.abs() < 0.05), "{isa:?}");
        }
    }
}
