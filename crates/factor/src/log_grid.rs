//! A pattern search along one positive setting, such as a kernel's length.

use separate_base::Result;

use crate::choice::Scored;
use crate::gp::{Geometry, Spacing};

const POINTS_PER_DOUBLING: f64 = 4.0;

/// Round values in equal ratios, within bounds.
pub(super) struct LogGrid {
    middle: f64,
    pub least: f64,
    pub most: f64,
}

impl LogGrid {
    /// The shapes of a Weibull link.
    pub const SHAPES: Self = Self { middle: 1.0, least: 0.3, most: 4.0 };

    /// The lengths of a kernel, from nearly white to nearly constant.
    pub fn of_lengths(Spacing { step, extent }: Spacing) -> Self {
        Self { middle: 0.5 * (step * extent).sqrt(), least: 0.25 * step, most: 4.0 * extent }
    }

    /// The lengths of a baseline, which must stay much broader than a peak. On a grid it has more ways to bend.
    /// One that is too stiff leaves its bends to the components, which the evidence hardly minds.
    pub fn of_baselines(rows: &Geometry) -> Self {
        let spacings = rows.spacings();
        let extent = spacings.iter().fold(0.0, |most, spacing| spacing.extent.max(most));
        let parts = if matches!(rows, Geometry::Grid { axes, .. } if axes.len() == 1) {
            30.0
        } else {
            7.0 / (spacings.len().max(2) - 1) as f64
        };
        let least = extent / parts;
        Self { middle: least.max(extent / 6.0), least, most: 0.5 * extent }
    }

    /// The value `index` points above the middle, to three digits.
    pub fn at(&self, index: i32) -> f64 {
        let value = self.middle * (f64::from(index) / POINTS_PER_DOUBLING).exp2();
        format!("{value:.2e}").parse().unwrap_or(value)
    }

    /// Goes downhill from `start` in ever shorter strides. Returns each value tried with its score, in rising order.
    pub fn search(&self, start: f64, mut score: impl FnMut(f64) -> Result<f64>) -> Result<Vec<Scored<f64>>> {
        let mut best_index = ((start / self.middle).log2() * POINTS_PER_DOUBLING).round() as i32;
        let mut best_score = score(start)?;
        let mut trials = vec![Scored { value: start, score: best_score }];
        for stride in [4, -4, 2, -2, 1, -1] {
            while let value = self.at(best_index + stride)
                && (self.least..=self.most).contains(&value)
                && trials.iter().all(|trial| trial.value != value)
            {
                let found = score(value)?;
                trials.push(Scored { value, score: found });
                if found < best_score {
                    best_index += stride;
                    best_score = found;
                }
            }
        }
        trials.sort_by(|a, b| a.value.total_cmp(&b.value));
        Ok(trials)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::choice::lowest;

    #[test]
    fn a_search_ends_within_a_step_of_the_least_point_or_of_its_bound() {
        let grid = LogGrid::of_lengths(Spacing { step: 1.0, extent: 200.0 });
        for (target, expected) in [(0.01, 0.25), (1.3, 1.3), (9.0, 9.0), (333.0, 333.0)] {
            let trials = grid.search(grid.at(0), |length| Ok((length / target).ln().abs())).unwrap();
            let error = (lowest(&trials) / expected).log2().abs();
            assert!(error < 1.0 / POINTS_PER_DOUBLING && trials.len() < 14, "{trials:?}");
        }
    }
}
