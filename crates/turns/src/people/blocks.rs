//! The solo speech of a recording, cut into moments that are short enough to be one person's.

use std::ops::Range;

use crate::spectra::frames;

/// The most frames in a block. A gap of more than this ends one.
pub(super) const BLOCK: usize = frames(0.2);

pub struct Blocks {
    /// The frames of the recording that are in a block, in order.
    pub speech: Vec<usize>,
    /// Each block's part of those.
    parts: Vec<Range<usize>>,
    /// Whether each comes after a pause, where a change of speaker is likely.
    pub after_pause: Vec<bool>,
}

impl Blocks {
    pub fn new(speech: Vec<usize>) -> Self {
        let (mut parts, mut after_pause): (Vec<Range<usize>>, _) = (Vec::new(), Vec::new());
        for (index, frame) in speech.iter().enumerate() {
            let gap = if index == 0 { usize::MAX } else { frame - speech[index - 1] };
            match parts.last_mut() {
                Some(part) if part.len() < BLOCK && gap <= BLOCK => part.end += 1,
                _ => {
                    parts.push(index..index + 1);
                    after_pause.push(gap > frames(0.3));
                }
            }
        }
        Self { speech, parts, after_pause }
    }

    pub fn len(&self) -> usize {
        self.parts.len()
    }

    pub fn frames(&self, block: usize) -> &[usize] {
        &self.speech[self.parts[block].clone()]
    }

    pub fn start(&self, block: usize) -> usize {
        self.speech[self.parts[block].start]
    }

    /// One for a whole block, and less for one that was cut short.
    pub fn weight(&self, block: usize) -> f64 {
        self.parts[block].len() as f64 / BLOCK as f64
    }

    /// The block that holds the frame `speech[index]`.
    pub fn holding(&self, index: usize) -> usize {
        self.parts.partition_point(|part| part.end <= index)
    }

    /// The blocks that start within some frames.
    pub fn within(&self, frames: &Range<usize>) -> Range<usize> {
        let first_from = |frame: usize| self.parts.partition_point(|part| self.speech[part.start] < frame);
        first_from(frames.start)..first_from(frames.end)
    }
}
