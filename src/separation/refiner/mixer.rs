//! Endless training mixtures, with the troubles of real recordings in them.

use std::f32::consts::PI;

use ndarray::{Array2, Array3, s};
use rand::RngExt;
use rand_distr::StandardNormal;
use realfft::num_complex::Complex32;

use super::loss::Targets;
use super::pool::{Pool, Rooms};
use crate::audio::{Bands, Stft, hop_size, is_smooth};
use crate::linalg::{math, vectorized};
use crate::model::Model;
use crate::random::{Random, seeded};
use crate::separation::level::{Level, memory};
use crate::separation::rows::row_mut;
use crate::{Result, knob};

/// The samples that all pools together may hold.
const MOST_SAMPLES: usize = 200 << 20;
/// The mean power in a band of a source at its usual level.
const SOURCE_POWER: f32 = 2.0;

/// What all threads draw their mixtures from.
pub(super) struct Material {
    pub pools: Vec<Pool>,
    pub rate: u32,
    window_ms: f32,
    bands: Bands,
    frames: usize,
    /// Each source's share of its power in each bin.
    colours: Vec<Vec<f32>>,
    /// A longer window sees the same sound as if it were faster and higher.
    speeds: Vec<Stft>,
    rooms: Rooms,
    /// Complex Gaussian noise of unit power. None when a source is itself a noise, and so would own any other.
    noise: Option<Vec<Complex32>>,
}

impl Material {
    /// For excerpts of `frames` frames, at speeds within `spread` of the true one.
    pub fn new(models: &[&Model], bands: &Bands, frames: usize, spread: f32, seed: u64) -> Result<Self> {
        let rate = models.iter().fold(u32::MAX, |rate, model| rate.min(model.info.rate));
        let pools =
            models.iter().map(|model| Pool::new(model, rate, MOST_SAMPLES / models.len())).collect::<Result<_>>()?;
        let window_ms = models[0].info.training.window_ms;
        let half = 2 * hop_size(window_ms, rate);
        let halves = (half as f32 * (1.0 - spread)) as usize..=(half as f32 * (1.0 + spread)) as usize;
        let speeds: Vec<Stft> =
            halves.filter(|size| is_smooth(*size) || *size == half).map(|half| Stft::new(2 * half)).collect();
        let longest = speeds.iter().map(Stft::size).max().unwrap_or(0) * (frames * stride() + 4) / 4;
        let colour = |model: &&Model| bands.per_bin(model.profile.mean.view());
        let mut random = seeded(seed, u64::MAX - 2);
        let mut part = || random.sample::<f32, _>(StandardNormal) * 0.5_f32.sqrt();
        let noise = (0..(1 << 15) + bands.bins()).map(|_| Complex32::new(part(), part())).collect();
        Ok(Self {
            pools,
            rate,
            window_ms,
            bands: bands.clone(),
            frames,
            colours: models.iter().map(colour).collect(),
            speeds,
            rooms: Rooms::new(rate, longest, seed),
            noise: (!models.iter().any(|model| model.is_steady())).then_some(noise),
        })
    }
}

/// One thread's memory for mixing.
pub(super) struct Mixer<'a> {
    material: &'a Material,
    speeds: Vec<Stft>,
    level: Level,
    pub trouble: f32,
    pub compress: f32,
    samples: Vec<f32>,
    /// Frames by sources by bins.
    spectra: Array3<Complex32>,
}

/// Where mixtures go: their amplitudes, the gains to the standard level, and the terms of their error.
pub(super) struct Batch<'a> {
    pub amplitudes: &'a mut Array2<f32>,
    pub gains: &'a mut [f32],
    pub targets: &'a mut Targets,
}

impl<'a> Mixer<'a> {
    pub fn new(material: &'a Material) -> Self {
        let spectra = Array3::default((material.frames, material.pools.len(), material.bands.bins()));
        let (speeds, level) = (material.speeds.clone(), Level::new(material.window_ms));
        Self {
            material,
            speeds,
            level,
            trouble: 1.0,
            compress: 0.0,
            samples: vec![0.0; material.rooms.size()],
            spectra,
        }
    }

