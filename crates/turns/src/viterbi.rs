//! Joining frames into turns, by the Viterbi algorithm. A state is one speaker, or two at once.

use separate_base::around;
use separate_simd::math;

use crate::detector::Detections;
use crate::loudness::Loudness;
use crate::parameters::PARAMETERS;
use crate::speaker_set::SpeakerSet;
use crate::spectra::frames;

/// Which of the `speakers` have the floor in each frame. Someone always has, so every breath and pause has an owner.
///
/// `favour(frame, state)` is added to a state's log-likelihood.
pub(super) fn viterbi(
    detections: &Detections,
    loudness: Loudness,
    speakers: SpeakerSet,
    favour: impl Fn(usize, SpeakerSet) -> f32,
) -> Vec<SpeakerSet> {
    let states = speakers.solos_and_pairs();
    let (mut best, mut next) = (vec![0.0_f32; states.len()], vec![0.0; states.len()]);
    let mut origins = vec![0_u8; detections.len() * states.len()];
    let mut evidence = vec![0.0; detections.speakers];
    for (frame, origins) in origins.chunks_exact_mut(states.len()).enumerate() {
        for (speaker, evidence) in evidence.iter_mut().enumerate() {
            *evidence = log_ratio(detections, loudness, frame, speaker);
        }
        let cost = cost_of_change(detections, loudness, frame);
        for (index, state) in states.iter().enumerate() {
            let mut most = f32::MIN;
            for (origin, before) in states.iter().enumerate() {
                let score = best[origin] - cost * before.differences(*state) as f32;
                if score > most {
                    (most, origins[index]) = (score, origin as u8);
                }
            }
            let own: f32 = state.speakers().map(|speaker| evidence[speaker]).sum();
            next[index] = most + own + favour(frame, *state);
        }
        let most = next.iter().fold(f32::MIN, |most, score| most.max(*score));
        best.iter_mut().zip(&next).for_each(|(best, next)| *best = next - most);
    }

    let mut state = best.iter().position(|score| *score == 0.0).unwrap_or(0);
    let mut path = vec![SpeakerSet::NOBODY; detections.len()];
    for frame in (0..detections.len()).rev() {
        path[frame] = states[state];
        state = origins[frame * states.len() + state].into();
    }
    path
}

/// The log-likelihood ratio of one frame, that a speaker has the floor against that they do not.
fn log_ratio(detections: &Detections, loudness: Loudness, frame: usize, speaker: usize) -> f32 {
    // Someone who has the floor is not heard in every frame, and no one frame is proof.
    let odds = math::exp((detections.odds(frame, speaker) + 0.5).min(3.0));
    let ratio = math::ln(0.25 + 0.75 * odds);
    // An error costs more in a loud frame.
    let height = (detections.levels[frame] - loudness.speech) / (loudness.loud - loudness.speech).max(1.0);
    ratio * (0.4 + height).clamp(0.1, 1.4)
}

/// What it costs for one speaker to start or stop before a frame. It is least at the quietest moment of a pause.
fn cost_of_change(detections: &Detections, loudness: Loudness, frame: usize) -> f32 {
    let near = &detections.levels[around(frame, frames(0.06), detections.len())];
    let level = near.iter().fold(f32::MIN, |most, level| most.max(*level));
    let sound = ((level - loudness.speech + 5.0) / 15.0).clamp(0.0, 1.0);
    let above_floor = ((level - loudness.floor) / 30.0).clamp(0.0, 1.0);
    let costs = &PARAMETERS.decoding;
    costs.change_in_pause + (costs.change_in_speech - costs.change_in_pause) * sound + 0.5 * above_floor
}
