//! The first stage: from samples to the amplitude in each band.

use super::layout::Layout;
use crate::audio::{Analyser, DelayLine, SlidingWindow};
use crate::linalg::rows::row_mut;
use crate::linalg::tiles::{Tiles, Workers};

pub(super) struct Analysis {
    pub input: SlidingWindow,
    pub amplitudes: DelayLine,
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
            workers: Workers::new(capacity.threads, scratch),
        }
    }

    /// One mask will serve all channels. Their powers are summed, so that opposite polarity does not cancel.
    pub(super) fn run(&mut self, layout: &Layout, frames: usize) {
        self.workers.run(Tiles::new(self.amplitudes.fresh_mut(frames)), |Scratch { analyser, power }, mut tile| {
            for (index, frame) in tile.frames.enumerate() {
                power.fill(0.0);
                for samples in self.input.frame(layout.look_ahead + frame) {
                    analyser.add_power(samples, power);
                }
                layout.bands.amplitudes(power, row_mut(tile.rows.view_mut(), index));
            }
        });
    }

    pub(super) fn advance(&mut self, frames: usize) {
        self.input.advance(frames);
        self.amplitudes.advance(frames);
    }

    pub(super) fn clear(&mut self) {
        self.input.clear();
        self.amplitudes.clear();
    }
}