    /// Fills every row of `batch` with excerpts.
    pub fn fill(&mut self, random: &mut Random, batch: &mut Batch<'_>) {
        for start in (0..batch.gains.len()).step_by(self.material.frames) {
            let (line, room) = (self.line(random), random.random_bool((self.trouble * knob!("PROOM", 0.2)) as f64));
            let (sources, mut power) = (self.material.pools.len(), 0.0);
            let odd_one = random.random_range(0..sources);
            let scene: f32 = random.random();
            let (p1, p2, p3) = (knob!("PSOLO", 0.12), knob!("PQUIET", 0.12), knob!("PTURN", 0.15));
            for source in 0..sources {
                let mut decibels = random.random_range(-1.0..1.0) * knob!("GAIN", 4.0);
                let mut heard = 0..self.material.frames;
                if scene < p1 {
                    // With many sources, most are silent most of the time.
                    heard = if source == odd_one || (sources > 2 && random.random_bool(0.3)) { heard } else { 0..0 };
                } else if scene < p1 + p2 {
                    decibels -= if source == odd_one { random.random_range(5.0..18.0) } else { 0.0 };
                } else if scene < p1 + p2 + p3 && (source == odd_one || random.random_bool(0.5)) {
                    let change = random.random_range(heard.clone());
                    heard = if random.random() { 0..change } else { change..heard.end };
                }
                let gain = 10.0_f32.powf(decibels / 20.0);
                power += SOURCE_POWER * gain * gain * if heard.is_empty() { 0.0 } else { 1.0 };
                self.play(random, source, gain, heard, &line, room);
            }
            self.add_noise(random, power, &line);
            // What came before the excerpt: mostly more of the same, but also other voices, or nothing.
            let past = memory(self.material.window_ms).saturating_sub(self.material.frames / 2);
            let spread = if random.random_bool(0.2) { 12.0 } else { 3.0 };
            let past = if random.random_bool(0.1) { random.random_range(0..=past) } else { past };
            self.level.restart(past, power * 10.0_f32.powf(random.random_range(-spread..spread) / 10.0));
            self.write(start, batch);
        }
    }

    /// The gain in each bin of what all sources pass through: a microphone, and perhaps a telephone line.
    fn line(&self, random: &mut Random) -> Vec<f32> {
        let bands = &self.material.bands;
        let mut gains = self.colouring(random, 0.0);
        if random.random_bool((self.trouble * knob!("PMIC", 0.25)) as f64) {
            gains = self.colouring(random, knob!("MIC", 8.0));
        }
        if random.random_bool((self.trouble * knob!("PPHONE", 0.15)) as f64) {
            let low = if random.random_bool(0.85) { random.random_range(120.0..400.0) } else { 1.0 };
            let high = if random.random_bool(0.7) {
                random.random_range(3000.0..4200.0)
            } else {
                random.random_range(4200.0..12_000.0)
            };
            let orders = [random.random_range(2.0..9.0), random.random_range(4.0..30.0)];
            for (bin, gain) in gains.iter_mut().enumerate() {
                let hertz = bands.hertz(bin) + 1.0;
                let stop = math::exp(2.0 * orders[0] * math::ln(low / hertz))
                    + math::exp(2.0 * orders[1] * math::ln(hertz / high));
                *gain *= (1.0 / (1.0 + stop).sqrt()).max(1e-5);
            }
        }
        gains
    }

    /// A smooth random gain over the bins, which tilts by up to `decibels` each way.
    fn colouring(&self, random: &mut Random, decibels: f32) -> Vec<f32> {
        let nepers = decibels * std::f32::consts::LN_10 / 20.0;
        let [tilt, bow, wave] = [1.0, 0.4, 0.25].map(|share| share * nepers * random.random_range(-1.0_f32..1.0));
        let gain = |bin: usize| {
            // From 1 at the bottom to −1 at the top, with zero at 1.7 kHz; then two more Chebyshev polynomials.
            let x = 2.0 / (1.0 + self.material.bands.hertz(bin) / 1700.0) - 1.0;
            math::exp(tilt * x * 1.3 + bow * (2.0 * x * x - 1.0) + wave * x * (4.0 * x * x - 3.0))
        };
        (0..self.material.bands.bins()).map(gain).collect()
    }

