//! Giving every stem of a conversation an equal and steady share of the room tone.
//!
//! Where a band holds only the room, that is shared. Where speech covers it, a silent stem gets that speech at the
//! room's level and with a random sign, which is heard as the same noise, and the talker's stem makes up the sum.

use super::layout::Layout;

/// Bands on each side over which the sound is compared with the room tone. One band alone varies too much.
const NEIGHBOURS: usize = 2;
/// Sound of this many times the room tone's power is half background.
const HALFWAY: f32 = 3.0;

/// The room tone, and one thread's memory for sharing it.
#[derive(Clone)]
pub(super) struct RoomTone {
    /// Its power in each band.
    power: Vec<f32>,
    /// A frame's power over that, with the first and the last band repeated for their missing neighbours.
    ratios: Vec<f32>,
    /// The share of each band that is the room.
    background: Vec<f32>,
    /// The gain that turns the speech in each band into one stem's share of the room.
    filler: Vec<f32>,
}

impl RoomTone {
    /// `bins` is its power in each bin. `None` if there is none.
    pub(super) fn new(bins: &[f32], layout: &Layout) -> Option<Self> {
        if bins.is_empty() {
            return None;
        }
        let (bands, mut bins) = (layout.bands.len(), bins.to_vec());
        let mut power = vec![0.0; bands];
        bins.resize(layout.bins(), 0.0);
        layout.bands.gather(&bins, &mut power);
        let (background, filler) = (vec![0.0; bands], vec![0.0; bands]);
        Some(Self { power, ratios: vec![0.0; bands + 2 * NEIGHBOURS], background, filler })
    }

    /// Changes the sources' `masks` of one frame, which still add up to one if they did.
    /// `frame` counts from the recording's start.
    #[inline(always)]
    pub(super) fn share(&mut self, frame: i64, amplitudes: &[f32], masks: &mut [f32]) {
        let bands = self.power.len();
        let stems = (masks.len() / bands) as f32;
        for ((ratio, amplitude), power) in self.ratios[NEIGHBOURS..].iter_mut().zip(amplitudes).zip(&self.power) {
            *ratio = (amplitude * amplitude / (power + 1e-36)).min(1e9);
        }
        let (first, last) = (self.ratios[NEIGHBOURS], self.ratios[NEIGHBOURS + bands - 1]);
        self.ratios[..NEIGHBOURS].fill(first);
        self.ratios[NEIGHBOURS + bands..].fill(last);

        let (background, filler) = (&mut self.background[..bands], &mut self.filler[..bands]);
        background.fill(0.0);
        for shift in 0..=2 * NEIGHBOURS {
            separate_simd::math::add_scaled(background, 1.0 / (2 * NEIGHBOURS + 1) as f32, &self.ratios[shift..]);
        }
        let ratios = &self.ratios[NEIGHBOURS..][..bands];
        for band in 0..bands {
            let excess = (background[band] / HALFWAY).min(1e3);
            background[band] = 1.0 / (1.0 + (excess * excess) * (excess * excess));
            // Frames of random sign overlap in power and not in amplitude, which costs half of it.
            let gain = 2.0 * (1.0 - background[band]) / (ratios[band] + HALFWAY).sqrt() / stems;
            filler[band] = if random_bit(frame, band) { gain } else { -gain };
        }
        for mask in masks.chunks_exact_mut(bands) {
            for band in 0..bands {
                let shared = mask[band] * (1.0 - background[band]) + background[band] / stems;
                mask[band] = shared + filler[band] * (1.0 - mask[band] * stems);
            }
        }
    }
}

/// The same for a frame and a band wherever a run starts.
#[inline(always)]
fn random_bit(frame: i64, band: usize) -> bool {
    let mut state = (frame as u32).wrapping_mul(0x9e37_79b9) ^ (band as u32).wrapping_mul(0x85eb_ca6b);
    state = (state ^ state >> 15).wrapping_mul(0x2c1b_3c6d);
    state = (state ^ state >> 12).wrapping_mul(0x297a_2d39);
    state >> 31 == 1
}
