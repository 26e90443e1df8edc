//! Sums and elementary functions that the compiler can vectorize, with the same result at any vector width.

use std::f32::consts::{LN_2, LOG2_E};

const LANES: usize = 16;

/// The sum of `term(a, b)` over two slices, in a fixed order.
#[inline(always)]
pub fn sum_pairs(first: &[f32], second: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let length = first.len().min(second.len());
    let ((first, first_rest), (second, second_rest)) =
        (first[..length].as_chunks::<LANES>(), second[..length].as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in first.iter().zip(second) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let mut total = 0.0;
    for (a, b) in first_rest.iter().zip(second_rest) {
        total += term(*a, *b);
    }
    // Passed through memory, or the compiler narrows the loop above to suit the additions below.
    let lanes = std::hint::black_box(lanes);
    let quarters: [f32; 4] = std::array::from_fn(|i| (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]));
    total + ((quarters[0] + quarters[1]) + (quarters[2] + quarters[3]))
}

#[inline(always)]
pub fn dot(first: &[f32], second: &[f32]) -> f32 {
    sum_pairs(first, second, |a, b| a * b)
}

#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    sum_pairs(values, values, |a, _| a)
}

/// `out += scale · values`.
#[inline(always)]
pub fn add_scaled(out: &mut [f32], scale: f32, values: &[f32]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out += scale * value;
    }
}

/// `out += first · second`, entry by entry.
#[inline(always)]
pub fn add_products(out: &mut [f32], first: &[f32], second: &[f32]) {
    for ((out, a), b) in out.iter_mut().zip(first).zip(second) {
        *out += a * b;
    }
}

/// The natural logarithm of a positive normal number, to about six digits.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let exponent = (x.to_bits() as i32).wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits((x.to_bits() as i32).wrapping_sub(exponent << 23) as u32);
    // ln m = 2 artanh((m − 1) / (m + 1))
    let t = (mantissa - 1.0) / (mantissa + 1.0);
    let square = t * t;
    exponent as f32 * LN_2 + t * (2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0))))
}

/// `eˣ` to about five digits, with `x` held within ±40 so that products of the result stay normal.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest integer in the low bits.
    const ROUND: f32 = 1.5 * (1 << 23) as f32;
    let x = x.clamp(-40.0, 40.0);
    let shifted = x * LOG2_E + ROUND;
    let r = x - (shifted - ROUND) * LN_2;
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0)))));
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// Replaces scores by the softmax of `power` times them. They lie one class after another, each as long as `scratch`.
#[inline(always)]
pub fn softmax(scores: &mut [f32], power: f32, scratch: &mut [f32]) {
    let length = scratch.len();
    scratch.copy_from_slice(&scores[..length]);
    for class in scores.chunks_exact(length).skip(1) {
        for (top, score) in scratch.iter_mut().zip(class) {
            *top = if *score > *top { *score } else { *top };
        }
    }
    for class in scores.chunks_exact_mut(length) {
        for (score, top) in class.iter_mut().zip(&*scratch) {
            *score = exp(power * (*score - top));
        }
    }
    scratch.fill(0.0);
    for class in scores.chunks_exact(length) {
        add_scaled(scratch, 1.0, class);
    }
    for class in scores.chunks_exact_mut(length) {
        for (share, sum) in class.iter_mut().zip(&*scratch) {
            *share /= sum;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_match_the_standard_library() {
        for step in -3990..3990 {
            let x = step as f32 / 100.0;
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-5, "exp {x}");
            assert!((ln(x.exp()) - x).abs() < 1e-5, "ln {x}");
        }
    }

    #[test]
    fn sums_cover_every_length() {
        let values: Vec<f32> = (1..=70).map(|i| i as f32).collect();
        for n in 0..=70 {
            assert_eq!(sum(&values[..n]), (n * (n + 1) / 2) as f32);
            assert_eq!(dot(&values[..n], &values), (n * (n + 1) * (2 * n + 1) / 6) as f32);
        }
    }
}
