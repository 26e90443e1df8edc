//! Masks that follow the turns of a conversation.
//!
//! Someone who is alone gets the sound whole. In an overlap, only those who speak get any, by the scores of the
//! dictionaries or the refiner together with the detector's shares. Every stem keeps a steady share of the room tone.

use std::sync::Arc;

use super::layout::Layout;
use crate::linalg::math;
use crate::turns::Turns;
use crate::{Error, Result};

/// Seconds around an overlap in which frames are still fitted, since the refiner looks at them.
const CONTEXT: f64 = 0.6;
/// Bands on each side over which the sound is compared with the room tone. One band alone varies too much.
const NEIGHBOURS: usize = 2;
/// Sound of this many times the room tone's power is half background.
const HALFWAY: f32 = 3.0;

/// The weights, in an overlap, of the sources' own scores and of the detector's.
#[derive(Clone, Copy)]
struct Weights {
    own: f32,
    detected: f32,
}

const WITH_DICTIONARIES: Weights = Weights { own: 0.45, detected: 0.8 };
const WITH_REFINER: Weights = Weights { own: 0.55, detected: 0.6 };

#[derive(Clone)]
pub(super) struct ByTurns {
    turns: Arc<Turns>,
    /// The speaker of each source, in the order of the masks.
    speakers: Vec<usize>,
    /// The detector's zone for each band.
    zones: Vec<usize>,
    weights: Weights,
    /// The room tone's power in each band, if it is shared.
    room_tone: Option<Vec<f32>>,
}

impl ByTurns {
    /// `sources` are the models' names, in the order of the masks.
    pub(super) fn new(turns: &Arc<Turns>, layout: &Layout, sources: &[&str], refined: bool) -> Result<Self> {
        let speaker = |source: &&str| turns.names.iter().position(|name| name == source);
        let speakers: Option<Vec<usize>> = sources.iter().map(speaker).collect();
        let speakers = speakers.ok_or_else(|| Error::Invalid("the turns are those of other sources".into()))?;
        let bands = &layout.bands;
        let zones = (0..bands.len()).map(|band| turns.zone_of(bands.hertz(bands.first_bin(band)))).collect();
        let room_tone = (!turns.room_tone.is_empty() && layout.stems == layout.sources).then(|| {
            let (mut bins, mut power) = (turns.room_tone.clone(), vec![0.0; bands.len()]);
            bins.resize(layout.bins(), 0.0);
            bands.gather(&bins, &mut power);
            power
        });
        let weights = if refined { WITH_REFINER } else { WITH_DICTIONARIES };
        Ok(Self { turns: turns.clone(), speakers, zones, weights, room_tone })
    }

    /// Whether any frame from `start` to `end` seconds needs the dictionaries.
    pub(super) fn needs_scores(&self, start: f64, end: f64) -> bool {
        self.turns.overlaps_within(start - CONTEXT, end + CONTEXT)
    }

    /// Replaces the sources' scores by their masks.
    #[inline(always)]
    pub(super) fn mask(&self, time: f64, exponent: f32, strength: f32, scores: &mut [f32], scratch: &mut [f32]) {
        let (frame, bands) = (self.turns.frame_at(time), self.zones.len());
        let speaking = self.turns.speaking(frame);
        let sources = scores.chunks_exact_mut(bands).zip(&self.speakers);
        if !speaking.is_overlap() {
            return sources.for_each(|(mask, speaker)| mask.fill(f32::from(speaking.has(*speaker))));
        }
        let Weights { own, detected } = self.weights;
        for (scores, speaker) in sources {
            if !speaking.has(*speaker) {
                scores.fill(-1e4);
                continue;
            }
            scores.iter_mut().for_each(|score| *score *= own * exponent);
            self.turns.add_log_shares(frame, *speaker, detected, &self.zones, scores);
        }
        math::softmax(scores, strength, scratch);
    }

    /// Gives every stem an equal share of the room tone. `number` counts the frames from the recording's start.
    ///
    /// Where a band holds only the room, that is shared. Where speech covers it, a silent stem gets that speech at the
    /// room's level and with a random sign, which is heard as the same noise, and the talker's stem makes up the sum.
    #[inline(always)]
    pub(super) fn share_room_tone(&self, number: i64, amplitudes: &[f32], masks: &mut [f32], ratios: &mut [f32]) {
        let Some(tone) = &self.room_tone else { return };
        let (bands, sources) = (tone.len(), self.speakers.len() as f32);
        for ((ratio, amplitude), tone) in ratios.iter_mut().zip(amplitudes).zip(tone) {
            *ratio = (amplitude * amplitude / (tone + 1e-36)).min(1e9);
        }
        for band in 0..bands {
            let near = &ratios[band.saturating_sub(NEIGHBOURS)..bands.min(band + NEIGHBOURS + 1)];
            let excess = (near.iter().sum::<f32>() / (HALFWAY * near.len() as f32)).min(1e3);
            let background = 1.0 / (1.0 + excess.powi(4));
            // Frames of random sign overlap in power and not in amplitude, which costs half of it.
            let filler = 2.0 * (1.0 - background) / (ratios[band] + HALFWAY).sqrt() / sources;
            let filler = if random_bit(number, band) { filler } else { -filler };

            let fillers: f32 = masks[band..].iter().step_by(bands).map(|mask| 1.0 - mask).sum();
            for mask in masks[band..].iter_mut().step_by(bands) {
                let own = *mask;
                *mask = own * (1.0 - background) + background / sources + filler * ((1.0 - own) - own * fillers);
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