    /// Writes one source's spectra.
    fn play(
        &mut self,
        random: &mut Random,
        source: usize,
        gain: f32,
        heard: std::ops::Range<usize>,
        line: &[f32],
        room: bool,
    ) {
        let Material { pools, rooms, colours, bands, frames, .. } = self.material;
        self.spectra.slice_mut(s![.., source, ..]).fill(Complex32::ZERO);
        if heard.is_empty() {
            return;
        }
        let mut filter = self.colouring(random, knob!("TILT", 3.0));
        filter.iter_mut().zip(line).for_each(|(gain, line)| *gain *= line);
        // The filter leaves the source's level as it was, within reason. One side of a spectrum has a quarter of the power.
        let passed = math::sum_pairs(&filter, &colours[source], |gain, share| gain * gain * share).max(0.01);
        let scale = gain * (4.0 * SOURCE_POWER * bands.len() as f32 / passed).sqrt() / pools[source].level;
        let scale = if random.random() { scale } else { -scale };

        let speed = random.random_range(0..self.speeds.len());
        let stft = &mut self.speeds[speed];
        let (size, hop) = (stft.size(), stft.size() * stride() / 4);
        let samples = if room {
            pools[source].draw(random, &mut self.samples);
            rooms.reverberate(random, &mut self.samples);
            &mut self.samples[rooms.lead_in..][..(frames - 1) * hop + size]
        } else {
            let samples = &mut self.samples[..(frames - 1) * hop + size];
            pools[source].draw(random, samples);
            samples
        };
        for (edge, direction) in [(heard.start, 1.0), (heard.end, -1.0)].into_iter().filter(|edge| edge.0 % frames > 0)
        {
            let at = (edge * hop + size / 2) as f32;
            for (index, sample) in samples.iter_mut().enumerate() {
                *sample *= (0.5 + direction * (index as f32 - at) * PI / size as f32).clamp(0.0, 1.0);
            }
        }
        for frame in 0..*frames {
            let out = self.spectra.slice_mut(s![frame, source, ..]).into_slice().unwrap_or_default();
            for ((out, bin), gain) in out.iter_mut().zip(stft.analyse(&samples[frame * hop..])).zip(&filter) {
                *out = bin * (gain * scale);
            }
        }
    }

    /// Adds a noise that belongs to all sources equally, so that the refiner learns not to hand it to whoever talks.
    fn add_noise(&mut self, random: &mut Random, power: f32, line: &[f32]) {
        let Some(noise) =
            self.material.noise.as_ref().filter(|_| random.random_bool((self.trouble * knob!("PNOISE", 0.12)) as f64))
        else {
            return;
        };
        let (bands, slope) = (&self.material.bands, random.random_range(0.0..1.0));
        let mut colour = self.colouring(random, 8.0);
        for (bin, (gain, line)) in colour.iter_mut().zip(line).enumerate() {
            *gain *= line * math::exp(-slope * math::ln(1.0 + bands.hertz(bin) / 150.0));
        }
        let power = power * bands.len() as f32 * 10.0_f32.powf(-random.random_range(8.0..32.0) / 10.0);
        let scale = (power / math::dot(&colour, &colour)).sqrt() / self.material.pools.len() as f32;
        for mut frame in self.spectra.outer_iter_mut() {
            let noise = &noise[random.random_range(0..noise.len() - colour.len())..];
            for spectrum in frame.rows_mut() {
                let bins = spectrum.into_slice().unwrap_or_default().iter_mut();
                bins.zip(noise).zip(&colour).for_each(|((bin, noise), gain)| *bin += noise * (gain * scale));
            }
        }
    }

    /// Adds up the sources, into the rows from `start` on.
    fn write(&mut self, start: usize, Batch { amplitudes, gains, targets }: &mut Batch<'_>) {
        let bands = &self.material.bands;
        let mut weights = vec![0.0; bands.bins()];
        let (mut mixture, mut bins) = (vec![Complex32::ZERO; bands.bins()], vec![0.0; bands.bins()]);
        vectorized(
            #[inline(always)]
            || {
                for (frame, sources) in (start..).zip(self.spectra.outer_iter()) {
                    let sources = sources.to_slice().unwrap_or_default().chunks_exact(bands.bins());
                    mixture.fill(Complex32::ZERO);
                    for source in sources.clone() {
                        mixture.iter_mut().zip(source).for_each(|(sum, bin)| *sum += bin);
                    }
                    bins.iter_mut().zip(&mixture).for_each(|(power, bin)| *power = bin.norm_sqr());
                    let amplitudes = row_mut(amplitudes.view_mut(), frame);
                    bands.amplitudes(&bins, amplitudes);
                    for _ in 0..stride() {
                        gains[frame] = self.level.gain(amplitudes);
                    }
                    for (weight, power) in weights.iter_mut().zip(&mut bins) {
                        *weight = math::exp(-self.compress * math::ln(*power / 30.0 + 1e-3));
                        *power *= *weight;
                    }
                    bands.gather(&bins, row_mut(targets.power.view_mut(), frame));
                    let agreements = row_mut(targets.agreement.view_mut(), frame).chunks_exact_mut(bands.len());
                    for (index, (source, agreement)) in sources.zip(agreements).enumerate() {
                        bins.iter_mut().zip(source).for_each(|(power, bin)| *power = bin.norm_sqr());
                        targets.energy[(frame, index)] = math::dot(&bins, &weights);
                        for (((out, x), s), weight) in bins.iter_mut().zip(&mixture).zip(source).zip(&weights) {
                            *out = weight * (x.re * s.re + x.im * s.im);
                        }
                        bands.gather(&bins, agreement);
                    }
                }
            },
        );
    }
}
pub fn stride() -> usize {
    knob!("STRIDE", 2.0) as usize
}
