//! Masks that follow the turns of a conversation.
//!
//! Someone who is alone gets the sound whole. In an overlap, only those who speak get any, by the scores of the
//! dictionaries or the refiner together with the detector's shares. A noise takes no turns, and always gets its share.
//! Where nobody has the floor, no speaker gets any.

use std::sync::Arc;

use separate_base::{Result, ensure};
use separate_simd::math;
use separate_turns::Turns;

use super::layout::Layout;

/// The frames around an overlap that a refiner may look at.
const REFINER_CONTEXT: usize = 40;

/// The weights, in an overlap, of the sources' own scores and of the detector's.
#[derive(Clone, Copy)]
struct Weights {
    own: f32,
    detected: f32,
}

const WITH_DICTIONARIES: Weights = Weights { own: 0.3, detected: 1.0 };
const WITH_REFINER: Weights = Weights { own: 0.8, detected: 0.3 };
const WITHOUT_DETECTOR: Weights = Weights { own: 1.0, detected: 0.0 };
/// The score of someone who is not speaking.
const SILENT: f32 = -1e4;

#[derive(Clone)]
pub(super) struct ByTurns {
    turns: Arc<Turns>,
    /// The speaker of each source, in the order of the masks. A noise has none.
    speakers: Vec<Option<usize>>,
    /// The sources that are noises.
    noises: Vec<usize>,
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
        let speakers: Vec<Option<usize>> = sources.iter().map(speaker).collect();
        let noises: Vec<usize> =
            (0..sources.len()).filter(|source| turns.noises.iter().any(|noise| noise == sources[*source])).collect();
        let known = speakers.iter().flatten().chain(&noises).count();
        ensure!(known == sources.len(), "the turns are those of other sources");
        let bands = &layout.bands;
        let zones = (0..bands.len()).map(|band| turns.zone_of(bands.hertz(bands.first_bin(band)))).collect();
        let weights = match (turns.has_detector(), refined) {
            (false, _) => WITHOUT_DETECTOR,
            (true, false) => WITH_DICTIONARIES,
            (true, true) => WITH_REFINER,
        };
        Ok(Self {
            turns: turns.clone(),
            speakers,
            noises,
            zones,
            weights,
            context: if refined { REFINER_CONTEXT as f64 * layout.framing.hop_seconds() } else { 0.0 },
        })
    }

    /// Whether any frame from `start` to `end` seconds needs the dictionaries.
    pub(super) fn needs_scores(&self, start: f64, end: f64) -> bool {
        !self.noises.is_empty() || self.turns.overlaps_within(start - self.context, end + self.context)
    }

    /// Replaces the sources' scores by their masks.
    #[inline(always)]
    pub(super) fn mask(&self, time: f64, exponent: f32, strength: f32, scores: &mut [f32], scratch: &mut [f32]) {
        let (frame, bands) = (self.turns.frame_at(time), self.zones.len());
        let speaking = self.turns.speaking(frame);
        if !speaking.is_overlap() && self.noises.is_empty() {
            for (mask, speaker) in scores.chunks_exact_mut(bands).zip(&self.speakers) {
                mask.fill(f32::from(speaker.is_some_and(|speaker| speaking.has(speaker))));
            }
            return;
        }
        let is_speaking = |speaker: &usize| speaking.has(*speaker);
        for (scores, speaker) in scores.chunks_exact_mut(bands).zip(&self.speakers) {
            if speaker.as_ref().is_none_or(is_speaking) {
                scores.iter_mut().for_each(|score| *score *= exponent);
            } else {
                scores.fill(SILENT);
            }
        }
        if speaking.is_overlap() {
            // The detector knows nothing of the noise, whose share stays what the models make it.
            self.shift_noise(scores, -1.0);
            for (scores, speaker) in scores.chunks_exact_mut(bands).zip(&self.speakers) {
                let Some(speaker) = speaker.filter(is_speaking) else { continue };
                scores.iter_mut().for_each(|score| *score *= self.weights.own);
                self.turns.add_log_shares(frame, speaker, self.weights.detected, &self.zones, scores);
            }
            self.shift_noise(scores, 1.0);
        }
        math::softmax(scores, strength, scratch);
    }

    /// Adds `sign` times the score of all the speakers together to that of each noise.
    #[inline(always)]
    fn shift_noise(&self, scores: &mut [f32], sign: f32) {
        let bands = self.zones.len();
        for band in (0..bands).filter(|_| !self.noises.is_empty()) {
            let speech = (0..self.speakers.len()).filter(|source| self.speakers[*source].is_some());
            let speech = speech.map(|source| scores[source * bands + band]);
            let top = speech.clone().fold(SILENT, f32::max);
            let together = top + math::ln(speech.map(|score| math::exp(score - top)).sum());
            self.noises.iter().for_each(|noise| scores[noise * bands + band] += sign * together);
        }
    }
}
