//! What is nobody's speech: a theme tune, ringing or a long noise.

use std::ops::Range;

use ndarray::Array2;
use num_complex::Complex32;
use separate_base::{around, join};
use separate_simd::math;

use super::segments::Segments;
use crate::loudness::Loudness;
use crate::parameters::PARAMETERS;
use crate::spectra::{self, BIN_HZ, frames};

/// For each frame, the correlation of its harmonics from 1 to 4 kHz with those 60 ms away.
///
/// A voice's pitch glides, so they have moved by then. An instrument's stay, and the segmenter takes some for speech.
pub(super) fn steadiness(spectra: &Array2<Complex32>) -> Vec<f32> {
    let bins = (1000.0 / BIN_HZ) as usize..spectra.ncols().min((4000.0 / BIN_HZ) as usize);
    let ripple = |spectrum: &[Complex32]| {
        let roots: Vec<f32> = spectrum[bins.clone()].iter().map(|bin| bin.norm_sqr().sqrt().sqrt()).collect();
        let ripple: Vec<f32> = roots.windows(9).map(|near| near[4] - near.iter().sum::<f32>() / 9.0).collect();
        (math::dot(&ripple, &ripple).sqrt() + 1e-15, ripple)
    };
    let (ripples, lag): (Vec<_>, _) = (spectra::each(spectra).map(ripple).collect(), frames(0.06));
    let correlation = |frame: usize| {
        let Some((size, other)) = ripples.get(if frame < lag { frame + lag } else { frame - lag }) else { return 0.0 };
        math::dot(&ripples[frame].1, other) / (ripples[frame].0 * size)
    };
    (0..ripples.len()).map(correlation).collect()
}

/// How surely each frame is some other sound than speech, up to one. It is negative for speech, and zero in a pause.
pub(super) fn otherness(
    levels: &[f32],
    loudness: Loudness,
    steadiness: &[f32],
    segments: Option<&Segments>,
) -> Vec<f32> {
    let score = |frame: usize| {
        let speech = segments.map_or(0.93, |segments| segments.voices[frame].any());
        let quietest = match segments {
            None => loudness.speech,
            Some(_) if speech > 0.5 => loudness.above_room(),
            Some(_) => loudness.above_room().max(loudness.loud - 25.0),
        };
        if levels[frame] < quietest {
            return 0.0;
        }
        let near = &steadiness[around(frame, frames(0.3), levels.len())];
        // Over a bed of music the harmonics are steady too, but the segmenter is surer of the voice than of any violin.
        let steadiest = PARAMETERS.speech.steadiness + 2.0 * (speech - 0.9).max(0.0);
        let by_harmonics = 8.0 * (math::sum(near) / near.len() as f32 - steadiest);
        // The segmenter is as unsure of a voice in a very live room as of a guitar, so such sound must go on for longer.
        let by_segmenter = if speech > 0.5 { f32::MIN } else { (1.25 - 3.0 * speech).max(0.2) };
        by_segmenter.max(by_harmonics).min(1.0)
    };
    (0..levels.len()).map(score).collect()
}

/// The stretches with enough other sound and no word in them. Each takes in the quiet around it, up to near the speech.
pub(super) fn stretches(otherness: &[f32]) -> Vec<Range<usize>> {
    // A stretch ends where its sum was highest, once it has fallen from there by as much as a short word takes off.
    let (mut stretches, mut start, mut end, mut sum, mut most) = (Vec::new(), 0, 0, 0.0, 0.0);
    for (frame, score) in otherness.iter().chain(&[f32::MIN]).enumerate() {
        sum += score;
        if sum > most {
            (most, end) = (sum, frame + 1);
        } else if sum <= 0.0 || most - sum > 40.0 {
            if most >= PARAMETERS.speech.least_rest as f32 {
                stretches.push(widened(start..end, otherness));
            }
            (start, sum, most) = (frame + 1, 0.0, 0.0);
        }
    }
    join(stretches, 0)
}

fn widened(stretch: Range<usize>, otherness: &[f32]) -> Range<usize> {
    // Over music, a word is noticed only some way in.
    let (is_speech, margin) = (|score: &f32| *score < 0.0, frames(0.2));
    let start = otherness[..stretch.start].iter().rposition(is_speech).map_or(0, |last| last + 1 + margin);
    let next = otherness[stretch.end..].iter().position(is_speech);
    start..next.map_or(otherness.len(), |next| stretch.end + next - margin)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rest_of(parts: &[(f32, usize)]) -> Vec<(usize, usize)> {
        let scores: Vec<f32> = parts.iter().flat_map(|(score, length)| vec![*score; *length]).collect();
        stretches(&scores).into_iter().map(|stretch| (stretch.start, stretch.end)).collect()
    }

    #[test]
    fn long_sound_is_rest_with_its_pauses_but_a_cough_or_a_word_is_not() {
        assert_eq!(rest_of(&[(0.0, 20), (1.0, 100), (0.0, 200), (1.0, 100), (0.0, 80), (-3.0, 100)]), [(0, 490)]);
        assert_eq!(rest_of(&[(-3.0, 100), (1.0, 40), (0.0, 500), (-3.0, 100)]), []);
        assert_eq!(rest_of(&[(1.0, 300), (-3.0, 20), (1.0, 300)]), [(0, 290), (330, 620)]);
        assert_eq!(rest_of(&[(1.0, 300), (-0.5, 20), (1.0, 300)]), [(0, 620)]);
    }
}
