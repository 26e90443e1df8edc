//! The sizes that all stages agree on.

use std::ops::Range;

use separate_audio::{Bands, Framing};
use separate_math::linalg::tiles::{Capacity, TILE};

use crate::refiner::Filter;

/// The samples of synthesised windows that a batch may hold.
const BATCH_SAMPLES: usize = 1 << 21;
const MOST_THREADS: usize = 16;

#[derive(Clone)]
pub(super) struct Layout {
    pub framing: Framing,
    pub bands: Bands,
    pub channels: usize,
    /// The channels that have masks of their own: all of them, or one that stands for all.
    pub masked_channels: usize,
    /// The sources that have a model. They come first among the stems.
    pub sources: usize,
    pub stems: usize,
    /// The frames by which masks lag the input.
    pub look_ahead: usize,
    /// The refiner's, or one of no bins.
    pub filter: Filter,
    /// Whether all work stays on the calling thread.
    pub real_time: bool,
}

impl Layout {
    /// The bins that both the transform and the bands can use.
    pub(super) fn bins(&self) -> usize {
        self.bands.bins().max(self.framing.bins())
    }

    /// The samples that are synthesised for a frame: a span for each channel of each stem but the last.
    pub(super) fn synthesised(&self) -> usize {
        (self.stems - 1) * self.channels * self.framing.span().len()
    }

    /// A channel's part of a row of so many masks or coefficients.
    pub(super) fn part_of(&self, channel: usize, length: usize) -> Range<usize> {
        let (index, each) = (channel % self.masked_channels, length / self.masked_channels);
        index * each..(index + 1) * each
    }

    pub(super) fn capacity(&self) -> Capacity {
        let threads = if self.real_time { 1 } else { rayon::current_num_threads().min(MOST_THREADS) };
        let most = if threads == 1 { TILE } else { 8 * TILE * threads };
        let frames = (BATCH_SAMPLES / self.synthesised().max(self.channels * self.framing.window())).clamp(1, most);
        Capacity { frames: if frames > TILE { frames / TILE * TILE } else { frames }, threads }
    }

    /// About how much memory the stages take, with `atoms` atoms and `refiner` bytes for the refiner.
    pub(super) fn bytes(&self, atoms: usize, refiner: f64) -> f64 {
        let (Capacity { frames, threads }, bands) = (self.capacity(), self.bands.len());
        let held = self.framing.window() + (self.look_ahead + frames) * self.framing.hop();
        // The input, the sums, and a block of each stem.
        let samples = 2 * held * self.channels * (self.stems + 1) + frames * self.synthesised();
        let rows = (frames + self.look_ahead) * bands * (self.masked_channels * self.stems + 3);
        let coefficients = self.masked_channels * self.sources * self.filter.terms();
        let filter = (frames + self.look_ahead) * 2 * (coefficients + self.channels * self.filter.bins);
        let dictionary = 4 * atoms * bands + threads * TILE * (3 * atoms + 4 * bands);
        4.0 * (samples + rows + filter + dictionary) as f64 + refiner
    }
}
