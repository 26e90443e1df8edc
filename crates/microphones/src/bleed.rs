//! How loudly one person is heard in another's microphone, whatever the gains of the two.

use separate_base::quantile;

use crate::envelope::Envelope;
use crate::microphone::Microphone;

/// Levels are compared over this many seconds.
const SYLLABLE: f64 = 0.2;
/// A microphone hears speech if it is within this factor of its loudest, and this far above its floor.
const RANGE: f32 = 100.0;
const CLEAR: f32 = 4.0;
/// Two people are told apart if the balance changes by this many decibels between them.
const LEAST_SWING_DB: f32 = 6.0;

/// One person's voice in another's microphone. The ratios are of its power there to that in its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bleed {
    pub from: usize,
    pub ratio: f32,
    /// Above this ratio, a sound is rather the other person's.
    pub parity: f32,
}

/// The bleed into each of two microphones that share their sound, and have these `numbers`.
pub(super) fn between(
    numbers: [usize; 2],
    microphones: [&Microphone; 2],
    envelopes: [&Envelope; 2],
) -> [Option<Bleed>; 2] {
    let mut balances = Vec::new();
    for syllable in 0..(microphones[0].end() / SYLLABLE) as usize {
        let start = syllable as f64 * SYLLABLE;
        let power = |side: usize| envelopes[side].power(microphones[side].placement, start, start + SYLLABLE);
        let (Some(one), Some(other)) = (power(0), power(1)) else { continue };
        let is_speech = |power: f32, envelope: &Envelope| power > (envelope.loud / RANGE).max(CLEAR * envelope.floor);
        if is_speech(one, envelopes[0]) || is_speech(other, envelopes[1]) {
            balances.push(10.0 * (one / other).log10());
        }
    }
    let bleed = |from: usize, ratio_db: f32, parity_db: f32| {
        Some(Bleed { from: numbers[from], ratio: 10_f32.powf(ratio_db / 10.0), parity: 10_f32.powf(parity_db / 10.0) })
    };
    // People are usually about as loud as each other. Someone who seldom talks shows only among the extremes.
    let by_loudness = 10.0 * (envelopes[0].loud / envelopes[1].loud).log10();
    let rare = (0.002 + 2.0 / balances.len() as f64).min(0.5);
    let by_extremes = [rare, 1.0 - rare].iter().filter_map(|share| quantile(&mut balances, *share)).sum::<f32>() / 2.0;
    for start in [by_loudness, by_extremes] {
        if let Some((low, high)) = two_medians(&balances, start).filter(|(low, high)| high - low > LEAST_SWING_DB) {
            return [bleed(1, low, (low + high) / 2.0), bleed(0, -high, -(low + high) / 2.0)];
        }
    }
    // Only one of the two talks, and the gains have to be trusted.
    match quantile(&mut balances, 0.5) {
        Some(balance) if balance < -LEAST_SWING_DB / 2.0 => [bleed(1, balance, balance + LEAST_SWING_DB), None],
        Some(balance) if balance > LEAST_SWING_DB / 2.0 => [None, bleed(0, -balance, LEAST_SWING_DB - balance)],
        _ => [None, None],
    }
}

/// The middles of the lower and the higher group of some `values`, from a first guess at their `border`.
fn two_medians(values: &[f32], mut border: f32) -> Option<(f32, f32)> {
    let mut medians = None;
    for _ in 0..4 {
        let (mut lower, mut higher): (Vec<f32>, Vec<f32>) = values.iter().partition(|value| **value < border);
        let (low, high) = (quantile(&mut lower, 0.5)?, quantile(&mut higher, 0.5)?);
        (border, medians) = ((low + high) / 2.0, Some((low, high)));
    }
    medians
}
