//! What all threads draw their training mixtures from.

use num_complex::Complex32;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use separate_audio::{Bands, Framing, resample};
use separate_base::{Error, ErrorKind, Result, around};
use separate_math::random::seeded;

use super::pool::Pool;
use super::rooms::Rooms;
use super::settings::{Purpose, Refining};
use super::speed::Speeds;
use crate::model::Model;

/// Frames in an excerpt.
pub(super) const FRAMES: usize = 32;
/// The hops from one of them to the next. Neighbouring frames overlap so much that they teach little more than one.
pub(super) const STRIDE: usize = 2;
/// The bins of this rate are judged as a waveform. Above them that gains little, and takes longer transforms.
const JUDGED_RATE: u32 = 8000;
/// The samples that all pools together may hold.
const MOST_SAMPLES: usize = 200 << 20;
/// The most of a source that a refiner is tried on.
const TRIAL_SECONDS: usize = 30;
/// People talk over each other at pitches that their solo turns may never reach.
const TALK_SPEEDS: Speeds = Speeds { spread: 0.18, glide: 0.07 };
/// The bins on each side that a source's colour is averaged over, twice.
const COLOUR_REACH: usize = 4;

pub(super) struct Material {
    pub sources: Vec<SourceSound>,
    pub purpose: Purpose,
    /// The even window's, by which excerpts are timed.
    pub framing: Framing,
    /// That of the spectra, which is lopsided for a short delay.
    pub delayed: Framing,
    /// That of the waveform on which stems are judged.
    pub judged: Framing,
    pub bands: Bands,
    pub rooms: Rooms,
    /// Complex Gaussian noise of unit power. None when a source is itself a noise, and so would own any other.
    pub noise: Option<Vec<Complex32>>,
}

pub(super) struct SourceSound {
    pub pool: Pool,
    /// What was kept out of training. With few examples, nothing is.
    pub held_out: Option<Pool>,
    /// Its share of its power in each bin, smoothed.
    pub colour: Vec<f32>,
    pub speeds: Speeds,
}

impl Material {
    /// For a training that will draw `frames` frames of each source.
    pub fn new(models: &[&Model], bands: &Bands, rate: u32, frames: usize, refining: &Refining) -> Result<Self> {
        let Refining { delay_ms, seed, purpose, .. } = *refining;
        let framing = Framing::new(models[0].info.training.window_ms, rate);
        let delayed = framing.with_delay(delay_ms);
        // A lopsided spectrum says little about the error in its span.
        let judged_rate = rate.min(if delayed.is_lopsided() { 2 * JUDGED_RATE } else { JUDGED_RATE });
        let source = |model: &&Model| {
            let (pool, held_out) = pools(model, rate, MOST_SAMPLES / models.len())?;
            let colour = smoothed(&smoothed(&bands.per_bin(model.profile.mean.view())));
            let passes = framing.duration(frames) / model.info.seconds as f32;
            let speeds = if purpose.is_talk() { TALK_SPEEDS } else { speeds(passes) };
            Ok(SourceSound { pool, held_out, colour, speeds })
        };
        // Two at a time, since decoding takes memory.
        let pairs = models.chunks(2).flat_map(|pair| pair.par_iter().map(source).collect::<Vec<_>>());
        let sources: Vec<SourceSound> = pairs.collect::<Result<_>>()?;
        let mut random = seeded(seed, u64::MAX - 2);
        let mut part = || random.sample::<f32, _>(StandardNormal) * 0.5_f32.sqrt();
        let noise = (0..(1 << 15) + bands.bins()).map(|_| Complex32::new(part(), part())).collect();
        Ok(Self {
            sources,
            purpose,
            framing,
            delayed,
            judged: Framing::new(models[0].info.training.window_ms, judged_rate).with_delay(delay_ms),
            bands: bands.clone(),
            rooms: Rooms::new(rate, excerpt_samples(delayed), seed),
            noise: (!models.iter().any(|model| model.is_steady())).then_some(noise),
        })
    }

    /// The frames in use from one frame of training to the next.
    pub fn stride(&self) -> usize {
        (STRIDE as f32 * self.delayed.density()).round() as usize
    }

    /// Whether every source has sound that was kept out of training.
    pub fn has_held_out(&self) -> bool {
        self.sources.iter().all(|source| source.held_out.is_some())
    }
}

impl SourceSound {
    /// What to try a refiner on: what was kept out, or else the start of the examples.
    pub fn trial(&self, rate: u32) -> Vec<f32> {
        let samples = &self.held_out.as_ref().unwrap_or(&self.pool).samples;
        samples.iter().take(TRIAL_SECONDS * rate as usize).map(|sample| f32::from(*sample)).collect()
    }
}

/// A model's examples at `rate`, cut down to at `most` so many samples, and those that were kept out.
fn pools(model: &Model, rate: u32, most: usize) -> Result<(Pool, Option<Pool>)> {
    let recording = model.recording()?;
    let pool = |examples: &[i16]| -> Result<Option<Pool>> {
        let clips = examples.chunks(10 * recording.rate as usize);
        let whole = clips.len() * 10 * rate as usize;
        let mut samples = Vec::with_capacity(whole.min(most));
        for clip in clips.step_by(whole.div_ceil(most).max(1)) {
            let clip = resample(clip.iter().map(|sample| f32::from(*sample)).collect(), recording.rate, rate)?;
            samples.extend(clip.into_iter().map(|sample| sample as i16));
        }
        Ok(Pool::new(samples, rate))
    };
    let silent = || {
        let cause = format!("the examples of {} are silent at {rate} Hz", model.name());
        Error::new(ErrorKind::TooFewExamples, cause)
    };
    Ok((pool(&recording.training)?.ok_or_else(silent)?, pool(&recording.held_out)?))
}

fn smoothed(powers: &[f32]) -> Vec<f32> {
    let near = |bin: usize| &powers[around(bin, COLOUR_REACH, powers.len())];
    (0..powers.len()).map(|bin| near(bin).iter().sum::<f32>() / near(bin).len() as f32).collect()
}

/// The samples under an excerpt's windows.
pub(super) fn excerpt_samples(framing: Framing) -> usize {
    (FRAMES - 1) * framing.hops(STRIDE) + framing.window()
}

/// How far speeds stray, for examples that are passed over so many times. Other speeds keep the network from learning
/// few examples by heart, but they also make voices more alike.
fn speeds(passes: f32) -> Speeds {
    Speeds { spread: (0.003 * passes.sqrt()).clamp(0.02, 0.12), glide: (1.5e-4 * (passes - 100.0)).clamp(0.0, 0.04) }
}
