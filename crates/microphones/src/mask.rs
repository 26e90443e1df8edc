//! Masking the bleed that a microphone's filters have left, down to its own room tone.

use separate_base::{around, quantile};

use crate::band::{BINS, Lanes, TINY, smooth_powers};
use crate::unmix::Cancelled;

/// The decibels by which a frame is above its residue when its person may be talking, and when they surely are.
const MAYBE_DB: f32 = 7.0;
const SURELY_DB: f32 = 12.0;
/// The frames on each side of their speech in which they are taken to talk too.
const HOLD: usize = 2;
/// While they are silent, the residue counts this many times as much.
const WHILE_SILENT: f32 = 100.0;

/// Masks all the `bands` of one microphone. The first `speech_bands` say whether its person talks.
#[inline(always)]
pub(super) fn mask(bands: &mut [Cancelled], speech_bands: usize, strength: f32) {
    let mut weights = Vec::new();
    for presence in presences(&bands[..speech_bands.min(bands.len())]) {
        weights.push(strength * strength * WHILE_SILENT.powf(1.0 - presence));
    }
    for Cancelled { frames, residues } in bands {
        let powers = smooth_powers(frames);
        let tone = room_tone(&powers);
        for (frame, power) in powers.into_iter().enumerate() {
            let wiener = power / (power + residues[frame] * weights[frame]);
            frames[frame] = frames[frame].scaled(wiener.max((tone / power).sqrt()).min(Lanes::all(1.0)));
        }
    }
}

/// How surely the person talks in each frame, from 0 to 1.
#[inline(always)]
fn presences(bands: &[Cancelled]) -> Vec<f32> {
    let length = bands[0].frames.len();
    // Amplitudes are summed, so that the loudest band does not decide alone.
    let (mut heard, mut expected) = (vec![0.0; length], vec![TINY; length]);
    for band in bands {
        let powers = smooth_powers(&band.frames);
        let tone = room_tone(&powers);
        for frame in 0..length {
            heard[frame] += powers[frame].sum().sqrt();
            expected[frame] += (band.residues[frame] + tone).sum().sqrt();
        }
    }
    let presence = |frame: usize| {
        let most = around(frame, HOLD, length).map(|near| heard[near] / expected[near]).fold(0.0, f32::max);
        ((20.0 * most.log10() - MAYBE_DB) / (SURELY_DB - MAYBE_DB)).clamp(0.0, 1.0)
    };
    (0..length).map(presence).collect()
}

/// The power of each bin in a pause, while the microphone is on.
#[inline(always)]
fn room_tone(powers: &[Lanes]) -> Lanes {
    let (off, mut totals) = (2.0 * BINS as f32 * TINY, Vec::with_capacity(powers.len()));
    for power in powers {
        totals.push(power.sum());
    }
    let quiet = quantile(&mut totals.iter().copied().filter(|total| *total > off).collect::<Vec<_>>(), 0.1);
    let (pause, mut tone, mut count) = (off..=2.0 * quiet.unwrap_or(0.0), Lanes::default(), TINY);
    for (power, _) in powers.iter().zip(totals).filter(|(_, total)| pause.contains(total)) {
        (tone, count) = (tone + *power, count + 1.0);
    }
    tone / count
}
