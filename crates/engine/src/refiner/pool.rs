//! A source's examples, ready to have excerpts drawn from them.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use separate_audio::resample;
use separate_base::{Error, ErrorKind, Result};
use separate_math::random::Random;

use crate::model::Model;

/// Blocks in a second. An excerpt's middle falls in a block that is chosen by its level.
const BLOCKS: usize = 2;

pub(super) struct Pool {
    samples: Vec<i16>,
    pub trial: Trial,
    /// The RMS of `samples`, not counting long silences.
    pub level: f32,
    block: usize,
    blocks: WeightedIndex<f32>,
}

/// Examples to try a refiner on.
pub struct Trial {
    pub samples: Vec<f32>,
    /// Whether they were kept out of training. With few examples, none are.
    pub held_out: bool,
}

impl Pool {
    /// Holds at most `most` samples at `rate`.
    pub fn new(model: &Model, rate: u32, most: usize) -> Result<Self> {
        let recording = model.recording()?;
        let convert =
            |part: &[i16]| resample(part.iter().map(|sample| f32::from(*sample)).collect(), recording.rate, rate);
        let clips = recording.training.chunks(10 * recording.rate as usize);
        let wanted = (clips.len() * 10 * rate as usize).min(most);
        let mut samples = Vec::with_capacity(wanted);
        for clip in clips.clone().step_by((clips.len() * 10 * rate as usize).div_ceil(wanted)) {
            samples.extend(convert(clip)?.into_iter().map(|sample| sample as i16));
        }
        let held_out = !recording.held_out.is_empty();
        let trial = if held_out { &recording.held_out } else { &recording.training };
        let trial = Trial { samples: convert(&trial[..trial.len().min(30 * recording.rate as usize)])?, held_out };

        let block = rate as usize / BLOCKS;
        let power =
            |block: &[i16]| block.iter().map(|sample| f32::from(*sample).powi(2)).sum::<f32>() / block.len() as f32;
        let powers: Vec<f32> = samples.chunks(block).map(power).collect();
        let silent = || {
            let cause = format!("the examples of {} are silent at {rate} Hz", model.name());
            Error::new(ErrorKind::TooFewExamples, cause)
        };
        if powers.iter().all(|power| *power == 0.0) {
            return Err(silent());
        }
        let usual = powers.iter().map(|power| power * power).sum::<f32>() / powers.iter().sum::<f32>();
        let weights: Vec<f32> = powers.iter().map(|power| (30.0 * power / usual).min(1.0)).collect();
        let level = (separate_simd::math::dot(&weights, &powers) / weights.iter().sum::<f32>()).sqrt();
        Ok(Self { samples, trial, level, block, blocks: WeightedIndex::new(weights).map_err(|_| silent())? })
    }

    /// Fills `out` with a random stretch, going round the end if need be.
    pub fn draw(&self, random: &mut Random, out: &mut [f32]) {
        let middle = random.sample(&self.blocks) * self.block + random.random_range(0..self.block);
        let mut start = (middle as isize - out.len() as isize / 2).rem_euclid(self.samples.len() as isize) as usize;
        let mut out = out;
        while !out.is_empty() {
            let (part, later) = out.split_at_mut(out.len().min(self.samples.len() - start));
            part.iter_mut().zip(&self.samples[start..]).for_each(|(out, sample)| *out = f32::from(*sample));
            (out, start) = (later, 0);
        }
    }
}
