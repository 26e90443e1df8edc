//! Playing scenes: endless mixtures of the examples, as spectra.

use std::ops::Range;

use ndarray::ArrayViewMut2;
use num_complex::Complex32;
use rand::RngExt;
use separate_audio::{Analyser, Framing, Level, Synthesiser};
use separate_math::linalg::rows::row_mut;
use separate_math::random::Random;
use separate_simd::{math, vectorized};

use super::excerpt::Excerpt;
use super::material::{FRAMES, Material, STRIDE, excerpt_samples};
use super::scene::{Part, Scene};
use super::speed::{Player, restore_colour};

/// The mean power in a band of a source at its usual level.
const SOURCE_POWER: f32 = 2.0;
/// The frames in which a speed glides from one value to another: about a syllable.
const GLIDE_FRAMES: usize = 8;

/// What mixtures are made for.
#[derive(Clone, Copy)]
pub(super) enum Round {
    /// `augmentation` is as for [`Scene::draw`].
    Training { augmentation: f64 },
    /// They are of the examples that were kept out.
    Trial,
}

/// One thread's memory for mixing.
pub(super) struct Mixer<'a> {
    material: &'a Material,
    player: Player,
    analyser: Analyser,
    level: Level,
    samples: Vec<f32>,
    /// Only for lopsided frames.
    remeasurer: Option<Remeasurer>,
}

/// From the spectrum of a lopsided frame that is masked to the one that is measured.
struct Remeasurer {
    synthesiser: Synthesiser,
    window: Vec<f32>,
    analyser: Analyser,
}

impl Remeasurer {
    fn new(framing: Framing) -> Self {
        let (synthesiser, analyser) = (Synthesiser::unmasking(framing), Analyser::new(framing));
        Self { synthesiser, window: vec![0.0; framing.window()], analyser }
    }

    fn measure(&mut self, masked: &[Complex32]) -> &[Complex32] {
        self.synthesiser.synthesise(masked, &mut self.window);
        self.analyser.analyse(&self.window)
    }
}

/// Where an excerpt goes: its spectra, and what the separator would measure of its frames.
pub(super) struct Mixed<'a> {
    pub excerpt: &'a mut Excerpt,
    pub amplitudes: ArrayViewMut2<'a, f32>,
    pub gains: &'a mut [f32],
    pub low_bins: ArrayViewMut2<'a, f32>,
}

impl<'a> Mixer<'a> {
    pub fn new(material: &'a Material) -> Self {
        Self {
            material,
            player: Player::new(GLIDE_FRAMES * material.delayed.hops(STRIDE)),
            analyser: Analyser::for_masking(material.delayed),
            level: Level::new(material.framing),
            samples: vec![0.0; material.rooms.size()],
            remeasurer: material.delayed.is_lopsided().then(|| Remeasurer::new(material.delayed)),
        }
    }

    /// Draws a scene and plays it.
    pub fn mix(&mut self, random: &mut Random, round: Round, out: Mixed<'_>) {
        let Material { sources, purpose, bands, framing, noise, .. } = self.material;
        let augmentation = if let Round::Training { augmentation } = round { augmentation } else { 0.0 };
        let scene = Scene::draw(random, bands, sources.len(), *purpose, augmentation);
        for (source, part) in scene.parts.iter().enumerate() {
            self.play(random, source, part, round, out.excerpt);
        }
        let sounding = scene.parts.iter().filter(|part| !part.heard.is_empty());
        let power: f32 = sounding.map(|part| SOURCE_POWER * part.gain * part.gain).sum();
        if let (Some((colour, share)), Some(noise)) = (&scene.noise, noise) {
            add_noise(random, noise, colour, share * power * bands.len() as f32, out.excerpt);
        }
        // What came before the excerpt: mostly more of the same, but also other voices, or nothing.
        let past = if random.random_bool(0.1) { random.random_range(0..Level::memory(*framing)) } else { usize::MAX };
        let bels = if random.random_bool(0.2) { 1.2 } else { 0.3 };
        self.level.restart(past, power * 10.0_f32.powf(random.random_range(-bels..bels)));
        self.measure(out);
    }

