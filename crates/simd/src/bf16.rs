//! Rounding to `bf16` in pairs, for processors that multiply those at twice the rate of `f32`.

use std::arch::x86_64::*;
use std::mem::transmute;

/// Adds the dot products of the pairs in `left` and `right` to `sum`.
#[inline]
#[target_feature(enable = "avx512f,avx512bf16")]
pub(super) fn multiply_add(left: __m512, right: __m512, sum: __m512) -> __m512 {
    // SAFETY: both types are 512 plain bits.
    unsafe { _mm512_dpbf16_ps(sum, transmute::<__m512, __m512bh>(left), transmute::<__m512, __m512bh>(right)) }
}

/// Up to 16 values from `start` on, and zeros past the end.
#[inline]
#[target_feature(enable = "avx512f")]
fn load(values: &[f32], start: usize) -> __m512 {
    let rest = values.get(start..).unwrap_or_default();
    if rest.len() >= 16 {
        // SAFETY: `rest` holds them all.
        return unsafe { _mm512_loadu_ps(rest.as_ptr()) };
    }
    // SAFETY: the mask covers only what `rest` holds.
    unsafe { _mm512_maskz_loadu_ps(((1_u32 << rest.len()) - 1) as u16, rest.as_ptr()) }
}

/// Writes words that hold neighbouring values.
///
/// # Safety
/// `out` must have room for half of `values`, rounded up to a multiple of 16 words.
#[inline]
#[target_feature(enable = "avx512f,avx512bf16")]
pub(super) unsafe fn pair_along(values: &[f32], out: *mut f32) {
    for start in (0..values.len()).step_by(32) {
        let words = _mm512_cvtne2ps_pbh(load(values, start + 16), load(values, start));
        // SAFETY: the caller gave the room.
        unsafe { out.add(start / 2).cast::<__m512bh>().write_unaligned(words) };
    }
}

/// Writes words that hold a value of `first` and the same one of `second`, which counts as zero past its end.
///
/// # Safety
/// `out` must have room for `first`, rounded up to a multiple of 16 words.
#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512bf16")]
pub(super) unsafe fn pair_across(first: &[f32], second: &[f32], out: *mut f32) {
    let order: [u16; 32] = std::array::from_fn(|i| (i / 2 + i % 2 * 16) as u16);
    for start in (0..first.len()).step_by(16) {
        let halves = _mm512_cvtne2ps_pbh(load(second, start), load(first, start));
        // SAFETY: all three types are 512 plain bits, and the caller gave the room.
        unsafe {
            let (order, halves) = (transmute::<[u16; 32], __m512i>(order), transmute::<__m512bh, __m512i>(halves));
            out.add(start).cast::<__m512i>().write_unaligned(_mm512_permutexvar_epi16(order, halves));
        }
    }
}

/// Pairs the 32 values from `start` on in each of `columns`, and returns a row of words for each pair.
#[inline]
#[target_feature(enable = "avx512f,avx512bf16")]
pub(super) fn pair_down(columns: &[&[f32]; 16], start: usize) -> [[f32; 16]; 16] {
    let mut square = [_mm512_setzero_ps(); 16];
    for (words, column) in square.iter_mut().zip(columns) {
        // SAFETY: both types are 512 plain bits.
        *words = unsafe {
            transmute::<__m512bh, __m512>(_mm512_cvtne2ps_pbh(load(column, start + 16), load(column, start)))
        };
    }
    // Four perfect shuffles transpose a square of sixteen.
    let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    for _ in 0..4 {
        let before = square;
        for row in 0..8 {
            square[2 * row] = _mm512_permutex2var_ps(before[row], low, before[row + 8]);
            square[2 * row + 1] = _mm512_permutex2var_ps(before[row], high, before[row + 8]);
        }
    }
    // SAFETY: both types are 256 plain floats.
    unsafe { transmute::<[__m512; 16], [[f32; 16]; 16]>(square) }
}
