//! Reverberation for training mixtures.

use std::sync::Arc;

use num_complex::Complex32;
use rand::RngExt;
use rand_distr::StandardNormal;
use realfft::{ComplexToReal, RealToComplex};
use separate_audio::{forward_transform, inverse_transform, is_smooth};
use separate_math::random::{Random, seeded};
use separate_simd::math::dot;

const ROOMS: usize = 24;
/// Seconds to die away by 60 dB.
const LONGEST_REVERBERATION: f32 = 0.6;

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
        let size = ((length + lead_in).div_ceil(1024)..).find(|size| is_smooth(*size)).unwrap_or(1) * 1024;
        let (forward, inverse) = (forward_transform(size), inverse_transform(size));
        let mut random = seeded(seed, u64::MAX - 1);
        let response = |_| {
            let samples_to_die = random.random_range(0.1..LONGEST_REVERBERATION) * rate as f32;
            let (mut taps, mut spectrum) = (forward.make_input_vec(), forward.make_output_vec());
            for (index, tap) in taps[..lead_in].iter_mut().enumerate().skip(rate as usize / 400) {
                *tap = random.sample::<f32, _>(StandardNormal) * 1e-3_f32.powf(index as f32 / samples_to_die);
            }
            let direct_db: f32 = random.random_range(0.0..14.0);
            taps[0] = dot(&taps, &taps).sqrt() * 10.0_f32.powf(direct_db / 20.0);
            let scale = 1.0 / (dot(&taps, &taps).sqrt() * size as f32);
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
