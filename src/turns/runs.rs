//! Stretches of frames.

use std::ops::Range;

/// The longest stretches of `within` in which `holds` is true of every frame.
pub(super) fn runs(within: Range<usize>, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for frame in within.filter(|frame| holds(*frame)) {
        match runs.last_mut() {
            Some(run) if run.end == frame => run.end += 1,
            _ => runs.push(frame..frame + 1),
        }
    }
    runs
}

/// The stretches in order, with those joined that are no more than `gap` frames apart.
pub(super) fn join(mut stretches: Vec<Range<usize>>, gap: usize) -> Vec<Range<usize>> {
    stretches.sort_by_key(|stretch| stretch.start);
    let mut joined: Vec<Range<usize>> = Vec::new();
    for stretch in stretches {
        match joined.last_mut() {
            Some(last) if stretch.start <= last.end + gap => last.end = last.end.max(stretch.end),
            _ => joined.push(stretch),
        }
    }
    joined
}

/// The frames within `reach` of `frame`, of `length` in all.
pub(super) fn around(frame: usize, reach: usize, length: usize) -> Range<usize> {
    frame.saturating_sub(reach)..length.min(frame + reach + 1)
}
