//! The first stage: from samples to the amplitude in each band.

use num_complex::Complex32;
use separate_audio::{Analyser, SlidingWindow};
use separate_math::linalg::rows::{row, row_mut};
use separate_math::linalg::tiles::{Tiles, Workers};
use separate_math::network::DelayLine;

use super::layout::Layout;
use crate::refiner::{Filter, Neighbours};

pub(super) struct Analysis {
    pub input: SlidingWindow,
    pub amplitudes: DelayLine,
    /// The bins that the refiner's filter reads, as real and imaginary parts, of one channel after another.
    pub low_bins: DelayLine,
    workers: Workers<Scratch>,
}

struct Scratch {
    analyser: Analyser,
    power: Vec<f32>,
}

impl Analysis {
    pub(super) fn new(layout: &Layout) -> Self {
        let (capacity, analyser) = (layout.capacity(), Analyser::new(layout.framing));
        let scratch = || Scratch { analyser: analyser.clone(), power: vec![0.0; layout.bins()] };
        Self {
            input: SlidingWindow::new(layout.framing, layout.channels, layout.look_ahead, capacity.frames),
            amplitudes: DelayLine::new(layout.look_ahead, capacity.frames, layout.bands.len()),
            low_bins: DelayLine::new(
                layout.look_ahead + layout.filter.reach(),
                capacity.frames,
                2 * layout.channels * layout.filter.bins_read(),
            ),
            workers: Workers::new(capacity.threads, scratch),
        }
    }

    /// The sources are fitted to all channels at once. Their powers are summed, so that opposite polarity does not cancel.
    pub(super) fn run(&mut self, layout: &Layout, frames: usize) {
        let tiles = Tiles::new(self.amplitudes.fresh_mut(frames)).zip(Tiles::new(self.low_bins.fresh_mut(frames)));
        self.workers.run(tiles, |Scratch { analyser, power }, (mut tile, mut low_bins)| {
            for (index, frame) in tile.frames.enumerate() {
                power.fill(0.0);
                let low: &mut [Complex32] = bytemuck::cast_slice_mut(row_mut(low_bins.rows.view_mut(), index));
                let channels = self.input.frame(layout.look_ahead + frame);
                for (samples, low) in channels.zip(low.chunks_exact_mut(layout.filter.bins_read())) {
                    low.iter_mut().zip(analyser.add_power(samples, power)).for_each(|(out, bin)| *out = *bin);
                }
                layout.bands.amplitudes(power, row_mut(tile.rows.view_mut(), index));
            }
        });
    }

    /// What the refiner's filter reads of one channel, for a delayed frame.
    pub(super) fn neighbours(&self, filter: Filter, frame: usize, channel: usize) -> Neighbours<'_> {
        let bins = |frame: usize| -> &[Complex32] {
            &bytemuck::cast_slice(row(self.low_bins.delayed(), frame))[channel * filter.bins_read()..]
        };
        Neighbours {
            before: bins(frame),
            present: bins(frame + filter.reach()),
            after: bins(frame + 2 * filter.reach()),
        }
    }

    pub(super) fn advance(&mut self, frames: usize) {
        self.input.advance(frames);
        self.amplitudes.advance(frames);
        self.low_bins.advance(frames);
    }

    pub(super) fn clear(&mut self) {
        self.input.clear();
        self.amplitudes.clear();
        self.low_bins.clear();
    }
}
