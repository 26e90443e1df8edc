//! How much later one microphone has a sound than another, all along the recording.

use std::f32::consts::PI;

use num_complex::Complex32;
use rayon::prelude::*;
use separate_audio::{forward_transform, inverse_transform};
use separate_base::{Progress, Result};

use crate::envelope::highest;
use crate::microphone::Microphone;

const MOST_WINDOWS: usize = 240;
/// Sounds are compared between these frequencies, at this many delays in a second.
const BOTTOM_HZ: usize = 100;
const TOP_HZ: usize = 3400;
const DELAYS_A_SECOND: usize = 32_000;
/// A delay is believed if its correlation is this many times the usual one.
const LEAST_HEIGHT: f32 = 9.5;
/// Delays that differ by fewer seconds than this are of one path from a mouth to two microphones.
const SAME_PATH: f64 = 0.0002;
/// Sound crosses a large room in this many seconds.
const ACROSS_ROOM: f64 = 0.03;
/// The most by which two clocks may differ.
const MOST_DRIFT: f64 = 300e-6;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Delay {
    /// In seconds.
    pub time: f64,
    pub delay: f64,
    /// For each microphone, the gain in decibels with which its sound is in the other at that delay.
    pub gains: [f32; 2],
}

/// The delays of `other` in windows that are spread over the time that both were on. It finds them by generalised
/// cross-correlation with the phase transform (Knapp and Carter 1976).
pub(super) fn measure(one: &Microphone, other: &Microphone, rate: u32, progress: Progress<'_>) -> Result<Vec<Delay>> {
    let (start, end) = (one.placement.start.max(other.placement.start), one.end().min(other.end()));
    // The longer they run, the further they may have drifted.
    let seconds = 2 + ((end - start) / 3600.0) as usize;
    let (size, windows) =
        (seconds * rate as usize, ((2.0 * (end - start) / seconds as f64).ceil() as usize).min(MOST_WINDOWS));
    // As much silence follows a window, or a late sound would pass for an early one.
    let seconds = 2 * seconds;
    let (forward, inverse) = (forward_transform(2 * size), inverse_transform(seconds * DELAYS_A_SECOND));
    let hann: Vec<f32> = (0..size).map(|index| (PI * index as f32 / size as f32).sin().powi(2)).collect();
    let spectrum = |microphone: &mut Microphone, time: f64| -> Result<Vec<Complex32>> {
        let mut samples = microphone.read(rate, (time * f64::from(rate)) as i64 - size as i64 / 2, size)?;
        samples.iter_mut().zip(&hann).for_each(|(sample, weight)| *sample *= weight);
        samples.resize(2 * size, 0.0);
        let mut spectrum = forward.make_output_vec();
        // These fail only on buffers of another size.
        let _ = forward.process(&mut samples, &mut spectrum);
        Ok(spectrum)
    };
    let delay = |(one, other): &mut (Microphone, Microphone), window: usize| {
        progress.report("lining the microphones up", 0, 0)?;
        let time = start + (end - start) * (window as f64 + 0.5) / windows as f64;
        let (one, other, mut phases) = (spectrum(one, time)?, spectrum(other, time)?, inverse.make_input_vec());
        let phase = |bin: Complex32| bin / bin.norm().max(1e-20);
        let bins = BOTTOM_HZ * seconds..one.len().min(TOP_HZ * seconds);
        for bin in bins.clone() {
            phases[bin] = phase(one[bin]).conj() * phase(other[bin]);
        }
        let mut correlation = inverse.make_output_vec();
        let _ = inverse.process(&mut phases, &mut correlation);
        correlation.rotate_right(seconds * DELAYS_A_SECOND / 2);
        let (place, height) = highest(&correlation);
        let delay = place as f64 / DELAYS_A_SECOND as f64 - seconds as f64 / 2.0;
        let turned = |bin: usize| Complex32::cis(2.0 * PI * (bin as f64 / seconds as f64 * delay).fract() as f32);
        let shared: Complex32 = bins.clone().map(|bin| one[bin].conj() * other[bin] * turned(bin)).sum();
        let power = |spectrum: &[Complex32]| spectrum[bins.clone()].iter().map(Complex32::norm_sqr).sum::<f32>();
        let gains = [&one, &other].map(|own| 20.0 * (shared.re.abs() / power(own)).log10());
        Ok((height > LEAST_HEIGHT).then_some(Delay { time, delay, gains }))
    };
    let both = || (one.at(one.placement), other.at(other.placement));
    (0..windows).into_par_iter().with_min_len(16).map_init(both, delay).filter_map(Result::transpose).collect()
}

