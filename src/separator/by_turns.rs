//! Masks that follow the turns of a conversation.
//!
//! Someone who is alone gets the sound whole. In an overlap, only those who speak get any, by the scores of the
//! dictionaries or the refiner together with the detector's shares.

use std::sync::Arc;

use super::layout::Layout;
use crate::linalg::math;
use crate::turns::Turns;
use crate::{Error, Result};

/// The frames around an overlap that a refiner may look at.
const REFINER_CONTEXT: usize = 40;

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
    /// Seconds around an overlap in which frames are fitted too.
    context: f64,
}

impl ByTurns {
    /// `sources` are the models' names, in the order of the masks.
    pub(super) fn new(turns: &Arc<Turns>, layout: &Layout, sources: &[&str], refined: bool) -> Result<Self> {
        let speaker = |source: &&str| turns.names.iter().position(|name| name == source);
        let speakers: Option<Vec<usize>> = sources.iter().map(speaker).collect();
        let speakers = speakers.ok_or_else(|| Error::Invalid("the turns are those of other sources".into()))?;
        let bands = &layout.bands;
        let zones = (0..bands.len()).map(|band| turns.zone_of(bands.hertz(bands.first_bin(band)))).collect();
        let weights = if refined { WITH_REFINER } else { WITH_DICTIONARIES };
        Ok(Self {
            turns: turns.clone(),
            speakers,
            zones,
            weights,
            context: if refined { REFINER_CONTEXT as f64 * layout.framing.hop_seconds() } else { 0.0 },
        })
    }

    /// Whether any frame from `start` to `end` seconds needs the dictionaries.
    pub(super) fn needs_scores(&self, start: f64, end: f64) -> bool {
        self.turns.overlaps_within(start - self.context, end + self.context)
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
}
