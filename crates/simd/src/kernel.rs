//! The innermost loop: a few rows times one panel, with every sum held in a register.

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use crate::isa::Isa;

/// Rows that the kernel computes at once. Products are fastest on a multiple of this.
pub const TILE_ROWS: usize = 6;

/// One call of the kernel. A word is an `f32`, or two `bf16` that are neighbours in depth.
pub(super) struct Tile {
    /// From 1 to [`TILE_ROWS`].
    pub rows: usize,
    /// A multiple of 16, up to the instruction set's panel.
    pub columns: usize,
    pub words: usize,
    pub left: *const f32,
    /// From row to row, and from word to word, of `left`.
    pub left_strides: [isize; 2],
    /// `words` by `columns`, with no gaps.
    pub panel: *const f32,
    pub out: *mut f32,
    pub out_stride: usize,
    /// Whether the sums go on from those in `out`. Otherwise they start at zero, and `out` is not read.
    pub resume: bool,
}

/// Writes the tile's product to `tile.out`.
///
/// # Panics
/// If no kernel has the tile's shape, since the caller would go on to read sums that were never written.
///
/// # Safety
/// The pointers must be valid for the sizes and strides in `tile`.
pub(super) unsafe fn run(isa: Isa, tile: &Tile) {
    let fits = (1..=TILE_ROWS).contains(&tile.rows) && (16..=isa.panel()).contains(&tile.columns);
    assert!(fits && tile.columns.is_multiple_of(16), "no kernel for {} rows of {} columns", tile.rows, tile.columns);
    // SAFETY: `isa` was detected, and the caller vouches for the pointers.
    unsafe {
        match isa {
            Isa::Portable => by_rows::<Portable, 4>(tile),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => on_avx2(tile),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => on_avx512(tile),
            #[cfg(target_arch = "x86_64")]
            Isa::Bf16 => on_bf16(tile),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => on_neon(tile),
        }
    }
}

/// A vector of sums, and the multiply-add that feeds it.
trait Lanes {
    type Vector: Copy;
    const WIDTH: usize;
    unsafe fn splat(word: f32) -> Self::Vector;
    unsafe fn multiply_add(left: Self::Vector, right: Self::Vector, sum: Self::Vector) -> Self::Vector;
}

#[inline(always)]
unsafe fn accumulate<L: Lanes, const ROWS: usize, const VECTORS: usize>(tile: &Tile) {
    // SAFETY: every offset is inside the sizes in `tile`, and the caller enabled the features of `L`.
    unsafe {
        let mut sums = [[L::splat(0.0); VECTORS]; ROWS];
        if tile.resume {
            for (row, sums) in sums.iter_mut().enumerate() {
                *sums = tile.out.add(row * tile.out_stride).cast::<[L::Vector; VECTORS]>().read_unaligned();
            }
        }
        for word in 0..tile.words {
            let right = tile.panel.add(word * VECTORS * L::WIDTH).cast::<[L::Vector; VECTORS]>().read_unaligned();
            let column = tile.left.offset(word as isize * tile.left_strides[1]);
            for (row, sums) in sums.iter_mut().enumerate() {
                let left = L::splat(*column.offset(row as isize * tile.left_strides[0]));
                for (sum, right) in sums.iter_mut().zip(right) {
                    *sum = L::multiply_add(left, right, *sum);
                }
            }
        }
        for (row, sums) in sums.into_iter().enumerate() {
            tile.out.add(row * tile.out_stride).cast::<[L::Vector; VECTORS]>().write_unaligned(sums);
        }
    }
}

#[inline(always)]
unsafe fn by_rows<L: Lanes, const VECTORS: usize>(tile: &Tile) {
    // SAFETY: as for `accumulate`.
    unsafe {
        match tile.rows {
            1 => accumulate::<L, 1, VECTORS>(tile),
            2 => accumulate::<L, 2, VECTORS>(tile),
            3 => accumulate::<L, 3, VECTORS>(tile),
            4 => accumulate::<L, 4, VECTORS>(tile),
            5 => accumulate::<L, 5, VECTORS>(tile),
            _ => accumulate::<L, TILE_ROWS, VECTORS>(tile),
        }
    }
}

