//! What happens in one training mixture: who sounds, how loudly, and through what.

use std::ops::Range;

use rand::RngExt;
use separate_audio::Bands;
use separate_math::random::Random;
use separate_simd::{math, vectorized};

use super::material::FRAMES;
use super::settings::Purpose;

/// The shares of scenes in which one source is alone, one is much quieter, and some only put in a word.
const ALONE: f64 = 0.08;
const QUIET: f64 = 0.1;
const INTERJECTION: f64 = 0.12;
/// The chances of each augmentation.
const ROOM: f64 = 0.2;
const MICROPHONE: f64 = 0.25;
const TELEPHONE: f64 = 0.15;
const NOISE: f64 = 0.1;

pub(super) struct Scene {
    pub parts: Vec<Part>,
    /// A noise's gain in each bin, and its power as a share of the sources'.
    pub noise: Option<(Vec<f32>, f32)>,
}

/// One source in a scene.
pub(super) struct Part {
    pub gain: f32,
    /// The frames in which it sounds.
    pub heard: Range<usize>,
    /// Its gain in each bin.
    pub filter: Vec<f32>,
    pub reverberant: bool,
}

impl Scene {
    /// `augmentation`, from 0 to 1, scales the chances of a room, a microphone, a telephone line and noise.
    pub fn draw(random: &mut Random, bands: &Bands, sources: usize, purpose: Purpose, augmentation: f64) -> Self {
        // The examples have that conversation's own room, and its turns say when someone is alone.
        let is_plain = purpose == Purpose::Overlaps;
        let augmentation = if is_plain { 0.0 } else { augmentation };
        let [reverberant, microphone, telephone, noisy] =
            [ROOM, MICROPHONE, TELEPHONE, NOISE].map(|chance| random.random_bool(chance * augmentation));
        let mut line = vec![1.0; bands.bins()];
        if microphone {
            colour(random, bands, 8.0, &mut line);
        }
        if telephone {
            band_limit(random, bands, &mut line);
        }
        let (kind, odd_one) = (if is_plain { 1.0 } else { random.random() }, random.random_range(0..sources));
        let partner = (odd_one + random.random_range(1..sources)) % sources;
        let part = |source: usize| {
            let (mut decibels, mut heard, mut filter) = (random.random_range(-2.5..2.5), 0..FRAMES, line.clone());
            if purpose.is_talk() && source != odd_one && source != partner {
                heard = 0..0;
            } else if kind < ALONE {
                heard = if source == odd_one || (sources > 2 && random.random_bool(0.3)) { heard } else { 0..0 };
            } else if kind < ALONE + QUIET {
                decibels -= if source == odd_one { random.random_range(4.0..20.0) } else { 0.0 };
            } else if kind < ALONE + QUIET + INTERJECTION && (source == odd_one || random.random_bool(0.3)) {
                // The excerpt is a loop, so this is also the end of one turn and the start of the next.
                let length = random.random_range(FRAMES / 8..FRAMES - 2);
                let start = random.random_range(1..FRAMES - length);
                heard = start..start + length;
                decibels -= if random.random() { random.random_range(0.0..12.0) } else { 0.0 };
            }
            // Colour is much of what tells two voices apart, so each gets only a little of its own.
            colour(random, bands, if microphone { 2.0 } else { 0.5 }, &mut filter);
            Part { gain: 10.0_f32.powf(decibels / 20.0), heard, filter, reverberant }
        };
        let parts = (0..sources).map(part).collect();
        let noise = noisy.then(|| {
            let slope = random.random_range(0.0..1.0);
            colour(random, bands, 8.0, &mut line);
            shape(bands, &mut line, |hertz| -slope * math::ln(1.0 + hertz / 150.0));
            (line, 10.0_f32.powf(random.random_range(-3.2..-0.8)))
        });
        Self { parts, noise }
    }
}

/// Multiplies each bin's gain by `e` to a function of its frequency.
#[inline(always)]
fn shape(bands: &Bands, gains: &mut [f32], nepers: impl Fn(f32) -> f32) {
    let bin_hz = bands.hertz(1);
    vectorized(
        #[inline(always)]
        || {
            for (bin, gain) in gains.iter_mut().enumerate() {
                *gain *= math::exp(nepers(bin as i32 as f32 * bin_hz));
            }
        },
    );
}

/// A smooth random response, which tilts by about `decibels` each way at most.
fn colour(random: &mut Random, bands: &Bands, decibels: f32, gains: &mut [f32]) {
    let nepers = decibels * std::f32::consts::LN_10 / 20.0;
    let [tilt, bow, wave] = [1.3, 0.4, 0.25].map(|share| share * nepers * random.random_range(-1.0_f32..1.0));
    shape(bands, gains, |hertz| {
        // Three Chebyshev polynomials of a scale that runs from 1 down to −1, through zero at 1.7 kHz.
        let x = 2.0 / (1.0 + hertz / 1700.0) - 1.0;
        tilt * x + bow * (2.0 * x * x - 1.0) + wave * x * (4.0 * x * x - 3.0)
    });
}

/// A telephone line, a low cut or a low sample rate, as Butterworth slopes.
fn band_limit(random: &mut Random, bands: &Bands, gains: &mut [f32]) {
    let low = if random.random_bool(0.85) { random.random_range(120.0..400.0) } else { 1.0 };
    let highs = if random.random_bool(0.7) { 3000.0..4200.0 } else { 4200.0..12_000.0 };
    let [high, low_order, high_order] = [highs, 2.0..9.0, 4.0..30.0].map(|range| random.random_range::<f32, _>(range));
    shape(bands, gains, |hertz| {
        let below = math::exp(2.0 * low_order * math::ln(low / (hertz + 1.0)));
        let above = math::exp(2.0 * high_order * math::ln((hertz + 1.0) / high));
        (-0.5 * math::ln(1.0 + below + above)).max(-11.0)
    });
}
