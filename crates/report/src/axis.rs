//! From values to positions on the page, with round numbers for ticks.

use crate::number;

/// A labelled position.
pub(super) struct Tick {
    pub at: f64,
    pub label: String,
}

/// A linear or logarithmic map from the range of some values to a span of the page.
pub(super) struct Axis {
    low: f64,
    high: f64,
    span: (f64, f64),
    log: bool,
    whole: bool,
}

impl Axis {
    /// Covers `values`, and `margin` times their range beyond each end.
    pub fn covering(values: impl Iterator<Item = f64>, span: (f64, f64), log: bool, margin: f64) -> Self {
        let (mut low, mut high, mut whole) = (f64::INFINITY, f64::NEG_INFINITY, true);
        for value in values {
            let warped = if log { value.log10() } else { value };
            if warped.is_finite() {
                (low, high, whole) = (low.min(warped), high.max(warped), whole && value.fract() == 0.0);
            }
        }
        if low > high {
            (low, high) = (0.0, 1.0);
        }
        let flat = high - low <= 1e-9 * high.abs();
        let pad = if flat { (0.1 * high.abs()).max(0.5) } else { margin * (high - low) };
        Self { low: low - pad, high: high + pad, span, log, whole }
    }

    /// Where `value` goes; not finite if it cannot be shown.
    pub fn place(&self, value: f64) -> f64 {
        let warped = if self.log { value.log10() } else { value };
        self.span.0 + (warped - self.low) / (self.high - self.low) * (self.span.1 - self.span.0)
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let decades = self.high - self.low;
        let values = match self.log {
            false => round_values(self.low, self.high, self.whole),
            true if decades < 0.8 => round_values(10f64.powf(self.low), 10f64.powf(self.high), self.whole),
            true if decades < 2.5 => (self.low.floor() as i32..=self.high as i32)
                .flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)))
                .filter(|value| (self.low..=self.high).contains(&value.log10()))
                .collect(),
            true => round_values(self.low, self.high, true).into_iter().map(|power| 10f64.powf(power)).collect(),
        };
        values.into_iter().map(|value| Tick { at: self.place(value), label: number(value) }).collect()
    }
}

/// About five multiples of 1, 2 or 5 times a power of ten.
fn round_values(low: f64, high: f64, whole: bool) -> Vec<f64> {
    let least = ((high - low) / 7.0).max(if whole { 1.0 } else { 0.0 });
    let power = 10f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|&step| step >= least);
    let step = step.unwrap_or(10.0 * power);
    let first = (low / step).ceil();
    (0..9).map(|i| (first + f64::from(i)) * step).take_while(|&value| value <= high).collect()
}
