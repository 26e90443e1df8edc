//! Playing examples faster or slower, and so higher or lower, at a speed that glides.

use std::f32::consts::PI;

use rand::RngExt;
use separate_math::random::Random;
use separate_simd::vectorized;

use super::pool::Pool;

/// The samples that one is interpolated from, and the places between two samples that have weights of their own.
const TAPS: usize = 8;
const PHASES: usize = 256;
/// Places and speeds are counted in these parts of a sample.
const PARTS: u64 = 1 << 32;

/// How far speeds stray from one, as logarithms.
#[derive(Clone, Copy)]
pub(super) struct Speeds {
    /// From excerpt to excerpt.
    pub spread: f32,
    /// Within an excerpt.
    pub glide: f32,
}

/// One thread's memory for it.
pub(super) struct Player {
    /// Lanczos's weights.
    weights: Vec<[f32; TAPS]>,
    /// The samples in which the speed goes from one random value to the next.
    glide_samples: usize,
    drawn: Vec<f32>,
}

impl Player {
    pub fn new(glide_samples: usize) -> Self {
        let sinc = |x: f32| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
        let weight = |phase: usize, tap: usize| {
            let distance = (tap + 1) as f32 - (TAPS / 2) as f32 - phase as f32 / PHASES as f32;
            sinc(distance) * sinc(distance / (TAPS / 2) as f32)
        };
        let weights = (0..PHASES).map(|phase| std::array::from_fn(|tap| weight(phase, tap))).collect();
        Self { weights, glide_samples, drawn: Vec::new() }
    }

    /// Fills `out` with a random stretch of a `pool`, and returns the speed that it glides about.
    pub fn play(&mut self, pool: &Pool, Speeds { spread, glide }: Speeds, random: &mut Random, out: &mut [f32]) -> f32 {
        let middle = (spread * random.random_range(-1.0..1.0)).exp();
        self.drawn.resize((out.len() as f32 * middle * glide.exp()) as usize + 2 * TAPS, 0.0);
        pool.draw(random, &mut self.drawn);
        let mut next_speed = || (middle * (glide * random.random_range(-1.0..1.0)).exp() * PARTS as f32) as i64;
        let (mut place, mut speed) = (0, next_speed());
        vectorized(
            #[inline(always)]
            || {
                for stretch in out.chunks_mut(self.glide_samples) {
                    let change = (next_speed() - speed) / self.glide_samples as i64;
                    for out in stretch {
                        let samples = &self.drawn[(place / PARTS) as usize..][..TAPS];
                        let weights = &self.weights[(place % PARTS * PHASES as u64 / PARTS) as usize];
                        let sums: [f32; 4] = std::array::from_fn(|tap| {
                            samples[tap] * weights[tap] + samples[tap + 4] * weights[tap + 4]
                        });
                        *out = (sums[0] + sums[2]) + (sums[1] + sums[3]);
                        (place, speed) = (place + speed as u64, speed + change);
                    }
                }
            },
        );
        middle
    }
}

/// Multiplies a `filter` by what gives sound that was played at `speed` its own `colour` back.
///
/// A microphone and a telephone line do not move with the pitch of a voice, and they tell much about who is speaking.
#[inline(always)]
pub(super) fn restore_colour(colour: &[f32], speed: f32, filter: &mut [f32]) {
    for (bin, (gain, own)) in filter.iter_mut().zip(colour).enumerate() {
        let origin = (bin as f32 / speed).min(colour.len() as f32 - 1.0);
        let (below, above) = (colour[origin as usize], colour[origin.ceil() as usize]);
        *gain *= (own / (below + (above - below) * origin.fract() + 1e-12)).sqrt().clamp(0.05, 5.0);
    }
}

#[cfg(test)]
mod tests {
    use separate_math::random::seeded;

    use super::*;

    #[test]
    fn a_tone_comes_out_clean_at_the_speed_that_is_reported() {
        let tone: Vec<i16> = (0..8000).map(|index| (1e4 * (PI / 4.0 * (index % 8) as f32).sin()) as i16).collect();
        let (pool, mut player, mut out) = (Pool::new(tone, 8000).unwrap(), Player::new(500), vec![0.0; 4000]);
        for seed in 0..20 {
            let speed = player.play(&pool, Speeds { spread: 0.2, glide: 0.0 }, &mut seeded(seed, 0), &mut out);
            // Three samples of a tone in a row obey this, whatever its phase.
            let twice_cosine = 2.0 * (PI / 4.0 * speed).cos();
            assert!(out.array_windows().all(|[a, b, c]| (a + c - twice_cosine * b).abs() < 200.0), "at {speed}");
            assert!(out.iter().any(|sample| *sample > 9000.0));
        }
    }
}
