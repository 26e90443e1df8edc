//! How loud a microphone is, a hundred times a second.

use separate_audio::{forward_transform, inverse_transform};
use separate_base::{Progress, Result, quantile};

use crate::microphone::{Microphone, Placement};

pub(super) const STEPS_A_SECOND: f64 = 100.0;
/// A sound is measured as its change over this many seconds, which weighs speech above hum and rumble.
const LAG: f64 = 0.0005;
/// The stretches of one microphone that are looked for in another, and the most steps in each.
const STRETCHES: usize = 32;
const STRETCH_STEPS: usize = 3000;
/// A match is as good as the best if it has this share of its height.
const ALIKE: f32 = 0.85;

/// By the file's own clock.
pub(super) struct Envelope {
    powers: Vec<f32>,
    /// The power of a pause, and of loud speech.
    pub floor: f32,
    pub loud: f32,
}

impl Envelope {
    pub fn measure(microphone: &mut Microphone, progress: Progress<'_>) -> Result<Self> {
        let (format, frames) = (microphone.file.format(), microphone.file.frames());
        let (rate, lag, mut powers) = (format.rate as usize, format.frame_at(LAG) as usize, Vec::new());
        for first in (0..frames).step_by(rate) {
            progress.report("measuring the microphones", first, frames)?;
            let second = microphone.stored(first as i64, rate)?;
            let start = |step: usize| step * rate / STEPS_A_SECOND as usize;
            for step in 0..STEPS_A_SECOND as usize {
                let samples = &second[start(step)..start(step + 1)];
                let changes = samples[lag..].iter().zip(samples).map(|(now, before)| (now - before).powi(2));
                powers.push(changes.sum::<f32>() / samples.len() as f32);
            }
        }
        let mut heard: Vec<f32> = powers.iter().copied().filter(|power| *power > 0.0).collect();
        let loud = quantile(&mut heard, 0.99).unwrap_or(1e-12).max(1e-20);
        Ok(Self { floor: quantile(&mut heard, 0.05).unwrap_or(0.0).max(1e-7 * loud), loud, powers })
    }

    /// The mean power from `start` to `end` seconds of the recording, unless that lies outside the file.
    pub fn power(&self, placement: Placement, start: f64, end: f64) -> Option<f32> {
        let step = |time: f64| ((time - placement.start) * (1.0 + placement.drift) * STEPS_A_SECOND).round() as usize;
        let powers = self.powers.get(step(start)..step(end)).filter(|powers| !powers.is_empty())?;
        Some(self.floor + powers.iter().sum::<f32>() / powers.len() as f32)
    }

    /// The times in this file at which the `other` may start, the likeliest first. Their sounds begin together there.
    pub fn starts_of(&self, other: &Self) -> Vec<f64> {
        let (own, others) = (self.onsets(), other.onsets());
        let size = (others.len() + STRETCH_STEPS).next_power_of_two();
        let (forward, inverse) = (forward_transform(size), inverse_transform(size));
        let spectrum = |onsets: &[f32]| {
            let (mut padded, mut spectrum) = (onsets.to_vec(), forward.make_output_vec());
            padded.resize(size, 0.0);
            // These fail only on buffers of another size.
            let _ = forward.process(&mut padded, &mut spectrum);
            spectrum
        };
        let (whole, mut found) = (spectrum(&others), Vec::new());
        // The other file may be much the shorter, and a stretch must still fall in it.
        for first in (0..own.len()).step_by((own.len().min(others.len()) / STRETCHES).max(STRETCH_STEPS / 2)) {
            let mut product = spectrum(&own[first..own.len().min(first + STRETCH_STEPS)]);
            product.iter_mut().zip(&whole).for_each(|(own, other)| *own = own.conj() * other);
            let mut likeness = inverse.make_output_vec();
            let _ = inverse.process(&mut product, &mut likeness);
            let start = |place: usize| first as i64 - place as i64 + if place < others.len() { 0 } else { size as i64 };
            let (best, height) = highest(&likeness);
            // Of a sound that comes several times, the nearest is the likeliest.
            let alike = (0..size).filter(|place| likeness[*place] >= ALIKE * likeness[best].abs());
            let nearest = alike.map(start).min_by_key(|start| start.abs());
            found.extend(nearest.map(|start| (height, start as f64 / STEPS_A_SECOND)));
        }
        found.sort_by(|one, other| other.0.total_cmp(&one.0));
        found.into_iter().map(|(_, start)| start).collect()
    }

    /// How much the level changes at each step. It is bounded, so that faint bleed counts as much as the own voice.
    fn onsets(&self) -> Vec<f32> {
        let change = |pair: &[f32]| ((pair[1] + self.floor) / (pair[0] + self.floor)).ln().clamp(-0.5, 0.5);
        self.powers.windows(2).map(change).collect()
    }
}

/// The place of the value that is furthest from zero, and its height in root mean squares of them all.
pub(super) fn highest(values: &[f32]) -> (usize, f32) {
    let (mut place, mut squares) = (0, f64::MIN_POSITIVE);
    for (index, value) in values.iter().enumerate() {
        squares += f64::from(*value).powi(2);
        if value.abs() > values[place].abs() {
            place = index;
        }
    }
    (place, (f64::from(values[place].abs()) / (squares / values.len() as f64).sqrt()) as f32)
}
