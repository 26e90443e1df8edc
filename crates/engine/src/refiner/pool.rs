//! Sound of one source, ready to have excerpts drawn from it.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use separate_math::random::Random;

/// Blocks in a second. An excerpt's middle falls in a block that is chosen by its level.
const BLOCKS: usize = 2;

pub(super) struct Pool {
    pub samples: Vec<i16>,
    /// The RMS of `samples`, not counting long silences.
    pub level: f32,
    block: usize,
    blocks: WeightedIndex<f32>,
}

impl Pool {
    /// `None` if the samples are silent.
    pub fn new(samples: Vec<i16>, rate: u32) -> Option<Self> {
        let block = rate as usize / BLOCKS;
        let power =
            |block: &[i16]| block.iter().map(|sample| f32::from(*sample).powi(2)).sum::<f32>() / block.len() as f32;
        let powers: Vec<f32> = samples.chunks(block).map(power).collect();
        if powers.iter().all(|power| *power == 0.0) {
            return None;
        }
        let usual = powers.iter().map(|power| power * power).sum::<f32>() / powers.iter().sum::<f32>();
        let weights: Vec<f32> = powers.iter().map(|power| (30.0 * power / usual).min(1.0)).collect();
        let level = (separate_simd::math::dot(&weights, &powers) / weights.iter().sum::<f32>()).sqrt();
        Some(Self { samples, level, block, blocks: WeightedIndex::new(weights).ok()? })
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
