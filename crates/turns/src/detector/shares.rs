//! Whose the sound is in each band, by the detector. It is kept only for overlaps, in a byte for each value.

use std::ops::Range;

use separate_simd::math;

use super::detections::STEPS;

#[derive(Clone, Debug, Default)]
pub struct Shares {
    speakers: usize,
    /// The frequency at which each zone ends.
    zone_tops: Vec<f32>,
    /// The stretches that are held, in order.
    stretches: Vec<Stretch>,
}

#[derive(Clone, Debug)]
struct Stretch {
    frames: Range<usize>,
    /// For each frame, minus the logarithm of each speaker's share of each zone.
    values: Vec<u8>,
}

impl Shares {
    pub fn new(speakers: usize, zone_tops: Vec<f32>) -> Self {
        Self { speakers, zone_tops, stretches: Vec::new() }
    }

    /// Adds the next stretch, from the detector's `scores` for each speaker and zone in each of its frames.
    pub fn push<'a>(&mut self, frames: Range<usize>, scores: impl Iterator<Item = &'a [f32]>) {
        let mut values = Vec::with_capacity(frames.len() * self.speakers * self.zone_tops.len());
        let mut scratch = vec![0.0; self.zone_tops.len()];
        for scores in scores {
            let mut shares = scores.to_vec();
            math::softmax(&mut shares, 1.0, &mut scratch);
            values.extend(shares.iter().map(|share| (0.5 - math::ln(*share) * STEPS) as u8));
        }
        self.stretches.push(Stretch { frames, values });
    }

    /// The zone that a frequency is in. Above the last, it is the last.
    pub fn zone_of(&self, hertz: f32) -> usize {
        self.zone_tops.partition_point(|top| *top < hertz).min(self.zone_tops.len().saturating_sub(1))
    }

    /// Adds `weight` times the logarithm of a speaker's share to each of `scores`, whose zones are `zones`.
    #[inline(always)]
    pub fn add_logs(&self, frame: usize, speaker: usize, weight: f32, zones: &[usize], scores: &mut [f32]) {
        let next = self.stretches.partition_point(|stretch| stretch.frames.end <= frame);
        let Some(stretch) = self.stretches.get(next).filter(|stretch| stretch.frames.contains(&frame)) else { return };
        if speaker >= self.speakers {
            // Someone whom the detector does not know is taken to have half.
            return scores.iter_mut().for_each(|score| *score -= weight * std::f32::consts::LN_2);
        }
        let values =
            &stretch.values[((frame - stretch.frames.start) * self.speakers + speaker) * self.zone_tops.len()..];
        for (score, zone) in scores.iter_mut().zip(zones) {
            *score -= weight / STEPS * f32::from(values[*zone]);
        }
    }
}
