//! Joining frames into turns, by the Viterbi algorithm. A state is one speaker, or two at once.

use super::graph::Graph;
use super::heard::Heard;
use super::partition::Partition;
use super::runs::around;
use super::speaking::Speaking;
use super::spectra::frames;
use super::survey::Loudness;
use crate::linalg::math;

/// What it costs, in nepers, for one speaker to start or stop.
const CHANGE_IN_PAUSE: f32 = 2.0;
const CHANGE_IN_SPEECH: f32 = 9.0;
/// What each frame of an overlap costs, where none is to be missed.
pub(super) const LEAST_OVERLAP_COST: f32 = 0.2;

/// How readily these people talk over each other, from 0 to 1. Those who wait for a pause before they answer seldom
/// overlap elsewhere either.
pub(super) fn crowding(graph: &Graph, partition: &Partition) -> f32 {
    let speakers = partition.speakers();
    let changes: Vec<usize> = (1..speakers.len()).filter(|block| speakers[block - 1] != speakers[*block]).collect();
    let abrupt = changes.iter().filter(|block| !graph.blocks[**block].after_pause).count();
    let share = (abrupt + 1) as f32 / (changes.len() + 4) as f32;
    ((share - 0.15) / 0.35).clamp(0.0, 1.0)
}

/// What each frame of an overlap costs, among people of this [`crowding`].
pub(super) fn overlap_cost(crowding: f32) -> f32 {
    1.2 - 0.7 * crowding
}

/// Who has the floor in each frame. Someone always has, so that every breath and pause has an owner.
///
/// `favour(frame, state)` is added to a state's log-likelihood.
pub(super) fn decode(
    heard: &Heard,
    loudness: Loudness,
    overlap_cost: f32,
    favour: impl Fn(usize, Speaking) -> f32,
) -> Vec<Speaking> {
    let states = Speaking::solos_and_pairs(heard.speakers);
    let (mut best, mut next) = (vec![0.0_f32; states.len()], vec![0.0; states.len()]);
    let mut origins = vec![0_u8; heard.len() * states.len()];
    let mut evidence = vec![0.0; heard.speakers];
    for (frame, origins) in origins.chunks_exact_mut(states.len()).enumerate() {
        for (speaker, evidence) in evidence.iter_mut().enumerate() {
            *evidence = self::evidence(heard, loudness, frame, speaker);
        }
        let cost = cost_of_change(heard, loudness, frame);
        for (index, state) in states.iter().enumerate() {
            let mut most = f32::MIN;
            for (origin, before) in states.iter().enumerate() {
                let score = best[origin] - cost * before.differences(*state) as f32;
                if score > most {
                    (most, origins[index]) = (score, origin as u8);
                }
            }
            let own: f32 = state.speakers().map(|speaker| evidence[speaker]).sum();
            next[index] = most + own + favour(frame, *state) - if state.is_overlap() { overlap_cost } else { 0.0 };
        }
        let most = next.iter().fold(f32::MIN, |most, score| most.max(*score));
        best.iter_mut().zip(&next).for_each(|(best, next)| *best = next - most);
    }

    let mut state = best.iter().position(|score| *score == 0.0).unwrap_or(0);
    let mut path = vec![Speaking::NOBODY; heard.len()];
    for frame in (0..heard.len()).rev() {
        path[frame] = states[state];
        state = origins[frame * states.len() + state].into();
    }
    path
}

/// The log-likelihood ratio of one frame, that a speaker has the floor against that they do not.
pub(super) fn evidence(heard: &Heard, loudness: Loudness, frame: usize, speaker: usize) -> f32 {
    // Someone who has the floor is not heard in every frame, and no one frame is proof.
    const UNHEARD: f32 = 0.25;
    const SUREST: f32 = 3.0;
    let odds = math::exp((heard.odds(frame, speaker) + 0.5).min(SUREST));
    let ratio = math::ln(UNHEARD + (1.0 - UNHEARD) * odds);
    // An error costs more in a loud frame.
    let height = (heard.levels[frame] - loudness.speech) / (loudness.loud - loudness.speech).max(1.0);
    ratio * (0.4 + height).clamp(0.1, 1.4)
}

/// What it costs for one speaker to start or stop before a frame. It is least at the quietest moment of a pause.
fn cost_of_change(heard: &Heard, loudness: Loudness, frame: usize) -> f32 {
    let near = &heard.levels[around(frame, frames(0.06), heard.len())];
    let level = near.iter().fold(f32::MIN, |most, level| most.max(*level));
    let sound = ((level - loudness.speech + 5.0) / 15.0).clamp(0.0, 1.0);
    let above_floor = ((level - loudness.floor) / 30.0).clamp(0.0, 1.0);
    CHANGE_IN_PAUSE + (CHANGE_IN_SPEECH - CHANGE_IN_PAUSE) * sound + 0.5 * above_floor
}
