//! What a source sounds like on average, and in its pauses.

use ndarray::{Array1, ArrayView1, ArrayView2, Axis};
use separate_base::quantile;

/// Power in each band, on a scale on which the mean spectrum sums to one.
#[derive(Clone)]
pub struct Profile {
    pub mean: Array1<f32>,
    /// The quietest frames: the room tone, if the source has pauses.
    pub pauses: Array1<f32>,
}

impl Profile {
    /// The profile of frames of amplitudes, and their steadiness in decibels.
    pub(super) fn measure(frames: ArrayView2<'_, f32>) -> (Self, f32) {
        let power = frames.mapv(|amplitude| amplitude * amplitude);
        let mut audible: Vec<_> =
            power.rows().into_iter().map(|row| (row.sum(), row)).filter(|row| row.0 > 0.0).collect();
        audible.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mean_of = |rows: &[(f32, ArrayView1<'_, f32>)]| {
            rows.iter().fold(Array1::zeros(frames.ncols()), |sum: Array1<f32>, row| sum + row.1)
                / rows.len().max(1) as f32
        };
        let (mean, pauses) = (mean_of(&audible), mean_of(&audible[audible.len() / 50..audible.len().div_ceil(10)]));
        let total = mean.sum().max(f32::MIN_POSITIVE);
        let floor = power.map_axis(Axis(0), |band| quantile(&mut band.to_vec(), 0.2).unwrap_or(0.0));
        (Self { mean: mean / total, pauses: pauses / total }, 10.0 * (floor.sum() / total).max(1e-10).log10())
    }

    /// The level of the pauses against the mean, in decibels. The lowest bands hold only rumble, and are left out.
    pub fn pause_db(&self) -> f32 {
        10.0 * self.pauses.iter().skip(self.pauses.len() / 40).sum::<f32>().max(1e-10).log10()
    }

    /// How much two sources' pauses differ in colour: the deviation, in decibels, of their ratio over frequency.
    pub fn pause_difference_db(&self, other: &Self) -> f32 {
        let group = self.pauses.len().min(other.pauses.len()).div_ceil(40);
        let pairs = self.pauses.exact_chunks(group).into_iter().zip(other.pauses.exact_chunks(group));
        Array1::from_iter(pairs.map(|(a, b)| 10.0 * ((a.sum() + 1e-12) / (b.sum() + 1e-12)).log10())).std(0.0)
    }
}
