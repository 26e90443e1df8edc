//! The fourth stage: the turns, from what the detector hears, the segmenter's overlaps, the channels and the user's labels.

use separate_base::runs;
use separate_simd::math;

use crate::cues::{Annotations, Cues};
use crate::detector::{Detections, Detector};
use crate::evidence::Evidence;
use crate::examples::SHORTEST;
use crate::parameters::PARAMETERS;
use crate::places::Places;
use crate::speaker_set::SpeakerSet;
use crate::spectra::frames;
use crate::timeline::Turns;
use crate::viterbi::viterbi;

/// What an overlap costs in each frame, by the segmenter's odds and by how readily the people talk over each other.
pub(super) fn overlap_costs(evidence: &Evidence, crowding: f32) -> Vec<f32> {
    let Some(segments) = &evidence.segments else { return vec![1.2 - 0.7 * crowding; evidence.len()] };
    let odds = segments.voices.iter().map(|voices| math::ln((voices.two + 1e-3) / (voices.one + 1e-3)));
    let costs = &PARAMETERS.decoding;
    odds.map(|odds| costs.overlap + costs.politeness * (1.0 - crowding) - costs.overlap_odds * odds).collect()
}

/// All that has a say in the turns besides the detector.
pub(super) struct Decoder<'a> {
    pub cues: &'a Cues<'a>,
    pub evidence: &'a Evidence,
    pub annotations: &'a Annotations,
    /// The speaker of each frame, as far as the partition knows.
    pub owners: &'a [Option<usize>],
    pub overlap_costs: &'a [f32],
    /// If not, everyone has the floor outside the labels.
    pub takes_turns: bool,
}

impl Decoder<'_> {
    /// The turns, by the partition's numbers.
    pub fn run(&self, detections: Detections, detector: Option<Detector>) -> Turns {
        let Self { cues, evidence, annotations, owners, takes_turns, .. } = *self;
        let is_required = |speaker: usize| cues.voices.get(speaker).is_some_and(|voice| !voice.optional);
        let mut turns = Turns::undecided(evidence.grid, evidence.loudness, detections, detector);
        turns.excluded.clone_from(&annotations.excluded);
        turns.balance.clone_from(&evidence.balance);
        let mut present: SpeakerSet = owners.iter().flatten().copied().collect();
        present = (0..evidence.len()).fold(present, |present, frame| present.with(annotations.named(frame)));
        if present == SpeakerSet::NOBODY || !takes_turns {
            present = turns.detected.iter().copied().take(if takes_turns { 1 } else { usize::MAX }).collect();
        }
        loop {
            turns.path = if takes_turns { self.decoded(&turns.detections, present) } else { self.labelled(present) };
            evidence.rest.iter().for_each(|rest| turns.path[rest.clone()].fill(SpeakerSet::NOBODY));
            // Someone who is never alone cannot be learned, and what they were given goes to the others.
            let is_lost = |speaker: &usize| {
                !is_required(*speaker)
                    && turns.speech(|who| who == SpeakerSet::only(*speaker)).iter().all(|solo| solo.len() < SHORTEST)
            };
            match present.speakers().find(is_lost).filter(|_| present.is_overlap()) {
                Some(lost) => present = present.without(SpeakerSet::only(lost)),
                None => break,
            }
        }
        turns.detected.retain(|speaker| present.has(*speaker) || is_required(*speaker));
        turns
    }

    fn decoded(&self, detections: &Detections, speakers: SpeakerSet) -> Vec<SpeakerSet> {
        let balance = self.evidence.balance.as_ref();
        let places = balance.and_then(|balance| Places::new(balance, detections.speakers, |frame| self.owners[frame]));
        let by_channels = places.as_ref().map(Places::costs);
        let mut path = viterbi(detections, self.evidence.loudness, speakers, |frame, state| {
            let overlap = if state.is_overlap() { self.overlap_costs[frame] } else { 0.0 };
            -self.annotations.cost(frame, state) - overlap - by_channels.as_ref().map_or(0.0, |cost| cost(frame, state))
        });
        if places.is_some() {
            bridge_overlaps(&mut path);
        }
        widen_overlaps(&mut path);
        for (frame, speaking) in path.iter_mut().enumerate() {
            // The decoder knows no more than two at once.
            *speaking = self.annotations.law(frame).unwrap_or(*speaking);
        }
        path
    }

    fn labelled(&self, everyone: SpeakerSet) -> Vec<SpeakerSet> {
        let or_everyone = |labelled: &SpeakerSet| if *labelled == SpeakerSet::NOBODY { everyone } else { *labelled };
        self.annotations.labelled.iter().map(or_everyone).collect()
    }
}

/// A voice that goes on softly under another shows in the channels' levels only now and then. The channels also keep a
/// false overlap from doing much harm.
fn bridge_overlaps(path: &mut [SpeakerSet]) {
    for gap in runs(0..path.len(), |frame| !path[frame].is_overlap()) {
        if let (Some(&before), Some(&after)) = (path[..gap.start].last(), path.get(gap.end))
            && before == after
            && gap.len() <= frames(1.0)
        {
            path[gap].iter_mut().for_each(|speaking| *speaking = speaking.with(before));
        }
    }
}

/// A voice starts more softly than the detector can hear it under another.
fn widen_overlaps(path: &mut [SpeakerSet]) {
    let reach = frames(0.04);
    for overlap in runs(0..path.len(), |frame| path[frame].is_overlap()) {
        let (first, last, after) = (path[overlap.start], path[overlap.end - 1], path.len().min(overlap.end + reach));
        path[overlap.start.saturating_sub(reach)..overlap.start]
            .iter_mut()
            .for_each(|before| *before = before.with(first));
        path[overlap.end..after].iter_mut().for_each(|after| *after = after.with(last));
    }
}
