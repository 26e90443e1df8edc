//! Sound that recurs exactly, such as a jingle. A copy is its original's nearest neighbour, and would pass for a person.

use std::collections::HashMap;

use separate_math::linalg::rows::row;
use separate_simd::math;

use super::cepstra::Voiceprints;
use crate::parameters::PARAMETERS;
use crate::spectra::frames;

/// The frames of `speech` less all that recur. If much of it does, the first time that each is heard stays.
pub(super) fn without_copies(voiceprints: &Voiceprints<'_>, mut speech: Vec<usize>) -> Vec<usize> {
    let mut is_original = vec![false; speech.last().map_or(0, |last| last + 1)];
    let (mut first_heard, mut last_lag, mut fresh) = (HashMap::new(), 0, Vec::new());
    for piece in speech.chunks(frames(0.5)) {
        // A copy mostly goes on at the same lag, and where it starts, some frame has its original's hash.
        let (prints, mut lags) = (voiceprints.of(piece.iter().copied()), vec![last_lag]);
        for (index, frame) in piece.iter().enumerate() {
            lags.push(frame - *first_heard.entry(hash(row(prints.view(), index))).or_insert(*frame));
        }
        lags.retain(|lag| (PARAMETERS.speech.apart..=piece[0]).contains(lag));
        lags.dedup();
        let is_copy = |lag: &usize| {
            let likeness = voiceprints.likeness(&prints, piece.iter().map(|frame| frame - lag));
            math::sum(&likeness) > PARAMETERS.speech.copy_likeness * piece.len() as f32
        };
        match lags.into_iter().find(is_copy) {
            Some(lag) => {
                piece.iter().for_each(|frame| is_original[frame - lag] = true);
                last_lag = lag;
            }
            None => fresh.extend(piece),
        }
    }
    speech.clone_from(&fresh);
    speech.retain(|frame| !is_original[*frame]);
    if 4 * speech.len() > 3 * fresh.len() { speech } else { fresh }
}

/// The sign of each cepstrum, over the three moments of a voiceprint.
fn hash(print: &[f32]) -> u32 {
    let is_positive = |order: usize| print.iter().skip(order).step_by(Voiceprints::PART).sum::<f32>() > 0.0;
    (0..Voiceprints::PART).fold(0, |bits, order| bits << 1 | u32::from(is_positive(order)))
}
