//! The nearest sequence that rises to one peak and then falls, by prefix isotonic regression (Stout 2008).

/// Neighbours that share one value.
#[derive(Clone, Copy)]
struct Pool {
    mean: f64,
    weight: f64,
    length: usize,
}

/// Replaces `values` with the nearest ones that have one peak and none below zero, in weighted squares.
pub(super) fn project(values: &mut [f64], weights: &[f64]) {
    project_under(values, weights, |mean| mean.max(0.0).powi(2));
}

/// The same under the Bregman divergence that the function `convex` generates. The pools are weighted means under any
/// of them, and only the place of the peak differs.
pub(super) fn project_under(values: &mut [f64], weights: &[f64], convex: impl Fn(f64) -> f64) {
    let count = values.len();
    let pool = |at: usize| Pool { mean: values[at], weight: weights[at], length: 1 };
    let (_, rising) = isotonic((0..count).map(pool), &convex);
    let (_, falling) = isotonic((0..count).rev().map(pool), &convex);
    let gain = |split: usize| rising[split] + falling[count - split];
    let split = (0..=count).max_by(|&a, &b| gain(a).total_cmp(&gain(b))).expect("at least one split");

    let (left, _) = isotonic((0..split).map(pool), &convex);
    let (right, _) = isotonic((split..count).rev().map(pool), &convex);
    let mut at = 0;
    for pool in left.iter().chain(right.iter().rev()) {
        values[at..at + pool.length].fill(pool.mean.max(0.0));
        at += pool.length;
    }
}

/// Pools adjacent violators. Returns the rising pools, and the gain of the best rising fit to each prefix: the greater
/// the gain, the nearer the fit.
fn isotonic(points: impl Iterator<Item = Pool>, convex: impl Fn(f64) -> f64) -> (Vec<Pool>, Vec<f64>) {
    let (mut pools, mut gains) = (Vec::<Pool>::new(), vec![0.0]);
    for mut next in points {
        while let Some(last) = pools.pop_if(|last| last.mean >= next.mean) {
            let weight = last.weight + next.weight;
            let mean = (last.mean * last.weight + next.mean * next.weight) / weight;
            next = Pool { mean, weight, length: last.length + next.length };
        }
        gains.push(gains[gains.len() - next.length] + next.weight * convex(next.mean));
        pools.push(next);
    }
    (pools, gains)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::noise;

    #[test]
    fn the_projection_has_one_peak_and_no_such_sequence_on_a_grid_is_nearer() {
        let has_one_peak =
            |values: &[f64]| (0..=4).any(|at| values[..at].is_sorted() && values[at..].iter().rev().is_sorted());
        for seed in 0..30 {
            let (target, weights) = (noise((1, 4), seed) + 0.3, noise((1, 4), seed + 99) + 1.1);
            let distance = |values: &[f64]| ((&target - &ndarray::aview1(values)).pow2() * &weights).sum();
            let mut found = target.row(0).to_vec();
            project(&mut found, weights.as_slice().unwrap());
            assert!(has_one_peak(&found) && found.iter().all(|&value| value >= 0.0));
            for code in 0..14_u32.pow(4) {
                let other = [1, 14, 196, 2744].map(|place| f64::from(code / place % 14) / 10.0);
                assert!(!has_one_peak(&other) || distance(&found) <= distance(&other) + 1e-12);
            }
        }
    }
}