/// Four lanes in plain Rust, for any processor.
struct Portable;

impl Lanes for Portable {
    type Vector = [f32; 4];
    const WIDTH: usize = 4;

    #[inline(always)]
    unsafe fn splat(word: f32) -> [f32; 4] {
        [word; 4]
    }

    #[inline(always)]
    unsafe fn multiply_add(left: [f32; 4], right: [f32; 4], sum: [f32; 4]) -> [f32; 4] {
        // Where there is no fused instruction, `mul_add` is a slow library call.
        std::array::from_fn(|i| left[i] * right[i] + sum[i])
    }
}

/// Defines the lanes of an instruction set, and the kernel's entry point for it.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! lanes {
    ($name:ident, $entry:ident, $features:literal, $vector:ty, $splat:path, $multiply_add:path, [$($vectors:literal),+]) => {
        struct $name;

        impl Lanes for $name {
            type Vector = $vector;
            const WIDTH: usize = size_of::<$vector>() / size_of::<f32>();

            #[inline(always)]
            unsafe fn splat(word: f32) -> $vector {
                // SAFETY: only reached from the entry point below.
                unsafe { $splat(word) }
            }

            #[inline(always)]
            unsafe fn multiply_add(left: $vector, right: $vector, sum: $vector) -> $vector {
                // SAFETY: only reached from the entry point below.
                unsafe { $multiply_add(left, right, sum) }
            }
        }

        #[target_feature(enable = $features)]
        unsafe fn $entry(tile: &Tile) {
            $(if tile.columns == $vectors * $name::WIDTH {
                // SAFETY: as for `accumulate`.
                return unsafe { by_rows::<$name, $vectors>(tile) };
            })+
            unreachable!("no kernel for {} columns", tile.columns);
        }
    };
}

#[cfg(target_arch = "x86_64")]
lanes!(Avx2, on_avx2, "avx2,fma", __m256, _mm256_set1_ps, _mm256_fmadd_ps, [2]);
#[cfg(target_arch = "x86_64")]
lanes!(Avx512, on_avx512, "avx512f", __m512, _mm512_set1_ps, _mm512_fmadd_ps, [1, 2, 3, 4]);
#[cfg(target_arch = "x86_64")]
lanes!(Bf16, on_bf16, "avx512f,avx512bf16", __m512, _mm512_set1_ps, super::bf16::multiply_add, [1, 2, 3, 4]);
// Six rows of four vectors hold 24 sums in NEON's 32 registers, and leave room for a row of the panel.
#[cfg(target_arch = "aarch64")]
lanes!(Neon, on_neon, "neon", float32x4_t, vdupq_n_f32, neon_multiply_add, [4]);

/// NEON takes the sum first.
#[cfg(target_arch = "aarch64")]
#[inline]
#[target_feature(enable = "neon")]
fn neon_multiply_add(left: float32x4_t, right: float32x4_t, sum: float32x4_t) -> float32x4_t {
    vfmaq_f32(sum, right, left)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_that_no_kernel_has_is_not_passed_over() {
        for isa in Isa::available() {
            for (rows, columns) in [(1, 0), (1, 8), (1, 24), (1, isa.panel() + 16), (0, 16), (TILE_ROWS + 1, 16)] {
                let outcome = std::panic::catch_unwind(|| {
                    let (operand, mut out) = ([0.0; 1024], [0.0; 1024]);
                    let (left, out) = (operand.as_ptr(), out.as_mut_ptr());
                    let tile = Tile {
                        rows,
                        columns,
                        words: 1,
                        left,
                        left_strides: [1, 1],
                        panel: left,
                        out,
                        out_stride: 128,
                        resume: false,
                    };
                    // SAFETY: both buffers are larger than any of these shapes.
                    unsafe { run(isa, &tile) };
                });
                assert!(outcome.is_err(), "{isa:?} {rows} {columns}");
            }
        }
    }
}