/// A delay that changes steadily, as that of two clocks does. Each person's voice has its own, a little to one side.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Line {
    /// The delay at time zero.
    pub delay: f64,
    pub drift: f64,
    /// The pairs of measured delays that agree with it.
    pub support: usize,
}

impl Line {
    /// The line that most `delays` agree on. It has no drift unless that fits clearly better.
    pub fn through(delays: &[Delay]) -> Self {
        let (first, last) = extent(delays.iter().map(|delay| delay.time));
        let steps = (MOST_DRIFT * (last - first) / (SAME_PATH / 2.0)) as i64;
        let steady = Self::with_drift(delays, 0.0);
        let mut best = steady;
        for step in (1..=steps).flat_map(|step| [step, -step]) {
            let line = Self::with_drift(delays, MOST_DRIFT * step as f64 / steps as f64);
            if line.support > best.support {
                best = line;
            }
        }
        let drift = best.least_squares_drift(delays);
        let is_steady = drift.abs() * (last - first) < SAME_PATH / 4.0 || 4 * steady.support > 3 * best.support;
        if is_steady && steady.least_squares_drift(delays).abs() * (last - first) < SAME_PATH / 4.0 {
            return steady;
        }
        Self::with_drift(delays, drift)
    }

    /// Whether sound could have taken so much longer or shorter than the line says.
    pub fn explains(self, delay: Delay) -> bool {
        (delay.delay - self.drift * delay.time - self.delay).abs() < ACROSS_ROOM
    }

    /// The first and the last time at which it holds. A delay that no others agree with may be on it by chance.
    pub fn extent(self, delays: &[Delay]) -> (f64, f64) {
        let agree = |one: &Delay, other: &Delay| {
            (other.delay - one.delay - self.drift * (other.time - one.time)).abs() < SAME_PATH
        };
        let is_sure =
            |one: &&Delay| self.explains(**one) && delays.iter().filter(|other| agree(one, other)).count() > 2;
        extent(delays.iter().filter(is_sure).map(|delay| delay.time))
    }

    pub fn with_drift(delays: &[Delay], drift: f64) -> Self {
        let mut left: Vec<f64> = delays.iter().map(|delay| delay.delay - drift * delay.time).collect();
        left.sort_by(f64::total_cmp);
        let later = |index: usize| left[index + 1..].partition_point(|other| other - left[index] < SAME_PATH);
        let pairs: Vec<usize> = (0..left.len()).map(later).collect();
        let Some(commonest) = (0..left.len()).max_by_key(|index| pairs[*index]) else { return Self::default() };
        let near = (0..left.len()).filter(|index| (left[*index] - left[commonest]).abs() < ACROSS_ROOM);
        let (earliest, latest) = extent(near.clone().filter(|index| pairs[*index] > 0).map(|index| left[index]));
        Self { delay: (earliest + latest) / 2.0, drift, support: near.map(|index| pairs[index]).sum() }
    }

    fn least_squares_drift(self, delays: &[Delay]) -> f64 {
        let (mut products, mut squares) = (0.0, f64::MIN_POSITIVE);
        for one in delays.iter().filter(|delay| self.explains(**delay)) {
            for other in delays {
                let (time, delay) = (other.time - one.time, other.delay - one.delay);
                if (delay - self.drift * time).abs() < SAME_PATH {
                    products += time * delay;
                    squares += time * time;
                }
            }
        }
        products / squares
    }
}

/// The least and the greatest of some `values`, or zeros.
fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.map(|value| (value, value)).reduce(|all, one| (all.0.min(one.0), all.1.max(one.1))).unwrap_or_default()
}
