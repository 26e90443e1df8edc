//! Stretches of frames, or of seconds.

use std::cmp::Ordering;
use std::ops::{Add, Range};

/// Stretches of frames or of seconds in order, with those joined that are no more than `gap` apart.
pub fn join<T: Copy + PartialOrd + Add<Output = T>>(mut stretches: Vec<Range<T>>, gap: T) -> Vec<Range<T>> {
    stretches.sort_by(|a, b| a.start.partial_cmp(&b.start).unwrap_or(Ordering::Equal));
    stretches.dedup_by(|next, kept| {
        let touches = next.start <= kept.end + gap;
        if touches && next.end > kept.end {
            kept.end = next.end;
        }
        touches
    });
    stretches
}

/// The longest stretches of `within` in which `holds` is true of every frame.
pub fn runs(within: Range<usize>, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for frame in within.filter(|frame| holds(*frame)) {
        match runs.last_mut() {
            Some(run) if run.end == frame => run.end += 1,
            _ => runs.push(frame..frame + 1),
        }
    }
    runs
}

/// A stretch, cut into pieces of `length` frames. The last may be shorter.
pub fn pieces(stretch: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    stretch.clone().step_by(length).map(move |start| start..stretch.end.min(start + length))
}

/// The frames within `reach` of `frame`, of `length` in all.
pub fn around(frame: usize, reach: usize, length: usize) -> Range<usize> {
    frame.saturating_sub(reach)..length.min(frame + reach + 1)
}

/// Whether any of `stretches`, which are in order and apart, holds a frame.
pub fn has(stretches: &[Range<usize>], frame: usize) -> bool {
    meets(stretches, &(frame..frame + 1))
}

/// Whether any of `stretches`, which are in order and apart, shares a frame with `frames`.
pub fn meets(stretches: &[Range<usize>], frames: &Range<usize>) -> bool {
    let next = stretches.partition_point(|stretch| stretch.end <= frames.start);
    stretches.get(next).is_some_and(|stretch| stretch.start < frames.end)
}
