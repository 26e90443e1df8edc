//! What the detector is shown of a frame, and the zones of frequency in which it says whose the sound is.

use std::ops::Range;

use num_complex::Complex32;
use separate_simd::math;

use super::survey::Survey;
use crate::loudness::Loudness;
use crate::spectra::{BIN_HZ, Grid};

/// Bands are single bins where harmonics tell voices apart, and wider above: up to each frequency, so many bins.
const BAND_WIDTHS: [(f32, usize); 3] = [(2000.0, 1), (4000.0, 2), (f32::INFINITY, 6)];
const FIRST_BIN: usize = 2;
const ZONE_BANDS: usize = 2;
/// The least power that the network can tell from none, against that of loud speech.
const FLOOR: f32 = 1e-7;
/// About the deviation of a band's log power in speech.
const SPREAD: f32 = 3.0;

#[derive(Clone)]
pub struct Features {
    /// The bins of each band.
    bands: Vec<Range<usize>>,
    /// The bands of each zone.
    zones: Vec<Range<usize>>,
    /// What brings a power to the scale on which loud speech has a power of one.
    unit: f32,
    /// The mean over the speech of each band's log power.
    pub means: Vec<f32>,
}

impl Features {
    /// The features of a recording whose speech has not been measured yet.
    pub fn uncentred(grid: Grid, loudness: Loudness) -> Self {
        let (mut bands, mut start) = (Vec::new(), FIRST_BIN);
        for (top_hz, width) in BAND_WIDTHS {
            while (start as f32) < top_hz / BIN_HZ && start + width <= grid.bins() {
                bands.push(start..start + width);
                start += width;
            }
        }
        let zones =
            (0..bands.len()).step_by(ZONE_BANDS).map(|first| first..bands.len().min(first + ZONE_BANDS)).collect();
        let unit = 10.0_f32.powf(-loudness.loud / 10.0);
        Self { means: vec![0.0; bands.len()], bands, zones, unit }
    }

    pub(super) fn new(survey: &Survey) -> Self {
        let mut features = Self::uncentred(survey.grid, survey.loudness);
        let speech: Vec<usize> = (0..survey.len()).filter(|frame| survey.is_speech(*frame)).collect();
        let (mut means, mut values) = (features.means.clone(), features.means.clone());
        for frame in &speech {
            features.powers(survey.spectrum(*frame), &mut values);
            features.describe(&mut values);
            math::add_scaled(&mut means, SPREAD / speech.len() as f32, &values);
        }
        features.means = means;
        features
    }

    pub fn bands(&self) -> usize {
        self.bands.len()
    }

    pub fn zones(&self) -> usize {
        self.zones.len()
    }

    /// The frequency at which each zone ends.
    pub fn zone_tops(&self) -> Vec<f32> {
        self.zones.iter().map(|zone| (self.bands[zone.end - 1].end as f32 - 0.5) * BIN_HZ).collect()
    }

    /// Writes the power in each band.
    #[inline(always)]
    pub fn powers(&self, spectrum: &[Complex32], out: &mut [f32]) {
        let singles = self.bands.partition_point(|band| band.len() == 1);
        for (out, bin) in out[..singles].iter_mut().zip(&spectrum[FIRST_BIN..]) {
            *out = bin.norm_sqr() * self.unit;
        }
        for (out, band) in out[singles..].iter_mut().zip(&self.bands[singles..]) {
            *out = spectrum[band.clone()].iter().map(Complex32::norm_sqr).sum::<f32>() * self.unit;
        }
    }

    /// Sums the `powers` of bands into zones.
    #[inline(always)]
    pub fn zone_powers(&self, powers: &[f32], out: &mut [f32]) {
        for (out, zone) in out.iter_mut().zip(&self.zones) {
            *out = powers[zone.clone()].iter().sum();
        }
    }

    /// Replaces the powers of bands by the network's input.
    #[inline(always)]
    pub fn describe(&self, powers: &mut [f32]) {
        for (value, mean) in powers.iter_mut().zip(&self.means) {
            *value = (math::ln(*value + FLOOR) - mean) / SPREAD;
        }
    }
}
