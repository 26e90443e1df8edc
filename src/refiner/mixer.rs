//! Playing scenes: endless mixtures of the examples, as spectra.

use ndarray::Array2;
use num_complex::Complex32;
use rand::RngExt;

use super::loss::Targets;
use super::material::{FRAMES, Material, STRIDE, excerpt_samples};
use super::scene::{Part, Scene};
use crate::audio::{Analyser, Level};
use crate::linalg::rows::row_mut;
use crate::linalg::{math, vectorized};
use crate::random::Random;

/// The mean power in a band of a source at its usual level.
const SOURCE_POWER: f32 = 2.0;

/// One thread's memory for mixing.
pub(super) struct Mixer<'a> {
    material: &'a Material,
    /// For each source.
    speeds: Vec<Vec<Analyser>>,
    level: Level,
    samples: Vec<f32>,
    /// For each frame, the spectrum of one source after another.
    spectra: Vec<Vec<Complex32>>,
}

/// Where mixtures go: their amplitudes, the gains to the standard level, and the terms of their error.
pub(super) struct Batch<'a> {
    pub amplitudes: &'a mut Array2<f32>,
    pub gains: &'a mut [f32],
    pub targets: &'a mut Targets,
}

impl<'a> Mixer<'a> {
    pub fn new(material: &'a Material) -> Self {
        Self {
            material,
            speeds: material.sources.iter().map(|source| source.speeds.clone()).collect(),
            level: Level::new(material.framing),
            samples: vec![0.0; material.rooms.size()],
            spectra: vec![vec![Complex32::ZERO; material.sources.len() * material.bands.bins()]; FRAMES],
        }
    }

    /// Fills every row of `batch` with excerpts. `augmentation` is as for [`Scene::draw`].
    pub fn fill(&mut self, random: &mut Random, augmentation: f64, batch: &mut Batch<'_>) {
        let Material { sources, bands, framing, noise, .. } = self.material;
        for start in (0..batch.gains.len()).step_by(FRAMES) {
            let scene = Scene::draw(random, bands, sources.len(), FRAMES, augmentation);
            for (source, part) in scene.parts.iter().enumerate() {
                self.play(random, source, part, scene.reverberant);
            }
            let sounding = scene.parts.iter().filter(|part| !part.heard.is_empty());
            let power: f32 = sounding.map(|part| SOURCE_POWER * part.gain * part.gain).sum();
            if let (Some((colour, share)), Some(noise)) = (&scene.noise, noise) {
                self.add_noise(random, noise, colour, share * power * bands.len() as f32);
            }
            // What came before the excerpt: mostly more of the same, but also other voices, or nothing.
            let past =
                if random.random_bool(0.1) { random.random_range(0..Level::memory(*framing)) } else { usize::MAX };
            let bels = if random.random_bool(0.2) { 1.2 } else { 0.3 };
            self.level.restart(past, power * 10.0_f32.powf(random.random_range(-bels..bels)));
            self.write(start, batch);
        }
    }

    /// Writes one source's spectra.
    fn play(&mut self, random: &mut Random, index: usize, Part { gain, heard, filter }: &Part, reverberant: bool) {
        let (Material { rooms, bands, .. }, source) = (self.material, &self.material.sources[index]);
        let own = index * bands.bins()..(index + 1) * bands.bins();
        if heard.is_empty() {
            return self.spectra.iter_mut().for_each(|frame| frame[own.clone()].fill(Complex32::ZERO));
        }
        // The filter leaves the source's level as it was, within reason. Half a spectrum has a quarter of the power.
        let passed = math::sum_pairs(filter, &source.colour, |gain, share| gain * gain * share).max(0.01);
        let scale = gain * (4.0 * SOURCE_POWER * bands.len() as f32 / passed).sqrt() / source.pool.level;
        let scale = if random.random() { scale } else { -scale };

        let analyser = &mut self.speeds[index][random.random_range(0..source.speeds.len())];
        let framing = analyser.framing();
        let (size, hop, length) = (framing.window(), framing.hops(STRIDE), excerpt_samples(framing));
        let samples = if reverberant {
            source.pool.draw(random, &mut self.samples);
            rooms.reverberate(random, &mut self.samples);
            &mut self.samples[rooms.lead_in..][..length]
        } else {
            source.pool.draw(random, &mut self.samples[..length]);
            &mut self.samples[..length]
        };
        for (edge, slope) in [(heard.start, 3.0), (heard.end, -3.0)].into_iter().filter(|edge| edge.0 % FRAMES > 0) {
            let (at, slope) = ((edge * hop + size / 2) as f32, slope / size as f32);
            (0..).zip(&mut *samples).for_each(|(n, sample)| *sample *= (0.5 + slope * (n as f32 - at)).clamp(0.0, 1.0));
        }
        for (frame, spectra) in self.spectra.iter_mut().enumerate() {
            let (out, bins) = (&mut spectra[own.clone()], analyser.analyse(&samples[frame * hop..]));
            out.iter_mut().zip(bins).zip(filter).for_each(|((out, bin), gain)| *out = bin * (gain * scale));
            // A shorter window has fewer bins.
            out[bins.len().min(own.len())..].fill(Complex32::ZERO);
        }
    }

    /// Adds a noise that belongs to all sources equally, so that the refiner learns not to hand it to whoever talks.
    fn add_noise(&mut self, random: &mut Random, noise: &[Complex32], colour: &[f32], power: f32) {
        let scale = (power / math::dot(colour, colour)).sqrt() / self.material.sources.len() as f32;
        for frame in &mut self.spectra {
            let noise = &noise[random.random_range(0..noise.len() - colour.len())..];
            for spectrum in frame.chunks_exact_mut(colour.len()) {
                spectrum
                    .iter_mut()
                    .zip(noise)
                    .zip(colour)
                    .for_each(|((bin, noise), gain)| *bin += noise * (gain * scale));
            }
        }
    }

    /// Adds up the sources, into the rows from `start` on.
    fn write(&mut self, start: usize, Batch { amplitudes, gains, targets }: &mut Batch<'_>) {
        let bands = &self.material.bands;
        let (mut mixture, mut bins) = (vec![Complex32::ZERO; bands.bins()], vec![0.0; bands.bins()]);
        vectorized(
            #[inline(always)]
            || {
                for (frame, sources) in (start..).zip(&self.spectra) {
                    let sources = sources.chunks_exact(bands.bins());
                    mixture.fill(Complex32::ZERO);
                    for source in sources.clone() {
                        mixture.iter_mut().zip(source).for_each(|(sum, bin)| *sum += bin);
                    }
                    bins.iter_mut().zip(&mixture).for_each(|(power, bin)| *power = bin.norm_sqr());
                    bands.gather(&bins, row_mut(targets.power.view_mut(), frame));
                    let amplitudes = row_mut(amplitudes.view_mut(), frame);
                    bands.amplitudes(&bins, amplitudes);
                    for _ in 0..STRIDE {
                        gains[frame] = self.level.gain(amplitudes);
                    }
                    let agreements = row_mut(targets.agreement.view_mut(), frame).chunks_exact_mut(bands.len());
                    for (index, (source, agreement)) in sources.zip(agreements).enumerate() {
                        let parts: &[f32] = bytemuck::cast_slice(source);
                        targets.energy[(frame, index)] = math::dot(parts, parts);
                        for ((out, x), s) in bins.iter_mut().zip(&mixture).zip(source) {
                            *out = x.re * s.re + x.im * s.im;
                        }
                        bands.gather(&bins, agreement);
                    }
                }
            },
        );
    }
}
