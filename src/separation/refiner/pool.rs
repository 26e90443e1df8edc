//! A source's examples, ready to have excerpts drawn from them at any speed and in any room.

use std::sync::Arc;

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand_distr::StandardNormal;
use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use crate::audio::resample;
use crate::model::Model;
use crate::random::{Random, seeded};
use crate::{Error, Result};

/// Blocks in a second. An excerpt's middle falls in a block that is chosen by its level.
const BLOCKS: usize = 2;
const ROOMS: usize = 24;
const LONGEST_REVERBERATION: f32 = 0.6;

pub(super) struct Pool {
    samples: Vec<i16>,
    /// Examples that were kept out of training, or failing that some that were not.
    pub trial: Vec<f32>,
    pub held_out: bool,
    /// The RMS of `samples`, not counting long silences.
    pub level: f32,
    block: usize,
    blocks: WeightedIndex<f32>,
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
        let trial = convert(&trial[..trial.len().min(30 * recording.rate as usize)])?;

        let block = rate as usize / BLOCKS;
        let power =
            |block: &[i16]| block.iter().map(|sample| f32::from(*sample).powi(2)).sum::<f32>() / block.len() as f32;
        let powers: Vec<f32> = samples.chunks(block).map(power).collect();
        let usual = powers.iter().map(|power| power * power).sum::<f32>() / powers.iter().sum::<f32>();
        let weights: Vec<f32> = powers.iter().map(|power| (30.0 * power / usual).min(1.0)).collect();
        let level = (crate::linalg::math::dot(&weights, &powers) / weights.iter().sum::<f32>()).sqrt();
        let silent = |_| Error::Invalid(format!("the examples of {} are silent at {rate} Hz", model.name()));
        Ok(Self { samples, trial, held_out, level, block, blocks: WeightedIndex::new(weights).map_err(silent)? })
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

/// Made-up rooms: direct sound, then noise that dies away.
pub(super) struct Rooms {
    /// The samples at the start of a reverberated stretch that lack their past, and are of no use.
    pub lead_in: usize,
    responses: Vec<Vec<Complex32>>,
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
}

impl Rooms {
    /// Rooms for excerpts of up to `length` samples.
    pub fn new(rate: u32, length: usize, seed: u64) -> Self {
        // The second half of a tail is more than 30 dB down, and is left out.
        let lead_in = (LONGEST_REVERBERATION / 2.0 * rate as f32) as usize;
        let size =
            ((length + lead_in).div_ceil(1024)..).find(|size| crate::audio::is_smooth(*size)).unwrap_or(1) * 1024;
        let mut planner = RealFftPlanner::new();
        let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
        let mut random = seeded(seed, u64::MAX - 1);
        let response = |_| {
            let samples_to_die = random.random_range(0.1..LONGEST_REVERBERATION) * rate as f32;
            let (mut taps, mut spectrum) = (forward.make_input_vec(), forward.make_output_vec());
            for (index, tap) in taps[..lead_in].iter_mut().enumerate().skip(rate as usize / 400) {
                *tap = random.sample::<f32, _>(StandardNormal) * 1e-3_f32.powf(index as f32 / samples_to_die);
            }
            let direct_db: f32 = random.random_range(0.0..14.0);
            taps[0] = crate::linalg::math::dot(&taps, &taps).sqrt() * 10.0_f32.powf(direct_db / 20.0);
            let scale = 1.0 / (crate::linalg::math::dot(&taps, &taps).sqrt() * size as f32);
            let _ = forward.process(&mut taps, &mut spectrum);
            spectrum.into_iter().map(|bin| bin * scale).collect()
        };
        Self { lead_in, responses: (0..ROOMS).map(response).collect(), forward, inverse }
    }

    /// The length of the stretches that [`Self::reverberate`] takes.
    pub fn size(&self) -> usize {
        self.forward.len()
    }

    pub fn reverberate(&self, random: &mut Random, samples: &mut [f32]) {
        let mut spectrum = self.forward.make_output_vec();
        // These fail only on buffers of another size.
        let _ = self.forward.process(samples, &mut spectrum);
        spectrum.iter_mut().zip(&self.responses[random.random_range(0..ROOMS)]).for_each(|(bin, room)| *bin *= room);
        let _ = self.inverse.process(&mut spectrum, samples);
    }
}
