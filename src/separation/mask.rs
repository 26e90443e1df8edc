//! From each source's score in each band to masks that add up to one.

use super::background::Role;
use crate::linalg::math;

/// Replaces scores, one source after another, by the softmax over sources of `power` times them.
#[inline(always)]
pub(super) fn softmax(scores: &mut [f32], power: f32, scratch: &mut [f32]) {
    let bands = scratch.len();
    scratch.copy_from_slice(&scores[..bands]);
    for source in scores.chunks_exact(bands).skip(1) {
        scratch.iter_mut().zip(source).for_each(|(top, score)| *top = if *score > *top { *score } else { *top });
    }
    for source in scores.chunks_exact_mut(bands) {
        for (score, top) in source.iter_mut().zip(&*scratch) {
            *score = math::exp(power * (*score - top));
        }
    }
    scratch.fill(0.0);
    for source in scores.chunks_exact(bands) {
        math::add_scaled(scratch, 1.0, source);
    }
    for source in scores.chunks_exact_mut(bands) {
        source.iter_mut().zip(&*scratch).for_each(|(mask, sum)| *mask /= sum);
    }
}

/// Takes the background's share out of the known sources' masks, and gives it to whom `role` says.
///
/// Unless the role is room tone, `masks` ends with room for the rest.
#[inline(always)]
pub(super) fn share_background(masks: &mut [f32], role: Role, foreground: &[f32], power: f32, known: &mut [f32]) {
    let (bands, stems) = (known.len(), masks.len() / known.len());
    for (known, share) in known.iter_mut().zip(foreground) {
        let odds = math::exp(power * math::ln((1.0 - share + 1e-7) / (share + 1e-7)));
        *known = if role == Role::KnownNoise { odds } else { 1.0 } / (1.0 + odds);
    }
    for (stem, mask) in masks.chunks_exact_mut(bands).enumerate() {
        let pairs = mask.iter_mut().zip(&*known);
        match role {
            Role::RoomTone => pairs.for_each(|(mask, known)| *mask = *mask * known + (1.0 - known) / stems as f32),
            _ if stem + 1 < stems => pairs.for_each(|(mask, known)| *mask *= known),
            _ => pairs.for_each(|(mask, known)| *mask = 1.0 - known),
        }
    }
}

/// Moves the share `hold` of every mask to one stem.
pub(super) fn hand_over(masks: &mut [f32], bands: usize, stem: usize, hold: f32) {
    for (index, mask) in masks.chunks_exact_mut(bands).enumerate() {
        let gift = if index == stem { hold } else { 0.0 };
        mask.iter_mut().for_each(|mask| *mask = *mask * (1.0 - hold) + gift);
    }
}