    /// Writes one source's spectra.
    fn play(&mut self, random: &mut Random, index: usize, part: &Part, round: Round, excerpt: &mut Excerpt) {
        let (Material { rooms, bands, .. }, source) = (self.material, &self.material.sources[index]);
        let Part { gain, heard, filter, reverberant } = part;
        let own = index * bands.bins()..(index + 1) * bands.bins();
        if heard.is_empty() {
            return excerpt.sources.iter_mut().for_each(|frame| frame[own.clone()].fill(Complex32::ZERO));
        }
        let pool = source.held_out.as_ref().filter(|_| matches!(round, Round::Trial)).unwrap_or(&source.pool);
        // The filter leaves the source's level as it was, within reason. Half a spectrum has a quarter of the power.
        let passed = math::sum_pairs(filter, &source.colour, |gain, share| gain * gain * share).max(0.01);
        let scale = gain * (4.0 * SOURCE_POWER * bands.len() as f32 / passed).sqrt() / pool.level;
        let scale = if random.random() { scale } else { -scale };

        let framing = self.analyser.framing();
        let (size, hop, length) = (framing.window(), framing.hops(STRIDE), excerpt_samples(framing));
        let mut samples = &mut self.samples[..if *reverberant { rooms.size() } else { length }];
        let (speed, mut filter) = (self.player.play(pool, source.speeds, random, samples), filter.clone());
        if *reverberant {
            rooms.reverberate(random, samples);
            samples = &mut samples[rooms.lead_in..][..length];
        }
        vectorized(
            #[inline(always)]
            || {
                restore_colour(&source.colour, speed, &mut filter);
                if heard.len() < FRAMES {
                    fade(samples, heard.start * hop + size / 2..heard.end * hop + size / 2, size / 3);
                }
                close_loop(samples, FRAMES * hop, hop / 2);
                for (frame, spectra) in excerpt.sources.iter_mut().enumerate() {
                    let (out, bins) = (&mut spectra[own.clone()], self.analyser.analyse(&samples[frame * hop..]));
                    out.iter_mut().zip(bins).zip(&filter).for_each(|((out, bin), gain)| *out = bin * (gain * scale));
                    // A window that was rounded down has fewer bins.
                    out[bins.len().min(own.len())..].fill(Complex32::ZERO);
                }
            },
        );
    }

    /// Adds up the sources, and measures the frames.
    fn measure(&mut self, Mixed { excerpt, mut amplitudes, gains, mut low_bins }: Mixed<'_>) {
        let bands = &self.material.bands;
        let mut power = vec![0.0; bands.bins()];
        vectorized(
            #[inline(always)]
            || {
                excerpt.add_up();
                for (frame, mixture) in excerpt.mixture.iter().enumerate() {
                    let mixture = self.remeasurer.as_mut().map_or(&mixture[..], |lopsided| lopsided.measure(mixture));
                    power.iter_mut().zip(mixture).for_each(|(power, bin)| *power = bin.norm_sqr());
                    let amplitudes = row_mut(amplitudes.view_mut(), frame);
                    bands.amplitudes(&power, amplitudes);
                    for _ in 0..STRIDE {
                        gains[frame] = self.level.gain(amplitudes);
                    }
                    let low: &mut [Complex32] = bytemuck::cast_slice_mut(row_mut(low_bins.view_mut(), frame));
                    low.copy_from_slice(&mixture[..low.len()]);
                }
            },
        );
    }
}

/// Silences all but the `heard` samples, with a slope of `length` samples at each end.
#[inline(always)]
fn fade(samples: &mut [f32], heard: Range<usize>, length: usize) {
    let (start, end, slope) = (heard.start as f32, heard.end as f32, 1.0 / length as f32);
    for (index, sample) in samples.iter_mut().enumerate() {
        let time = index as i32 as f32;
        *sample *= (0.5 + slope * (time - start).min(end - time)).clamp(0.0, 1.0);
    }
}

/// Makes `samples` repeat after `period` of them. What followed there fades into the start, over `length` samples.
#[inline(always)]
fn close_loop(samples: &mut [f32], period: usize, length: usize) {
    let (start, after) = samples.split_at_mut(period);
    for (index, (sample, following)) in start.iter_mut().zip(&after[..length]).enumerate() {
        *sample = following + (*sample - following) * (index as i32 as f32 / length as f32);
    }
    after.copy_from_slice(&start[..after.len()]);
}

/// Adds a noise that belongs to all sources equally, so that the refiner learns not to hand it to whoever talks.
fn add_noise(random: &mut Random, noise: &[Complex32], colour: &[f32], power: f32, excerpt: &mut Excerpt) {
    for frame in &mut excerpt.sources {
        let scale = (power / math::dot(colour, colour)).sqrt() / (frame.len() / colour.len()) as f32;
        let noise = &noise[random.random_range(0..noise.len() - colour.len())..];
        for spectrum in frame.chunks_exact_mut(colour.len()) {
            for ((bin, noise), gain) in spectrum.iter_mut().zip(noise).zip(colour) {
                *bin += noise * (gain * scale);
            }
        }
    }
}
