//! The frequency axis of a picture. It goes by the square root, which leaves room for both pitch and hiss.

/// Pixels from top to bottom.
pub(super) const ROWS: usize = 192;

/// A label on an axis, and how far along it is.
pub(super) struct Mark {
    pub percent: f64,
    pub label: String,
}

#[derive(Clone, Copy)]
pub(super) struct Frequencies {
    pub top_hz: f32,
}

impl Frequencies {
    /// The mean power in each row, from the top, of a spectrum whose bins are `bin_hz` apart, in decibels.
    pub(super) fn rows(self, power: &[f32], bin_hz: f32) -> impl Iterator<Item = f32> {
        let bin = move |row: usize| (self.top_hz * (row as f32 / ROWS as f32).powi(2) / bin_hz).round() as usize;
        (0..ROWS).rev().map(move |row| {
            let first = bin(row).min(power.len() - 1);
            let bins = &power[first..bin(row + 1).clamp(first + 1, power.len())];
            10.0 * (bins.iter().sum::<f32>() / bins.len() as f32 + 1e-30).log10()
        })
    }

    /// Measured from the bottom.
    pub(super) fn marks(self) -> Vec<Mark> {
        let mark = |hertz: f32| Mark {
            percent: 100.0 * f64::from(hertz / self.top_hz).sqrt(),
            label: if hertz < 1000.0 { format!("{hertz} Hz") } else { format!("{} kHz", hertz / 1000.0) },
        };
        [200.0, 1000.0, 2500.0, 5000.0, 10_000.0, 20_000.0]
            .map(mark)
            .into_iter()
            .filter(|mark| mark.percent < 96.0)
            .collect()
    }
}
