//! A search along one positive setting.

use crate::Result;

/// Rungs to a doubling.
const RUNGS: f64 = 4.0;

/// Round values in equal ratios, within bounds.
pub(super) struct Ladder {
    middle: f64,
    pub bounds: (f64, f64),
}

impl Ladder {
    pub const SHAPES: Self = Self { middle: 1.0, bounds: (0.3, 4.0) };

    /// From nearly white to nearly constant, on an axis with this step and extent.
    pub fn of_lengths((step, extent): (f64, f64)) -> Self {
        Self { middle: 0.5 * (step * extent).sqrt(), bounds: (0.25 * step, 4.0 * extent) }
    }

    pub fn at(&self, rung: i32) -> f64 {
        let value = self.middle * (f64::from(rung) / RUNGS).exp2();
        format!("{value:.2e}").parse().unwrap_or(value)
    }

    /// Goes downhill from `start` in ever shorter strides. Returns each value tried with its score, in rising order.
    pub fn walk(&self, start: f64, mut score: impl FnMut(f64) -> Result<f64>) -> Result<Vec<(f64, f64)>> {
        let mut best = (((start / self.middle).log2() * RUNGS).round() as i32, score(start)?);
        let mut trials = vec![(start, best.1)];
        for stride in [4, -4, 2, -2, 1, -1] {
            while let value = self.at(best.0 + stride)
                && (self.bounds.0..=self.bounds.1).contains(&value)
                && trials.iter().all(|trial| trial.0 != value)
            {
                let found = score(value)?;
                trials.push((value, found));
                if found < best.1 {
                    best = (best.0 + stride, found);
                }
            }
        }
        trials.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(trials)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_ends_within_a_rung_of_the_least_point_or_of_its_bound() {
        let ladder = Ladder::of_lengths((1.0, 200.0));
        for (target, expected) in [(0.01, 0.25), (1.3, 1.3), (9.0, 9.0), (333.0, 333.0)] {
            let trials = ladder.walk(ladder.at(0), |length| Ok((length / target).ln().abs())).unwrap();
            let found = trials.iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0;
            assert!((found / expected).log2().abs() < 1.0 / RUNGS && trials.len() < 14, "{trials:?}");
        }
    }
}
