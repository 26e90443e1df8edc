//! A window that slides over a recording, a quarter of its length at a time.

use super::Settings;
use crate::Result;
use crate::audio::Reader;

/// Starts and ends in silence, so that every sample is in four windows.
pub(super) struct Frames<'a> {
    input: &'a mut Reader,
    hop: usize,
    wanted: u64,
    block: Vec<f32>,
    /// The samples from the recording in each quarter of the window.
    filled: [usize; 4],
    /// The window on each channel.
    pub windows: Vec<Vec<f32>>,
    /// The samples of each channel that have been read.
    pub read: u64,
}

impl<'a> Frames<'a> {
    pub fn new(input: &'a mut Reader, settings: &Settings, hop: usize) -> Result<Self> {
        let format = input.format();
        input.seek(format.frame_at(settings.start))?;
        let (wanted, windows) = (settings.wanted_frames(format), vec![vec![0.0; 4 * hop]; format.channels]);
        Ok(Self { input, hop, wanted, block: Vec::new(), filled: [0; 4], windows, read: 0 })
    }

    /// Moves on, and says whether the window still holds any of the recording.
    pub fn advance(&mut self) -> Result<bool> {
        let (hop, channels) = (self.hop, self.windows.len());
        let count = self.input.read((self.wanted - self.read).min(hop as u64) as usize, &mut self.block)?;
        for (channel, window) in self.windows.iter_mut().enumerate() {
            window.drain(..hop);
            window.extend(self.block.iter().skip(channel).step_by(channels));
            window.resize(4 * hop, 0.0);
        }
        self.filled = [self.filled[1], self.filled[2], self.filled[3], count];
        self.read += count as u64;
        Ok(self.filled != [0; 4])
    }

    /// The samples at the start of the window that belong to the recording and to no later window.
    pub fn finished(&self) -> usize {
        self.filled[0]
    }
}
