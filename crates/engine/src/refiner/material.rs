//! What all threads draw their training mixtures from.

use num_complex::Complex32;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use separate_audio::{Analyser, Bands, Framing};
use separate_base::Result;
use separate_math::random::seeded;

use super::pool::Pool;
use super::rooms::Rooms;
use super::settings::Refining;
use crate::model::Model;

/// Frames in an excerpt.
pub(super) const FRAMES: usize = 32;
/// The hops from one of them to the next. Neighbouring frames overlap so much that they teach little more than one.
pub(super) const STRIDE: usize = 2;
/// The bins of this rate are judged as a waveform. Above them that gains little, and takes longer transforms.
const JUDGED_RATE: u32 = 8000;
/// The samples that all pools together may hold.
const MOST_SAMPLES: usize = 200 << 20;

pub(super) struct Material {
    pub sources: Vec<SourceSound>,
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
    /// Its share of its power in each bin.
    pub colour: Vec<f32>,
    /// A longer window sees the same sound as if it were faster and higher.
    pub speeds: Vec<Analyser>,
}

impl Material {
    /// For a training that will draw `frames` frames of each source.
    pub fn new(models: &[&Model], bands: &Bands, rate: u32, frames: usize, refining: &Refining) -> Result<Self> {
        let Refining { delay_ms, seed, .. } = *refining;
        let framing = Framing::new(models[0].info.training.window_ms, rate);
        let delayed = framing.with_delay(delay_ms);
        // A lopsided spectrum says little about the error in its span.
        let judged_rate = rate.min(if delayed.is_lopsided() { 2 * JUDGED_RATE } else { JUDGED_RATE });
        let source = |model: &&Model| {
            let passes = framing.duration(frames) / model.info.seconds as f32;
            let speeds = delayed.stretches(speed_spread(passes)).map(Analyser::for_masking).collect();
            let colour = bands.per_bin(model.profile.mean.view());
            Ok(SourceSound { pool: Pool::new(model, rate, MOST_SAMPLES / models.len())?, colour, speeds })
        };
        // Two at a time, since decoding takes memory.
        let pairs = models.chunks(2).flat_map(|pair| pair.par_iter().map(source).collect::<Vec<_>>());
        let sources: Vec<SourceSound> = pairs.collect::<Result<_>>()?;
        let widest =
            sources.iter().flat_map(|source| &source.speeds).map(|speed| speed.framing().window()).max().unwrap_or(0);
        let mut random = seeded(seed, u64::MAX - 2);
        let mut part = || random.sample::<f32, _>(StandardNormal) * 0.5_f32.sqrt();
        let noise = (0..(1 << 15) + bands.bins()).map(|_| Complex32::new(part(), part())).collect();
        Ok(Self {
            sources,
            framing,
            delayed,
            judged: Framing::new(models[0].info.training.window_ms, judged_rate).with_delay(delay_ms),
            bands: bands.clone(),
            rooms: Rooms::new(rate, excerpt_samples(framing.stretched(widest)), seed),
            noise: (!models.iter().any(|model| model.is_steady())).then_some(noise),
        })
    }

    /// The frames in use from one frame of training to the next.
    pub fn stride(&self) -> usize {
        (STRIDE as f32 * self.delayed.density()).round() as usize
    }
}

/// The samples under an excerpt's windows.
pub(super) fn excerpt_samples(framing: Framing) -> usize {
    (FRAMES - 1) * framing.hops(STRIDE) + framing.window()
}

/// How far speeds stray, for examples that are passed over so many times. Other speeds keep the network from learning
/// few examples by heart, but they also make voices more alike.
fn speed_spread(passes: f32) -> f32 {
    (0.003 * passes.sqrt()).clamp(0.02, 0.12)
}
