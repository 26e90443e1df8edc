//! The frames of a recording, one at a time.

use separate_audio::{Framing, Reader, SlidingWindow};
use separate_base::Result;

use crate::Settings;

/// Starts and ends in silence, so that every sample is in as many frames as every other.
pub(super) struct Frames<'a> {
    input: &'a mut Reader,
    framing: Framing,
    wanted: u64,
    block: Vec<f32>,
    /// Where the present frame starts in the recording. The first ones start before it.
    start: i64,
    /// It holds the present frame as frame 0.
    pub window: SlidingWindow,
    /// The samples of each channel that have been read.
    pub read: u64,
}

impl<'a> Frames<'a> {
    pub fn new(input: &'a mut Reader, settings: &Settings, framing: Framing) -> Result<Self> {
        let format = input.format();
        input.seek(format.frame_at(settings.start));
        let (wanted, window) = (settings.wanted_frames(format), SlidingWindow::new(framing, format.channels, 0, 1));
        Ok(Self { input, framing, wanted, block: Vec::new(), start: -(framing.window() as i64), window, read: 0 })
    }

    /// Moves on, and says whether the frame still holds any of the recording.
    pub fn advance(&mut self) -> Result<bool> {
        let hop = self.framing.hop();
        self.read += self.input.read((self.wanted - self.read).min(hop as u64) as usize, &mut self.block)? as u64;
        self.block.resize(hop * self.input.format().channels, 0.0);
        self.window.advance(self.window.ready());
        self.window.push(&self.block);
        self.start += hop as i64;
        Ok(self.read > 0 && self.start < self.read as i64)
    }

    /// The samples at the start of the frame that belong to the recording and to no later frame.
    pub fn finished(&self) -> std::ops::Range<usize> {
        let hop = self.framing.hop() as i64;
        (-self.start).clamp(0, hop) as usize..(self.read as i64 - self.start).clamp(0, hop) as usize
    }
}
